"""The baseline's choice, and stores through --compare, watch, the API and MCP."""

import asyncio
import json
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest
from fastapi.testclient import TestClient
from mcp.server.fastmcp.exceptions import ToolError
from store_mocks import Loki, iso
from watching import Recorder, agent

from logwitness import diagnose
from logwitness.config import load_settings
from logwitness.domain.request import Request
from logwitness.errors import InputError
from logwitness.remediation.policy import Policy
from logwitness.server.api import create_app
from logwitness.server.mcp import create_server
from logwitness.server.roots import Roots
from logwitness.server.service import Service, ServiceOptions
from logwitness.watch.events import Reported
from logwitness.watch.following import open_feed
from logwitness.watch.loop import Watch, WatchOptions

DAY = 86_400 * 10**9


@pytest.fixture
def loki(start, shop):
    (store := start(Loki)).add(shop)
    return store


def test_the_baseline_is_a_day_or_a_week_earlier_or_is_said_to_be_lacking(loki, ago):
    def baseline(**given):
        coverage = diagnose(**given or {"current_logs": loki.query}, since="30m").coverage
        return sum(file.lines for file in coverage.files if file.side == "baseline"), " ".join(coverage.notes)

    assert baseline(compare=(loki.query, loki.query))[0] == 225
    assert baseline(compare=("loki://?track=stable", loki.query), baseline_offset="1d") == (225, "")
    assert baseline(current_logs=loki.query, baseline_offset="none") == (0, "")
    loki.records = [one._replace(time=one.time - 6 * DAY * (one.time < ago(9000))) for one in loki.records]
    assert (week := baseline())[0] == 225 and "7 days earlier" in week[1]
    loki.refusals = {loki.asked + 2: (400, b"too far back")}
    assert "could not be read: loki://?env=prod: too far back" in baseline()[1]
    for offset, cause in (("2d", "nothing was logged from"), ("10m", "less than the time"), ("soon", "not a length")):
        with pytest.raises(InputError, match=cause):
            baseline(current_logs=loki.query, baseline_offset=offset)


def test_an_offset_takes_an_earlier_part_of_files_but_none_of_those_with_no_times(shop, tmp_path, cli):
    (logs := tmp_path / "logs").mkdir()
    (logs / "shop.log").write_text("".join(f"{iso(one.time)} {one.text}\n" for one in sorted(shop)))
    (logs / "build.log").write_text("error: no such target\n")
    report = diagnose(current_logs=logs, since="30m", baseline_offset="1d")
    assert [file.path for file in report.coverage.files if file.side == "baseline"] == [str(logs / "shop.log")]
    assert "card declined" in report.ruled_out[0].message
    (saved := tmp_path / "report.json").write_text(report.model_dump_json())
    assert cli("verify", saved)[0] == 0
    assert "needs --since" in cli("--current-logs", logs, "--baseline-offset", "1d")[2]


def test_show_fetches_the_time_that_it_is_asked_for(loki, cli):
    assert cli("show", loki.query, "--since", "2d", "--until", "12h", "--format", "json")[1].count("\n") == 225


def test_a_saved_baseline_and_a_store_that_is_down_at_the_recheck(loki, cli, tmp_path):
    assert "225 records" in cli("baseline", "save", "calm", f"{loki.query}&since=2d&until=12h")[1]
    saved = tmp_path / "report.json"
    cli("--compare", "calm", loki.query, "--format", "json", "-o", saved)
    assert json.loads(saved.read_text())["findings"][0]["service"] == "db" and cli("verify", saved)[0] == 0
    loki.refusals = dict.fromkeys(range(999), (500, b"down"))
    assert "cannot recheck" in (out := cli("verify", saved)[1]) and "FAILS" not in out


def test_a_watch_cites_the_store_and_has_its_troubles_as_gaps(loki, cli, tmp_path):
    loki.warnings, events = ["one ingester is missing"], []
    loki.records = [one for one in loki.records if "declined" not in one.text]
    with ExitStack() as resources:
        feed = open_feed([loki.query], resources, from_start=True)
        options = WatchOptions(max_events=162, problems=feed.troubles.recent)
        Watch(feed, Recorder(), agent(policy=Policy()), options, events.append).run()
    report = next(event.report for event in events if isinstance(event, Reported))
    cited = report.evidence[0]
    assert "No space left" in cited.text and any("ingester" in gap.reason for gap in report.gaps)
    (saved := tmp_path / "report.json").write_text(report.model_dump_json())
    assert json.loads(cli("verify", saved, "--format", "json")[1])["evidence"][0]["outcome"] == "holds"
    assert cli("watch", loki.query, "--from-start", "--max-events", 1, "--baseline-offset", "1d", "--no-memory")[0] == 0
    assert "--system" in cli("watch", loki.query, "--approve", "auto", "--allow", "restart_service")[2]


def test_a_quiet_service_counts_as_followed_while_its_store_answers(loki, monkeypatch):
    monkeypatch.setattr("logwitness.watch.stores.ROUND_SECONDS", 0)
    with ExitStack() as resources:
        feed = open_feed([loki.query], resources, from_start=True)
        assert feed.poll() and feed.poll() == [] and "db" in feed.followed()
        loki.refusals = dict.fromkeys(range(999), (400, b"no"))
        assert feed.poll() == [] and feed.followed() == set()


@pytest.mark.parametrize(
    ("allowed", "within", "beyond"),
    [
        ("opensearch://logs-*", "opensearch://logs-shop?q=a&since=2h", "opensearch://logs-a,payroll"),
        ("opensearch://*", "opensearch://logs", "opensearch://.security"),
        ("opensearch://logs?team=a", "opensearch://logs?team=a&app=b", "opensearch://logs?team=a&team=b"),
        ("opensearch://logs?team=a", "opensearch://logs?app=b&team=a", "opensearch://logs"),
        ("loki://?team=a", "loki://?team=a&app=b", 'loki://{team=~".+"}?team=a'),
        ('loki://{team=~"a.*"}', 'loki://{team=~"a.*"}', 'loki://{team=~"a.|.+"}'),
        ("compose://shop", "compose://shop?service=web", "docker://shop"),
        ("cloudwatch:///ecs/*", "cloudwatch:///ecs/shop", "cloudwatch://*"),
        ("ssh://lab/var/log", "ssh://lab/var/log/nginx/*.log", "ssh://lab/var/log/../lib"),
        ("ssh://lab/var/log/*", "ssh://lab/var/log/syslog", "ssh://lab/var/log/.*/lib"),
        ("ssh://lab/var/log", "ssh://lab/var/log", "ssh://root@lab/var/log"),
        ("ssh://lab", "ssh://lab?unit=shop", "ssh://lab/var"),
    ],
)
def test_a_caller_can_only_narrow_what_is_allowed(allowed, within, beyond):
    roots = Roots([], load_settings(), [allowed])
    assert roots.logs(within) == within
    with pytest.raises(InputError, match="not within a query given with --store"):
        roots.logs(beyond)


def test_the_api_reaches_only_the_allowed_store(loki):
    options = ServiceOptions(request=Request(llm="none", classifier="none"), workers=1, stores=(loki.query,))
    with closing(Service(load_settings(), options)) as service:
        api = TestClient(create_app(service), base_url="http://127.0.0.1")
        refused = api.post("/api/diagnoses", json={"current_logs": ["loki://?env=other"]})
        assert refused.status_code == 400 and loki.asked == 0
        asked = {"current_logs": [loki.query], "since": "30m", "baseline_offset": "1d"}
        report = api.post("/api/diagnoses?wait=true", json=asked).json()["report"]
        assert report["evidence"][0]["origin"]["store"] in api.get("/api/log-sets").json()["log_sets"]
        assert report["findings"][0]["service"] == "db" and report["coverage"]["baseline_since"]


def test_mcp_reaches_only_the_allowed_store_even_through_a_report(loki):
    settings = load_settings()
    server = create_server(settings, Roots([], settings, [loki.query]), replace(Request(), llm="none"))

    def call(name, **arguments):
        return asyncio.run(server.call_tool(name, arguments))[1]

    report = call("diagnose", logs=loki.query, since="30m")
    assert call("verify", report=report)["holds"] and loki.query in server.instructions
    assert call("search", logs=loki.query, text="space", limit=1)["evidence"][0]["origin"]["id"].isdecimal()
    cited, asked = report["evidence"][0], loki.asked
    series = {"query": "payroll", "labels": {}, "start": cited["time"], "seconds": 1, "values": [1], "link": ""}
    for forged in ({"origin": cited["origin"] | {"store": "loki://?env=other"}}, {"series": series}):
        with pytest.raises(ToolError, match=r"given with --(store|metric)"):
            call("verify", report=report | {"evidence": [cited | forged]})
    assert loki.asked == asked
