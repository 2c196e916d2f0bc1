"""The words around a checked conclusion: its summary, what was ruled out, and what to do next."""

from logwitness.analysis.case import Case
from logwitness.analysis.detect.differences import Comparison
from logwitness.analysis.evidence.selection import records_at
from logwitness.analysis.phrases import counted, listed
from logwitness.analysis.rank.ranking import Ranking
from logwitness.analysis.redaction import safe
from logwitness.domain.draft import Draft
from logwitness.domain.report import FaultClass, RuledOut
from logwitness.sources.catalogue import Message

MOST_RULED_OUT = 12

_FIRST_STEP: dict[FaultClass | None, str] = {
    "overload": "Find what raised the load on {service} at that time; shed it or add capacity.",
    "exhaustion": "Free or raise the resource that {service} ran out of, then find what used it up.",
    "crash": "Read the whole record and find the input or release that brought it on; roll back if {service} changed.",
    "config": "Compare the settings of {service} with the last ones that worked, and revert the difference.",
    "dependency": "Check the service that {service} was calling at that time.",
    "intrusion": "Block the source, lock the account, and keep the logs of {service} before you clean up.",
    None: "Read the cited line in its context, and check what changed in {service} just before it.",
}


def summarise(draft: Draft, case: Case, comparison: Comparison, ranking: Ranking) -> str:
    """The answer in a sentence or two."""
    if draft.verdict == "diagnosed":
        cause = draft.findings[0]
        if rival := next((finding for finding in draft.findings if finding.role == "rival"), None):
            return (
                f"Two causes fit about equally well. In {cause.service}: {_sentence(cause.claim)} "
                f"In {rival.service}: {_sentence(rival.claim)}"
            )
        hit = list(dict.fromkeys(link.service for link in draft.chain[1:] if link.service != cause.service))
        return _sentence(cause.claim) + (f" Trouble followed in {listed(hit)}." if hit else "")
    if draft.verdict == "insufficient_evidence":
        return f"The logs cannot tell: {draft.confidence.reasons[0]}."
    about = f"with {listed(case.subject.names)} " if case.subject.focused else ""
    said = f"Nothing is wrong {about}in these logs."
    if ranking.elsewhere:
        others = list(dict.fromkeys(safe(signal.service, 80) for signal in ranking.elsewhere))
        return f"{said} There is trouble elsewhere, in {listed(others)}, which you did not ask about."
    if comparison.dismissed:
        said += f" {counted(len(comparison.dismissed), 'kind')} of alarming message turned out to be routine."
    return said


def rule_out(case: Case, comparison: Comparison) -> tuple[RuledOut, ...]:
    """The most alarming of what was set aside, each with a line and its counts."""
    shown = [(item, item.event.now) for item in comparison.dismissed[:MOST_RULED_OUT] if item.event.now]
    records = records_at(case.incident, [(seen.file, seen.line) for _, seen in shown])
    ruled_out = []
    for (item, seen), record in zip(shown, records, strict=True):
        selector, ledger = item.event.selector(), case.ledger
        tallies = [ledger.tally(selector), *([ledger.tally(selector, "baseline")] if item.event.before else [])]
        count = ledger.measure("count", f"{seen.count:,} in the incident; {item.reason}", tallies, record.service)
        quote = ledger.cite(record)
        message = safe(record.headline, 200)
        ruled_out.append(
            RuledOut(
                service=safe(record.service, 80),
                message=message,
                reason=safe(item.reason),
                evidence=(quote.id, count.id),
            )
        )
    return tuple(ruled_out)


def next_steps(draft: Draft, case: Case, ranking: Ranking) -> tuple[str, ...]:
    """What to do now. A known fault has its own advice; otherwise the fault's class picks it."""
    if draft.verdict == "insufficient_evidence":
        return tuple(f"Collect {gap.missing}, and ask again with them added." for gap in draft.gaps[:1])
    if draft.verdict == "no_anomaly":
        return ('Ask "what went wrong?" to see the other trouble.',) if ranking.elsewhere else ()
    steps = []
    for finding in draft.findings:
        if finding.role in ("cause", "rival"):
            record = case.ledger.record(finding.evidence[0])
            known = next((s.known for s in ranking.signals if s.record == record and s.known and s.part != "bug"), None)
            steps.append(first_step(known, finding.fault_class, finding.service))
    return tuple(steps)


def first_step(known: Message | None, fault_class: FaultClass | None, service: str) -> str:
    """The entry's own advice, unless that is only a command to collect something."""
    general = _FIRST_STEP.get(fault_class, _FIRST_STEP[None]).format(service=service)
    return known.next if known and known.next and not known.needs else general


def _sentence(text: str) -> str:
    return text if text.endswith((".", "…", "!", "?")) else f"{text}."
