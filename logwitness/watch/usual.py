"""What is usual: rates, answer times and pauses, from a baseline or from what the sources held before."""

from collections import Counter
from dataclasses import dataclass, field

import polars as pl

from logwitness.analysis.detect.absences import FEWEST_BEFORE_SILENCE
from logwitness.analysis.detect.events import logged_seconds
from logwitness.analysis.scan.logset import LogSet
from logwitness.watch.counting import Count
from logwitness.watch.kinds import Kind, Kinds

# Nobody has said that a file's past was healthy, so only what kept coming in it is taken for noise.
CHRONIC = 5


@dataclass
class Totals:
    """Counts added up: alarming ones by service and name, the others by service."""

    alarming: Counter[tuple[str, str]] = field(default_factory=Counter)
    routine: Counter[str] = field(default_factory=Counter)
    timed: Counter[str] = field(default_factory=Counter)
    milliseconds: Counter[str] = field(default_factory=Counter)
    seconds: float = 0.0

    def count(self, count: Count, kind: Kind) -> None:
        if kind.gravity == "routine":
            self.routine[count.service] += count.records
            self.timed[count.service] += count.timed
            self.milliseconds[count.service] += round(count.seconds * 1000)
        else:
            self.alarming[count.service, kind.name] += count.records

    def add(self, other: "Totals") -> None:
        self.alarming += other.alarming
        self.routine += other.routine
        self.timed += other.timed
        self.milliseconds += other.milliseconds
        self.seconds += other.seconds

    def remove(self, other: "Totals") -> None:
        self.alarming -= other.alarming
        self.routine -= other.routine
        self.timed -= other.timed
        self.milliseconds -= other.milliseconds
        self.seconds -= other.seconds

    def answer_time(self, service: str) -> float:
        """The mean, in seconds."""
        return self.milliseconds[service] / 1000 / max(1, self.timed[service])


@dataclass(frozen=True)
class Usual:
    """`pauses` has the longest pause of each service that logs regularly; `noise` an example of each chronic line."""

    totals: Totals = field(default_factory=lambda: Totals(seconds=1.0))
    pauses: dict[str, float] = field(default_factory=dict)
    noise: tuple[str, ...] = ()

    def expected(self, service: str, name: str, now: Totals, seconds: float) -> float:
        """How many of an alarming kind to expect: by duration or by workload, whichever gives more."""
        work = self.totals.routine[service]
        scale = max(seconds / self.totals.seconds, now.routine[service] / work if work else 0.0)
        return self.totals.alarming[service, name] * scale

    def routine(self, service: str, seconds: float) -> float:
        """How many routine lines to expect of a service in this time."""
        return self.totals.routine[service] * seconds / self.totals.seconds


def learn(logs: LogSet, kinds: Kinds, healthy: bool) -> Usual:
    """`healthy` says that the logs are a baseline, and not merely the past."""
    columns = "service", "level", "status", "pattern", "site", "example", "count", "timed"
    counts = [Count(*row) for row in logs.shapes.select(*columns, pl.col("duration_sum").fill_null(0)).iter_rows()]
    totals, examples = Totals(seconds=logged_seconds(logs)), {}
    for count, kind in zip(counts, kinds.of_healthy(counts), strict=True):
        if healthy or kind.gravity != "fatal":
            totals.count(count, kind)
            examples[count.service, kind.name] = count.example
    if not healthy:
        totals.alarming = Counter({key: count for key, count in totals.alarming.items() if count >= CHRONIC})
    return Usual(totals, _pauses(logs), () if healthy else tuple(examples[key] for key in totals.alarming))


def _pauses(logs: LogSet) -> dict[str, float]:
    """The time since a service's last line counts as a pause too: some speak only as they start."""
    bucket = pl.col("bucket")
    timeline = logs.timeline.drop_nulls("bucket").with_columns(end=bucket.max())
    pause = pl.max_horizontal(bucket.unique().sort().diff().max(), pl.first("end") - bucket.max()).dt.total_seconds()
    regular = timeline.group_by("service").agg(pause=pause, buckets=bucket.n_unique())
    return dict(regular.filter(pl.col("buckets") >= FEWEST_BEFORE_SILENCE).select("service", "pause").iter_rows())
