"""The checks on a model's claim. Each refuses only what is false; which true line is the cause is a judgement."""

import re
from dataclasses import replace

from logwitness.analysis.decide.verdict import cannot_judge
from logwitness.analysis.detect.candidate import Candidate
from logwitness.analysis.phrases import listed
from logwitness.analysis.redaction import safe
from logwitness.analysis.verify.checks import check
from logwitness.analysis.verify.claims.claim import Accepted, Claim, RejectedError
from logwitness.analysis.verify.claims.orders import gives_orders
from logwitness.analysis.verify.claims.standing import Standing
from logwitness.analysis.verify.claims.views import Views
from logwitness.analysis.verify.claims.words import ID, RECORD_CHARACTERS, own_words, wishes
from logwitness.domain.draft import Draft
from logwitness.domain.report import Answer

_ASKS_A_COUNT = r"\b(?:how (?:many|often)|count)\b"
_WORDS_LENGTH = 900


def judge(claim: Claim, standing: Standing, rules: Draft, tier: str, *, capable: bool) -> Accepted:
    """Hold a claim against the logs, and set it beside the ranker's draft. Raises `RejectedError`."""
    ids = _cited(claim, standing)
    if claim.kind == "answer":
        return _answer(claim, ids, standing, rules, tier)
    cause = _cause(claim, standing) if claim.kind == "diagnosed" else None
    effects = _effects(claim, cause, standing) if cause else []
    views = Views(standing, rules, tier, claim.kind, cause)
    if claim.kind == "no_anomaly" and not views.agree:
        _require_all_clear(standing)
    if not capable:
        return views.of_small_model()
    words, dropped = own_words(claim.explanation, ids, standing)
    gaps, unasked = wishes(claim.missing, standing, rules, tier) if claim.missing else ([], ())
    draft = views.of_capable_model(effects, ids, safe(words, _WORDS_LENGTH), gaps)
    checked, reasons = check(draft, standing.case, standing.comparison)
    if checked.verdict != draft.verdict:
        raise RejectedError("quote", reasons[0])
    return Accepted(draft, "agrees" if views.agree else "decides", dropped + unasked)


def _cited(claim: Claim, standing: Standing) -> tuple[str, ...]:
    ledger = standing.case.ledger
    named = (claim.cause, *claim.effects, *claim.evidence)
    # In prose, E404 may as well be an error's code. The check on names sees to that.
    ids = tuple(
        dict.fromkeys([*filter(None, named), *(id for id in re.findall(ID, claim.explanation) if id in ledger)])
    )
    for id in ids:
        if id not in ledger:
            raise RejectedError("exists", f"there is no evidence with the id {safe(id, 12)}")
        record = ledger.record(id)
        if gives_orders(record.text[:RECORD_CHARACTERS] if record else ledger[id].summary):
            raise RejectedError("shown", f"the text of {id} was withheld, so no claim can rest on it")
    return ids


def _cause(claim: Claim, standing: Standing) -> Candidate:
    """What the healthy logs show too is no cause, unless its value or its rate differs."""
    cause = standing.candidate(claim.cause)
    if cause is None or cause.record is None:
        raise RejectedError("line", "the cause must be the id of a log line; a count goes in evidence")
    if cause in standing.ranking.causes or not standing.is_shared(cause.record):
        return cause
    if standing.is_ignored(cause.record):
        raise RejectedError("healthy", f"the user's ignore file lists {claim.cause} as routine")
    if difference := standing.difference(cause.record):
        return replace(cause, kind=difference[0], measured=difference[1])
    raise RejectedError("healthy", f"the healthy logs show {claim.cause} too, with like values and at a like rate")


def _effects(claim: Claim, cause: Candidate, standing: Standing) -> list[Candidate]:
    effects = {id: one for id in claim.effects if id != claim.cause and (one := standing.candidate(id))}
    for id, effect in effects.items():
        if not standing.ranking.links.between(cause, effect).precedes:
            raise RejectedError("order", f"the cause {claim.cause} comes after its effect {id}")
    return list(effects.values())


def _require_all_clear(standing: Standing) -> None:
    """Silence counts only where the logs were collected and cover the time."""
    for path, run in standing.comparison.runs.items():
        if run.outcome != "passed":
            raise RejectedError("outcome", f"the run in {safe(path, 200)} did not end in success")
    if why := cannot_judge(standing.case, standing.ranking):
        raise RejectedError("coverage", f"the logs cannot tell: {why}")
    if withheld := standing.comparison.extent.withheld_from(standing.case.subject):
        raise RejectedError("coverage", f"the logs of {safe(listed(withheld))} are missing")


def _answer(claim: Claim, ids: tuple[str, ...], standing: Standing, rules: Draft, tier: str) -> Accepted:
    case = standing.case
    if case.subject.asks_why:
        raise RejectedError("form", "the question asks why, so end with diagnose, cannot_tell or nothing_wrong")
    if not ids:
        raise RejectedError("exists", "an answer must cite evidence")
    words, dropped = own_words(claim.explanation, ids, standing)
    if not words:
        raise RejectedError("names", dropped[0].removeprefix("[names] ") if dropped else "the answer is empty")
    text = f"{safe(words, _WORDS_LENGTH)} [in the words of {tier}]"
    if re.search(_ASKS_A_COUNT, case.question.lower()):
        said = _numbers(re.sub(r"(?i)\b(?:no|none|zero)\b", "0", words))
        counts = [case.ledger[id] for id in ids if case.ledger[id].tallies]
        given = next((item for item in counts if said & _numbers(standing.shown.get(item.id, item.summary))), None)
        if given is None:
            raise RejectedError("count", "the number must come from count or query: cite its id and give its total")
        # What was counted is the model's choice, so the reader is told exactly what it was.
        text += f" (Counted: {given.summary}.)"
    return Accepted(replace(rules, answer=Answer(text=text, evidence=ids)), "decides", dropped)


def _numbers(text: str) -> set[str]:
    """Those that stand alone, and so are no part of a time or an address."""
    return set(re.findall(r"(?<![\w:.-])\d+(?![\w-]|[:.]\d)", re.sub(r"(?<=\d),(?=\d{3})", "", text)))
