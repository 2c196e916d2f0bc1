"""A competent model solves, through the tools, incidents that the rules leave open or get wrong."""

import pytest
from incident_files import Incident
from scripted import Scripted, ask, blame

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
            "The page that failed to render is an effect of the archived collection.",
        ),
    ),
}


def first_citation(report):
    item = next(item for item in report.evidence if item.id == report.findings[0].evidence[0])
    return report.verdict, (item.path, item.line)


@pytest.mark.parametrize(("logs", "calls", "conclusion"), CASES.values(), ids=CASES)
def test_a_good_model_overrules_the_rules(tmp_path, logs, calls, conclusion):
    inputs, (cause,) = Incident("case", "", "", [], logs).lay_out(tmp_path)
    assert first_citation(ask([], **inputs)) != ("diagnosed", cause)
    report = ask([Scripted(*calls, conclusion)], **inputs)
    assert first_citation(report) == ("diagnosed", cause), [step.detail for step in report.steps]
    assert report.route.decided_by == "llm"
    assert sum(step.kind == "tool" for step in report.steps) == len(calls)


def test_an_absence_needs_the_service_to_have_been_collected(tmp_path):
    inputs, _ = Incident("case", "", "", [], CASES["a job that holds a table"][0]).lay_out(tmp_path)
    model = Scripted(*({"tool": "never_ran", "text": "recount finished", "service": name} for name in ("jobs", "cron")))
    ask([model], **inputs)
    assert "there is no record" in model.prompts[1]
    assert "no logs of cron were collected" in model.prompts[2]
