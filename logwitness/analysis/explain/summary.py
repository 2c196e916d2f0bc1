"""The words around a checked conclusion: its summary, what was ruled out, and what to do next."""

from logwitness.analysis.case import Case
from logwitness.analysis.detect.candidate import Candidate
from logwitness.analysis.evidence.findings import cite
from logwitness.analysis.evidence.selection import records_at
from logwitness.analysis.explain.chain import last_seen
from logwitness.analysis.explain.sentences import tell_cause, tell_symptom
from logwitness.analysis.phrases import listed
from logwitness.analysis.rank.blocks import as_one, block_of
from logwitness.analysis.rank.ranking import Ranking
from logwitness.analysis.redaction import safe
from logwitness.domain.draft import Draft
from logwitness.domain.record import LogRecord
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


def summarise(draft: Draft, case: Case, ranking: Ranking, ruled_out: tuple[RuledOut, ...]) -> str:
    """The answer in a sentence or two."""
    if draft.verdict == "diagnosed":
        first = draft.findings[0]
        if (cause := cited(first.evidence[0], case, ranking)) is None or first.probability is None:
            return first.claim
        cause = as_one(cause, block := block_of(cause, ranking.scene))
        steps = [(one, "") for link in draft.chain[1:] if (one := cited(link.evidence, case, ranking))]
        seen = f"; {tell_symptom(last_seen(steps)[0])}" if steps else ""
        return f"{tell_cause(cause, [*block, *(one for one, _ in steps)])}{seen}."
    if draft.verdict == "insufficient_evidence":
        shown = [one for part in draft.findings if (one := cited(part.evidence[0], case, ranking))]
        symptom = next((one for one in ranking.trouble.shares if one in shown and one in ranking.trouble.members), None)
        return f"The logs cannot tell: {draft.confidence.reasons[0]}." + (
            f" {tell_symptom(symptom)}." if symptom else ""
        )
    about = f"with {safe(listed(case.subject.names))} " if case.subject.focused else ""
    if services := list(dict.fromkeys(item.service for item in ruled_out)):
        routine = f"The alarming lines of {listed(services[:4])} are routine here, which does not make them harmless."
        return f"Nothing new is wrong {about}in these logs. {routine}"
    return f"Nothing is wrong {about}in these logs."


def cited(id: str, case: Case, ranking: Ranking) -> Candidate | None:
    """The likeliest candidate at a cited line."""
    record = case.ledger.record(id)
    return next((one for one in ranking.causes if record and one.record and _holds(record, one.record)), None)


def _holds(block: LogRecord, record: LogRecord) -> bool:
    return (block.file, block.message) == (record.file, record.message) and block.line <= record.line <= block.end_line


def rule_out(draft: Draft, case: Case, ranking: Ranking) -> tuple[RuledOut, ...]:
    """The most alarming of what the healthy logs show too, or that ran all along, each with a line and its counts."""
    ledger, ruled_out = case.ledger, list[tuple[LogRecord, str, tuple[str, ...]]]()
    shown = [(item, item.event.now) for item in ranking.scene.comparison.dismissed[:MOST_RULED_OUT] if item.event.now]
    records = records_at(case.incident, [(seen.file, seen.line) for _, seen in shown])
    for (item, seen), record in zip(shown, records, strict=True):
        selector = item.event.selector()
        tallies = [ledger.tally(selector), *([ledger.tally(selector, "baseline")] if item.event.before else [])]
        count = ledger.measure("count", f"{seen.count:,} in the incident; {item.reason}", tallies, record.service)
        ruled_out.append((record, safe(item.reason), (ledger.cite(record).id, count.id)))
    told = {part.evidence[0] for part in draft.findings}
    for one in sorted(ranking.causes, key=lambda one: (not one.is_severe, -one.count)):
        is_noise = one.is_alarming and one.is_chronic and one not in ranking.trouble.members
        if is_noise and one.record and len(ruled_out) < MOST_RULED_OUT:
            ruled_out.append((one.record, "it comes all through these logs, at a steady rate", cite(one, case)))
    return tuple(
        RuledOut(service=safe(record.service, 80), message=safe(record.headline, 200), reason=reason, evidence=evidence)
        for record, reason, evidence in ruled_out
        if evidence[0] not in told
    )


def next_steps(draft: Draft, case: Case, ranking: Ranking) -> tuple[str, ...]:
    """What to do now. A known fault has its own advice; otherwise the fault's class picks it."""
    steps = []
    for part in draft.findings:
        if part.role in ("cause", "rival"):
            candidate = cited(part.evidence[0], case, ranking)
            known = as_one(candidate, block_of(candidate, ranking.scene)).known if candidate else None
            steps.append(first_step(known, part.fault_class, part.service))
    if draft.verdict == "insufficient_evidence":
        collect = [f"Collect {gap.missing}, and ask again with them added." for gap in draft.gaps[:1]]
        is_logged = (
            ranking.not_logged < sum(ranking.causes.values()) and not ranking.scene.comparison.extent.misses_asked_time
        )
        steps = [*_deciding_check(draft, case, ranking), *collect] if is_logged else collect
    return tuple(steps)


def _deciding_check(draft: Draft, case: Case, ranking: Ranking) -> list[str]:
    """The one check that tells the first two suspects apart."""
    suspects = [part for part in draft.findings if part.probability is not None]
    first = cited(suspects[0].evidence[0], case, ranking) if suspects else None
    if first is None or first.record is None:
        return []
    place = f"{safe(first.record.file)}:{first.record.line}"
    if ranking.scene.run_of(first):
        check = f"Mend what {place} reports, and run the job again."
    elif first.is_alarming:
        check = f"Check whether what {place} reports is still so, and whether the trouble ends when it does."
    else:
        check = f"Undo what {place} announces on one instance, and see whether the trouble ends there."
    other = case.ledger[suspects[1].evidence[0]] if len(suspects) > 1 else None
    return [check + (f" If that is not it, {safe(other.path or '')}:{other.line} is next." if other else "")]


def first_step(known: Message | None, fault_class: FaultClass | None, service: str) -> str:
    """The entry's own advice, unless that is only a command to collect something."""
    general = _FIRST_STEP.get(fault_class, _FIRST_STEP[None]).format(service=service)
    return known.next if known and known.next and not known.needs else general
