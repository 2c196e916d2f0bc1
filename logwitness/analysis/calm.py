"""With no baseline, the stretch of the logs before the trouble began stands in for one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from logwitness.analysis.case import Case
from logwitness.analysis.evidence.selection import count_selected
from logwitness.analysis.signals import Signal

# Trouble that starts within this first share of the logs leaves too little before it to call calm.
OPENING_SHARE = 0.2
SHORTEST_CALM = timedelta(minutes=1)
# A message is routine if it kept coming all through: first seen in the first part of the calm stretch,
# and no more than this many times as frequent afterwards.
EARLY_SHARE = 0.6
LIKE_RATE = 3.0


@dataclass(frozen=True)
class Calm:
    """The time before the trouble began, and the end of the logs."""

    start: datetime
    onset: datetime
    end: datetime

    def routine(self, signal: Signal, case: Case) -> int:
        """How often the calm stretch shows this signal, if that makes it routine; else 0."""
        if signal.time is None or signal.last is None or signal.count < 2 or signal.part == "cause":
            return 0
        calm = self.onset - self.start
        if signal.time > self.start + EARLY_SHARE * calm or signal.last - signal.time < OPENING_SHARE * calm:
            return 0
        until = self.onset - timedelta(microseconds=1)
        earlier = count_selected(case.incident, signal.selector.model_copy(update={"until": until}))
        expected = earlier * ((self.end - self.onset) / calm)
        return earlier if signal.count - earlier <= LIKE_RATE * expected + 2 * math.sqrt(expected + 1) else 0


def find_calm(signals: Sequence[Signal], case: Case) -> Calm | None:
    """The stretch before the largest burst of trouble that the opening of the logs does not have."""
    files = [file for file in case.incident.files if file.first_time and file.last_time]
    if not files:
        return None
    total = sum(file.records for file in files)
    # A sparse file that reaches days back must not stretch the time that the busy ones cover.
    busy = [file for file in files if file.records * 10 * len(files) >= total]
    start = sorted(file.first_time for file in busy if file.first_time)[(len(busy) - 1) // 2]
    end = max(file.last_time for file in busy if file.last_time)
    opening = start + max(OPENING_SHARE * (end - start), SHORTEST_CALM)
    late = [
        signal.time
        for signal in signals
        if signal.time and signal.time > opening and signal.part in ("cause", "bug", "failure", "error", "symptom")
    ]
    return Calm(start, min(late), end) if late else None
