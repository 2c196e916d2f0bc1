import os
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from logwitness.analysis.scan import stores
from logwitness.analysis.scan.logset import Limits, ScanOptions, scan
from logwitness.errors import InputError

START = datetime(2026, 3, 2, 9, 0)
FROM_FILES = ScanOptions(keep_records=False, limits=Limits(batch_bytes=40_000, page_bytes=3000, timeline_rows=300))


def after(seconds):
    return START + timedelta(seconds=seconds)


@pytest.fixture(scope="module")
def small(shop):
    with scan([str(shop)]) as logs:
        yield logs


@pytest.fixture(scope="module")
def large(shop):
    with scan([str(shop)], FROM_FILES) as logs:
        yield logs


def test_a_shape_sums_its_records(tmp_path):
    (tmp_path / "api.log").write_text(
        "2026-03-02 09:00:00 INFO call 7 status=200 took 250ms\n"
        "2026-03-02 09:00:01 INFO call 8 status=500 took 9s\n"
        "2026-03-02 09:00:05 INFO call 9 status=200 took 1.5s\n"
    )
    logs = scan([str(tmp_path)])
    good, bad = logs.shapes.iter_rows(named=True)
    assert good["shape"] == bad["shape"] and good["pattern"] == "call <*> status=<*> took <*>"
    assert (good["status"], good["count"], good["first_line"], good["last_line"]) == (200, 2, 1, 3)
    assert (good["first_time"], good["last_time"]) == (START, after(5))
    assert (good["timed"], good["duration_sum"], good["duration_max"]) == (2, 1.75, 1.5)
    assert (bad["status"], bad["example"]) == (500, "call 8 status=500 took 9s")
    [file] = logs.files
    assert (file.service, file.lines, file.records, file.first_time, file.last_time) == ("api", 3, 3, START, after(5))


def test_one_exception_raised_in_two_places_is_two_shapes(small):
    errors = small.shapes.filter(pl.col("level") == "error").unique("shape")
    assert sorted(errors["site"]) == ["fetch", "refund"]
    assert set(errors["pattern"]) == {"request failed: KeyError: 'order-<*>'"}


@pytest.mark.parametrize(
    "filters",
    [
        {},
        {"levels": ["error"]},
        {"services": ["worker"], "statuses": [404]},
        {"services": ["notes"]},
        {"since": after(60.25), "until": after(190.5)},
        {"since": after(64)},
        {"until": after(128).replace(tzinfo=UTC), "levels": ["info"]},
        {"since": after(70), "until": after(76)},
        {"contains": ["REFUND", "no (such) text"]},
        {"contains": ["VERZÖGERT"]},
        {"where": pl.col("duration") > 0.85},
    ],
    ids="-".join,
)
def test_reading_again_gives_what_memory_gives(small, large, filters):
    everything = small.records(limit=10_000, **filters)
    assert not everything.is_empty()
    assert_frame_equal(large.records(limit=10_000, **filters), everything)
    assert_frame_equal(large.records(limit=3, **filters), everything.head(3))
    counts = everything.group_by("service").agg(count=pl.len().cast(pl.Int64)).sort("service")
    for logs in (small, large):
        assert_frame_equal(logs.count(by=["service"], **filters), counts)


def test_records_come_in_order_with_the_untimed_last(small):
    records = small.records(limit=10_000)
    assert records.height == 2100 and records["time"].drop_nulls().is_sorted()
    assert records.tail(300)["line"].to_list() == list(range(1, 301))


def test_empty_selections(small, large):
    for logs in (small, large):
        assert logs.records(shapes=[]).schema == small.records().schema
        assert logs.records(shapes=[]).is_empty() and logs.records(limit=0).is_empty() and logs.at([]).is_empty()
        assert logs.count(contains=["absent"]).item() == 0


def test_counting_by_an_expression(small, large):
    minute = pl.col("time").dt.truncate("1m").alias("minute")
    assert_frame_equal(large.count(by=[minute]), small.count(by=[minute]))


def test_records_at_places(small, large):
    places = [*small.shapes.select("file", "last_line").rows(), ("elsewhere.log", 1)]
    assert small.at(places).height == small.shapes.height
    assert_frame_equal(large.at(places), small.at(places))


def test_a_rare_shape_is_found_without_reading_the_rest(tmp_path, make_log, monkeypatch):
    rare = "2026-03-02 09:30:00.000 ERROR disk is full\n"
    (tmp_path / "api.log").write_text(rare + make_log(1000) + rare, encoding="utf-8")
    logs, parsed, parse = scan([str(tmp_path)], FROM_FILES), [], stores.parse
    monkeypatch.setattr(stores, "parse", lambda blocks: parsed.extend(blocks) or parse(blocks))
    assert logs.records(shapes=[logs.shapes["shape"][0]])["message"].to_list() == ["disk is full"] * 2
    assert sum(len(block.data) for block in parsed) < logs.files[0].size / 5


def test_lines_are_verbatim(shop, small, large):
    written = (shop / "api.log").read_text(encoding="utf-8").splitlines()
    for logs in (small, large):
        assert logs.lines(str(shop / "api.log"), 500, 560) == written[499:560]
        assert logs.lines(str(shop / "api.log"), -2, 2) == written[:2]
        assert logs.lines(str(shop / "api.log"), len(written), len(written) + 5) == written[-1:]


def test_a_window_leaves_out_what_is_outside_and_keeps_what_has_no_time(shop, small):
    window = {"since": after(60), "until": after(90)}
    for keep in (True, False):
        logs = scan([str(shop)], ScanOptions(**window, keep_records=keep))
        expected = small.count(**window).item() + 300
        assert logs.count().item() == logs.records(limit=10_000).height == expected
        assert sum(file.records for file in logs.files) == expected


def test_a_file_that_grows_is_read_as_it_was_and_one_that_was_rotated_is_an_error(tmp_path, make_log):
    path = tmp_path / "api.log"
    path.write_text(make_log(50), encoding="utf-8")
    logs = scan([str(path)], FROM_FILES)
    with path.open("a", encoding="utf-8") as file:
        file.write(make_log(50, 1))
    assert logs.records().height == 50
    os.truncate(path, 100)
    with pytest.raises(InputError, match="rotated or rewritten"):
        logs.records()


def test_an_empty_file_beside_a_blank_one(tmp_path):
    (tmp_path / "a.log").write_text("")
    (tmp_path / "b.log").write_text("\n\n")
    for spec in (tmp_path, tmp_path / "a.log"):
        logs = scan([str(spec)])
        assert logs.shapes.is_empty() and logs.records().is_empty() and logs.count().item() == 0


def test_progress_rises_to_its_total(shop):
    calls = []
    scan([str(shop)], FROM_FILES, lambda label, done, total: calls.append((done, total)))
    assert len(calls) > 3 and calls == sorted(calls)
    assert all(done < total for done, total in calls[:-1]) and calls[-1][0] == calls[-1][1]
