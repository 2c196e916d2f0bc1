from datetime import datetime

import polars as pl
import pytest

from logwitness.sources.parse.definitions import load_formats
from logwitness.sources.parse.headers import Dialect, read_headers

TEN = datetime(2025, 3, 1, 10)
FORMATS = load_formats()


@pytest.mark.parametrize("format_", FORMATS, ids=lambda format_: format_.name)
def test_each_format_claims_its_example_and_reads_its_time(format_):
    header = read_headers(pl.Series([format_.example]), Dialect(FORMATS)).row(0, named=True)
    assert header["format"] == format_.name
    if "time" in format_.groups and header["uptime"] is None:
        assert (header["stamp"].month, header["stamp"].day, header["stamp"].hour) == (3, 1, 10)


@pytest.mark.parametrize(
    "line",
    [
        "2025-03-01 10:00:00.000 7 ERROR nova.compute [None req-1 u p - - default default] disk is full",
        "nova.log.1:2025-03-01 10:00:00.000 7 ERROR nova.compute [-] disk is full",
        "Mar  1 10:00:00 h1 devstack@n-cpu[7]: #033[01;31mERROR nova.compute [-] disk is full",
        "<11>Mar  1 10:00:00 web-1 shop[7]: disk is full",
        "Mar  1 10:00:00 router daemon.err shop[7]: disk is full",
        "<11>1 2025-03-01T11:00:00+01:00 web-1 shop 7 - - disk is full",
        "2025-03-01T11:00:00+0100 n1 kubelet[7]: E0301 11:00:00.000000   7 a.go:1] disk is full",
        "Mar  1 10:00:00 db1 postgres[7]: [3-1] ERROR:  disk is full",
        '{"__REALTIME_TIMESTAMP":"1740823200000000","PRIORITY":"3","MESSAGE":"disk is full","_PID":"7"}',
        "kern  :err   : [Sat Mar  1 10:00:00 2025] disk is full",
        '{"level":"error","ts":1740823200.0,"caller":"a.go:1","msg":"disk is full"}',
        '{"level":50,"time":1740823200000,"pid":1,"hostname":"h","msg":"disk is full"}',
        '{"hostname":"h","pid":1,"level":50,"msg":"disk is full","time":"2025-03-01T10:00:00.000Z","v":0}',
        '{"@timestamp":"2025-03-01T10:00:00Z","log":{"level":"ERROR"},"message":"disk is full","ecs.version":"8"}',
        '{"timeUnixNano":"1740823200000000000","severityText":"ERROR","body":{"stringValue":"disk is full"}}',
        '{"Timestamp":1740823200000000,"SeverityNumber":17,"Body":"disk is full"}',
        '{ "Time" : "2025-03-01 05:00:00-05:00" , "Level" : "Error" , "Message" : "disk is full" }',
        'time="2025-03-01T10:00:00Z" level=error msg="disk is full"',
        '2025-03-01T10:00:00Z stderr F {"level":"error","msg":"disk is full"}',
        '{"log":"level=error msg=\\"disk is full\\"\\n","stream":"stderr","time":"2025-03-01T10:00:00Z"}',
        "\x1b[36mdb-1   | \x1b[0m2025-03-01T10:00:00Z 2025-03-01 10:00:00.000 UTC [7] ERROR:  disk is full",
        "[pod/shop-1/shop] 2025-03-01T10:00:00Z [ERROR] disk is full",
        "2025-03-01 11:00:00 CET [7]: [2-1] user=a,db=b,app=[unknown],client=192.0.2.1 ERROR:  disk is full",
        "2025-03-01 10:00:00 UTC:192.0.2.1(5100):a@b:[7]:ERROR:  disk is full",
        "2025-03-01 10:00:00 0 [ERROR] disk is full",
        "2025-03-01 10:00:00,000 - shop.store - ERROR - disk is full",
        "2025-03-01 10:00:00,000 - shop - ERROR - disk is full",
        "2025-03-01 10:00:00,000 ERROR [IPC handler 3 on 80] org.example.Store: disk is full",
        "2025-03-01 10:00:00.000 [pool-1] ERROR o.e.Store - disk is full",
        "2025-03-01 10:00:00,000 [myid:1] - ERROR [Sync[id=1]:Store@77] - disk is full",
        "2025-03-01T10:00:00.000Z\tERROR\tstore/disk.go:12\tdisk is full",
        "2025-03-01 10:00:00, Error                 CSI    disk is full",
        "[2025-03-01 10:00:00] [error] disk is full",
        "[2025-03-01T10:00:00+00:00] production.ERROR: disk is full",
        "ERROR 2025-03-01 10:00:00,000 disk is full",
        "2025/03/01 10:00:00 [ERROR] disk is full",
        "01-Mar-2025 10:00:00.000 SEVERE [main] org.example.Store: disk is full",
        "[01-Mar-2025 10:00:00] ERROR: disk is full",
        "Sat Mar  1 10:00:00 2025 ERROR disk is full",
        "Mar 1, 2025 10:00:00 AM ERROR disk is full",
        "01.03.2025 10:00:00 ERROR disk is full",
        "20250301-10:0:0:000|ERROR|store|disk is full",
        "2025-03-01T10:00:00.0000000Z ##[error]\x1b[31mdisk is full\x1b[0m",
        "x7 rack-2 2025-03-01-10.00.00.000000 rack-2 RAS ERROR disk is full",
    ],
)
def test_every_header_gives_the_same_record(logs, line):
    [record] = logs.records(line + "\n")
    assert (record["time"], record["level"], record["message"]) == (TEN, "error", "disk is full")
    assert record["understood"]
    assert record["raw"] == line


def test_access_logs_give_status_and_duration(logs):
    fine, failed, proxied = logs.records(
        '192.0.2.7 - - [01/Mar/2025:11:00:00 +0100] "GET /a HTTP/1.1" 404 9 "-" "curl/8"\n'
        '2001:db8::1 - bob [01/Mar/2025:10:00:00 +0000] "GET /b HTTP/1.1" 502 9 "-" "curl/8" 1.250\n'
        "Mar  1 10:00:00 lb haproxy[7]: 192.0.2.7:51 [01/Mar/2025:10:00:00.000] "
        "web shop/s1 0/0/1/-1/250 504 9 - - sH--\n"
    )
    assert (fine["time"], fine["level"], fine["message"]) == (TEN, "info", '"GET /a HTTP/1.1" 404')
    assert (failed["status"], failed["level"], failed["duration"]) == (502, "error", 1.25)
    assert (proxied["status"], proxied["duration"], proxied["service"]) == (504, 0.25, "haproxy")


def test_other_fields_follow_the_message_with_errors_first(logs):
    [record] = logs.records(
        '{"msg":"query \\"a\\" failed","user":{"id":7},"duration_ms":1500,"err":{"code":"E1"},"status":"late",'
        '"service":"shop","tags":["a","b"],"gone":null}\n'
    )
    assert record["message"] == 'query "a" failed err.code=E1 user.id=7 duration_ms=1500 status=late tags=["a","b"]'
    assert (record["service"], record["duration"], record["status"]) == ("shop", 1.5, None)


def test_a_json_line_that_was_cut_short_keeps_its_start_and_spares_the_next(logs):
    cut, whole = logs.records('{"level":"warn","a":{"b":1,"msg":"x\n{"level":"info","msg":"next"}\n')
    assert (cut["level"], whole["message"]) == ("warning", "next")


def test_go_durations(logs):
    records = logs.records("level=info took=1m30.5s\nlevel=info took=250µs\nlevel=info took=soon\n")
    assert [record["duration"] for record in records] == [90.5, pytest.approx(0.00025), None]


def test_services_come_from_the_line_or_else_the_file(logs):
    records = logs.records(
        "Mar  1 10:00:00 h1 sshd(pam_unix)[7]: a\nMar  1 10:00:00 h1 /usr/sbin/cron[8]: b\n"
        "Mar  1 10:00:00 h1 last message repeated 2 times\nshop-worker-1  | c\n",
        name="messages",
    )
    assert [record["service"] for record in records] == ["sshd", "cron", "messages", "shop-worker"]


def test_a_journal_message_given_as_bytes(logs):
    [record] = logs.records('{"__REALTIME_TIMESTAMP":"1740823200000000","MESSAGE":[27,91,49,109,111,107]}\n')
    assert record["message"] == "ok"


@pytest.mark.parametrize(
    "content",
    [
        '2025-03-01T10:00:00Z stdout P {"level":"error",\n2025-03-01T10:00:00Z stderr F other\n'
        '2025-03-01T10:00:00Z stdout F "msg":"long"}\n',
        '{"log":"ERROR lo","stream":"stdout","time":"2025-03-01T10:00:00Z"}\n'
        '{"log":"other\\n","stream":"stderr","time":"2025-03-01T10:00:00Z"}\n'
        '{"log":"ng\\n","stream":"stdout","time":"2025-03-01T10:00:00Z"}\n',
    ],
)
def test_lines_that_the_runtime_split_are_joined(logs, content):
    joined, other = logs.records(content)
    assert (joined["message"], joined["level"], joined["line"], joined["end_line"]) == ("long", "error", 1, 3)
    assert other["message"] == "other"


@pytest.mark.parametrize("text", ["no ERROR was found in the last run", "done at 10:00:00 sharp", "a=1 b=2", "[ok] x"])
def test_a_sentence_is_not_taken_for_a_header(logs, text):
    [record] = logs.records(text)
    assert (record["message"], record["level"], record["time"], record["understood"]) == (text, None, None, False)
