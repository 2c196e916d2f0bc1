"""The rules' conclusion: a cause, an honest "cannot tell", or "nothing is wrong"."""

from dataclasses import replace
from datetime import timedelta

from logwitness.analysis.case import Case
from logwitness.analysis.decide.gaps import Holes, find_gaps
from logwitness.analysis.detect.differences import Comparison
from logwitness.analysis.doubts import doubt_about
from logwitness.analysis.evidence.findings import change_before, effects, finding, link
from logwitness.analysis.phrases import counted, listed, times
from logwitness.analysis.rank.ranking import Candidate, Ranking
from logwitness.analysis.redaction import safe
from logwitness.analysis.signals import Signal, part_of
from logwitness.analysis.trouble import REPEATED, alarm
from logwitness.domain.draft import Draft
from logwitness.domain.evidence import Selector
from logwitness.domain.record import LogRecord
from logwitness.domain.report import Confidence

# An unrelated candidate within this of the best is a rival, and is named beside it.
CLOSE = 0.75
# An error that nothing has followed for this long had no consequence in these logs.
AFTERMATH = timedelta(minutes=2)
MOST_FINDINGS = 10
MOST_OBSERVATIONS = 5


def conclude(case: Case, comparison: Comparison, ranking: Ranking) -> Draft:
    """Decide by rules alone."""
    holes = Holes(case)
    if (not ranking.abnormal or _is_stray(case, ranking)) and not _asked_absence(case, ranking):
        return _nothing_found(case, comparison, ranking, holes)
    if not ranking.candidates:
        return _abstain(case, ranking, holes, "every abnormal line only reports a failure somewhere else")
    best = ranking.candidates[0]
    if doubt := doubt_about(best, case, ranking, holes):
        return _abstain(case, ranking, holes, doubt)
    return _diagnose(case, ranking, holes, best)


def rival(ranking: Ranking) -> Candidate | None:
    """A candidate nearly as good as the best, and not just another line of the same failure."""
    for other in ranking.candidates[1:]:
        best = ranking.candidates[0]
        if best.score - other.score < CLOSE and other.signal.family != best.signal.family:
            tie = max(
                ranking.ties.between(*pair).strength
                for pair in ((best.signal, other.signal), (other.signal, best.signal))
            )
            if tie < 0.7:
                return other
    return None


def is_clear(ranking: Ranking) -> bool:
    """Whether the best candidate states a reason, precedes most of the trouble, and has no rival."""
    best = ranking.candidates[0]
    return best.signal.part in ("cause", "bug") and best.explains >= 0.5 and rival(ranking) is None


def around(record: LogRecord, case: Case, ranking: Ranking) -> Draft:
    """A diagnosis with this record as its cause, for a cause that someone other than the rules chose."""
    place = (record.file, record.line)
    signal = next((s for s in ranking.signals if s.record and (s.record.file, s.record.line) == place), None)
    if signal is None:
        (known,) = case.catalogue.recognise([record.headline], [record.service])
        part, blames = part_of(record, known, case.catalogue)
        selector = Selector(services=(record.service,), any_of=(), since=record.time, until=record.time)
        family = case.catalogue.family(record.service)
        signal = Signal("uncompared", part, record.service, family, record, selector, known=known, blames=blames)
    candidate = next((c for c in ranking.candidates if c.signal is signal), Candidate(signal, 0.0, 0.0, 0.0))
    return _diagnose(case, replace(ranking, candidates=[candidate]), Holes(case), candidate)


def _is_stray(case: Case, ranking: Ranking) -> bool:
    """Asked whether anything is wrong: one unremarkable error, after which the logs go on and nothing else fails."""
    alarming = [signal for signal in ranking.troubles if alarm(signal) >= 0.5]
    if not case.subject.doubts or len(alarming) != 1 or (signal := alarming[0]).time is None:
        return False
    mild = signal.part == "error" or (
        signal.part == "failure" and signal.known and signal.known.fault_class == "config"
    )
    goes_on = any(file.last_time and file.last_time - signal.time > AFTERMATH for file in case.incident.files)
    return bool(mild) and signal.kind == "uncompared" and signal.count == 1 and goes_on


def _asked_absence(case: Case, ranking: Ranking) -> bool:
    return any(s.part == "absence" and len(s.words & case.subject.words) >= 2 for s in ranking.signals)


def _diagnose(case: Case, ranking: Ranking, holes: Holes, best: Candidate) -> Draft:
    cause, other = best.signal, rival(ranking)
    steps = effects(cause, ranking)
    findings = [finding(cause, "cause", case)]
    chain = [link(cause, "", case), *(link(signal, tie, case) for signal, tie in steps)]
    if other:
        findings.append(finding(other.signal, "rival", case))
    if change := change_before(cause, ranking):
        findings.append(finding(change, "observation", case))
    findings += [finding(signal, "symptom", case) for signal, _ in steps]
    told = {cause, change, other and other.signal, *(signal for signal, _ in steps)}
    rest = [signal for signal in ranking.signals if signal.part == "absence" and signal not in told]
    findings += [finding(signal, "observation", case) for signal in rest[:2]]
    confidence = _confidence(best, other, len(steps), holes)
    return Draft(
        "diagnosed", confidence, tuple(findings[:MOST_FINDINGS]), tuple(chain), find_gaps(case, ranking, holes, cause)
    )


def _confidence(best: Candidate, other: Candidate | None, effects: int, holes: Holes) -> Confidence:
    signal = best.signal
    states_reason = signal.part in ("cause", "bug")
    persistent = signal.part == "failure" and signal.count >= 2 * REPEATED
    reasons = ["the line states a reason" if states_reason else "the line is not a known root cause"]
    if persistent:
        reasons = [f"it is a well-known failure, logged {times(signal.count)}"]
    if signal.kind == "new":
        reasons.append("the healthy logs never show it")
    elif signal.kind == "uncompared":
        reasons.append("no baseline covers this source")
    if effects:
        reasons.append(
            f"{counted(effects, 'later failure')} can be traced to it" if best.tie >= 0.7 else "the failures follow it"
        )
    if holes.withheld:
        reasons.append(f"the logs of {listed(holes.withheld)} are missing")
    if other:
        return Confidence(
            level="low", reasons=(f"a fault in {safe(other.signal.service, 80)} fits nearly as well", *reasons)
        )
    support = (
        (states_reason or persistent)
        + (signal.kind != "uncompared")
        + (effects > 0 and best.tie >= 0.4)
        - bool(holes.withheld)
    )
    return Confidence(
        level="high" if support >= 2 and states_reason else "medium" if support else "low", reasons=tuple(reasons)
    )


def _abstain(case: Case, ranking: Ranking, holes: Holes, why: str) -> Draft:
    strong = [signal for signal in ranking.signals if alarm(signal) >= 0.5 or signal.part == "absence"]
    leads = [
        candidate.signal
        for candidate in ranking.candidates[:1]
        if candidate.signal in strong and candidate.signal.record
    ]
    shown = list(dict.fromkeys([*leads, *strong[:2], *ranking.troubles]))[:MOST_OBSERVATIONS]
    findings = tuple(finding(signal, "observation", case) for signal in shown)
    confidence = Confidence(level="low", reasons=(why,))
    return Draft("insufficient_evidence", confidence, findings, (), find_gaps(case, ranking, holes, None))


def _nothing_found(case: Case, comparison: Comparison, ranking: Ranking, holes: Holes) -> Draft:
    subject = case.subject
    if subject.focused and not subject.families & holes.present:
        return _abstain(case, ranking, holes, f"none of these logs is from {listed(subject.names)}")
    if not any(file.records for file in case.incident.files):
        return _abstain(case, ranking, holes, "there is no log line to judge")
    if withheld := [name for name in holes.withheld if not subject.focused or name in subject.families]:
        return _abstain(
            case, ranking, holes, f"nothing here is abnormal, but the logs of {listed(withheld)} are missing"
        )
    if subject.describes_trouble:
        return _abstain(case, ranking, holes, "nothing in them shows the trouble that the question describes")
    compared = case.baseline is not None and all(event.covered for event in comparison.events)
    reasons = [
        "nothing alarming sets these logs apart from the healthy ones" if case.baseline else "no line shows a fault"
    ]
    if ranking.abnormal:
        reasons = ["one error was logged, once, and nothing failed after it"]
    if not compared:
        reasons.append(
            "some sources have no baseline" if case.baseline else "there is no baseline to show what is missing"
        )
    confidence = Confidence(level="high" if compared and not ranking.troubles else "medium", reasons=tuple(reasons))
    findings = tuple(finding(signal, "observation", case) for signal in list(ranking.troubles)[:2])
    return Draft("no_anomaly", confidence, findings, (), find_gaps(case, ranking, holes, None))
