"""The comparison table: every template that is new, gone, or changed in rate or value."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property

import polars as pl

from logwitness.analysis.case import Case
from logwitness.analysis.detect.events import Event, Seen, line_up
from logwitness.analysis.phrases import clock, lasting, listed
from logwitness.analysis.query.splitting import split_at
from logwitness.analysis.query.values import FEWEST, Key, samples, shifted
from logwitness.analysis.redaction import safe
from logwitness.analysis.scan.logset import LogSet
from logwitness.analysis.scan.selection import naive_utc
from logwitness.domain.change import Change, ChangeKind, ChangeOrder, Changes
from logwitness.domain.query import Filter
from logwitness.errors import InputError

PERIODS = 12
# A rate or value has changed when it is this many times the earlier one, and a rate this far beyond chance.
FACTOR = 2.0
DEVIATIONS = 3.0
# A mean of fewer values than this, or a difference smaller than this, is jitter.
FEWEST_VALUES = 5
SMALLEST_SECONDS = 0.05
_TEXT_LENGTH = 300
_SAMPLED_RECORDS = 30_000
_RANKS: tuple[ChangeKind, ...] = ("new", "more", "value", "fewer", "gone")


def changes(
    case: Case, split: datetime | None = None, order: ChangeOrder = "importance", *, numbers: bool = True
) -> Changes:
    """The incident against its baseline or, with `split`, its logs from that time on against those before.

    With `numbers`, the last records of both sides are read, to compare the numbers in them as well as durations.
    """
    whole = case.incident
    if split:
        before, after = split_at(case.incident, naive_utc(split))
        case = replace(case, incident=after, baseline=before)
        names = f"before {clock(naive_utc(split))}", "from then on"
    elif case.baseline is None:
        raise InputError("there are no healthy logs to compare with; give some, or a time at which to split these")
    else:
        names = safe(", ".join(case.coverage.baseline)), safe(", ".join(case.coverage.incident))
    assert case.baseline is not None
    events = line_up(case)
    compared = [event for event in events if event.covered or split]
    shared = [event for event in compared if numbers and event.now and event.before]
    earlier = _Side(case.baseline, _sampled(whole if split else case.baseline, [event.before for event in shared]))
    later = _Side(case.incident, _sampled(whole, [event.now for event in shared]))
    rows = [row for event in compared if (row := _change(event, earlier, later, split))]
    notes = []
    if not split and (uncovered := sorted({safe(event.service, 80) for event in events if not event.covered})):
        notes.append(f"The healthy logs do not cover {listed(uncovered, 8)}, so nothing there can be called new.")
    return Changes(
        before=names[0],
        after=names[1],
        rows=tuple(sorted(rows, key=ORDERS[order])),
        unchanged=len(compared) - len(rows),
        notes=tuple(notes),
    )


def _change(event: Event, earlier: "_Side", later: "_Side", split: datetime | None) -> Change | None:
    now, before, value = event.now, event.before, ""
    expected = min(max(event.count, event.least_expected), event.most_expected)
    factor = event.count / expected if expected else None
    kind: ChangeKind
    if now is None or before is None:
        kind = "gone" if now is None else "new"
    elif _differ(event.count, expected):
        kind = "more" if event.count > expected else "fewer"
    elif means := _mean_durations(before, now):
        kind, factor, value = "value", means[1] / means[0], f"mean duration {lasting(means[0])} → {lasting(means[1])}"
    elif shift := shifted(earlier.messages(before, event), later.messages(now, event), FACTOR):
        kind, factor, value = "value", shift.factor, safe(shift.said, _TEXT_LENGTH)
    else:
        return None
    seen, selector = now or before, event.selector()
    assert seen is not None
    return Change(
        change=kind,
        service=safe(event.service, 80),
        level=event.level,
        status=event.status,
        template=safe(event.template, _TEXT_LENGTH),
        before=before.count if before else 0,
        after=event.count,
        expected=round(expected, 1),
        factor=None if factor is None else round(factor, 2),
        value=value,
        before_periods=earlier.periods(before, event),
        after_periods=later.periods(now, event),
        example=safe(seen.example, _TEXT_LENGTH),
        time=seen.first,
        path=seen.file,
        line=seen.line,
        filter=Filter(
            templates=selector.shapes,
            services=selector.services,
            levels=selector.levels,
            statuses=tuple(str(code) for code in selector.statuses if 100 <= code < 600),
            since=split if now else None,
        ),
    )


def _sampled(logs: LogSet, kinds: Sequence[Seen | None]) -> dict[Key, list[str]]:
    """The last messages of these kinds. Of large logs, only so much of the end is read."""
    seen = [one for one in kinds if one and one.count >= FEWEST]
    if not seen:
        return {}
    first, last = (
        min((one.first for one in seen if one.first), default=None),
        max((one.last for one in seen if one.last), default=None),
    )
    if first and last:
        first = last - (last - first) * min(1, _SAMPLED_RECORDS / sum(one.count for one in seen))
    return samples(logs, [shape for one in seen for shape in one.shapes], first, last)


def _differ(count: int, expected: float) -> bool:
    low, high = sorted((count, expected))
    return high >= FACTOR * low and high - low >= DEVIATIONS * math.sqrt(low + 1)


def _mean_durations(before: Seen, now: Seen) -> tuple[float, float] | None:
    """Each side's mean, if they differ."""
    if min(before.timed, now.timed) < FEWEST_VALUES or not before.duration_sum:
        return None
    means = before.duration_sum / before.timed, now.duration_sum / now.timed
    return means if max(means) >= max(FACTOR * min(means), min(means) + SMALLEST_SECONDS) else None


@dataclass(frozen=True)
class _Side:
    logs: LogSet
    sampled: dict[Key, list[str]]

    def messages(self, seen: Seen, event: Event) -> list[str]:
        """A sample of a kind's messages on this side."""
        keys = [(name, shape, event.level, event.status) for name in seen.services for shape in seen.shapes]
        return [message for key in keys for message in self.sampled.get(key, ())]

    def periods(self, seen: Seen | None, event: Event) -> tuple[int, ...]:
        """How often a kind of message occurs in each part of this side's time."""
        counts = [0] * PERIODS
        for key in [(name, shape) for name in seen.services for shape in seen.shapes] if seen else ():
            for period, count in self._counts.get((*key, event.level, event.status), ()):
                counts[period] += count
        return tuple(counts)

    @cached_property
    def _counts(self) -> dict[tuple[object, ...], Sequence[tuple[int, int]]]:
        rows, bucket = self.logs.timeline.drop_nulls("bucket"), pl.col("bucket")
        length = bucket.max() - bucket.min() + timedelta(seconds=self.logs.bucket_seconds)
        period = (bucket - bucket.min()).dt.total_seconds() * PERIODS // length.dt.total_seconds()
        key = ("service", "shape", "level", "status")
        sums = rows.with_columns(period=period).group_by(*key, "period").agg(pl.sum("count"))
        lists = sums.group_by(key).agg("period", "count")
        return {row[:-2]: list(zip(*row[-2:], strict=True)) for row in lists.iter_rows()}


def _severity(row: Change) -> int:
    if row.level in ("error", "critical") or (row.status or 0) >= 500:
        return 0
    return 1 if row.level == "warning" or (row.status or 0) >= 400 else 2


def _importance(row: Change) -> tuple[object, ...]:
    """What appeared before what went away, and among those the alarming first."""
    went = row.change in ("fewer", "gone")
    return went, _severity(row), _RANKS.index(row.change), -abs(row.after - row.expected), row.service, row.template


ORDERS: dict[ChangeOrder, Callable[[Change], tuple[object, ...]]] = {
    "importance": _importance,
    "time": lambda row: (row.change == "gone", row.time is None, row.time or 0, row.path, row.line),
    "count": lambda row: (-max(row.after, row.before), *_importance(row)),
    "factor": lambda row: (-(math.inf if row.factor is None else row.factor), *_importance(row)),
    "service": lambda row: (row.service, *_importance(row)),
}
