"""Keeps separate incidents apart: troubles belong together if they are close in time, or something links them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from logwitness.analysis.case import Case
from logwitness.analysis.detect.candidate import Candidate
from logwitness.analysis.explain.impact import severity_of, type_of
from logwitness.analysis.explain.sentences import describe
from logwitness.analysis.explain.summary import cited, first_step
from logwitness.analysis.rank.ranking import Ranking
from logwitness.analysis.redaction import safe
from logwitness.analysis.roles.keywords import keyword_class
from logwitness.domain.draft import Draft
from logwitness.domain.report import FaultClass, IncidentSummary

# Trouble that begins within this many seconds of other trouble is part of it. With a specific link it may come later.
CLOSE, LINKED = 60.0, 900.0
# What a server logs this soon after an attacker's request is about that request.
AT_ONCE = 2.0
# Fewer lines than this are a stray error, and no incident of their own.
FEWEST_LINES = 3
MOST_INCIDENTS, MOST_MEMBERS, MOST_CITED = 5, 120, 10


@dataclass
class _Group:
    attack: bool
    members: list[Candidate] = field(default_factory=list)


def separate(draft: Draft, case: Case, ranking: Ranking) -> tuple[IncidentSummary, ...]:
    """The incidents in these logs: first the one that the verdict is about, then the others in time order."""
    cause = cited(draft.findings[0].evidence[0], case, ranking) if draft.verdict == "diagnosed" else None
    main = cause or next((one for one in ranking.trouble.shares if one in ranking.trouble.members), None)
    if draft.verdict == "no_anomaly" or main is None or main.record is None:
        return ()
    parts = [one for one in ranking.causes if one is main or _is_part(one, ranking)]
    kept = set(sorted(parts, key=lambda one: (one is not main, -ranking.trouble.chance[one]))[:MOST_MEMBERS])
    groups = _grouped([one for one in ranking.scene.candidates if one in kept], ranking)
    first = next(group for group in groups if main in group.members)
    others = [group for group in groups if group is not first and _stands_alone(group, ranking)]
    return (
        _summary(first, cause or _root(first, ranking), draft.findings[0].fault_class if cause else None, case),
        *(_summary(group, _root(group, ranking), None, case) for group in others[: MOST_INCIDENTS - 1]),
    )


def _is_part(candidate: Candidate, ranking: Ranking) -> bool:
    if candidate.record is None or candidate.is_absence or candidate.is_chronic:
        return False
    return max(ranking.trouble.chance[candidate], ranking.scene.roles[candidate].trouble) >= 0.5 or _is_attack(
        candidate
    )


def _is_attack(candidate: Candidate) -> bool:
    return candidate.known is not None and candidate.known.fault_class == "intrusion"


def _root(group: _Group, ranking: Ranking) -> Candidate:
    return max(group.members, key=lambda one: ranking.scene.roles[one].origin)


def _stands_alone(group: _Group, ranking: Ranking) -> bool:
    if ranking.scene.run_of(group.members[0]):
        return False
    return len(group.members) >= FEWEST_LINES or sum(one.count for one in group.members) >= 2 * FEWEST_LINES


def _grouped(members: Sequence[Candidate], ranking: Ranking) -> list[_Group]:
    """An attack keeps to itself: what else fails at that time has a cause of its own, unless something links it."""
    groups: list[_Group] = []
    attackers = {address for one in members if _is_attack(one) and one.record for address in one.record.addresses}
    for one in members:
        attack = _is_attack(one) or bool(one.record and one.record.addresses & attackers)
        home = next((group for group in reversed(groups) if _belongs(one, attack, group, ranking)), None)
        if home is None:
            groups.append(home := _Group(attack))
        home.members.append(one)
    return groups


def _belongs(one: Candidate, attack: bool, group: _Group, ranking: Ranking) -> bool:
    delays = {other: abs(ranking.links.delay(other, one) or 0.0) for other in group.members}
    if attack or group.attack:
        return group.attack and min(delays.values()) <= (LINKED if attack else AT_ONCE)
    if min(delays.values()) <= CLOSE:
        return True
    # While an incident's lines keep coming, a further symptom is one more of its effects.
    roles = ranking.scene.roles[one]
    going_on = [other for other in group.members if other.last and one.time and other.last >= one.time]
    if going_on and roles.symptom > roles.cause:
        return True
    links = [(ranking.links.between(other, one), other in going_on) for other in delays if delays[other] <= LINKED]
    return any(link.ids or (link.is_specific and (lasts or roles.symptom > roles.cause)) for link, lasts in links)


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
