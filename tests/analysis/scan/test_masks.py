import random
import uuid

import polars as pl
import pytest

from logwitness.analysis.scan.masks import mask


def patterns(*messages):
    return mask(pl.Series(messages)).to_list()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("connect to 192.0.2.7:5432 took 3 ms", "connect to 198.51.100.120:6432 took 1.25 ms"),
        ("peer 2001:db8::1 left", "peer 2001:db8:0:4::ff21 left"),
        ("peer fe80::a left", "peer fe80::f816:3eff:fe12:abcd left"),
        ("link fa:16:3e:ab:cd:ef is up", "link 00:1b:44:11:3a:b7 is up"),
        ("link fa:ab:ee:ab:cd:e1 is up", "link 00:1b:44:11:3a:b7 is up"),
        ("offset -12 of 0", "offset 7 of 4096"),
        ("wrote 9.6 KB", "wrote 120 B"),
        ("mail for ann@example.com queued", "mail for bo.li+x@example.org queued"),
        ("expires Mon Jan  5 10:00:01 2026", "expires Sat Oct 17 23:59:59 2026"),
        ("pod web-7d9f8c6b5d-x2k4p evicted", "pod web-bcdfg245hj-qwrtz evicted"),
        ("pod web-7d9f8c6b5d-24k4p evicted", "pod web-bcdfg245hj-b2rtz evicted"),
        ("GET /search?q=boots&page=2", "GET /search?q=hats&page=14"),
        ("block blk_-4875138 stored", "block blk_38865 stored"),
        ("port tap1a2b3c4d-5e plugged", "port tapdeadbeef-ab plugged"),
        ("port qvo9f31c2aa-07 plugged", "port qvoa1bcdefa-c3 plugged"),
        ("ids [1, 2, 3]", "ids [4]"),
        ("fault at 0x7ffe12", "fault at 0x0"),
        ("wrote /tmp/tmpAbQxzL/data", "wrote /tmp/tmpk_9xw2/data"),
        ("trace 01ARZ3NDEKTSV4RRFFQ69G5FAV done", "trace VGhpcyBpcyBqdXN0IGEgdGVzd1QQ done"),
        ("a\tb  c\n", "a b c"),
    ],
)
def test_messages_that_differ_only_in_values_share_a_pattern(first, second):
    assert len(set(patterns(first, second))) == 1


def test_every_uuid_and_digest_is_masked_whatever_its_letters():
    rng = random.Random(0)
    ids = [uuid.UUID(int=rng.getrandbits(128)) for _ in range(5000)] + [uuid.UUID("a" * 32)]
    for spell in (str, lambda id: str(id).upper(), lambda id: id.hex, lambda id: f"req-{id}", lambda id: f"vol_{id}"):
        assert len(set(patterns(*(f"got {spell(id)} back" for id in ids)))) == 1


@pytest.mark.parametrize(
    "text",
    [
        "EXT4-fs error on sda1: x509 and ipv6 over eth0",
        "psycopg2.errors.DiskFull: could not extend",
        "a bad feed was added to the facade",
        "container exited with code 0",
        "raised InvalidParameterValueForVolumeTypeException",
        "磁盘已满",
    ],
)
def test_words_are_kept(text):
    assert patterns(text) == [text]


def test_a_clean_exit_is_not_the_shape_of_a_failed_one():
    clean, killed, failed = patterns("job exit status 0", "job exit status 137", "job exit status 1")
    assert clean != killed == failed


def test_a_long_message_keeps_its_start_and_its_cause():
    [pattern] = patterns("sync failed: " + "while reading " * 5000 + "disk is full")
    assert pattern.startswith("sync failed") and pattern.endswith("disk is full") and len(pattern) < 500
