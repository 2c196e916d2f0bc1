"""The checks on "the logs cannot tell" and "nothing is wrong"."""

from dataclasses import replace

from logwitness.analysis.decide.verdict import abstain, against_all_clear
from logwitness.analysis.redaction import safe
from logwitness.analysis.verify.claims.citing import Cited
from logwitness.analysis.verify.claims.claim import Accepted, RejectedError
from logwitness.domain.draft import Draft
from logwitness.domain.report import Confidence, Gap


def judge_abstention(cited: Cited) -> Accepted:
    """A model may always abstain. What it would collect is marked as its own suggestion."""
    draft = cited.rules
    if draft.verdict != "insufficient_evidence":
        draft = abstain(cited.case, cited.standing.ranking, "a model found that no line gives the reason", None)
    asked = tuple(Gap(missing=safe(what, 120), reason="A model's suggestion.") for what in cited.claim.missing if what)
    return Accepted(replace(draft, gaps=(*draft.gaps[:2], *asked, *draft.gaps[2:])))


def judge_all_clear(cited: Cited, tier: str) -> Accepted:
    """It is refused only by a fact, such as a run that failed or logs that are missing."""
    rules = cited.rules
    if rules.verdict == "no_anomaly":
        return Accepted(rules)
    if why := against_all_clear(cited.case, cited.standing.ranking):
        raise RejectedError(why)
    cited.require_support()
    noted = tuple(part.model_copy(update={"role": "observation"}) for part in rules.findings[:1])
    reasons = (f"{tier} found the alarming lines harmless", "the ranker alone sees trouble")
    return Accepted(Draft("no_anomaly", Confidence(level="low", reasons=reasons), noted))
