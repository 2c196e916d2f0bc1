import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logwitness.analysis.scan.templates import group

NAMES = ["ann", "bo", "carla", "dev", "emil", "fatima"]


def test_names_become_a_mask():
    assert set(group([f"session opened for user {name}" for name in NAMES[:2]])) == {"session opened for user <*>"}
    assert set(group([f"queue {name} has no consumers" for name in NAMES])) == {"queue <*> has no consumers"}


def test_two_names_in_one_message():
    patterns = [f"copy from {a} into {b} is scheduled" for a in NAMES for b in NAMES]
    assert set(group(patterns)) == {"copy from <*> into <*> is scheduled"}


def test_paths_and_hosts_are_values():
    patterns = ["cannot fetch /etc/a.conf on db.example.com", "cannot fetch /srv/b on web-<*>.example.org"]
    assert set(group(patterns)) == {"cannot fetch <*> on <*>"}


@pytest.mark.parametrize(
    "words",
    [
        "succeeded failed",
        "started stopped paused resumed restarting",
        "up down",
        "Accepted Failed",
        "online offline",
        "healthy unhealthy",
        "mounted unmounted",
        "success failure",
        "true false",
        "connects disconnects",
        "green yellow red",
        "KeyError ValueError OSError InstanceNotFound Forbidden Conflict Unauthorized Timeout",
        "ACTIVE ERROR SHUTOFF BUILD",
        "SIGTERM SIGKILL SIGHUP SIGSEGV",
    ],
)
@pytest.mark.parametrize("sentence", ["backup of the store {}", "result for {} in the store", "state={} for the store"])
def test_words_of_meaning_stay_apart_even_among_names(words, sentence):
    meant = [sentence.format(word) for word in words.split()]
    assert group(meant + [sentence.format(name) for name in NAMES])[: len(meant)] == meant


def test_a_few_plain_words_are_not_taken_for_names():
    patterns = ["cache of the images", "cache of the volumes"]
    assert group(patterns) == patterns


def test_short_messages_are_not_merged_into_nothing():
    assert group(NAMES) == NAMES


def test_nothing_and_empty_text():
    assert (group([]), group([""])) == ([], [""])


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(st.data())
def test_order_and_repeats_do_not_matter(data):
    word = st.sampled_from([*NAMES, "<*>", "failed"])
    patterns = data.draw(st.lists(st.builds("job {} ran for {} on {}".format, word, word, word), max_size=60))
    shuffled = data.draw(st.permutations(patterns * 2))
    assert dict(zip(patterns, group(patterns), strict=True)) == dict(zip(shuffled, group(shuffled), strict=True))
