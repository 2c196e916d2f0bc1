"""The course of a run that ends, such as a build or a test run. Its symptom is how it ended."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Literal

import polars as pl
import tomli

from logwitness.analysis.scan.logset import LogSet
from logwitness.domain.record import LogRecord

Outcome = Literal["failed", "passed", "unfinished", "unknown"]
_LONGEST_RUN, _MOST_MARKERS = 500_000, 5000
_ENDS = ("step_failed", "run_failed", "run_passed", "job_ends", "tool_failed", "tool_passed")


@dataclass(frozen=True)
class Run:
    """The lines of one file that mark its course, in order, each with its kind from sources/runs.toml."""

    markers: Sequence[tuple[str, LogRecord]]

    def lines(self, *kinds: str) -> list[int]:
        return [record.line for kind, record in self.markers if kind in kinds]

    @cached_property
    def marked(self) -> frozenset[int]:
        """The runner's own lines."""
        return frozenset(record.line for kind, record in self.markers if kind != "command")

    @cached_property
    def outcome(self) -> Outcome:
        last = next((kind for kind, _ in reversed(self.markers) if kind in _ENDS), None)
        if last == "run_passed":
            return "passed"
        if self.lines("step_failed", "run_failed") or last == "tool_failed":
            return "failed"
        if self.lines("job_begins"):
            return "passed" if self.lines("job_ends", "run_passed") else "unfinished"
        return "passed" if last else "unfinished" if self.lines("run_begins") else "unknown"

    @cached_property
    def failures(self) -> list[LogRecord]:
        """The lines that say that it failed: the runner's if it has any, or else the tools' own."""
        for kinds in (("step_failed",), ("tool_failed",), ("run_failed",)) if self.outcome == "failed" else ():
            if found := [record for kind, record in self.markers if kind in kinds]:
                return found
        return []

    @cached_property
    def failed_steps(self) -> list[range]:
        """The lines of each step that failed, up to the one that says so."""
        starts = [0, *(self.lines("step_begins", "step_passed") or self.lines("command"))]
        starts = sorted([*starts, *self.lines("step_failed")])
        ends = {min([record.line, *self.lines("tidying")]) for record in self.failures}
        return [range(starts[bisect_left(starts, end) - 1], end) for end in sorted(ends)]

    @cached_property
    def failure_lines(self) -> list[int]:
        return [*self.lines("tool_failed"), *(step.stop for step in self.failed_steps)]


def find_runs(logs: LogSet) -> dict[str, Run]:
    """The run in each file that holds one."""
    sure = "|".join(pattern for kind, pattern in _markers().items() if kind not in ("step_begins", "command"))
    marked = set(logs.shapes.filter(pl.col("example").str.contains(sure))["file"])
    paths = [file.path for file in logs.files if file.path in marked and file.records <= _LONGEST_RUN]
    if not paths:
        return {}
    # A runner quotes the command that failed, which may have several lines.
    text = pl.concat_str("message", pl.col("detail").str.tail(200), separator="\n", ignore_nulls=True)
    kind = pl.coalesce(pl.when(text.str.contains(p)).then(pl.lit(k)) for k, p in _markers().items())
    rows = logs.records(files=paths, where=kind.is_not_null(), limit=_LONGEST_RUN).with_columns(kind=kind)
    found: dict[str, list[tuple[str, LogRecord]]] = {}
    for row in rows.sort("line").tail(_MOST_MARKERS).iter_rows(named=True):
        found.setdefault(row["file"], []).append((row["kind"], LogRecord.from_row(row)))
    return {file: run for file, markers in found.items() if (run := Run(markers)).outcome != "unknown"}


@cache
def _markers() -> dict[str, str]:
    written = tomli.loads(files("logwitness.sources").joinpath("runs.toml").read_text(encoding="utf-8"))
    return {kind: "(?m)" + "|".join(patterns) for kind, patterns in written.items()}
