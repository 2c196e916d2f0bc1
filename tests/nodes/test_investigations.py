"""A competent model solves, through the tools, incidents that the ranker leaves open or gets wrong."""

import re

import pytest
from incident_files import Incident
from scripted import Scripted, ask, blame, rank_as, refusals

ROUTINE = "*60/20 2025-06-02 {09:00:00} INFO request {n} served"
CASES = {
    "a quiet change of route": (
        f"""
--- logs/gateway.log
{ROUTINE}
!2025-06-02 {{09:14:00}} INFO route table now sends invoices traffic to billing-canary
*12/10 2025-06-02 {{09:20:10}} ERROR request {{n}} to billing-canary timed out
""",
        [{"tool": "search", "text": "billing-canary"}],
        blame(
            "@route table",
            ["@timed out"],
            "The route table sent invoices traffic to billing-canary, so requests to billing-canary timed out.",
        ),
    ),
    "a job that holds a table": (
        f"""
--- logs/shop.log
{ROUTINE}
*12/10 2025-06-02 {{09:15:10}} ERROR query on stock_levels timed out
--- logs/jobs.log
*5/200 2025-06-02 {{09:00:00}} INFO heartbeat {{n}}
!2025-06-02 {{09:15:00}} INFO recount took an exclusive hold on stock_levels
""",
        [{"tool": "search", "text": "stock_levels"}, {"tool": "context", "id": "@exclusive hold"}],
        blame(
            "@exclusive hold",
            ["@timed out"],
            "The recount took an exclusive hold on stock_levels, so each query on stock_levels timed out.",
        ),
    ),
    "one request, followed": (
        f"""
--- logs/api.log
{ROUTINE}
2025-06-02 {{09:15:09}} ERROR export job_id=7f3a9 gave up: upstream unavailable
--- logs/worker.log
*5/200 2025-06-02 {{09:00:00}} INFO heartbeat {{n}}
!2025-06-02 {{09:09:00}} INFO operator parked export job_id=7f3a9 in the holding lane
""",
        [{"tool": "follow", "request_id": "@gave up"}],
        blame("@parked", ["@gave up"], "The operator parked export 7f3a9 in the holding lane, so the export gave up."),
    ),
    "a value that the baseline has otherwise": (
        """
--- baseline/mailer.log
2025-06-01 {09:00:00} INFO relay lanes open: 64
*60/20 2025-06-01 {09:00:05} INFO message {n} sent
--- logs/mailer.log
!2025-06-02 {09:00:00} INFO relay lanes open: 2
*60/20 2025-06-02 {09:00:05} INFO message {n} sent
*12/10 2025-06-02 {09:15:10} ERROR message {n} timed out waiting for relay lanes
""",
        [{"tool": "baseline", "id": "@lanes open"}],
        blame(
            "@lanes open",
            ["@timed out"],
            "Only 2 relay lanes were open, against 64 in the healthy logs, so messages timed out waiting for "
            "relay lanes.",
        ),
    ),
    "an error with a quieter reason before it": (
        f"""
--- logs/catalog.log
{ROUTINE}
!2025-06-02 {{09:10:00}} INFO janitor archived collection summer_2025 with its 40 products
*12/10 2025-06-02 {{09:15:10}} ERROR page for summer_2025 failed to render
""",
        [{"tool": "count", "text": "@failed to render"}, {"tool": "search", "text": "summer_2025"}],
        blame(
            "@janitor",
            ["@failed to render"],
            "The janitor archived collection summer_2025, so the page for summer_2025 failed to render.",
        ),
    ),
}


def first_citation(report):
    item = next(item for item in report.evidence if item.id == report.findings[0].evidence[0])
    return report.verdict, (item.path, item.line)


@pytest.mark.parametrize(("logs", "calls", "conclusion"), CASES.values(), ids=CASES)
def test_a_good_model_overrules_the_ranker(tmp_path, monkeypatch, logs, calls, conclusion):
    inputs, (cause,) = Incident("case", "", "", [], logs).lay_out(tmp_path)
    rank_as(monkeypatch, {conclusion["effects"][0][1:]: 0.85}, not_logged=0.15)
    report = ask([Scripted(*calls, conclusion)], **inputs)
    assert first_citation(report) == ("diagnosed", cause), [step.detail for step in report.steps]
    assert (report.route.decided_by, refusals(report)) == ("llm", [])
    _, other_view, words = report.confidence.reasons
    assert other_view.startswith("the ranker alone blames") and conclusion["explanation"] in words
    assert sum(step.kind == "tool" for step in report.steps) == len(calls)


SHARED = """
--- baseline/api.log
*60/20 2025-06-01 {09:00:00} INFO request {n} served
*4/300 2025-06-01 {09:00:03} WARNING replica lag is 2 s
*6/200 2025-06-01 {09:00:07} INFO cache flushed
--- logs/api.log
*60/20 2025-06-02 {09:00:00} INFO request {n} served
*3/300 2025-06-02 {09:00:03} WARNING replica lag is 2 s
2025-06-02 {09:15:03} WARNING replica lag is 3 s
*15/70 2025-06-02 {09:00:07} INFO cache flushed
2025-06-02 {09:16:00} INFO signed in with password=hunter2secret
*12/10 2025-06-02 {09:17:10} ERROR request {n} timed out
"""


@pytest.fixture
def shared(tmp_path, monkeypatch):
    rank_as(monkeypatch, {"timed out": 0.25}, not_logged=0.75)
    return Incident("case", "", "", [], SHARED).lay_out(tmp_path)[0]


@pytest.mark.parametrize("line", ["lag is 3 s", "cache flushed"])
def test_a_healthy_message_with_another_value_or_rate_is_shown_so_and_can_be_blamed(shared, line):
    report = ask([model := Scripted(blame(f"@{line}", ["@timed out"]))], **shared)
    assert (report.verdict, refusals(report)) == ("diagnosed", [])
    assert line in report.findings[0].claim
    assert "[changed]" in next(shown for shown in model.prompts[0].splitlines() if line in shown)
    assert "[healthy too]" in next(shown for shown in model.prompts[0].splitlines() if "lag is 2 s" in shown)


def test_the_first_prompt_has_all_that_fits_and_what_the_ranker_saw(shared):
    ask([model := Scripted({"tool": "search", "text": "cache"})], **shared)
    first, second = model.prompts
    assert "All 92 records:" in first and "The logs run from 2025-06-02 09:00:00" in first
    assert len(re.findall(r"^E\d+ \d\d:\d\d:\d\d api", first, re.MULTILINE)) == 92
    assert re.search(r"^0\.25 E\d+ 09:17:10 api ERROR", first, re.MULTILINE) and "Cause not logged: 0.75" in first
    left = [int(re.findall(r"Turns left: (\d+)", prompt)[-1]) for prompt in (first, second)]
    assert left[0] > left[1] > 0


def test_tools_reach_a_line_by_time_pattern_or_place_and_run_a_query(shared):
    calls = [
        ({"tool": "search", "since": "09:15:02", "until": "09:15:04"}, "1 of 1 record:"),
        ({"tool": "grep", "pattern": r"lag is [3-9]"}, "1 of 1 record:"),
        ({"tool": "grep", "pattern": "("}, "not a regular expression"),
        ({"tool": "grep", "pattern": "password=hunt"}, "No line matches"),
        ({"tool": "read", "file": "api.log", "line": 92}, "Lines 92 to 92"),
        ({"tool": "query", "where": "timed out", "group": "level"}, "error (12)"),
        ({"tool": "query", "measure": "median"}, "Not run: measure is missing or wrong"),
    ]
    report = ask([Scripted(*(call for call, _ in calls))], **shared)
    results = [step.detail for step in report.steps if step.kind == "tool"]
    assert [
        (told, result) for (_, told), result in zip(calls, results, strict=True) if told.rstrip(":") not in result
    ] == []


def test_an_absence_needs_the_service_to_have_been_collected(tmp_path):
    inputs, _ = Incident("case", "", "", [], CASES["a job that holds a table"][0]).lay_out(tmp_path)
    model = Scripted(*({"tool": "never_ran", "text": "recount finished", "service": name} for name in ("jobs", "cron")))
    ask([model], **inputs)
    assert "there is no record" in model.prompts[1]
    assert "no logs of cron were collected" in model.prompts[2]
