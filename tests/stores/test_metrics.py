"""Metrics as evidence, from a real Prometheus."""

import json
import random
import time
from datetime import UTC, datetime

import pytest
from store_rigs import prometheus
from stub_server import stub_server

from logwitness import diagnose
from logwitness.analysis.metrics.shifts import find_shift
from logwitness.errors import UnavailableError
from logwitness.views.markdown import as_markdown
from logwitness.views.text import as_text

ONSET = int(time.time()) - 600
NOISE = random.Random(0)


def series(name, job, value, **labels):
    samples = [(ONSET + second, value(second)) for second in range(-1500, 400, 5)]
    return {"__name__": name, "job": job, **labels}, samples


@pytest.fixture(scope="module")
def running():
    known = [
        series("up", "postgres-exporter", lambda second: second < 0),
        series("up", "shop", lambda second: 1),
        series("up", "retired", lambda second: second < -500),
        series("process_start_time_seconds", "mailer", lambda second: ONSET if second > 0 else ONSET - 9000),
        series("process_resident_memory_bytes", "shop", lambda second: 2e8 + second % 200 * 1e6),
        series("node_filesystem_avail_bytes", "node", lambda second: max(0, -second) * 2**20, mountpoint="/data"),
        series("queue_length", "shop", lambda second: NOISE.randrange(5) + 80 * (second > 10)),
    ]
    with prometheus(known) as url:
        yield url


@pytest.fixture(autouse=True)
def server(running, monkeypatch):
    monkeypatch.setenv("PROMETHEUS_URL", running.replace("://", "://reader:hunter2hunter2@"))


def log(path, failure=None):
    lines = [(second, f"INFO checkpoint {second % 7} done") for second in range(-300, 0 if failure else 200, 10)]
    lines += [(second, failure) for second in range(0, 60, 10) if failure]
    path.write_text("".join(f"{datetime.fromtimestamp(ONSET + at, UTC).isoformat()} {text}\n" for at, text in lines))
    return path


@pytest.fixture
def failing(tmp_path):
    return log(tmp_path / "postgresql.log", "ERROR could not write to file: No space left on device")


def test_series_that_shifted_at_the_onset_are_cited_and_can_be_checked(failing, cli, tmp_path):
    report = diagnose(current_logs=failing, metrics="queue_length")
    cited = {item.series.labels["job"]: item for item in report.evidence if item.series}
    assert cited.keys() == {"postgres-exporter", "mailer", "node", "shop"}
    assert cited["shop"].series.query == "queue_length"
    down, cause = cited["postgres-exporter"], report.findings[0]
    assert cause.service == "postgresql" and down.id in cause.evidence[1:]
    assert "fell from 1 to 0" in down.summary and "██▁▁" in down.summary and 0 <= down.time.timestamp() - ONSET < 15
    assert "g0.expr=up" in as_markdown(report) and "hunter2" not in report.model_dump_json()
    (saved := tmp_path / "report.json").write_text(report.model_dump_json())
    assert cli("verify", saved)[0] == 0
    forged = json.loads(saved.read_text())
    next(item for item in forged["evidence"] if item["id"] == down.id)["series"]["values"][3] = 0
    saved.write_text(json.dumps(forged))
    assert "step 4 was 0.0 and is now 1.0" in cli("verify", saved)[1]


def test_quiet_logs_of_a_service_that_went_down_are_not_healthy(tmp_path):
    assert diagnose(current_logs=log(tmp_path / "shop.log")).verdict == "no_anomaly"
    assert diagnose(current_logs=log(tmp_path / "postgresql.log"), metrics="none").verdict == "no_anomaly"
    report = diagnose(current_logs=tmp_path / "postgresql.log")
    assert report.verdict == "insufficient_evidence" and "postgresql stopped answering" in report.summary


def test_what_cannot_be_seen_is_a_gap(failing, monkeypatch):
    gaps = {gap.missing: gap.reason for gap in diagnose(current_logs=failing, metrics=["none", "sum(", "typo"]).gaps}
    assert "parse error" in gaps["the metric sum("] and "no series" in gaps["the metric typo"]
    with stub_server({}) as (url, _):
        monkeypatch.setenv("PROMETHEUS_URL", url)
        report = diagnose(current_logs=failing)
    assert report.findings and "HTTP 404" in report.gaps[-1].reason
    monkeypatch.delenv("PROMETHEUS_URL")
    with pytest.raises(UnavailableError, match="set PROMETHEUS_URL"):
        diagnose(current_logs=failing, metrics="up")


@pytest.mark.parametrize(
    ("values", "worse", "step"),
    [
        ([1] * 22 + [0] * 8, "down", 22),
        ([1] * 22 + [0] * 8, "up", None),
        ([1] * 5 + [0] * 25, "down", None),
        ([1, 1, 0] * 10, "down", None),
        ([100] * 22 + [110] * 8, "up", None),
        ([10, 50, 90, 30] * 6 + [95] * 6, "up", None),
        ([None] * 18 + [1] * 4 + [0] * 8, "down", None),
        ([*range(100, 400, 10)], "up", 17),
    ],
)
def test_what_counts_as_a_shift(values, worse, step):
    shift = find_shift(values, 20, worse)
    assert (shift and shift.step) == step


def test_a_server_that_has_just_begun_is_read_in_small_steps(tmp_path, monkeypatch):
    up = [(ONSET + second, second < 2) for second in range(-20, 15)]
    with prometheus([({"__name__": "up", "job": "redis"}, up)]) as url:
        monkeypatch.setenv("PROMETHEUS_URL", url)
        report = diagnose(current_logs=log(tmp_path / "redis.log", "ERROR cannot fork: Cannot allocate memory"))
    [cited] = [item for item in report.evidence if item.series]
    assert cited.id in report.findings[0].evidence and cited.series.seconds <= 2
    assert "redis.log:31" in (shown := as_text(report).plain).partition("up{")[0] and "fell from 1 to 0" in shown
