"""What stores, collectors and servers export, and text as other systems save it."""

import gzip
import json
from datetime import datetime, timedelta

import pytest

from logwitness.analysis.scan.logset import scan
from logwitness.errors import InputError
from logwitness.sources import limits
from logwitness.sources.inputs.files import discover
from logwitness.sources.reading import read_lines

TEN = datetime(2025, 3, 1, 10)
EVENTS = [(0, "INFO", "order placed"), (1, "ERROR", "disk is full")]
WANTED = [(TEN, "info", "order placed"), (TEN + timedelta(seconds=1), "error", "disk is full")]
RECORDS = [{"@timestamp": f"2025-03-01T10:00:0{s}Z", "level": level, "message": text} for s, level, text in EVENTS]
LINES = [(1740823200 + s, f"{level} {text}") for s, level, text in EVENTS]
OTLP = [{"timeUnixNano": f"174082320{s}000000000", "severityText": v, "body": {"stringValue": t}} for s, v, t in EVENTS]
SHOP = {"attributes": [{"key": "service.name", "value": {"stringValue": "shop"}}]}
EXPORTS = {
    "array": RECORDS,
    "elasticsearch": {"took": 3, "timed_out": False, "hits": {"hits": [{"_id": "a", "_source": r} for r in RECORDS]}},
    "loki": {
        "status": "success",
        "data": {"result": [{"stream": {"app": "shop"}, "values": [[f"{s}000000000", line] for s, line in LINES]}]},
    },
    "cloudwatch": {"events": [{"timestamp": s * 1000, "message": line, "ingestionTime": 1} for s, line in LINES]},
    "insights": {
        "results": [
            [{"field": "@timestamp", "value": f"2025-03-01 10:00:0{s}.000"}, {"field": "@message", "value": f"{v} {t}"}]
            for s, v, t in EVENTS
        ]
    },
    "otlp": {"resourceLogs": [{"resource": SHOP, "scopeLogs": [{"scope": {"name": "db"}, "logRecords": OTLP}]}]},
}


def essentials(records):
    return [(record["time"], record["level"], record["message"]) for record in records]


@pytest.mark.parametrize("indent", [None, 2])
def test_every_export_gives_the_same_records_and_they_can_be_quoted(logs, indent):
    for name, export in EXPORTS.items():
        logs.write(f"{name}.json", json.dumps(export, indent=indent))
    files = logs.read().partition_by("file", as_dict=True)
    assert [path for (path,) in files] == [f"{name}.json{'' if indent else '!/records'}" for name in sorted(EXPORTS)]
    for (path,), records in files.items():
        assert essentials(records.to_dicts()) == WANTED, path
        line, end, raw = records.select("line", "end_line", "raw").row(1)
        assert "disk is full" in raw
        assert read_lines(f"{logs.folder}/{path}", [(line, end)]) == {line: raw}
        if indent:
            assert (logs.folder / path).read_text().split("\n")[line - 1] == raw
        if path.startswith(("otlp", "loki")):
            assert set(records["service"]) == {"shop"}


def test_an_array_with_a_record_on_each_line(logs):
    rows = ",\n".join("  " + json.dumps(record | {"v": 0}) for record in RECORDS)
    records = logs.records(f"[\n{rows}\n]\n", name="a.json")
    assert (essentials(records), [record["line"] for record in records]) == (WANTED, [2, 3])


def test_json_that_is_cut_short_or_too_large_is_read_as_text_and_says_so(logs, monkeypatch):
    assert logs.records(json.dumps(RECORDS, indent=2)[:-9], name="a.json")
    assert "line 10 is not valid JSON" in logs.reasons
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 20)
    assert logs.records(json.dumps(RECORDS), name="a.json")
    assert "the limit" in logs.reasons


def test_a_log_that_only_opens_with_json_stays_a_log(logs):
    *_, last = logs.records('{\n  "timeout": "1s"\n}\n2025-03-01T10:00:01Z ERROR disk is full\n')
    assert (essentials([last]), last["line"], logs.reasons) == (WANTED[1:], 4, "")


def test_postgresql_csvlog(logs):
    row = '2025-03-01 11:00:0{}.000 CET,"a","b",77,"[local]",67c2daa0.4d,1,"idle",2025-03-01 09:00:00 CET,3/7,0,{}\n'
    first, second = logs.records(
        row.format(0, 'ERROR,40P01,"deadlock on ""a""","one\ntwo",,,,,"SELECT 1",,,"psql","client backend",,0')
        + row.format(1, 'FATAL,53300,"too many clients",,,,,,,,,"","client backend",,0'),
        name="a.csv",
    )
    assert (first["time"], first["end_line"], first["service"]) == (TEN, 2, "postgresql")
    assert first["message"] == 'deadlock on "a" detail="one two" query="SELECT 1"'
    assert (second["level"], second["message"]) == ("error", "too many clients")


def test_iis(logs):
    header = "#Software: IIS\n#Fields: date time s-ip cs-method cs-uri-stem cs(User-Agent) sc-status time-taken\n"
    row = '2025-03-01 10:00:00 192.0.2.4 GET /cart "odd 503 250\n'
    first, second = logs.records(2 * (header + row), name="u_ex250301.log", timezone="Asia/Tokyo")
    assert (first["time"], first["level"], first["status"], first["duration"]) == (TEN, "error", 503, 0.25)
    assert (first["service"], first["message"][:13], second["line"]) == ("iis", "GET /cart 503", 6)


def test_a_journal_entry_with_a_repeated_message(logs):
    entry = {"__REALTIME_TIMESTAMP": "1740823201000000", "PRIORITY": ["3", "6"], "MESSAGE": ["disk is", list(b"full")]}
    assert essentials(logs.records(json.dumps(entry))) == WANTED[1:]


def test_in_a_file_that_runs_newest_first_a_message_begins_at_its_earliest_line(logs):
    path = logs.write("a.log", "".join(f"2025-03-01T10:00:0{s}Z ERROR disk is full\n" for s in range(5, 0, -1)))
    with scan([str(path)]) as found:
        assert found.shapes.select("first_line", "last_line").row(0) == (5, 1)
        assert found.files[0].assumptions == ("the newest line comes first",)


TEXT = "2025-03-01T10:00:00Z INFO order placed\n2025-03-01T10:00:01Z ERROR café is full\n"


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (TEXT.replace("\n", "\r").encode(), None),
        (TEXT.replace("\n", "\r\n").encode("utf-16"), None),
        (gzip.compress(b"\xfe\xff" + TEXT.replace("\n", "\r").encode("utf-16-be")), None),
        (TEXT.encode("utf-16"), "latin-1"),
        (TEXT.encode("utf-16-le"), "utf-16le"),
        (TEXT.encode("cp1252"), "Windows-1252"),
    ],
)
def test_text_as_other_systems_save_it(logs, content, encoding):
    path = logs.write("a.log", content)
    assert read_lines(str(path), [(1, 3)], encoding=encoding) == dict(enumerate(TEXT.splitlines(), 1))


def test_a_progress_bar_ends_no_line(logs):
    assert read_lines(str(logs.write("a.log", "1%\r" * 2000 + "\ndone\n")), [(2, 2)]) == {2: "done"}


@pytest.mark.parametrize(
    ("encoding", "reason"),
    [(None, "--encoding utf-16-le"), ("utf-16", "no byte-order mark"), ("klingon", "not known"), ("hex", "not known")],
)
def test_text_that_cannot_be_decoded_names_the_cause(logs, encoding, reason):
    with pytest.raises(InputError, match=reason):
        discover([str(logs.write("a.log", TEXT.encode("utf-16-le")))], encoding=encoding)


@pytest.mark.parametrize("size", [100, 1 << 20])
def test_the_hour_that_comes_twice_is_put_in_order_or_named(logs, size):
    clock = ["01:50", "02:10", "02:50", "02:05", "02:30", "03:10"]
    logs.write("a.log", "".join(f"2025-10-26 {time}:00 INFO tick\n" for time in clock))
    times = logs.read(size, timezone="Europe/Berlin")["time"]
    assert [f"{time:%H:%M}" for time in times] == ["23:50", "00:10", "00:50", "01:05", "01:30", "02:10"]
    assert "goes back at line 4" in logs.sources["a.log"].assumptions[-1]
    logs.read(size)
    assert "out of order" in logs.sources["a.log"].assumptions[-1]
