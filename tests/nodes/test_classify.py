"""Who is asked, and how far each tier is trusted. The ranker's probabilities are fixed, so no training moves them."""

import pytest
from incident_files import Incident
from scripted import Scripted, ask, blame, rank_as

from logwitness import diagnose
from logwitness.app import answer
from logwitness.config import load_settings
from logwitness.domain.request import Request

LOGS = """
--- logs/api.log
*30/30 2025-06-02 {02:00:00} INFO order {n} placed
2025-06-02 {02:14:00} WARNING thumbnail cache was rebuilt
2025-06-02 {02:15:00} ERROR cannot write the journal: No space left on device
"""
DISK, CACHE = "No space left", "thumbnail"


@pytest.fixture
def inputs(tmp_path):
    return Incident("case", "", "", [], LOGS).lay_out(tmp_path)[0]


def small(choice):
    return Scripted({"choice": choice}, name="small", context_tokens=2048, capable=False)


@pytest.mark.parametrize(
    ("probability", "capable", "options", "is_asked"),
    [
        (0.95, True, {"llm": "auto"}, False),
        (0.95, True, {"llm": "named"}, True),
        (0.95, False, {"llm": "named"}, False),
        (0.85, False, {"llm": "named"}, True),
        (0.99, True, {"llm": "named"}, False),
        (0.95, True, {"llm": "named", "threshold": 0.8}, False),
        (1.0, False, {"threshold": 1.0}, True),
    ],
)
def test_who_is_asked(inputs, monkeypatch, probability, capable, options, is_asked):
    rank_as(monkeypatch, {DISK: probability})
    report = ask([model := Scripted(capable=capable)], classifier="auto", **options, **inputs)
    assert (bool(model.prompts), report.route.decided_by) == (is_asked, "rules" if is_asked else "fast_path")
    assert report.findings[0].fault_class == "exhaustion"


@pytest.mark.parametrize(
    ("causes", "others", "choice", "verdict", "decided_by"),
    [
        ({DISK: 0.75, CACHE: 0.25}, {}, f"@{CACHE}", "diagnosed", "rules"),
        ({DISK: 0.75}, {"not_logged": 0.25}, "not_logged", "diagnosed", "rules"),
        ({DISK: 0.75}, {"nothing_wrong": 0.25}, "nothing_wrong", "diagnosed", "rules"),
        ({DISK: 0.4}, {"not_logged": 0.6}, f"@{DISK}", "insufficient_evidence", "rules"),
        ({DISK: 0.6, CACHE: 0.4}, {}, f"@{CACHE}", "insufficient_evidence", "rules"),
        ({DISK: 0.6, CACHE: 0.4}, {}, f"@{DISK}", "diagnosed", "llm"),
        ({DISK: 0.4}, {"nothing_wrong": 0.6}, "nothing_wrong", "insufficient_evidence", "rules"),
    ],
)
def test_a_small_model_only_tips_what_is_likely(inputs, monkeypatch, causes, others, choice, verdict, decided_by):
    rank_as(monkeypatch, causes, **others)
    report = ask([small(choice)], **inputs)
    assert (report.verdict, report.route.decided_by) == (verdict, decided_by)
    assert DISK in report.findings[0].claim
    assert report.confidence.reasons[-1].startswith("small ")


def test_a_small_model_tips_an_all_clear_that_no_error_forbids(tmp_path, monkeypatch):
    inputs = Incident("case", "", "", [], LOGS.rstrip().rpartition("\n")[0]).lay_out(tmp_path)[0]
    rank_as(monkeypatch, {CACHE: 0.4}, nothing_wrong=0.6)
    report = ask([small("nothing_wrong")], **inputs)
    assert (report.verdict, report.route.decided_by) == ("no_anomaly", "llm")


def test_a_small_model_gets_one_short_choice_and_its_dissent_goes_to_the_next_tier(inputs, monkeypatch):
    rank_as(monkeypatch, {DISK: 0.75, CACHE: 0.25})
    report = ask([first := small(f"@{CACHE}"), Scripted(blame(f"@{CACHE}"), name="large")], **inputs)
    ((prompt,), (schema,)) = first.prompts, first.schemas
    assert len(prompt) < 1500 and list(schema["properties"]) == ["choice"]
    assert schema["properties"]["choice"]["enum"][-2:] == ["not_logged", "nothing_wrong"]
    assert CACHE in report.findings[0].claim
    assert (report.route.tier, report.route.prompt_tokens) == ("small,large", 200)


def test_a_small_model_is_trusted_no_further_in_rag_mode(inputs, monkeypatch):
    rank_as(monkeypatch, {DISK: 0.75, CACHE: 0.25})
    report = ask([Scripted(blame(f"@{CACHE}", [], "A zebra did it."), capable=False)], mode="rag", **inputs)
    assert DISK in report.findings[0].claim and "the ranker's answer stands" in report.confidence.reasons[-1]
    assert "zebra" not in report.model_dump_json(exclude={"steps"})


@pytest.mark.parametrize(("llm", "asks"), [("tiny", '{"choice"'), ("anthropic", "grep(pattern")])
def test_the_prompt_that_is_shown_is_that_of_the_tier(inputs, llm, asks):
    request = Request(current_logs=(str(inputs["current_logs"]),), llm=llm, threshold=1.0, show_prompt=True)
    report = answer(request, load_settings())
    assert asks in next(step.detail for step in report.steps if step.kind == "prompt")


def test_without_distilbert_the_report_says_so(inputs):
    (fallback,) = [step.detail for step in diagnose(**inputs, llm="none").steps if step.kind == "fallback"]
    assert "without DistilBERT" in fallback and "train --prepare" in fallback
