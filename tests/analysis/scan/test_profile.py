import gzip

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from logwitness.analysis.scan.logset import Limits, ScanOptions, scan
from logwitness.analysis.scan.profile import Merger, profile
from logwitness.analysis.scan.shaping import shape_records
from logwitness.analysis.scan.tables import finish, name_of
from logwitness.sources.inputs.files import discover
from logwitness.sources.reading import batches, parse, recognise


def assert_same(one, other):
    assert_frame_equal(one.shapes, other.shapes, check_exact=True)
    assert_frame_equal(one.timeline, other.timeline, check_row_order=False)
    assert one.bucket_seconds == other.bucket_seconds


@pytest.fixture(scope="module")
def records(shop):
    with discover([str(shop)]) as found:
        return shape_records(parse(next(batches(recognise(found.files), []))))


@settings(derandomize=True, max_examples=15, deadline=None, database=None)
@given(st.data(), st.sampled_from([20, 400, 100_000]))
def test_any_split_in_any_order_merges_to_the_same_profile(records, data, timeline_rows):
    cuts = sorted(data.draw(st.lists(st.integers(0, records.height), max_size=6)))
    parts = data.draw(st.permutations([records[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]))
    merger = Merger(profile(parts[0]), max_timeline_rows=timeline_rows)
    for part in parts[1:]:
        merger.add(profile(part))
        if data.draw(st.booleans()):
            merger.result()
    assert_same(finish(merger.result()), finish(Merger(profile(records), max_timeline_rows=timeline_rows).result()))


@settings(derandomize=True, max_examples=5, deadline=None, database=None)
@given(seed=st.integers(0, 1000), batch_bytes=st.integers(3000, 20_000), compress=st.booleans())
def test_the_size_of_a_batch_does_not_change_a_scan(tmp_path_factory, make_log, seed, batch_bytes, compress):
    path = tmp_path_factory.mktemp("log") / "app.log"
    data = make_log(300, seed).encode()
    path.write_bytes(gzip.compress(data) if compress else data)
    whole, chunked = scan([str(path)]), scan([str(path)], ScanOptions(limits=Limits(batch_bytes, page_bytes=700)))
    assert_same(whole, chunked)
    assert whole.files == chunked.files
    assert_frame_equal(whole.records(), chunked.records())


def test_a_long_timeline_gets_wider_buckets_and_keeps_its_counts(records):
    tables = finish(Merger(profile(records), max_timeline_rows=200).result())
    assert tables.bucket_seconds > 1 and tables.bucket_seconds.bit_count() == 1
    assert tables.timeline.height <= 200 + tables.shapes.height
    assert tables.timeline["count"].sum() == records["time"].count()
    assert tables.timeline.select((pl.col("bucket").dt.epoch("s") % tables.bucket_seconds == 0).all()).item()


def test_the_name_of_a_shape_never_changes():
    assert name_of("disk <*> is full") == "ce65d4023823"
