"""The checks that every conclusion passes, whether rules, the fast path or a model reached it."""

from dataclasses import replace

from logwitness.analysis.case import Case
from logwitness.analysis.detect.differences import Comparison
from logwitness.analysis.rank.links import CLOCK_SLACK
from logwitness.analysis.redaction import stands_in
from logwitness.domain.draft import Draft
from logwitness.domain.report import Confidence, Finding
from logwitness.sources.catalogue import has_phrase


def check(draft: Draft, case: Case, comparison: Comparison) -> tuple[Draft, list[str]]:
    """The draft without what fails, and the reason for each thing dropped. With no cause left it abstains."""
    cause = next((finding for finding in draft.findings if finding.role == "cause"), None)
    faults = {finding: fault for finding in draft.findings if (fault := _fault(finding, cause, case, comparison))}
    reasons = [f'dropped "{finding.claim}": {fault}' for finding, fault in faults.items()]
    kept = tuple(finding for finding in draft.findings if finding not in faults)
    if draft.answer and (unknown := [id for id in draft.answer.evidence if id not in case.ledger]):
        reasons.append(f"dropped the answer: there is no evidence {unknown[0]}")
        draft = replace(draft, answer=None)
    if draft.verdict == "diagnosed" and (cause is None or cause in faults):
        observations = tuple(finding.model_copy(update={"role": "observation"}) for finding in kept)
        why = f"the likeliest cause failed a check: {faults[cause]}" if cause else "no cause was given"
        confidence = Confidence(level="low", reasons=(why,))
        return replace(
            draft, verdict="insufficient_evidence", confidence=confidence, findings=observations, chain=()
        ), reasons
    dropped = {finding.evidence[0] for finding in faults if finding.evidence}
    chain = tuple(link for link in draft.chain if link.evidence in case.ledger and link.evidence not in dropped)
    return replace(draft, findings=kept, chain=chain), reasons


def is_ignored(message: str, case: Case) -> bool:
    """Whether the user's ignore file lists it."""
    return any(has_phrase(message.lower(), phrase) for phrase in case.ignored)


def _fault(finding: Finding, cause: Finding | None, case: Case, comparison: Comparison) -> str | None:
    ledger = case.ledger
    if not finding.evidence:
        return "it cites nothing"
    if unknown := [id for id in finding.evidence if id not in ledger]:
        return f"there is no evidence {unknown[0]}"
    items = [ledger[id] for id in finding.evidence]
    for item in items:
        lines = case.incident.lines(item.path, item.line, item.line) if item.path and item.line else []
        if item.text is not None and not any(stands_in(item.text, line) for line in lines):
            return f"line {item.line} of {item.path} no longer reads as quoted"
        if item.kind == "absence" and any(tally.side == "incident" and tally.count for tally in item.tallies):
            return "what it says is absent is there"
    first = items[0]
    if finding.role in ("cause", "rival") and not any(item.kind in ("rate", "value", "absence") for item in items):
        shapes = {shape for item in items for tally in item.tallies for shape in tally.selector.shapes}
        for known in comparison.dismissed:
            seen = known.event.now
            if (
                seen
                and (known.event.before or is_ignored(seen.example, case))
                and (seen.file, seen.line) == (first.path, first.line)
                and shapes <= {*known.event.selector().shapes}
            ):
                return known.reason
    if finding.role == "symptom" and cause and cause.evidence and cause.evidence[0] in ledger:
        began = ledger[cause.evidence[0]].time
        if began and first.time and (began - first.time).total_seconds() > CLOCK_SLACK:
            return "it began before its supposed cause"
    return None
