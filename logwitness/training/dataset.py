"""Read training data: JSON lines with `text` and `label`, as `convert` writes them or a person corrects them."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from logwitness.analysis.redaction import safe
from logwitness.errors import InputError
from logwitness.execution.classifier.manifest import LABELS, Label
from logwitness.execution.classifier.text import normalise
from logwitness.training.examples import Example, Template

DATASET_VERSION = 1
# Further messages of a template teach nothing new, and leaving them out keeps memory flat.
PER_TEMPLATE = 16
# An epoch over this many takes hours on a CPU. More is a sign of templates that hold unmasked values.
MOST_TEMPLATES = 100_000
_LONGEST_LINE = 1 << 20
_REPORT_EVERY = 50_000
_BY_NAME: dict[str, Label] = {label: label for label in LABELS}


def read_dataset(paths: Sequence[Path], progress: Callable[[str, int, int], None]) -> list[Template]:
    """The examples of each template. A row without a `template` is grouped by its words."""
    templates: dict[str, dict[Example, None]] = {}
    for path in paths:
        rows = 0
        for template, example in _rows(path, progress):
            rows += 1
            examples = templates.setdefault(template, {})
            if len(examples) < PER_TEMPLATE:
                examples[example] = None
            if len(templates) > MOST_TEMPLATES:
                raise InputError(f"{path}: over {MOST_TEMPLATES:,} templates, the limit: train on a part of it")
        if not rows:
            raise InputError(f"{path} holds no examples")
    return [list(examples) for examples in templates.values()]


def _rows(path: Path, progress: Callable[[str, int, int], None]) -> Iterator[tuple[str, Example]]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            size, read = path.stat().st_size, 0
            for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), ""), 1):
                read += len(line)
                if number % _REPORT_EVERY == 0:
                    progress("Reading", read, max(size, read))
                try:
                    if line.strip():
                        yield _row(line)
                except ValueError as error:
                    raise InputError(f"{path}, line {number}: {safe(str(error), 200)}") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8, uncompressed") from error


def _row(line: str) -> tuple[str, Example]:
    if len(line) >= _LONGEST_LINE:
        raise ValueError(f"over {_LONGEST_LINE >> 20} MiB, the limit")
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        row = None
    if not isinstance(row, dict):
        raise ValueError("not one JSON object; logwitness convert turns raw logs into training data")
    if row.get("version", DATASET_VERSION) != DATASET_VERSION:
        raise ValueError(f"version {row['version']!r}, and this logwitness reads {DATASET_VERSION}")
    text, label = row.get("text"), _BY_NAME.get(str(row.get("label")).strip().lower())
    if not isinstance(text, str) or not text.strip():
        raise ValueError('"text" must be a message')
    if label is None:
        raise ValueError(f'"label" must be one of {", ".join(LABELS)}, not {row.get("label")!r}')
    return str(row.get("template") or normalise(text)), Example(text, label)
