"""Programs that have no format of their own here, and the wrappers of CI systems."""

from datetime import datetime

import pytest

TEN = datetime(2025, 3, 1, 10)


def seen(logs, lines, *columns):
    """The columns of each line's record. The lines share a file, as a parse costs more than a line does."""
    records = logs.records("\n".join(lines) + "\n")
    return {record["raw"]: tuple(record[column] for column in columns) for record in records}


def test_stamps_in_any_common_spelling(logs):
    stamps = [
        "Sat Mar  1 11:00:00 CET 2025",
        "Sat 01 Mar 2025 10:00:00 AM UTC",
        "March 1, 2025 10:00:00 UTC",
        "Mar 1, 2025 @ 10:00:00.000Z",
        "1 March 2025 10:00:00 +0000",
        "01-Mar-25 10:00:00 UTC",
        "2025-Mar-01 10:00:00.000000 UTC",
        "[2025-03-01, 10:00:00 UTC]",
        "(2025-03-01 10:00:00Z):",
        "2025-03-01 10:00 UTC",
        "20250301T100000Z",
        "1740823200",
        "[1740823200.000]",
        "1740823200000",
        "[main] 2025-03-01 10:00:00 UTC",
    ]
    lines = [line for stamp in stamps for line in ("2025-02-01T00:00:00Z INFO x", f"{stamp} ERROR disk is full")]
    found = seen(logs, lines, "time", "level", "message")
    assert {line: found[line] for line in lines[1::2]} == dict.fromkeys(lines[1::2], (TEN, "error", "disk is full"))


def test_levels_in_any_common_place(logs):
    levels = {
        "2025-03-01 10:00:00 error connecting to the queue": "error",
        "2025-03-01 10:00:00 [W] slow": "warning",
        "2025-03-01 10:00:00 {tasks.py:12} ERROR - failed": "error",
        "2025.03.01 10:00:00.000000 [ 77 ] {} <Error> executeQuery: failed": "error",
        "2025-03-01T10:00:00Z pid=7 tid=a class=MailJob jid=1 elapsed=0.1 WARN: retrying": "warning",
        "2025-03-01 10:00:00.000 UTC [7] LOG stats: 3 queries/s": "info",
        "Mar  1 10:00:00 ERROR db: gone": "error",
        "2025-03-01T10:00:00+00:00 ERROR worker[12]: gone": "error",
        "E: Unable to locate package shop": "error",
        "Cart.cs(74,31): error CS1061: no such member": "error",
        "# ERROR: 0": None,
        '{"status":"warn","data":{"message":"slow"}}': "warning",
    }
    assert seen(logs, levels, "level") == {line: (level,) for line, level in levels.items()}


def test_requests_in_any_layout_give_a_status(logs):
    statuses = {
        "2025-03-01T10:00:00Z 192.0.2.7 POST /cart status=504 urt=60.001": 504,
        '[2025-03-01T10:00:00.000Z] "GET /cart HTTP/1.1" 503 UF 0 91': 503,
        '192.0.2.7:51 - bob [2025/03/01 10:00:00] example.com GET - "/auth" HTTP/1.1 "curl/8" 500 0 0.001': 500,
        "POST /login 302 68.290 ms - 46": 302,
        "gave up on GET /cart 404": None,
    }
    assert seen(logs, statuses, "status") == {line: (status,) for line, status in statuses.items()}


def test_a_host_in_capitals(logs):
    lines = [
        "Mar  1 10:00:00 FILESERVER smbd[7]: gone",
        "2025-03-01T10:00:00+00:00 FILESERVER smbd[7]: gone",
        "2025-03-01T10:00:00Z FILESERVER smbd[7]: gone",
    ]
    assert set(seen(logs, lines, "host", "service", "message").values()) == {("FILESERVER", "smbd", "gone")}


def test_keys_that_no_list_has(logs):
    line = '{"requestTime":"01/Mar/2025:10:00:00 +0000","expiryTime":"2030-01-01T00:00:00Z","application":"prod/shop"}'
    assert seen(logs, [line], "time", "service") == {line: (TEN, "app")}


def test_what_ci_systems_put_first_is_no_part_of_the_message(logs):
    lines = [
        "travis_time:end:0a:start=1,finish=2,duration=1\r\x1b[0Ktravis_fold:start:install\r\x1b[0K$ make\r",
        "section_start:1740823200:step_script[collapsed=true]\r\x1b[0K$ make",
        "2025-03-01T10:00:00.123456Z 01O $ make",
        "2025-03-01T10:00:00.1234567Z ##[group]$ make",
        "[2025-03-01T10:00:00.123Z] #8 12.34 $ make",
    ]
    records = logs.records("\n".join(lines))
    assert [(record["line"], record["message"]) for record in records] == [(n, "$ make") for n in range(1, 6)]


@pytest.mark.parametrize(("before", "timed"), [(3, 1), (0, 16)])
def test_a_stray_stamp_dates_no_other_line_but_an_opening_one_does(logs, before, timed):
    records = logs.records("compiling\n" * before + "2019-01-01 10:00:00 image built\n" + "compiling\n" * 15)
    assert sum(record["time"] is not None for record in records) == timed


def test_the_arrows_of_an_image_build_are_no_exception(logs):
    step, _ = logs.records('Step 2/5 : COPY . /\n ---> 8db166aa2ac0\nTraceback (most recent call last):\n  File "a"\n')
    assert (step["message"], step["level"]) == ("Step 2/5 : COPY . /", None)


def test_times_of_day_take_their_date_from_the_other_files(logs):
    logs.write("a.log", "[23:59:58 INF] sent\n[00:00:07 ERR] refused\n")
    assert logs.read().select("time", "level", "message").row(1) == (None, "error", "refused")
    logs.write("b.log", "2025-03-01T00:10:00Z INFO up\n")
    assert logs.read()["time"].to_list()[:2] == [datetime(2025, 2, 28, 23, 59, 58), datetime(2025, 3, 1, 0, 0, 7)]
    assert "no date" in logs.sources["a.log"].assumptions[0]
