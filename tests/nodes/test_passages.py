"""What a model may say about a runbook."""

import pytest
from scripted import Scripted, refusals

from logwitness.app import answer
from logwitness.config import load_settings
from logwitness.domain.request import Request
from logwitness.execution.llm.ladder import Ladder
from logwitness.execution.llm.runtime import Reply


@pytest.mark.parametrize(("capable", "checks"), [(True, ["names"]), (False, ["names", "quote", "quote"])])
def test_it_invents_no_name_and_a_small_model_only_quotes(capable, checks):
    model = Scripted(capable=capable)
    words = "It fails on db-prod-7. The poor thing keeps falling over."
    model.complete = lambda *_, **__: Reply({"passage": "K1", "answer": words})
    request = Request("A pod keeps restarting with CrashLoopBackOff", domain="knowledge")
    report = answer(request, load_settings(), ladder=Ladder.of(model))
    assert refusals(report) == checks
    assert "db-prod-7" not in report.background.text
    assert ("falling over. [K1, in the words of scripted]" in report.background.text) == capable
