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


def test_optional_parts_do_not_split_an_event():
    patterns = [
        "close, <*> bytes sent, lifetime <*>",
        "close, <*> bytes (<*>) sent, lifetime <*>",
        "close, <*> bytes (<*>) sent, lifetime <<*> sec",
    ]
    assert set(group(patterns)) == {patterns[0]}


def test_a_header_that_no_reader_knows_does_not_split_an_event():
    messages = ["worker leaves the pool now", "session timer fired for peer <*>", "cache holds <*> entries today"]
    headers = ["<ann|main> <*>", "<bo|timer> <*>", "[carla io]"]
    templates = group([f"{header} {message}" for message in messages for header in headers])
    assert [len(set(templates[start : start + 3])) for start in (0, 3, 6)] == [1, 1, 1]
    assert len(set(templates)) == 3


def test_words_of_meaning_are_never_taken_for_a_header():
    patterns = [f"{verb}: {unit}" for verb in ("Started", "Stopped") for unit in ("the mail relay", "a name server")]
    assert group(patterns) == patterns


def test_names_that_vary_together():
    patterns = ["synced web1 with store.eu1 again", "synced web2 with store.us2 again"]
    assert set(group(patterns)) == {"synced <*> with <*> again"}


def test_in_trouble_a_few_names_stay_apart():
    patterns = [f"{unit}.service: Main process exited" for unit in ("backup", "nginx")]
    assert group(patterns) == patterns


def test_a_missing_value_is_not_an_optional_part():
    patterns = ["request served upstream=<*>", "request served upstream=-"]
    assert group(patterns) == patterns


def test_one_fixed_word_is_enough_in_a_long_list():
    names = [*NAMES, "gus", "hal"]
    assert set(group([f"Compiling {name} <*>" for name in names])) == {"Compiling <*>"}
