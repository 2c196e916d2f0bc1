import json
import shutil
import zipfile
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from typer.testing import CliRunner

from logwitness.analysis.scan import baselines
from logwitness.analysis.scan.logset import load_baseline, scan
from logwitness.cli.baseline import app
from logwitness.errors import InputError

SAMPLES = Path(__file__).parents[2] / "samples"


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("LOGWITNESS_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def run(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False).stdout


def test_save_list_load_remove(shop, home):
    assert "2,100 records from 4 files" in run("save", "calm", shop)
    saved, fresh = load_baseline("calm", home), scan([str(shop)])
    assert_frame_equal(saved.shapes.drop("example"), fresh.shapes.drop("example"))
    assert_frame_equal(saved.timeline, fresh.timeline, check_row_order=False)
    assert [(file.path, file.first_time) for file in saved.files] == [(f.path, f.first_time) for f in fresh.files]
    assert saved.records().is_empty() and saved.count(levels=["error"]).equals(fresh.count(levels=["error"]))
    assert json.loads(run("list", "--format", "json"))["baselines"][0]["records"] == 2100
    assert run("list").startswith("calm")
    run("remove", "calm")
    assert run("list").startswith("No baseline")


def test_a_baseline_refuses_to_count_what_it_cannot_know(shop, home):
    run("save", "calm", shop)
    with pytest.raises(InputError, match="no lines"):
        load_baseline("calm", home).count(contains=["order"])


def test_an_existing_baseline_is_replaced_only_on_request_and_survives_a_failed_save(shop, home):
    run("save", "calm", shop / "notes.log")
    with pytest.raises(InputError, match="--force"):
        run("save", "calm", shop)
    with pytest.raises(InputError, match="no such file"):
        run("save", "calm", shop / "missing.log", "--force")
    assert len(load_baseline("calm", home).files) == 1
    run("save", "calm", shop, "--force")
    assert len(load_baseline("calm", home).files) == 4


@pytest.mark.parametrize("name", ["../up", "a/b", "", ".hidden", "x" * 300])
def test_a_name_is_never_a_path(shop, home, name):
    with pytest.raises(InputError, match="cannot name a baseline"):
        run("save", name, shop)
    assert not baselines.exists(name, home)


def test_secrets_are_not_stored_and_their_shapes_still_match(tmp_path, home):
    log = tmp_path / "app.log"
    log.write_text(
        "2026-03-02 09:00:00 INFO login with password=marmalade\n"
        "2026-03-02 09:00:01 INFO sent Bearer quince.7.jellyjelly\n"
        f"2026-03-02 09:00:02 INFO {'x ' * 237}amqp://app:gooseberry@mq.example.com/\n"
    )
    run("save", "calm", log)
    saved = load_baseline("calm", home)
    stored = saved.shapes.write_csv()
    assert not any(secret in stored for secret in ("marmalade", "quince", "jelly", "goose"))
    assert saved.shapes["shape"].equals(scan([str(log)]).shapes["shape"])
    assert baselines.path_of("calm", home).stat().st_mode & 0o077 == 0


def test_a_damaged_or_newer_baseline_says_what_to_do(home):
    path = baselines.path_of("calm", home)
    path.parent.mkdir(parents=True)
    path.write_bytes((SAMPLES / "baseline-v1.zip").read_bytes()[:900])
    with pytest.raises(InputError, match=r"damaged.*save it again"):
        load_baseline("calm", home)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("manifest.json", '{"version": 99}')
    with pytest.raises(InputError, match=r"another version.*save it again"):
        load_baseline("calm", home)


def test_the_stored_sample_still_loads_and_matches_its_log(home):
    """This fails when a change to the masks would make saved baselines stop matching: raise MASKS_VERSION."""
    (home / "baselines").mkdir(parents=True)
    shutil.copy(SAMPLES / "baseline-v1.zip", home / "baselines/old.zip")
    columns = pl.col("shape", "level", "status", "count", "first_time", "duration_sum")
    fresh = scan([str(SAMPLES / "baseline-v1.log")])
    assert_frame_equal(load_baseline("old", home).shapes.select(columns), fresh.shapes.select(columns))


def test_services_that_were_saved_under_their_files_whole_names_get_their_usual_ones(tmp_path, home, monkeypatch):
    (path := tmp_path / "shop-error.log").write_text("2025-03-01T10:00:00Z WARN the cache is cold\n")
    with monkeypatch.context() as earlier:
        earlier.setattr("logwitness.sources.inputs.names.usual_name", str)
        run("save", "old", path)
    assert b'shop-error"' in zipfile.ZipFile(baselines.path_of("old", home)).read("manifest.json")
    saved = load_baseline("old", home)
    assert {*saved.shapes["service"], *saved.timeline["service"], saved.files[0].service} == {"shop"}
