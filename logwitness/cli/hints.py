"""Advice that is worth reading once, such as how to prepare the classifier."""

import re
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

from logwitness.domain.report import Report

_ADVICE = r"logwitness train|pip install"


def without_old_advice(report: Report, home: Path) -> Report:
    """The report for the first screen, less the advice that was shown before. The trace and `--verbose` keep it."""
    steps = []
    for step in report.steps:
        if step.kind == "fallback" and re.search(_ADVICE, step.detail):
            shown = home / "hints" / blake2b(step.detail.encode(), digest_size=8).hexdigest()
            if shown.exists():
                continue
            # Where it cannot be remembered, it is shown again.
            with suppress(OSError):
                shown.parent.mkdir(parents=True, exist_ok=True)
                shown.touch()
        steps.append(step)
    return report.model_copy(update={"steps": tuple(steps)})
