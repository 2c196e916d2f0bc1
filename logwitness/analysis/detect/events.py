"""Lines up the incident's profile with the baseline's: one `Event` for each kind of message of each service."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import polars as pl

from logwitness.analysis.case import Case
from logwitness.analysis.roles.alarm import is_alarming
from logwitness.analysis.scan.logset import LogSet
from logwitness.analysis.scan.templates import group
from logwitness.domain.evidence import Level, Selector

# A source under a new name (good.log and bad.log, or a new pod) is the same source if this much of it is familiar.
FAMILIAR_SHARE = 0.5
# A span shorter than this says nothing about a rate.
SHORTEST_SPAN = 60.0
# With no more names than this in a template's place, each is a message of its own: it matters which host timed out.
FEW_VARIANTS = 3
_KEY = ("template", "variant", "site", "level", "status")
# Debug lines dump objects, which differ every time. One is new only if no healthy line opens with the same words.
_OPENING = pl.col("pattern").str.extract_all("[A-Za-z]{2,}").list.head(5).list.join(" ")
_SEVERE = ("warning", "error", "critical")


@dataclass(frozen=True)
class Seen:
    """How one kind of message occurs on one side."""

    count: int
    services: list[str]
    shapes: list[str]
    example: str
    first: datetime | None
    last: datetime | None
    file: str
    line: int
    last_line: int
    timed: int
    duration_sum: float
    duration_max: float | None


@dataclass(frozen=True)
class Event:
    """A kind of message, with what each side shows of it. At least one side shows it."""

    service: str
    source: str
    template: str
    level: Level | None
    status: int | None
    now: Seen | None
    before: Seen | None
    # Whether the baseline has this source at all. If not, nothing in it is "new".
    covered: bool
    # How many the baseline's rate predicts: by duration or by workload, whichever gives more, and less.
    most_expected: float
    least_expected: float

    @property
    def count(self) -> int:
        """How often the incident shows it."""
        return self.now.count if self.now else 0

    @cached_property
    def is_alarming(self) -> bool:
        seen = self.now or self.before
        return is_alarming(self.level, self.status, seen.example if seen else "")

    def selector(self) -> Selector:
        """Selects this kind of message on either side."""
        sides = [side for side in (self.now, self.before) if side]
        return Selector(
            shapes=tuple(sorted({shape for side in sides for shape in side.shapes})),
            services=tuple(sorted({service for side in sides for service in side.services})),
            levels=(self.level,) if self.level else (),
            statuses=(self.status,) if self.status else (),
        )


def line_up(case: Case) -> list[Event]:
    """Every kind of message on either side, but for the debug lines that are not new."""
    now = _with_source(case, case.incident)
    before = _with_source(case, case.baseline) if case.baseline else now.clear()
    loud = pl.col("level").ne_missing("debug")
    now_kept = now.filter(loud | ~_OPENING.is_in(before.select(_OPENING).to_series().implode()))
    before_kept = before.filter(loud)
    patterns = pl.concat([now_kept["pattern"], before_kept["pattern"]]).unique().sort()
    templates = pl.DataFrame({"pattern": patterns, "template": pl.Series(group(patterns.to_list()), dtype=pl.String)})
    templates = templates.with_columns(variant=pl.when(pl.len().over("template") <= FEW_VARIANTS).then("pattern"))
    now_kept, before_kept = now_kept.join(templates, on="pattern"), before_kept.join(templates, on="pattern")

    counterpart = _counterparts(now_kept, before_kept, set(before["source"]))
    scales = _scales(case, now, before, counterpart)
    earlier = dict(_summarise(before_kept, ("source", *_KEY)))
    events, met = [], set()
    for (service, source, *key), seen in _summarise(now_kept, ("service", "source", *_KEY)):
        other = (counterpart.get(source), *key)
        met.add(other)
        healthy = earlier.get(other)
        least, most = (scale * healthy.count if healthy else 0.0 for scale in scales.get(source, (0, 0)))
        events.append(Event(service, source, key[0], key[3], key[4], seen, healthy, source in scales, most, least))
    renamed = {old: new for new, old in counterpart.items()}
    if case.baseline:
        # A service with no line left at all has vanished only if the file that it writes to was collected.
        collected = {file.stream for file in case.incident.files}
        shared = [file.path for file in case.baseline.files if file.stream in collected]
        duration = logged_seconds(case.incident) / logged_seconds(case.baseline)
        for source in set(before.filter(pl.col("file").is_in(shared))["source"]) - set(renamed):
            renamed[source], scales[source] = source, (duration, duration)
    for (source, *key), seen in earlier.items():
        if (source, *key) not in met and source in renamed:
            least, most = (scale * seen.count for scale in scales[renamed[source]])
            events.append(
                Event(seen.services[0], renamed[source], key[0], key[3], key[4], None, seen, True, most, least)
            )
    return events


def source_of(case: Case, service: str) -> str:
    """The name under which a service's two sides meet: its family, without numbers or a pod's suffix."""
    return re.sub(r"-[a-z0-9]{8,10}-[a-z0-9]{5}$|\d+", "", case.catalogue.family(service).lower()) or service


def _with_source(case: Case, logs: LogSet) -> pl.DataFrame:
    shapes = logs.shapes.with_columns(pl.col("service", "file", "shape", "level").cast(pl.String))
    sources = {service: source_of(case, service) for service in shapes["service"].unique()}
    return shapes.with_columns(source=pl.col("service").replace(sources))


def _summarise(shapes: pl.DataFrame, key: tuple[str, ...]) -> Iterable[tuple[tuple, Seen]]:  # type: ignore[type-arg]
    rows = (
        shapes.sort("first_time", "file", "first_line", "shape", nulls_last=True)
        .group_by(key, maintain_order=True)
        .agg(
            pl.sum("count"),
            pl.col("service").unique().sort().alias("services"),
            pl.col("shape").unique().alias("shapes"),
            pl.first("example"),
            pl.min("first_time"),
            pl.max("last_time"),
            pl.first("file"),
            pl.first("first_line"),
            pl.col("last_line").filter(pl.col("file") == pl.first("file")).max(),
            pl.sum("timed"),
            pl.sum("duration_sum"),
            pl.max("duration_max"),
        )
    )
    return ((row[: len(key)], Seen(*row[len(key) :])) for row in rows.iter_rows())


def _counterparts(now: pl.DataFrame, before: pl.DataFrame, healthy_sources: set[str]) -> dict[str, str]:
    """The baseline's source for each of the incident's: the one of the same name, or one that logs the same things."""
    found = {source: source for source in now["source"].unique() if source in healthy_sources}
    strangers = now.filter(~pl.col("source").is_in(list(found))).group_by("source", "template").agg(pl.sum("count"))
    routine = pl.col("count") / pl.sum("count").over("source")
    alike = (
        strangers.with_columns(share=pl.max_horizontal(routine, 1 / pl.len().over("source")))
        .join(before.select("template", other="source").unique(), on="template")
        .group_by("source", "other")
        .agg(pl.sum("share"))
        .filter(pl.col("share") >= FAMILIAR_SHARE)
        .sort("share", "other")
    )
    found |= dict(alike.select("source", "other").iter_rows())
    unmatched, spare = set(now["source"]) - set(found), healthy_sources - set(found.values())
    if now["file"].n_unique() == 1 == before["file"].n_unique() and len(unmatched) == 1 == len(spare):
        found[unmatched.pop()] = spare.pop()  # Two files, compared by name: the user says that they are a pair.
    return found


def _scales(
    case: Case, now: pl.DataFrame, before: pl.DataFrame, counterpart: dict[str, str]
) -> dict[str, tuple[float, float]]:
    """For each covered source, the incident's size over the baseline's: the smaller and the larger measure of it."""
    if case.baseline is None:
        return {}
    duration = logged_seconds(case.incident) / logged_seconds(case.baseline)
    routine = pl.col("count").filter(~pl.col("level").is_in(_SEVERE).fill_null(False)).sum()
    work_now, work_before = (dict(side.group_by("source").agg(routine).iter_rows()) for side in (now, before))
    scales = {}
    for source, other in counterpart.items():
        workload = work_now[source] / work_before[other] if work_before[other] else duration
        scales[source] = (min(duration, workload), max(duration, workload))
    return scales


def logged_seconds(logs: LogSet) -> float:
    """The time that a set of files covers, without the holes between them."""
    spans = sorted((file.first_time, file.last_time) for file in logs.files if file.first_time and file.last_time)
    total, reached = 0.0, datetime.min
    for start, end in spans:
        total += max(0.0, (end - max(start, reached)).total_seconds())
        reached = max(reached, end)
    return max(total, SHORTEST_SPAN)
