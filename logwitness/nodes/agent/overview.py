"""Chooses which records open an investigation: all if they fit, else one of each kind, else the most telling."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from logwitness.analysis.phrases import counted
from logwitness.analysis.verify.claims.standing import Kind, Standing
from logwitness.domain.record import LogRecord
from logwitness.nodes.agent.view import View, in_time_order

# No line is shorter than this, which bounds how many are worth reading for a given room.
_LEAST_TOKENS = 20
# Repeats show how values drift, but past this they only cost money, unless they make the logs whole.
_MOST_REPEAT_TOKENS = 25_000
_LOUDNESS = {"critical": 0, "error": 0, "warning": 1, "debug": 3}


def overview(view: View, required: Sequence[LogRecord], tokens: int) -> str:
    """The records, under a line that says how much of the logs they are. `required` ones come first in line."""
    standing = view.standing
    most = max(1, tokens // _LEAST_TOKENS)
    total = sum(spread.count for spread in standing.spreads.values())
    kinds = sorted(standing.spreads, key=lambda kind: _dullness(standing, kind))[:most]
    firsts = {standing.kind(record): record for record in standing.at([standing.spreads[k].first for k in kinds])}
    chosen: dict[tuple[str, int], LogRecord] = {}

    def take(records: Iterator[LogRecord], room: int) -> int:
        for record in records:
            if room < _LEAST_TOKENS:
                break
            if (record.file, record.line) not in chosen and (cost := view.cost(record)) <= room:
                chosen[record.file, record.line] = record
                room -= cost
        return room

    left = take(iter([*required, *_suspects(standing), *(firsts[kind] for kind in kinds if kind in firsts)]), tokens)
    every_kind = len({standing.kind(record) for record in chosen.values()}) == len(standing.spreads)
    if every_kind:
        rest = [record for record in _repeats(standing, total, most) if (record.file, record.line) not in chosen]
        all_fit = len(chosen) + len(rest) == total and sum(map(view.cost, rest)) <= left
        take(iter(rest), left + _LEAST_TOKENS if all_fit else min(left, _MOST_REPEAT_TOKENS))
    if len(chosen) == total:
        extent = f"All {counted(total, 'record')}:"
    elif every_kind:
        extent = f"{len(chosen):,} of {total:,} records. Every kind of message is here; only repeats are left out:"
    else:
        extent = f"{len(chosen):,} of {total:,} records, the most unusual. Search finds the others:"
    return f"{extent}\n{view.lines(in_time_order(chosen.values()))}"


def _dullness(standing: Standing, kind: Kind) -> tuple[bool, bool, int, int]:
    loudness = min(_LOUDNESS.get(kind.level or "", 2), 1 if (kind.status or 0) >= 400 else 3)
    return kind.level == "debug", standing.mark(kind) == "shared", loudness, standing.spreads[kind].count


def _suspects(standing: Standing) -> Iterator[LogRecord]:
    """Likely causes and the worst trouble in turn, so that a small room holds some of each."""
    causes = list(standing.ranking.causes)
    troubles = list(standing.ranking.trouble.shares)
    for place in range(max(len(causes), len(troubles))):
        for signal in (*troubles[place : place + 1], *causes[place : place + 1]):
            if signal.record:
                yield signal.record


def _repeats(standing: Standing, total: int, most: int) -> Iterator[LogRecord]:
    """The other records: those that set the incident apart, then the rest, nearest to the trouble's start first."""
    apart = [kind.shape for kind in standing.spreads if standing.mark(kind) != "shared"]
    records = standing.read(standing.case.incident.records(limit=most, shapes=None if total <= most else apart))
    start = min((signal.time for signal in standing.ranking.trouble.shares if signal.time), default=datetime.min)
    yield from sorted(records, key=lambda record: (standing.is_shared(record), abs((record.time or start) - start)))
