"""The ranker's conclusion: a cause, an honest "cannot tell", or "nothing is wrong"."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from logwitness.analysis.case import Case
from logwitness.analysis.decide.gaps import find_gaps
from logwitness.analysis.decide.programs import first_down, last_words
from logwitness.analysis.detect.candidate import Candidate
from logwitness.analysis.evidence.findings import cite, finding, link
from logwitness.analysis.explain.chain import effects
from logwitness.analysis.phrases import listed
from logwitness.analysis.rank.blocks import as_one, block_of
from logwitness.analysis.rank.ranking import Ranking
from logwitness.analysis.redaction import safe
from logwitness.domain.draft import Draft
from logwitness.domain.program import Program
from logwitness.domain.report import Confidence, Finding

MOST_FINDINGS = 10
MOST_SUSPECTS = 3
# Another candidate is named beside the cause from this probability, and as its rival from that.
_WORTH_NAMING, _RIVAL = 0.01, 0.15
# This many new failures, which have not stopped, are never an all-clear, whatever they say.
_FAILURES_GOING_ON = 10
# A line plainly states a reason if that role is this probable.
_PLAINLY = 0.8
# Fewer are a mistyped password.
_FEWEST_ATTEMPTS = 8


def conclude(case: Case, ranking: Ranking) -> Draft:
    """Decide without an LLM."""
    if why := cannot_judge(case, ranking):
        return abstain(case, ranking, why, None)
    if down := first_down(case, ranking):
        return _outage(*down, case, ranking)
    best = ranking.best
    if best and best.record and ranking.causes[best] >= ranking.bars.blame:
        return blame(best, case, ranking)
    if ranking.nothing_wrong >= ranking.bars.all_clear:
        why = against_all_clear(case, ranking)
        return abstain(case, ranking, why, None) if why else _all_clear(case, ranking)
    attacks = [one for one in islice(ranking.causes, MOST_SUSPECTS) if _is_attack(one)]
    if best and attacks and attacks[0].service == best.service and not case.subject.words:
        return _attack(attacks[0], case, ranking)
    if ranking.not_logged >= sum(ranking.causes.values()):
        return abstain(case, ranking, "no line gives the reason for the trouble", ranking.not_logged)
    return abstain(case, ranking, "some lines may show the cause, but none is likely enough to blame", None)


def blame(cause: Candidate, case: Case, ranking: Ranking) -> Draft:
    """A diagnosis with this cause."""
    probability, block = ranking.causes.get(cause, 0.0), block_of(cause, ranking.scene)
    whole, steps = as_one(cause, block), [step for step in effects(cause, ranking) if step[0] not in block]
    findings = [finding(whole, "cause", case, probability)]
    others = [
        one for one in islice(_suspects(ranking, *block), MOST_SUSPECTS - 1) if ranking.causes[one] >= _WORTH_NAMING
    ]
    for other in others:
        tie = ranking.links.between(cause, other)
        is_rival = ranking.causes[other] >= _RIVAL and not (tie.is_specific or tie.same_service)
        findings.append(finding(other, "rival" if is_rival else "observation", case, ranking.causes[other]))
    findings += [finding(one, "symptom", case) for one, _ in steps if one not in others]
    findings += _absences(case, ranking, {cause, *others})
    chain = (link(whole, "", case), *(link(one, tie, case) for one, tie in steps))
    confidence = Confidence(
        level="high" if probability >= ranking.bars.high else "medium",
        reasons=ranking.reasons or ("it fits the trouble better than any other line",),
        probability=round(probability, 3),
    )
    return Draft("diagnosed", confidence, tuple(findings[:MOST_FINDINGS]), chain, find_gaps(case, ranking, cause))


def abstain(case: Case, ranking: Ranking, why: str, probability: float | None) -> Draft:
    """The best suspects, then what is seen of the trouble."""
    suspects = [
        one
        for one in islice(_suspects(ranking), MOST_SUSPECTS)
        if one is ranking.best or ranking.causes[one] >= _WORTH_NAMING
    ]
    findings = [finding(one, "observation", case, ranking.causes[one]) for one in suspects]
    seen = [one for one in ranking.trouble.shares if one in ranking.trouble.members and one not in suspects]
    findings += [finding(one, "observation", case) for one in seen[:2]] + _absences(
        case, ranking, {*suspects, *seen[:2]}
    )
    confidence = Confidence(level="low", reasons=(why,), probability=probability and round(probability, 3))
    return Draft("insufficient_evidence", confidence, tuple(findings), (), find_gaps(case, ranking, None))


def against_all_clear(case: Case, ranking: Ranking) -> str | None:
    """A fact that rules out "nothing is wrong", if there is one."""
    comparison, subject = ranking.scene.comparison, case.subject
    for run in comparison.runs.values():
        if run.outcome != "passed":
            return "the run failed, and no line says why" if run.failures else "the log stops before the run's end"
    if withheld := comparison.extent.withheld_from(subject):
        return f"nothing here is abnormal, but the logs of {safe(listed(withheld))} are missing"
    for one in comparison.candidates:
        if not subject.is_worried and _is_fault(one, ranking):
            return f"{safe(one.service, 80)} logged a fault, and no line shows that it was harmless"
        is_new = one.kind in ("new", "surge") and not one.course.healthy_siblings
        if is_new and one.is_severe and one.count >= _FAILURES_GOING_ON and _goes_on(one, ranking):
            return f"{safe(one.service, 80)} keeps failing as it never did in the healthy logs, and no line says why"
    kinds = {one.kind for one in comparison.candidates}
    if "unfinished" in kinds:
        return "a step began and never finished, and no line says why"
    if "vanished" in kinds and any(one.kind == "new" and one.is_alarming for one in comparison.candidates):
        return "there are new alarming lines, and a regular step of the healthy logs never ran"
    if subject.describes_trouble and not comparison.runs:
        return "nothing in them shows the trouble that the question describes"
    return None


def cannot_judge(case: Case, ranking: Ranking) -> str | None:
    """Why these logs can say nothing of what is asked, if that is so."""
    extent, subject = ranking.scene.comparison.extent, case.subject
    if not any(file.records for file in case.incident.files):
        return "there is no log line to judge"
    if not case.incident.shapes["example"].str.contains(r"\S").any():
        return "no record has a message, as when an export lacks that column"
    if extent.misses_asked_time:
        return "they do not cover the time that you ask about"
    named = any(not one.tokens.isdisjoint(subject.names) or one.blames in subject.families for one in ranking.causes)
    if subject.focused and not subject.families & extent.present and not named and not ranking.scene.comparison.runs:
        return f"none of these logs is from {safe(listed(subject.names))}"
    return None


def _is_fault(candidate: Candidate, ranking: Ranking) -> bool:
    """An error that plainly states a reason, is not routine, and belongs to no run that went on to pass."""
    known, scene = candidate.known, ranking.scene
    states_reason = known.role == "cause" if known else scene.roles[candidate].cause >= _PLAINLY
    is_routine = candidate.is_chronic or candidate.course.healthy_siblings or scene.run_of(candidate)
    return states_reason and candidate.is_severe and not is_routine


def _attack(attack: Candidate, case: Case, ranking: Ranking) -> Draft:
    """The ranker's probabilities are of what caused a failure, so none is given for an attack that caused none."""
    draft = blame(attack, case, ranking)
    findings = (draft.findings[0].model_copy(update={"probability": None}), *draft.findings[1:])
    return replace(
        draft, findings=findings, confidence=Confidence(level="medium", reasons=("it is a well-known attack",))
    )


def _outage(program: Program, line: Candidate, case: Case, ranking: Ranking) -> Draft:
    """That a program is down is a fact, and needs no probability. Its own last words may add why."""
    reason = last_words(program, line, case, ranking)
    draft, said = blame(reason or line, case, ranking), safe(f"{program.name} {program.detail}.")
    cause, *others = draft.findings
    evidence = tuple(dict.fromkeys((*cause.evidence, *cite(line, case)[:1])))
    claim = f"{said} {cause.claim}" if reason else said
    cause = cause.model_copy(update={"claim": claim, "evidence": evidence, "probability": None})
    symptoms = (one for one in others if one.role == "symptom" and one.evidence[0] not in evidence)
    confidence = Confidence(level="medium", reasons=("its supervisor or the kernel says so, and the times fit",))
    return replace(draft, findings=(cause, *symptoms), confidence=confidence)


def _is_attack(candidate: Candidate) -> bool:
    """An attack is its own incident: it need break nothing, and has no deeper cause that the logs could lack."""
    known = candidate.known
    if known is None or known.fault_class != "intrusion" or candidate.record is None:
        return False
    # What every open port sees counts only where healthy logs show that it is not usual here.
    return candidate.count >= _FEWEST_ATTEMPTS and (known.role != "harmless" or candidate.kind in ("new", "surge"))


def _goes_on(candidate: Candidate, ranking: Ranking) -> bool:
    """Whether the logs end sooner after its last line than it lasted."""
    end = ranking.scene.comparison.extent.end
    return not (end and candidate.time and candidate.last) or end - candidate.last <= candidate.last - candidate.time


def _suspects(ranking: Ranking, *told: Candidate) -> Iterator[Candidate]:
    """The likeliest candidates, each kind of message once."""
    seen = {one.selector for one in told}
    for one in ranking.causes:
        is_noise = one.is_chronic and one is not ranking.best and one not in ranking.trouble.members
        if one.selector not in seen and one.record and not is_noise:
            seen.add(one.selector)
            yield one


def _absences(case: Case, ranking: Ranking, told: set[Candidate]) -> list[Finding]:
    rest = [one for one in ranking.causes if one.is_absence and one not in told]
    return [finding(one, "observation", case) for one in sorted(rest, key=lambda one: one.kind != "unfinished")[:2]]


def _all_clear(case: Case, ranking: Ranking) -> Draft:
    reasons = [
        "nothing that differs from the healthy logs points to a failure"
        if case.baseline
        else "no line points to a failure that began in these logs"
    ]
    if case.baseline is None:
        reasons.append("there is no baseline to show what is missing")
    sure = case.baseline is not None and ranking.nothing_wrong >= ranking.bars.high
    probability = round(ranking.nothing_wrong, 3) if ranking.causes else None
    confidence = Confidence(level="high" if sure else "medium", reasons=tuple(reasons), probability=probability)
    loud = [one for one in ranking.trouble.shares if one.is_alarming and one.kind != "uncompared"][:2]
    findings = tuple(finding(one, "observation", case) for one in loud)
    return Draft("no_anomaly", confidence, findings, (), find_gaps(case, ranking, None, is_well=True))
