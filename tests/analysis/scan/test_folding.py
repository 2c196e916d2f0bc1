import random
import string

import polars as pl
import pytest

from logwitness.analysis.scan import profile
from logwitness.analysis.scan.logset import Limits, ScanOptions, align, scan

LIMITS = Limits(batch_bytes=30_000, page_bytes=5000, shapes=100)
STAMP = "2026-03-02 09:00:00"


@pytest.fixture(autouse=True)
def merge_often(monkeypatch):
    monkeypatch.setattr(profile, "_PENDING_SHAPE_ROWS", 200)


def flood(count, start="INFO visitor searched for ", seed=0):
    rng = random.Random(seed)
    words = (" ".join("".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(3)) for _ in range(count))
    return [f"{start}{text}" for text in words]


def read(path, messages, keep=True):
    path.write_text("".join(f"{STAMP} {message}\n" for message in messages))
    return scan([str(path)], ScanOptions(keep_records=keep, limits=LIMITS))


@pytest.mark.parametrize("keep", [True, False])
def test_a_flood_is_folded_and_the_rare_lines_around_it_survive(tmp_path, keep):
    rare = ["INFO settings were reloaded", "ERROR visitor searched for too long"]
    logs = read(tmp_path / "a.log", flood(1500) + rare + flood(1500, seed=1), keep)
    assert logs.shapes.height <= 100 and logs.folded == 3000
    assert {"settings were reloaded", "visitor searched for too long"} <= set(logs.shapes["pattern"])
    assert logs.timeline["count"].sum() == 3002
    by_records = logs.count(by=["shape"], where=pl.col("line") > 0)
    assert by_records.equals(logs.count(by=["shape"]))
    shape, count = by_records.sort("count").row(-1)
    assert logs.records(shapes=[shape], limit=5000).height == count


@pytest.mark.parametrize("level", ["INFO", "ERROR"])
def test_lines_with_nothing_in_common_stay_bounded_and_common_ones_are_spared(tmp_path, level):
    messages = flood(3000, f"{level} ")
    messages[::10] = [f"{level} heartbeat"] * 300
    logs = read(tmp_path / "a.log", messages)
    assert logs.shapes.height <= 100 and logs.count().item() == 3000
    assert logs.shapes.filter(pl.col("pattern") == "heartbeat")["count"].to_list() == [300]
    assert logs.count(by=["shape"], where=pl.col("line") > 0).equals(logs.count(by=["shape"]))


def test_aligned_sets_fold_alike(tmp_path):
    baseline = read(tmp_path / "a.log", flood(2000))
    incident = read(tmp_path / "b.log", [*flood(30, seed=1), "INFO settings were reloaded"])
    assert incident.folded == 0
    align(baseline, incident)
    new = incident.shapes.join(baseline.shapes, on="shape", how="anti")
    assert new["pattern"].to_list() == ["settings were reloaded"]
    assert incident.timeline["count"].sum() == 31
    assert incident.count(by=["shape"], where=pl.col("line") > 0).equals(incident.count(by=["shape"]))
