"""From saved reports back to their logs and lines."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from logwitness.domain.report import Report
from logwitness.domain.request import Request
from logwitness.errors import InputError
from logwitness.sources.inputs.stores.address import is_address


class Cited(NamedTuple):
    """A line's FILE:LINE from the present folder, and how the report quotes it."""

    place: str
    text: str


def reopening(report: Report, *, healthy: bool = True) -> Request:
    """The request that reads a report's files again, from the present folder."""
    coverage = report.coverage
    on_disk = all(file.recheckable for file in coverage.files if file.side == "incident")
    if not coverage.incident or not on_disk or any(map(is_address, coverage.incident)):
        raise InputError("that report's logs were not files, so they cannot be read again")
    logs = tuple(_from_here(name, report) for name in coverage.incident)
    kept = [_from_here(name, report) for name in coverage.baseline if healthy and coverage.baseline_kind == "files"]
    compared = len(kept) == 1 and kept != [logs[0]] and all(file.recheckable for file in coverage.files)
    return Request(
        compare=(kept[0], logs[0]) if compared else None,
        current_logs=logs[compared:],
        timezone=coverage.timezone,
        encoding=coverage.encoding,
        definitions=tuple(Path(_from_here(name, report)) for name in coverage.definitions),
        baseline_offset="none",
    )


def cited(reports: Sequence[Report], place: str) -> Cited | None:
    """The line that an evidence id names. None if `place` is not an id."""
    if not re.fullmatch(r"(?i)E\d+", place):
        return None
    for report in reports:
        for item in report.evidence:
            if item.id == place.upper() and item.path and item.text:
                return Cited(f"{_from_here(item.path, report)}:{item.line}", item.text)
    raise InputError(f"the report cites no line as {place.upper()}")


def _from_here(name: str, report: Report) -> str:
    asked_in = Path(report.coverage.directory)
    return os.path.relpath(asked_in / name) if asked_in.is_dir() and not Path(name).is_absolute() else name
