import polars as pl
import pytest

from logwitness.analysis.scan.shaping import shape_records
from logwitness.sources.reading import SCHEMA


def shaped(**columns):
    return shape_records(pl.DataFrame([dict.fromkeys(SCHEMA) | {"message": ""} | columns], SCHEMA)).row(0, named=True)


@pytest.mark.parametrize(
    ("message", "status"),
    [
        ('"GET /x HTTP/1.1" 500 312', 500),
        ('"GET /x HTTP/2.0" status: 404 len: 12', 404),
        ("request done status=503", 503),
        ('{"status_code": 429}', 429),
        ("upstream returned HTTP 502.", 502),
        ("worker exited, status=137", None),
        ("status: 4040", None),
        ("status: 200.5", None),
        ("read 500 rows", None),
    ],
)
def test_status(message, status):
    assert shaped(message=message)["status"] == status


@pytest.mark.parametrize(
    ("message", "seconds"),
    [
        ("len: 12 time: 0.12", 0.12),
        ("query took 35ms", 0.035),
        ("Took 19.5 seconds to build", 19.5),
        ("duration=1.2s path=/", 1.2),
        ("duration: 2043.5 ms  statement: SELECT 1", 2.0435),
        ("duration_ms=250 ok", 0.25),
        ('{"latencyMs": 40}', 0.04),
        ("elapsed=1m30.5s", 90.5),
        ("took 250µs", 0.00025),
        ("took 2 minutes", 120),
        ("Completed 200 OK in 58ms", 0.058),
        ("backup finished in 12 s", 12),
        ("retrying in 30 seconds", None),
        ("time=2026-03-02T09:00:00Z", None),
        ("time: 09:00:01", None),
        ("time=1772442000.5", None),
        ("uptime 12.5", None),
        ("took 3 attempts", None),
    ],
)
def test_duration(message, seconds):
    assert shaped(message=message)["duration"] == (seconds and pytest.approx(seconds))


def test_the_readers_values_win():
    row = shaped(message="status=500 took 1s", status=200, duration=0.5)
    assert (row["status"], row["duration"]) == (200, 0.5)


@pytest.mark.parametrize(
    ("detail", "site"),
    [
        ('  File "a.py", line 1, in outer\n    f()\n  File "b.py", line 2, in inner\nKeyError: 1', "inner"),
        ("\tat a.Top.run(Top.java:1)\nCaused by: a.Oops\n\tat a.Db.lambda$open$3(Db.java:9)", "a.Db.lambda$open$"),
        ("    at async Pool.connect (/app/pool.js:4:1)\n    at main (/app/a.js:1:1)", "Pool.connect"),
        (
            "goroutine 1 [running]:\npanic({0x1})\n\t/go/panic.go:1\nmain.(*S).Get(0x0)\n\t/a.go:8 +0x1d",
            "main.(*S).Get",
        ),
        ("DETAIL: look at this", ""),
    ],
)
def test_a_trace_is_placed_in_its_innermost_function(detail, site):
    assert shaped(message="boom", detail=detail)["site"] == site
