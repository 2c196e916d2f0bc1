import json

import pytest

from logwitness.sources.parse.records import DETAIL_CHARACTERS, RECORD_LINES

PYTHON = """Traceback (most recent call last):
  File "db.py", line 3, in connect
    raise refused
shop.db.OperationalError: FATAL:  too many clients

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "app.py", line 9, in main
    connect()
RuntimeError: cannot start"""
LOOKUP = """Traceback (most recent call last):
  File "a.py", line 3, in get
KeyError: 'pool'

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "a.py", line 5, in get
OSError: [Errno 24] Too many open files"""
JAVA = """org.example.StoreException: cannot save
\tat org.example.Store.save(Store.java:12)
Caused by: java.io.UncheckedIOException: write
\t... 3 more
Caused by: java.io.IOException: No space left on device
\tat java.base/java.io.FileOutputStream.write(Native Method)"""
GO = """panic: runtime error: index out of range [3]
[signal SIGSEGV: segmentation violation]

goroutine 1 [running]:
main.(*Cart).Total(0x0)
\t/src/cart.go:41 +0x1d
created by main.main
\t/src/main.go:9 +0x2a"""
NODE = """/app/db.js:4
  throw err;
  ^

Error: connect ECONNREFUSED 192.0.2.5:5432
    at connect (/app/db.js:4:9) {
  code: 'ECONNREFUSED'
}

Node.js v22.1.0"""
ROOTS = {
    PYTHON: ("shop.db.OperationalError: FATAL:  too many clients", 4),
    LOOKUP: ("OSError: [Errno 24] Too many open files", 9),
    JAVA: ("java.io.IOException: No space left on device", 5),
    GO: ("panic: runtime error: index out of range [3]", 1),
    NODE: ("Error: connect ECONNREFUSED 192.0.2.5:5432", 5),
}
WRAPPERS = ["", "2025-03-01T10:00:00Z stderr F ", "Mar  1 10:00:00 h1 shop[7]: ", "shop-1  | ", "[pod/a/shop] "]


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("trace", ROOTS, ids=["python", "lookup", "java", "go", "node"])
def test_a_crash_is_one_record_named_for_its_root(logs, trace, wrapper):
    lines = ['{"level":"info","msg":"ready"}', *trace.split("\n"), "restarting"]
    before, crash, after = logs.records("".join(f"{wrapper}{line}\n" for line in lines))
    root, place = ROOTS[trace]
    assert (crash["message"], crash["message_line"], crash["heading"]) == (root, place + 1, lines[1])
    assert (crash["line"], crash["end_line"]) == (2, len(lines) - 1)
    assert crash["level"] in ("error", "critical")
    assert (before["message"], after["message"]) == ("ready", "restarting")


@pytest.mark.parametrize("trace", [PYTHON, JAVA])
def test_a_logged_trace_belongs_to_the_line_above(logs, trace):
    [record] = logs.records(f"2025-03-01 10:00:00 WARN request failed\n{trace}\n")
    assert (record["heading"], record["message"], record["level"]) == ("request failed", ROOTS[trace][0], "warning")
    assert trace.split("\n")[-1] in record["detail"]


def test_a_trace_survives_another_service_writing_between_its_lines(logs):
    records = logs.records("".join(f"shop-1 | {line}\ndb-1   | tick\n" for line in JAVA.split("\n")))
    assert [record["service"] for record in records] == ["shop", *["db"] * 6]
    assert (records[0]["message"], records[0]["end_line"]) == (ROOTS[JAVA][0], 11)


def test_oslo_repeats_its_header_on_each_line_of_a_traceback(logs):
    header, instance = "2025-03-01 10:00:00.000 7 ERROR nova.compute ", f"[instance: {'a' * 36}] "
    lines = [f"[req-1 - - - - -] {instance}Failed to spawn", *(instance + line for line in PYTHON.split("\n")), ""]
    trace, second = logs.records("".join(f"{header}{line}\n" for line in [*lines, "[-] another error"]))
    assert (trace["message"], trace["heading"]) == (ROOTS[PYTHON][0], f"{instance}Failed to spawn")
    assert (trace["end_line"], second["message"]) == (13, "another error")


def test_the_body_of_a_multiline_message_is_not_searched_for_headers(logs):
    first, other = logs.records(
        "2025-03-01 10:00:00.000 7 INFO nova.api [-] reply:\n"
        '{"name":"image"}\nERROR in body\nMar  1 10:00:01 h1 kernel: oops\n'
        + "2025-03-01 10:00:02.000 7 INFO a.b [-] x\n"
        * 3
    )[:2]
    assert (first["end_line"], first["level"], other["service"]) == (3, "info", "kernel")


def test_a_stack_in_a_json_field(logs):
    [record] = logs.records(json.dumps({"level": "error", "msg": "failed", "stack_trace": JAVA}))
    assert (record["message"], record["heading"], record["message_line"]) == (ROOTS[JAVA][0], "failed", 1)


def test_postgresql_follow_on_lines(logs):
    prefix = "2025-03-01 10:00:00.000 UTC [7] "
    failed, after = logs.records(
        f"{prefix}ERROR:  deadlock detected\n{prefix}DETAIL:  Process 7 waits\n\tProcess 8 waits\n"
        f"{prefix}STATEMENT:  UPDATE a\n{prefix}LOG:  checkpoint starting\n"
    )
    assert failed["detail"] == "DETAIL:  Process 7 waits\n\tProcess 8 waits\nSTATEMENT:  UPDATE a"
    assert (failed["message"], failed["heading"], after["line"]) == ("deadlock detected", None, 5)


def test_rabbitmq_follow_on_lines(logs):
    header = "2025-03-01 10:00:00.00000{}+00:00 [error] <0.7.0> "
    lines = [
        header.format(1) + "closing AMQP connection:",
        header.format(1) + "missed heartbeats",
        header.format(2) + "x",
    ]
    closed, _ = logs.records("\n".join(lines))
    assert closed["detail"] == "missed heartbeats"


def test_an_indented_syslog_message_stands_alone(logs):
    records = logs.records(
        "Mar  1 10:00:00 h1 sudo: session opened\nMar  1 10:00:01 h1 sudo:    bob : COMMAND=/bin/ls\n"
    )
    assert [record["message"] for record in records] == ["session opened", "bob : COMMAND=/bin/ls"]


def test_journalctl_prints_later_lines_without_a_header(logs):
    _, record = logs.records("Mar  1 10:00:00 h1 b[1]: x\nMar  1 10:00:00 h1 a[7]: dumped core\n        frame 0\n")
    assert (record["end_line"], record["detail"]) == (3, "        frame 0")


def test_a_line_without_a_header_takes_the_time_before_it(logs):
    timed, bare = logs.records("2025-03-01 10:00:00 INFO working\nKilled\n")
    assert (bare["time"], bare["understood"]) == (timed["time"], False)


def test_a_runaway_dump_is_capped(logs):
    first, second = logs.records("2025-03-01 10:00:00 INFO dump\n" + "  some more of it\n" * (RECORD_LINES + 5))
    assert (first["end_line"], second["line"]) == (RECORD_LINES, RECORD_LINES + 1)
    assert len(first["detail"]) < DETAIL_CHARACTERS + 10


@pytest.mark.parametrize("wrapper", ["[   {}.000100] cloud-init[9]: ", "Mar  1 10:00:{} h1 cloud-init[9]: "])
def test_a_multiline_message_ends_where_its_wrapper_shows_a_pause(logs, wrapper):
    lines = [
        (10, "2025-03-01 10:00:10,000 - util.py[WARNING]: Unexpected error while running command."),
        (11, "Exit code: 100"),
        (25, "E: Unable to locate package redis-serverr"),
        (25, "Generating locales"),
    ]
    records = logs.records("".join(f"{wrapper.format(second)}{text}\n" for second, text in lines))
    assert [(record["line"], record["end_line"]) for record in records] == [(1, 2), (3, 3), (4, 4)]
