import gzip
import pickle
import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from logwitness.sources import limits
from logwitness.sources.parse.boundaries import planned
from logwitness.sources.reading import SCHEMA, block_at, blocks, parse, read_lines

# Each example writes the same file anew, so the examples can share a folder.
seeded = settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))

OSLO = "2025-03-01 10:00:00.000 7 ERROR nova.api "
CRI = "2025-03-01T10:00:00Z "
RECORDS = [
    "2025-03-01 10:00:01 INFO plain\n",
    "2025-03-01 10:00:02 ERROR failed\nTraceback (most recent call "
    'last):\n  File "a.py", line 1\n    f()\nOSError: x\n',
    "2025-03-01 10:00:03 WARN retry\njava.io.IOException: a\n\tat "
    "a.B.c(B.java:1)\nCaused by: a.DiskError: b\n\t... 2 more\n",
    f'{OSLO}[-] failed\n{OSLO}Traceback (most recent call last):\n{OSLO}  File "a.py"\n{OSLO}KeyError: 1\n{OSLO}\n',
    '{"time":1740823200,"level":"info","msg":"é"}\r\n',
    "panic: x\n\ngoroutine 1 [running]:\nmain.main()\n\t/a/main.go:3 +0x1\n",
    f"{CRI}stdout P one \n{CRI}stderr F between\n{CRI}stdout F line\n",
    "Mar  1 10:00:04 h1 sshd[7]: accepted\n",
    "Killed\n",
    "\n",
]
FRAGMENTS = [
    *(record[:cut] for record in RECORDS for cut in (11, 24, 40)),
    *(
        '{"',
        '":',
        '"',
        "\\",
        "{",
        "}",
        "[",
        "]",
        "=",
        " ",
        "\t",
        "|",
        ",",
        "\n",
        "\r",
        "\0" * 20,
        "\x1b[",
        "ü",
        "\u2028",
    ),
    *("9999-99-99 99:99:99", "0000-01-01T00:00:00Z", "level=", "time,message\n", '"time":', "1e999", "[ 1.000000] "),
    *("-1", "99/99/99 1:1:1 ", "+99:99", "Feb 30 10:00:00 ", "<999>", "9" * 30),
]


@settings(seeded, max_examples=12)
@given(st.lists(st.sampled_from(RECORDS), min_size=15, max_size=40), st.integers(200, 900))
def test_where_blocks_are_cut_changes_no_record(logs, records, size):
    logs.write("app.log", "".join(records))
    assert_frame_equal(logs.read(size=size), logs.read())


def test_cuts_that_are_planned_ahead_change_no_record(logs):
    for seed in range(2):
        logs.write(f"app{seed}.log", "".join(random.Random(seed).choices(RECORDS, k=6000)))
    whole, size = logs.read(), 140_000
    assert [len(cuts) for cuts in planned(list(logs.sources.values()), size).values()] == [3, 3]
    assert_frame_equal(logs.read(size=size), whole)


@settings(seeded, max_examples=60)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=40))
def test_any_text_gives_records_that_cite_its_lines(logs, fragments):
    path = logs.write("app.log", "a heading that shows this to be a file of text\n" * 50 + "".join(fragments))
    records = logs.read()
    lines = read_lines(str(path), [(1, 10_000)])
    assert records["line"].is_sorted()
    for record in records.iter_rows(named=True):
        assert record["raw"] == lines[record["line"]]
        assert record["line"] <= record["message_line"] <= record["end_line"] <= len(lines)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_blocks_can_be_sent_and_read_again(logs, pack):
    data = "".join(RECORDS).encode() * 8
    logs.records(pack(data))
    source = logs.sources["app.log"]
    cut = list(blocks(source, [], size=2000))
    assert len(cut) > 2
    assert b"".join(block.data for block in cut) == data
    last = cut[-1]
    assert block_at(source, last.offset, last.first_line, len(last.data)) == pickle.loads(pickle.dumps(last))
    wanted = [(last.first_line, last.first_line + 1)]
    assert read_lines(source.file, wanted, start=(last.offset, last.first_line)) == read_lines(source.file, wanted)


def test_nothing_gives_an_empty_table_of_the_same_shape():
    assert parse([]).schema == SCHEMA


def test_nul_runs_lose_no_neighbour(logs):
    records = logs.records("Mar  1 10:00:00 h1 a: before\n" + "\0" * 5000 + "Mar  1 10:09:00 h1 kernel: booting\n")
    assert [record["message"] for record in records] == ["before", "booting"]
    assert "NUL bytes" in logs.reasons
    assert "line 2" in logs.reasons


def test_bytes_that_are_not_utf8_spoil_only_themselves(logs):
    assert [record["message"] for record in logs.records(b"x^ caf\xe9\r\nnext")] == ["x^ caf\ufffd", "next"]


@pytest.mark.parametrize("size", [500, 50_000])
def test_a_line_over_the_limit_is_cut_and_the_rest_keep_their_numbers(logs, monkeypatch, size):
    monkeypatch.setattr(limits, "LINE_BYTES", 1000)
    records = logs.records("first\n" + "x" * 9000 + "\nthird\n", size=size)
    assert [(record["line"], len(record["raw"])) for record in records] == [(1, 5), (2, 1000), (3, 5)]
    assert "line 2 is over" in logs.reasons


def test_carriage_returns_before_one_last_line_feed_are_named_as_a_problem(logs):
    logs.records("2025-03-01 10:00:01 INFO one\r\n")
    assert not logs.problems
    logs.records("2025-03-01 10:00:01 INFO one\r2025-03-01 10:00:02 INFO two\n")
    assert "carriage return" in logs.reasons


def test_a_line_pasted_with_no_break_spaces_reads_like_any_other(logs):
    line = "2025-03-01 10:00:01 ERROR no space left"
    typed, pasted = logs.records(line + "\n" + line.replace(" ", "\xa0") + "\n")
    assert all(pasted[column] == typed[column] for column in ("time", "level", "message"))
    assert "\xa0" in pasted["raw"]
