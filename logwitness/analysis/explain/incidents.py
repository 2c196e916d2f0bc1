"""Keeps separate incidents apart: troubles belong together if they are close in time, or something links them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from logwitness.analysis.case import Case
from logwitness.analysis.detect.candidate import Candidate, Course
from logwitness.analysis.detect.shifts import MOST_RECORDS_SEARCHED
from logwitness.analysis.evidence.selection import select
from logwitness.analysis.explain.impact import is_slow, severity_of, type_of
from logwitness.analysis.explain.sentences import describe
from logwitness.analysis.explain.summary import cited, first_step
from logwitness.analysis.rank.links import Links
from logwitness.analysis.rank.ranking import Ranking
from logwitness.analysis.redaction import safe
from logwitness.analysis.roles.keywords import keyword_class
from logwitness.analysis.roles.reading import Roles
from logwitness.domain.draft import Draft
from logwitness.domain.record import LogRecord
from logwitness.domain.report import FaultClass, IncidentSummary

# Trouble that begins within this many seconds of other trouble is part of it. With a specific link it may come later.
CLOSE, LINKED = 60.0, 900.0
# What a server logs this soon after an attacker's request is about that request.
AT_ONCE = 2.0
# Fewer lines than this are a stray error, and no incident of their own.
FEWEST_LINES = 3
MOST_INCIDENTS, MOST_MEMBERS, MOST_CITED, MOST_SPLIT = 5, 120, 10, 200
# So few lines of a kind show neither that it runs all along nor that it is still going on.
_FEW_REPEATS = 4

_Roles = Mapping[Candidate, Roles]


@dataclass
class _Group:
    attack: bool
    members: list[Candidate] = field(default_factory=list)


def separate(draft: Draft, case: Case, ranking: Ranking) -> tuple[IncidentSummary, ...]:
    """The incidents in these logs: first the one that the verdict is about, then the others in time order."""
    cause = cited(draft.findings[0].evidence[0], case, ranking) if draft.verdict == "diagnosed" else None
    main = cause or next((one for one in ranking.trouble.shares if one in ranking.trouble.members), None)
    if draft.verdict == "no_anomaly":
        return ()
    parts = [one for one in ranking.causes if one.record and (one is main or _is_part(one, ranking))]
    kept = sorted(parts, key=lambda one: (one is not main, -ranking.trouble.chance[one]))[:MOST_MEMBERS]
    roles = _with_bursts({one: ranking.scene.roles[one] for one in ranking.scene.candidates if one in kept}, case)
    groups = _grouped(roles, ranking.links)
    first = [group for group in groups if main in group.members]
    others = [group for group in groups if group not in first and _stands_alone(group, roles, ranking)]
    return tuple(
        _summary(group, cause, draft.findings[0].fault_class, case)
        if cause and group in first
        else _summary(group, _root(group, roles), None, case)
        for group in [*first, *others][:MOST_INCIDENTS]
    )


def _is_part(one: Candidate, ranking: Ranking) -> bool:
    """The ranker looks for one failure. What belongs to another shows only by its own words and form."""
    if one.record is None or one.is_absence:
        return False
    if _is_attack(one):
        return True
    if one.known and one.known.role in ("harmless", "recovery"):
        return False
    roles = ranking.scene.roles[one]
    if one.is_chronic and one.count > _FEW_REPEATS:
        return False
    if ranking.trouble.chance[one] >= 0.5 or is_slow(one.record) or (one.record.status or 0) >= 500:
        return True
    if one.known and (one.known.role != "change" or one.count == 1):
        return True
    return roles.trouble >= 0.5 or (one.is_alarming and not one.record.status and roles.trouble > roles.aside)


def _with_bursts(roles: _Roles, case: Case) -> _Roles:
    """Two incidents can have one symptom. Each later burst of it, after a pause, becomes a member of its own."""
    if sum(file.records for file in case.incident.files) > MOST_RECORDS_SEARCHED:
        return roles
    spread = [
        one
        for one in roles
        if not _is_attack(one) and one.kind != "slow" and one.count <= MOST_SPLIT and one.time and one.last
        if (one.last - one.time).total_seconds() > 2 * CLOSE
    ]
    found, begun = dict(roles), {one.record for one in roles}
    for one in spread[:MOST_CITED]:
        bursts: list[list[LogRecord]] = []
        for record in select(case.incident, one.selector, MOST_SPLIT):
            if record.time and one.time and record.time >= one.time:
                before = bursts[-1][-1].time if bursts else None
                if before is None or (record.time - before).total_seconds() > 2 * CLOSE:
                    bursts.append([])
                bursts[-1].append(record)
        for burst in bursts[1:]:
            if burst[0] not in begun:
                course = Course(len(burst), burst[-1].time, burst[-1].line)
                found[replace(one, record=burst[0], time=burst[0].time, course=course)] = roles[one]
    return {one: found[one] for one in sorted(found, key=lambda one: (one.time is None, one.time or 0))}


def _is_attack(candidate: Candidate) -> bool:
    known = candidate.known
    return known is not None and known.fault_class == "intrusion" and known.role != "harmless"


def _root(group: _Group, roles: _Roles) -> Candidate:
    """What the catalogue knows as a cause, and else what reads most like one."""
    worth = {"cause": 1.0, "failure": 0.5, "symptom": -0.5, "change": -0.5}
    return max(group.members, key=lambda one: roles[one].origin + (worth.get(one.known.role, 0) if one.known else 0))


def _stands_alone(group: _Group, roles: _Roles, ranking: Ranking) -> bool:
    if ranking.scene.run_of(group.members[0]):
        return False
    known = _root(group, roles).known
    stated = known is not None and known.role == "cause" and len(group.members) > 1
    alarms = sum(one.count for one in group.members if one.is_alarming or group.attack)
    return stated or len(group.members) >= FEWEST_LINES or alarms >= 2 * FEWEST_LINES


def _grouped(roles: _Roles, links: Links) -> list[_Group]:
    """An attack keeps to itself: what else fails at that time has a cause of its own, unless something links it."""
    groups: list[_Group] = []
    attackers = {address for one in roles if _is_attack(one) and one.record for address in one.record.addresses}
    for one in roles:
        attack = _is_attack(one) or bool(one.record and one.record.addresses & attackers)
        home = next((group for group in reversed(groups) if _belongs(one, attack, group, roles[one], links)), None)
        if home is None:
            groups.append(home := _Group(attack))
        home.members.append(one)
    return groups


def _belongs(one: Candidate, attack: bool, group: _Group, roles: Roles, links: Links) -> bool:
    delays = {other: abs(links.delay(other, one) or 0.0) for other in group.members}
    if attack or group.attack:
        return group.attack and min(delays.values()) <= (LINKED if attack else AT_ONCE)
    if min(delays.values()) <= CLOSE:
        return True
    # While an incident's lines keep coming, a further symptom is one more of its effects.
    going_on = [o for o in group.members if o.count > _FEW_REPEATS and o.last and one.time and o.last >= one.time]
    if going_on and roles.symptom > roles.cause:
        return True
    # Once they have stopped, only a shared id says that it is the same incident.
    found = [(links.between(other, one), other in going_on) for other in delays if delays[other] <= LINKED]
    return any(link.ids or (link.is_specific and lasts) for link, lasts in found)


def _summary(group: _Group, root: Candidate, diagnosed: FaultClass | None, case: Case) -> IncidentSummary:
    known = [one.known.fault_class for one in (root, *group.members) if one.known and one.known.role != "symptom"]
    fault_class = "intrusion" if group.attack else diagnosed or next(filter(None, known), keyword_class(root.headline))
    severity = severity_of(group.members, fault_class)
    shown = list(dict.fromkeys([root, *group.members]))[:MOST_CITED]
    return IncidentSummary(
        service=safe(root.service, 80),
        summary=describe(root),
        incident_type=type_of(fault_class, severity),
        severity=severity,
        start=min((one.time for one in group.members if one.time), default=None),
        end=max((one.last for one in group.members if one.last), default=None),
        next_step=first_step(root.known, fault_class, safe(root.service, 80)),
        evidence=tuple(dict.fromkeys(case.ledger.cite(one.record).id for one in shown if one.record)),
    )
