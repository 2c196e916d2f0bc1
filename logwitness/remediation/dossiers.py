"""The Judge's last task: gathers what the logs and the ledger hold on the subject of a containment. It only reads."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from logwitness.analysis.case import Case
from logwitness.analysis.evidence.selection import select
from logwitness.analysis.roles.alarm import speaks_of_trouble
from logwitness.analysis.scan.logset import LogSet
from logwitness.domain.action import Plan
from logwitness.domain.dossier import Dossier
from logwitness.domain.evidence import Selector
from logwitness.domain.record import LogRecord
from logwitness.domain.report import Report
from logwitness.memory.ledger import Ledger
from logwitness.remediation.peers import peer_of
from logwitness.remediation.targets import cause_of, records_of

_CONFIDENCE = {"high": 0.9, "medium": 0.6, "low": 0.3}
_ACCOUNT = re.compile(r"(?i)(?:\bfor (?:invalid user |user )?|\buser[ =]\"?|\binvalid user )([\w.@-]+)")
_PRIVILEGED = frozenset({"root", "admin", "administrator", "sa", "postgres"})
_SIGNED_IN = re.compile(r"(?i)^accepted |\b(?:logged in|signed in|login succe|authenticated)")
_STARTS = re.compile(r"(?i)\b(?:start(?:ed|ing)|schedul|launch|began|running)")
_MOST_PEERS, _MOST_LINES, _WINDOW_SECONDS = 20, 2000, 10


def compile_dossier(plan: Plan, report: Report, case: Case, ledger: Ledger) -> Dossier:
    """For a server, the peers are those on the lines of the cause."""
    cause = cause_of(report)
    assert cause and plan.action and plan.target
    offending = records_of(cause, case.incident)
    if plan.target.kind == "address":
        offending = [record for record in offending if peer_of(record) == plan.target.name]
    peers = Counter(filter(None, map(peer_of, offending)))
    main = [peer for peer, _ in peers.most_common(_MOST_PEERS)]
    began = min((record.time for record in offending if record.time), default=datetime.min)
    mentions, healthy = _naming(main, case.incident), _naming(main, case.baseline)
    own = [record for record in mentions if peer_of(record) in peers]
    # What a peer does once the trouble has begun proves nothing for it: a guessed password is accepted too.
    past = [record for record in own if record.time and record.time < began and _is_healthy(record)]
    usual = [record for record in healthy if peer_of(record) in peers and _is_healthy(record)]
    accounts = _accounts(offending)
    entries = case.catalogue.recognise([r.headline for r in offending[:50]], [r.service for r in offending[:50]])
    earlier = [attempt for attempt in ledger.attempts_on(plan.target.name) if attempt.plan.incident != plan.incident]
    return Dossier(
        action=plan.action,
        subject=plan.target.name,
        confidence=_CONFIDENCE[report.confidence.level],
        in_baseline=_share(peers, usual),
        seen_earlier=_share(peers, [*usual, *past]),
        payload=any(entry and entry.fault_class == "intrusion" and not accounts for entry in entries),
        accounts=len(accounts),
        privileged=bool(accounts & _PRIVILEGED) or any("invalid user" in r.message.lower() for r in offending),
        windows=len({r.time.timestamp() // _WINDOW_SECONDS for r in offending if r.time}),
        offences=sum(attempt.in_force for attempt in earlier),
        own_account=len(peers) == 1
        and bool(accounts)
        and accounts <= _accounts([record for record in (*usual, *past) if _SIGNED_IN.search(record.message)]),
        announced=len(peers) == 1 and any(_announces(record, cause.finding.service, began) for record in mentions),
        pardons=sum(attempt.pardoned for attempt in earlier),
        healthy_work=sum(map(_is_healthy, own)) / max(1, len(own)) if own and own != offending else 0.0,
        last_resort=len(peers) != 1 or any(attempt.started for attempt in ledger.attempts(plan.incident)),
    )


def _naming(peers: Sequence[str], logs: LogSet | None) -> list[LogRecord]:
    if not peers or logs is None or not logs.has_records:
        return []
    return [r for r in select(logs, Selector(any_of=tuple(peers)), _MOST_LINES) if r.addresses & {*peers} or peer_of(r)]


def _share(peers: Counter[str], records: Sequence[LogRecord]) -> float:
    known = set(map(peer_of, records))
    return sum(count for peer, count in peers.items() if peer in known) / max(1, peers.total())


def _accounts(records: Sequence[LogRecord]) -> set[str]:
    return {found[1].lower() for record in records if (found := _ACCOUNT.search(record.message))}


def _is_healthy(record: LogRecord) -> bool:
    calm = record.level in (None, "info", "debug") and (record.status or 0) < 400
    return calm and not speaks_of_trouble(record.message)


def _announces(record: LogRecord, victim: str, began: datetime) -> bool:
    """A line with a peer or a request in it may hold a client's own words, and so vouches for nobody."""
    ours = record.service != victim and peer_of(record) is None and record.status is None
    return (
        ours and bool(record.time and record.time <= began and _STARTS.search(record.message)) and _is_healthy(record)
    )
