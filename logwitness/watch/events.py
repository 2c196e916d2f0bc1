"""What a watch tells whoever runs it: a terminal, a trace file or an evaluation."""

from dataclasses import dataclass
from datetime import datetime

from logwitness.analysis.phrases import lasting
from logwitness.domain.report import Report, Step
from logwitness.watch.alerts import Alert
from logwitness.watch.feed import Chunk


@dataclass(frozen=True)
class Polled:
    """Lines arrived, or none did."""

    time: datetime
    chunks: list[Chunk]


@dataclass(frozen=True)
class Raised:
    """An incident began."""

    alert: Alert


@dataclass(frozen=True)
class Stepped:
    """The graph took a step."""

    alert: Alert
    step: Step


@dataclass(frozen=True)
class Planned:
    """The diagnosis and its plan are ready. Nothing has been done yet."""

    alert: Alert
    report: Report


@dataclass(frozen=True)
class Reported:
    """A run of the graph ended. A failed repair is followed by another run for the same alert."""

    alert: Alert
    report: Report


@dataclass(frozen=True)
class Over:
    """An incident ended, by a repair or by itself. `since` is when the logs were healthy again."""

    alert: Alert
    time: datetime
    since: datetime
    repaired: bool

    @property
    def detail(self) -> str:
        seconds = (self.since - self.alert.time).total_seconds()
        lasted = f", after {lasting(seconds)}" if seconds >= 1 else ""
        how = "the repair worked" if self.repaired else "no sign of it since, and the usual lines go on"
        return f"it ended at {self.since:%H:%M:%S} UTC{lasted}; {how}."


Event = Polled | Raised | Stepped | Planned | Reported | Over
