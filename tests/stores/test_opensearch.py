"""Against a real OpenSearch."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from store_rigs import index, opensearch

from logwitness import diagnose
from logwitness.corpus.parts import read_part
from logwitness.errors import UnavailableError
from logwitness.sources.inputs.files import discover
from logwitness.sources.reading import batches, parse, recognise

pytestmark = pytest.mark.slow
ALWAYS = "since=2000-01-01&until=2100-01-01"


@pytest.fixture(scope="module")
def running():
    with opensearch() as client:
        yield client


@pytest.fixture
def server(running, monkeypatch):
    monkeypatch.setenv("OPENSEARCH_URL", str(running.base_url))
    return running


def test_a_question_its_baseline_and_its_citations(server, cli, tmp_path):
    now = datetime.now(UTC)

    def document(ago, service, level, message):
        time = (now - timedelta(seconds=ago)).isoformat()
        return {"@timestamp": time, "service": {"name": service}, "log": {"level": level}, "message": message}

    usual = [
        document(day + ago, service, level, message)
        for day in (0, 86_400)
        for ago in range(10, 1500, 20)
        for service, level, message in [
            ("checkout", "info", f"order {ago} paid"),
            ("checkout", "error", "card declined"),
        ]
    ]
    full = [document(300 - n, "checkout", "error", "cannot save order: No space left on device") for n in range(9)]
    index(server, "logs-shop", [*usual, *full, document(400, "search", "error", "Out of memory")])
    saved, logs = tmp_path / "report.json", "opensearch://logs-*?service=checkout"
    assert cli("--current-logs", logs, "--since", "30m", "--format", "json", "-o", saved)[0] == 0
    report = json.loads(saved.read_text())
    cited = report["evidence"][0]
    assert "No space left" in cited["text"] and cited["level"] == "error"
    assert [file["lines"] for file in report["coverage"]["files"]] == [159, 150]
    assert server.get(cited["origin"]["link"]).json()["_source"]["message"] in cited["text"]
    assert cli("verify", saved)[0] == 0
    server.delete(cited["origin"]["link"] + "?refresh=true")
    status, out, _ = cli("verify", saved)
    assert status == 1 and "no longer a record" in out
    assert diagnose(current_logs="opensearch://logs-*?q=message:memory").coverage.files[0].path.endswith("/search")
    for query, cause in [("gone", "no such index"), ("gone-*", "no index matches"), ("logs-*?q=(", "Failed to parse")]:
        with pytest.raises(UnavailableError, match=cause):
            diagnose(current_logs=f"opensearch://{query}")
    assert server.get("/_nodes/stats/indices/search?filter_path=**.scroll_current").text.count(":0}") == 1


def test_a_shard_that_fails_is_a_gap(server):
    now = datetime.now(UTC) - timedelta(minutes=5)
    # A shard cannot sort by a field of text.
    for name, offset in (("mixed-text", "none"), ("mixed-number", 7)):
        index(server, name, [{"@timestamp": now.isoformat(), "message": "ready", "log.offset": offset}], shards=1)
    report = diagnose(current_logs="opensearch://mixed-*", baseline_offset="none")
    assert any("1 of 2 shards failed" in gap.reason and "mixed-text" in gap.reason for gap in report.gaps)


def shipped(folder):
    """Each line as Filebeat sends it, stamped when it was written. None if a file does not show when that was."""
    documents = []
    with discover([str(folder)]) as found:
        records = pl.concat(parse(batch) for batch in batches(recognise(found.files), []))
        for file in found.files:
            times = dict(records.filter(file=file.path).drop_nulls("time").select("line", "time").rows())
            if not times:
                return None
            time = times[min(times)]
            with open(file.path, errors="replace", newline="\n") as lines:  # noqa: PTH123
                for number, line in enumerate(lines, 1):
                    time = max(time, times.get(number, time))
                    place = {"offset": number, "file": {"path": os.path.relpath(file.path, folder)}}
                    documents.append({"@timestamp": f"{time.isoformat()}Z", "message": line.rstrip("\n"), "log": place})
    return documents


def test_twenty_incidents_give_the_verdict_and_cause_that_their_files_do(server, tmp_path):
    def outcome(report):
        cause = report.findings[0] if report.verdict == "diagnosed" else None
        cited = cause and next(item for item in report.evidence if item.id == cause.evidence[0])
        return report.verdict, cause and cause.service, cited and cited.summary

    incidents, outcomes = list(read_part("open")), {}
    spread = len(incidents) // 20
    for number, incident in sorted(enumerate(incidents), key=lambda pair: pair[0] % spread):
        folder, label = incident.lay_out(tmp_path / str(number)), incident.label
        sides = ["baseline", "logs"] if label.healthy and incident.has_baseline else ["logs"]
        if None in (documents := [shipped(folder / side) for side in sides]):
            continue
        for side, some in zip(sides, documents, strict=True):
            index(server, f"{side}-{folder.name}", some)
        outcomes[label.name] = [
            outcome(diagnose(label.question, llm="none", baseline_offset="none", **given))
            for names in (
                [folder / side for side in sides],
                [f"opensearch://{side}-{folder.name}?{ALWAYS}" for side in sides],
            )
            for given in [{"compare": names} if len(names) == 2 else {"current_logs": names}]
        ]
        server.delete(f"/*-{folder.name}")
        if len(outcomes) == 20:
            break
    print(*outcomes.items(), sep="\n")
    assert {name: both for name, both in outcomes.items() if both[0] != both[1]} == {}
    assert len(outcomes) == 20 and sum(files[0] == "diagnosed" for files, _ in outcomes.values()) >= 5


FETCH = """
import sys
from logwitness.analysis.fetching import Fetcher
from logwitness.analysis.scan.logset import ScanOptions
from logwitness.config import load_settings
from logwitness.sources.inputs.logfile import open_bytes

seen = bytearray(1_000_000)
with Fetcher(load_settings()).find([sys.argv[1]], ScanOptions()) as found:
    for file in found.files:
        with open_bytes(file) as lines:
            for line in lines:
                seen[int(line.rpartition(b" ")[2])] += 1
peak = next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(seen.count(1), sum(seen), len(found.problems), int(peak) // 1024)
"""


def test_a_million_records_arrive_once_in_flat_memory(server):
    start = datetime(2025, 3, 1, tzinfo=UTC)

    def document(number):
        # The first 25,000 share one millisecond, which is more than a search can page through. The rest come in 500s.
        time = start + timedelta(milliseconds=0 if number < 25_000 else number // 500)
        return {"@timestamp": time.isoformat(), "service": f"web{number % 7}", "message": f"served {number}"}

    def fetched(until):
        query = f"opensearch://million?since=2025-03-01&until={until}"
        return [*map(int, subprocess.check_output([sys.executable, "-c", FETCH, query], text=True).split())]

    index(server, "million", map(document, range(1_000_000)), shards=3)
    *fifth, small = fetched("2025-03-01T00:00:00.399")
    *whole, large = fetched("2025-03-02")
    print(f"peak memory: {small} MiB for 200,000 records, {large} MiB for 1,000,000")
    assert (fifth, whole) == ([200_000, 200_000, 0], [1_000_000, 1_000_000, 0])
    assert large < small * 1.15
