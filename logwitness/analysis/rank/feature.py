"""A feature is a small named function of a candidate."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

from logwitness.analysis.detect.candidate import Candidate

Context = TypeVar("Context")
Measure = Callable[[Candidate, Context], float]
# Whether more of it can only raise the score, only lower it, or do either. Training is held to this.
Direction = Literal[1, -1, 0]


@dataclass
class Features(Generic[Context]):
    """A list of features, which they join by a decorator."""

    measures: list[Measure[Context]] = field(default_factory=list)
    directions: list[Direction] = field(default_factory=list)
    # What a report says when a feature counted, and the least value at which that is true.
    said: list[tuple[str, float]] = field(default_factory=list)

    def add(
        self, direction: Direction, said: str = "", least: float = 0.5
    ) -> Callable[[Measure[Context]], Measure[Context]]:
        def added(measure: Measure[Context]) -> Measure[Context]:
            self.measures.append(measure)
            self.directions.append(direction)
            self.said.append((said, least))
            return measure

        return added

    @property
    def names(self) -> list[str]:
        return [measure.__name__ for measure in self.measures]

    def of(self, candidate: Candidate, context: Context) -> list[float]:
        return [float(measure(candidate, context)) for measure in self.measures]


def signed_log(value: float) -> float:
    """Shrinks a delay, so that an hour is not 3,600 times a second."""
    return math.copysign(math.log1p(abs(value)), value)


def nearness(delay: float | None, scale: float) -> float:
    """1 at no delay, and a half at `scale`."""
    return 0.0 if delay is None else 1 / (1 + abs(delay) / scale)
