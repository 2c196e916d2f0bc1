"""The one way in: a claim goes in, and a draft or a reason comes out."""

import re
from dataclasses import replace

from logwitness.analysis.verify.checks import check
from logwitness.analysis.verify.claims.blame import judge_blame
from logwitness.analysis.verify.claims.citing import Cited
from logwitness.analysis.verify.claims.claim import Accepted, Claim, RejectedError
from logwitness.analysis.verify.claims.doubt import judge_abstention, judge_all_clear
from logwitness.analysis.verify.claims.grounding import gives_a_reason
from logwitness.analysis.verify.claims.standing import Standing
from logwitness.analysis.verify.claims.vocabulary import words_of
from logwitness.domain.draft import Draft
from logwitness.domain.report import Answer

_ASKS_A_COUNT = r"\b(?:how (?:many|often)|count)\b"


def judge(claim: Claim, standing: Standing, rules: Draft, tier: str) -> Accepted:
    """Hold a claim against the logs and the rules' draft. Raises `RejectedError`."""
    accepted = _judge(Cited(claim, standing, rules), tier)
    checked, reasons = check(accepted.draft, standing.case, standing.comparison)
    if checked.verdict != accepted.draft.verdict:
        raise RejectedError(reasons[0])
    return accepted


def _judge(cited: Cited, tier: str) -> Accepted:
    claim = cited.claim
    if claim.kind == "diagnosed":
        return judge_blame(cited, tier)
    if claim.kind == "insufficient_evidence":
        return judge_abstention(cited)
    if claim.kind == "no_anomaly":
        return judge_all_clear(cited, tier)
    return _judge_answer(cited)


def _judge_answer(cited: Cited) -> Accepted:
    question, ledger = cited.case.question, cited.case.ledger
    if cited.case.subject.asks_why or gives_a_reason(cited.prose):
        raise RejectedError("an answer states facts; it cannot name a cause")
    if not cited.ids:
        raise RejectedError("an answer must cite evidence")
    cited.require_support()
    text, dropped = cited.publishable()
    if not text:
        raise RejectedError(dropped[0] if dropped else "the answer is empty")
    if not words_of(text) & (words_of(question) | cited.facts.words):
        raise RejectedError("the answer must say what it is about")
    if re.search(_ASKS_A_COUNT, question.lower()):
        counts = [ledger[id] for id in cited.ids if ledger[id].tallies]
        said = re.findall(r"\d+", re.sub(r"(?<=\d),(?=\d{3})", "", re.sub(r"(?i)\b(?:no|none|zero)\b", "0", text)))
        given = next((item for item in counts if str(item.tallies[0].count) in said), None)
        if given is None:
            raise RejectedError("a number must come from the count tool: call it, cite its id and give its total")
        # What was counted is the model's choice, so the reader is told exactly what it was.
        text = f"{text} (Counted: {given.summary}.)"
    return Accepted(replace(cited.rules, answer=Answer(text=text, evidence=cited.ids)), dropped)
