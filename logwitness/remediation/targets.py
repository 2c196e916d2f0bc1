"""What may be acted on: the service, server and address that a report's verified cause cites. Only code draws them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from logwitness.analysis.evidence.selection import select
from logwitness.analysis.redaction import safe
from logwitness.analysis.scan.logset import LogSet
from logwitness.analysis.scan.masks import mask
from logwitness.analysis.scan.templates import group
from logwitness.domain.action import Target, TargetKind
from logwitness.domain.evidence import Evidence
from logwitness.domain.record import LogRecord
from logwitness.domain.report import Finding, Report
from logwitness.remediation.peers import peer_of
from logwitness.sources.catalogue import load_catalogue

# Fewer lines than this from one address are a mistyped password, not an attack.
FEWEST_PEER_LINES = 5
# Enough of the cause's lines to tell whether one address or server has most of them.
SAMPLE = 2000
TEMPLATE_LENGTH = 300
_VICTIM = r"Killed process \d+ \(([\w.-]+)\)|^([\w.@-]+)\.service: |^([\w.-]+)\[\d+\]: segfault at"


@dataclass(frozen=True)
class Cause:
    """A diagnosed report's cause with its evidence. Symptoms are left out: their services and peers are victims."""

    finding: Finding
    evidence: tuple[Evidence, ...]

    @property
    def template(self) -> str:
        """Its first evidence with the numbers, addresses, ids and paths masked."""
        return _template(self.evidence[0].summary)


def diagnosis_of(report: Report) -> str:
    """The summary as the ledger may keep it: what it quotes of a line has "…" for each value."""
    return re.sub(r"“(.*?)”", lambda quote: f"“{_template(quote[1]).replace('<*>', '…')}”", report.summary)


def _template(message: str) -> str:
    return safe(group(mask(pl.Series([message])).to_list())[0], TEMPLATE_LENGTH)


def cause_of(report: Report) -> Cause | None:
    """The cause, if the report has one that cites evidence."""
    finding = next((finding for finding in report.findings if finding.role == "cause"), None)
    if report.verdict != "diagnosed" or finding is None:
        return None
    held = {item.id: item for item in report.evidence}
    evidence = tuple(held[id] for id in finding.evidence if id in held)
    return Cause(finding, evidence) if evidence else None


def draw_targets(cause: Cause, logs: LogSet) -> dict[TargetKind, Target]:
    """At most one target of each kind. The lines are counted, since the first may be an innocent client's."""
    records = records_of(cause, logs)
    service = cause.finding.service
    names: dict[TargetKind, str | None] = {
        "service": _victim(records, logs)
        or (service if any(item.service == service for item in cause.evidence) else None),
        "server": _most(map(_server, records), 1),
        "address": _most(map(peer_of, records), FEWEST_PEER_LINES),
    }
    ids = tuple(item.id for item in cause.evidence)
    return {kind: Target(kind=kind, name=name, evidence=ids) for kind, name in names.items() if name}


def records_of(cause: Cause, logs: LogSet) -> list[LogRecord]:
    """The cause's own lines, up to a sample."""
    for item in cause.evidence:
        for tally in item.tallies:
            if tally.side == "incident" and tally.count:
                return select(logs, tally.selector, SAMPLE)
    places = [(item.path, item.line) for item in cause.evidence if item.path and item.line]
    return [LogRecord.from_row(row) for row in logs.at(places).iter_rows(named=True)]


def _victim(records: Sequence[LogRecord], logs: LogSet) -> str | None:
    """The service that the kernel or systemd speaks of, if it is one whose own lines are in these logs."""
    catalogue, own = load_catalogue(), [record for record in records if record.service in ("kernel", "systemd")]
    named = (re.search(_VICTIM, record.message) for record in own)
    name = _most((found and next(filter(None, found.groups())) for found in named), 1)
    services = sorted(logs.shapes["service"].cast(pl.String).unique())
    return next((one for one in services if name and catalogue.family(one) == catalogue.family(name)), None)


def _server(record: LogRecord) -> str | None:
    # In k8s:NAMESPACE/POD/CONTAINER the API server named the pod, which is better than the line's own word.
    parts = record.file.split("/")
    if record.file.startswith("k8s:"):
        return parts[1] if len(parts) == 3 and parts[2] not in ("events", "exits") else None
    return record.host and safe(record.host, 253)


def _most(names: Iterable[str | None], fewest: int) -> str | None:
    """The name on more than half of the lines, if there is one."""
    counts = Counter(names)
    return next((name for name, count in counts.items() if count >= fewest and 2 * count > counts.total()), None)
