"""Keeps separate incidents apart: troubles belong together if they are close in time, or something ties them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import pairwise

from logwitness.analysis.case import Case
from logwitness.analysis.detect.shifts import MOST_RECORDS_SEARCHED
from logwitness.analysis.evidence.findings import describe
from logwitness.analysis.evidence.selection import select
from logwitness.analysis.explain.impact import is_strain, severity_of, type_of
from logwitness.analysis.explain.summary import first_step
from logwitness.analysis.rank.links import SPECIFIC, Ties, seconds_between
from logwitness.analysis.rank.ranking import WORTH, Ranking
from logwitness.analysis.redaction import safe
from logwitness.analysis.roles.keywords import keyword_class
from logwitness.analysis.signals import Signal
from logwitness.analysis.trouble import REPEATED, alarm
from logwitness.domain.draft import Draft
from logwitness.domain.report import FaultClass, IncidentSummary

# Trouble that begins within this many seconds of other trouble is part of it. With a specific tie it may come later.
CLOSE, TIED = 60.0, 900.0
# What a server logs this soon after an attacker's request is about that request.
AT_ONCE = 2.0
# Fewer lines than this are a stray error, and no incident of their own.
FEWEST_LINES = 3
MOST_INCIDENTS, MOST_SIGNALS, MOST_CITED, MOST_SPLIT = 5, 120, 10, 200


@dataclass
class _Group:
    attack: bool
    signals: list[Signal] = field(default_factory=list)

    @property
    def root(self) -> Signal:
        """The first of those that are worth most as a cause."""
        return max(self.signals, key=lambda signal: WORTH.get(signal.part, -2.0))

    @property
    def stands_alone(self) -> bool:
        stated = self.root.part == "cause" and len(self.signals) > 1
        varied = len(self.signals) >= FEWEST_LINES or sum(alarm(s) * s.count for s in self.signals) >= 2 * FEWEST_LINES
        return stated or varied


def separate(draft: Draft, case: Case, ranking: Ranking) -> tuple[IncidentSummary, ...]:
    """The incidents in these logs: first the one that the verdict is about, then the others in time order."""
    if draft.verdict == "no_anomaly" or not ranking.abnormal:
        return ()
    cited = case.ledger.record(draft.findings[0].evidence[0]) if draft.verdict == "diagnosed" else None
    main = next((s for s in ranking.signals if cited and s.record == cited), next(iter(ranking.troubles)))
    signals = [s for s in ranking.signals if s.record and (s is main or _is_part(s))]
    kept = set(sorted(signals, key=lambda s: (s is not main, -ranking.troubles.get(s, 0.0)))[:MOST_SIGNALS])
    groups = _grouped(_in_bursts([signal for signal in signals if signal in kept], case), ranking.ties)
    groups = sorted((g for g in groups if main in g.signals or g.stands_alone), key=lambda g: main not in g.signals)
    diagnosed = draft.findings[0].fault_class if cited else None
    return tuple(
        _summary(group, main, diagnosed, case)
        if cited and main in group.signals
        else _summary(group, group.root, None, case)
        for group in groups[:MOST_INCIDENTS]
    )


def _is_part(signal: Signal) -> bool:
    if signal.part == "absence" or signal.is_aside or signal.record is None:
        return False
    return alarm(signal) > 0 or is_strain(signal.record) or (signal.part == "change" and signal.known is not None)


def _in_bursts(signals: Sequence[Signal], case: Case) -> list[Signal]:
    """Two incidents can have one symptom. Each later burst of it, after a pause, becomes a signal of its own."""
    if sum(file.records for file in case.incident.files) > MOST_RECORDS_SEARCHED:
        return list(signals)
    later = []
    for signal in [s for s in signals if s.part == "symptom" and s.kind != "slow" and 1 < s.count <= MOST_SPLIT][
        :MOST_CITED
    ]:
        records = [record for record in select(case.incident, signal.selector, MOST_SPLIT) if record.time]
        for one, other in pairwise(records):
            if one.time and other.time and (other.time - one.time).total_seconds() > 2 * CLOSE:
                later.append(replace(signal, record=other, count=1, last=other.time))
    return sorted([*signals, *later[:MOST_SIGNALS]], key=lambda signal: signal.time or datetime.max)


def _is_attack(signal: Signal) -> bool:
    return signal.known is not None and signal.known.fault_class == "intrusion"


def _grouped(signals: Sequence[Signal], ties: Ties) -> list[_Group]:
    """An attack keeps to itself: what else fails at that time has a cause of its own, unless something ties it."""
    groups: list[_Group] = []
    attackers = {address for s in signals if _is_attack(s) and s.record for address in s.record.addresses}
    for signal in signals:
        attack = _is_attack(signal) or bool(signal.record and signal.record.addresses & attackers)
        home = next((group for group in reversed(groups) if _belongs(signal, attack, group, ties)), None)
        if home is None:
            groups.append(home := _Group(attack))
        home.signals.append(signal)
    return groups


def _belongs(signal: Signal, attack: bool, group: _Group, ties: Ties) -> bool:
    delays = {other: abs(seconds_between(other, signal) or 0.0) for other in group.signals}
    if attack:
        return group.attack and min(delays.values()) <= TIED
    if group.attack:
        broke_in = group.root.part == "cause" and signal.part != "symptom" and signal.service == group.root.service
        return min(delays.values()) <= (CLOSE / 4 if broke_in else AT_ONCE)
    if min(delays.values()) <= CLOSE:
        return True
    # While an incident's lines keep coming, a further symptom is one more of its effects.
    lasting = (o for o in group.signals if o.count >= REPEATED and o.last and signal.time and o.last >= signal.time)
    if signal.part == "symptom" and any(lasting):
        return True
    # A line that states a reason of its own begins an incident, and only a shared id says otherwise.
    needed = 1.0 if signal.part in ("cause", "bug") else SPECIFIC
    going_on = (o for o in group.signals if o.part != "symptom" and o.last and signal.time and o.last >= signal.time)
    tied = [other for other in group.signals if other.ids & signal.ids] + [*going_on]
    return any(delays[other] <= TIED and ties.between(other, signal).strength >= needed for other in tied)


def _summary(group: _Group, root: Signal, diagnosed: FaultClass | None, case: Case) -> IncidentSummary:
    known = [s.known.fault_class for s in (root, *group.signals) if s.known and s.part != "symptom"]
    own = "crash" if root.part == "bug" else keyword_class(root.headline)
    fault_class = "intrusion" if group.attack else diagnosed or next(filter(None, known), own)
    severity = severity_of(group.signals, fault_class)
    shown = list(dict.fromkeys([root, *group.signals]))[:MOST_CITED]
    return IncidentSummary(
        service=safe(root.service, 80),
        summary=describe(root),
        incident_type=type_of(fault_class, severity),
        severity=severity,
        start=min((signal.time for signal in group.signals if signal.time), default=None),
        end=max((signal.last for signal in group.signals if signal.last), default=None),
        next_step=first_step(root.known if root.part != "bug" else None, fault_class, safe(root.service, 80)),
        evidence=tuple(case.ledger.cite(signal.record).id for signal in shown if signal.record),
    )
