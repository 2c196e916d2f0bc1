"""The checks on "this is the cause", and the draft that such a claim becomes."""

from dataclasses import replace

from logwitness.analysis.decide.verdict import MOST_FINDINGS, blame
from logwitness.analysis.detect.candidate import Candidate
from logwitness.analysis.evidence.findings import finding, link
from logwitness.analysis.redaction import safe
from logwitness.analysis.verify.claims.citing import Cited
from logwitness.analysis.verify.claims.claim import Accepted, RejectedError
from logwitness.domain.report import Confidence


def judge_blame(cited: Cited, tier: str) -> Accepted:
    """Accept a diagnosis unless something in it is false. Which true line is the cause is the model's judgement."""
    claim, case, ranking, rules = cited.claim, cited.case, cited.standing.ranking, cited.rules
    cause = cited.candidate(claim.cause) if claim.cause else None
    if cause is None or cause.record is None:
        raise RejectedError("the cause must be the id of a log line; a count or an absence goes in evidence")
    effects = cited.lines(id for id in claim.effects if id != claim.cause)
    for id, effect in effects.items():
        if not ranking.links.between(cause, effect).precedes:
            raise RejectedError(f"the cause {claim.cause} comes after its effect {id}")
    ranked = case.ledger.record(rules.findings[0].evidence[0]) if rules.verdict == "diagnosed" else None
    agrees = ranked is not None and cited.standing.same_kind(cause.record, ranked)
    cause = cause if agrees else _set_apart(cited, cause)
    cited.require_support()
    text, dropped = cited.publishable()
    draft = rules if agrees else blame(cause, case, ranking)
    first, *others = draft.findings
    evidence = tuple(dict.fromkeys((*first.evidence, *cited.ids)))
    first = first.model_copy(update={"claim": f"{first.claim} {text}".strip(), "evidence": evidence})
    if agrees:
        return Accepted(replace(rules, findings=(first, *others)), dropped)
    findings = [first.model_copy(update={"probability": None})]
    findings += [part.model_copy(update={"role": "observation"}) for part in rules.findings[:1] if ranked]
    findings += [finding(effect, "symptom", case) for effect in effects.values()]
    view = f"blames {rules.findings[0].service}" if ranked else "found no cause"
    reasons = (f"{tier} chose this line, and code checked its facts", f"the ranker alone {view}")
    chain = (link(cause, "", case), *(link(effect, "", case) for effect in effects.values()))
    confidence = Confidence(level="medium", reasons=reasons)
    return Accepted(
        replace(draft, confidence=confidence, findings=tuple(findings[:MOST_FINDINGS]), chain=chain), dropped
    )


def _set_apart(cited: Cited, cause: Candidate) -> Candidate:
    """What the healthy logs show at a like rate is no cause, unless its value differs."""
    standing = cited.standing
    assert cause.record is not None
    if not standing.is_shared(cause.record):
        return cause
    twin = safe(standing.healthy_twin(cause.record) or "", 200)
    if values := standing.changed_values(cause.record, cited.prose):
        measured = f'it has {safe(", ".join(values), 80)}, where the healthy logs say "{twin}"'
        return replace(cause, kind="value", measured=measured)
    hint = "; if its value is the point, name both it and the healthy one" if twin else ""
    raise RejectedError(f"the healthy logs show {cited.claim.cause} too, at a like rate{hint}")
