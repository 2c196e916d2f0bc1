"""Opens a report that was saved as JSON."""

import json
from pathlib import Path

from pydantic import ValidationError

from logwitness.domain.report import REPORT_VERSION, Report
from logwitness.errors import InputError


def load_report(path: Path) -> Report:
    """The saved report, of this or any earlier format version. Of a chat's reports, the last."""
    return load_reports(path)[-1]


def load_reports(path: Path) -> list[Report]:
    """One saved report, or those of a chat, which are one a line."""
    try:
        written = path.read_bytes()
        lines = [line for line in written.splitlines() if line.strip()]
        one_a_line = len(lines) > 1 and lines[0].rstrip().endswith(b"}")
        documents = [json.loads(text) for text in (lines if one_a_line else [written])]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not JSON; save a report with --format json") from error
    return [_report(document, path) for document in documents]


def _report(document: object, path: Path) -> Report:
    version = document.get("version") if isinstance(document, dict) else None
    if isinstance(version, int) and version > REPORT_VERSION:
        raise InputError(
            f"{path}: report format {version} is from a newer logwitness; this one reads up to {REPORT_VERSION}"
        )
    try:
        return Report.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the top level"
        raise InputError(f"{path}: not a logwitness report ({place}: {first['msg'].lower()})") from error
