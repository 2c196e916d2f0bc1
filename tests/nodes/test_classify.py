import pytest
from scripted import Scripted, ask

from logwitness import diagnose
from logwitness.execution.classifier import Prediction, prepare
from logwitness.nodes import classify


def test_the_shipped_model_settles_a_clear_case_before_any_llm(home):
    prepare(None, home)
    report = ask([model := Scripted()], classifier="auto")
    assert (report.route.decided_by, report.findings[0].fault_class, model.prompts) == ("fast_path", "exhaustion", [])
    assert report.route.score >= report.route.threshold == 0.4
    assert diagnose(llm="none", threshold=1.0).route.decided_by == "rules"


@pytest.mark.parametrize(
    "said", [Prediction("normal", 0.99), Prediction("exhaustion", 0.39), Prediction("config", 0.99)]
)
def test_what_does_not_settle_a_case(monkeypatch, said):
    monkeypatch.setattr(classify, "_load", lambda *_: type("Fixed", (), {"classify": lambda _, texts: [said]})())
    report = ask([model := Scripted()], classifier="auto")
    assert (report.verdict, report.findings[0].fault_class, len(model.prompts)) == ("diagnosed", "exhaustion", 1)


def test_without_the_model_rules_take_over_and_say_so():
    (fallback,) = [step.detail for step in diagnose(llm="none").steps if step.kind == "fallback"]
    assert "Rules took over" in fallback and "train --prepare" in fallback
