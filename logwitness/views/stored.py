"""Opens a report that was saved as JSON."""

import json
from pathlib import Path

from pydantic import ValidationError

from logwitness.domain.report import REPORT_VERSION, Report
from logwitness.errors import InputError


def load_report(path: Path) -> Report:
    """The saved report, of this or any earlier format version."""
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not JSON; save a report with --format json") from error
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
