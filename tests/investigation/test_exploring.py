import csv
import io
from datetime import UTC

import pytest
from shop_logs import REQUEST, at

from logwitness.domain.query import Filter, Table
from logwitness.domain.request import Request
from logwitness.investigation import Investigation
from logwitness.views.tables import as_csv


@pytest.mark.parametrize("kept_bytes", [1 << 20, 0], ids=["in memory", "read again"])
def test_pages_are_every_record_once_in_order_of_time(shop, settings, monkeypatch, kept_bytes):
    monkeypatch.setattr("logwitness.investigation.KEPT_BYTES", kept_bytes)
    with Investigation(Request(compare=shop, llm="none"), settings) as investigation:
        lines = [line for offset in range(0, 300, 70) for line in investigation.page(offset=offset, limit=70).lines]
        assert investigation.page(offset=-1).lines == (lines[-1],)
    places = [(line.time, line.path, line.line) for line in lines]
    assert len(set(places)) == 255 and places == sorted(places)


def test_each_filter_selects_its_records(investigation):
    failed = investigation.page(Filter(statuses=("5xx",))).lines
    totals = {
        Filter(services=("postgres",)): 9,
        Filter(levels=("error",), services=("shop",)): 20,
        Filter(ids=(REQUEST,)): 2,
        Filter(ids=(REQUEST[:-1],)): 0,
        Filter(text=("NO SPACE",)): 1,
        Filter(templates=(failed[0].template,)): 20,
        Filter(files=("syslog",), since=at(600), until=at(830)): 2,
    }
    assert {filter: investigation.page(filter).total for filter in totals} == totals


def test_a_citation_opens_in_place_and_the_histogram_adds_up(investigation):
    cause = investigation.thread[0].findings[0].evidence[0]
    page = investigation.around(cause, limit=5)
    assert [line.evidence == cause for line in page.lines] == [False, False, True, False, False]
    assert page.focus == page.offset + 2 and "No space left" in page.lines[2].text
    histogram = investigation.histogram(Filter(services=("nginx",)), periods=5)
    assert (histogram.start, histogram.seconds) == (at(0).replace(tzinfo=UTC), 300)
    assert (histogram.lines, histogram.alarming) == ((30, 30, 30, 30), (0, 0, 20, 0))


def test_the_comparison_has_what_is_new_and_gone_and_not_what_is_usual(investigation):
    changes = investigation.changes()
    found = {(row.change, row.service, row.before, row.after) for row in changes.rows}
    assert {("new", "nginx", 0, 20), ("new", "shop", 0, 20), ("gone", "postgresql", 12, 0)} <= found
    assert not any("mailer" in row.template or "checkpoint" in row.template for row in changes.rows)
    for row in changes.rows:
        assert (sum(row.before_periods), sum(row.after_periods)) == (row.before, row.after)
        assert investigation.page(row.filter).total == row.after


def test_the_same_logs_are_compared_before_and_after_a_time(tmp_path, settings):
    lines = [f"{at(s):%FT%TZ} INFO query done in {20 if s < 100 else 900}ms" for s in range(200)]
    lines += [f"{at(s):%FT%TZ} WARN retrying the upload" for s in (*range(0, 100, 50), *range(100, 200, 2))]
    lines += [f"{at(s):%FT%TZ} INFO pool has size={50 if s < 100 else 5} now" for s in range(0, 200, 10)]
    (tmp_path / "app.log").write_text("\n".join(sorted(lines)))
    with Investigation(Request(current_logs=(str(tmp_path / "app.log"),), llm="none"), settings) as investigation:
        rows = investigation.changes(at(100)).rows
    assert {(row.change, row.before, row.after, row.value) for row in rows} == {
        ("more", 2, 50, ""),
        ("value", 100, 100, "mean duration 20 ms → 900 ms"),
        ("value", 10, 10, "size= 50 → 5"),
    }


def test_cells_stay_text_in_a_spreadsheet():
    cells = ("=1+1", "+x", "-x", "@x", " =x", "007", "1e5", "3/4", 'a,"b"\nc', "plain", -3, None)
    written = as_csv(Table(columns=("value",), rows=tuple((cell,) for cell in cells), total=len(cells)))
    read = [row[0] for row in csv.reader(io.StringIO(written))][1:]
    assert read == [*(f"'{cell}" for cell in cells[:8]), 'a,"b"\nc', "plain", "-3", ""]
