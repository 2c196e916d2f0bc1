"""The feedback file: TOML that a person can read, edit and commit. It is only ever added to."""

import json
from datetime import datetime
from pathlib import Path

import tomli
from pydantic import ValidationError

from logwitness.domain.lesson import Lesson
from logwitness.errors import InputError

FEEDBACK_VERSION = 1

_OPENING = f"""\
# What this team has told logwitness. Edit it or delete a [[lesson]] freely; of two with one phrase, the later holds.
# kind is "noise" (never blame it), "cause" (it states a cause) or "wrong" (it was blamed, and is not the cause).
# phrase matches a message in any letter case, with * for anything.
version = {FEEDBACK_VERSION}
"""


def read_lessons(path: Path) -> list[Lesson]:
    """All that the file says, oldest first. There are none if there is no file."""
    try:
        document = tomli.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return []
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    version, tables = document.pop("version", FEEDBACK_VERSION), document.pop("lesson", [])
    if version != FEEDBACK_VERSION:
        raise InputError(f"{path}: feedback format {version!r} is not one that this logwitness reads; upgrade it")
    if document or not isinstance(tables, list):
        raise InputError(f"{path}: unknown key {min(document, default='lesson')!r}; begin each entry with [[lesson]]")
    lessons = []
    for number, table in enumerate(tables, 1):
        try:
            lessons.append(Lesson.model_validate(table))
        except ValidationError as error:
            first = error.errors()[0]
            said = "it would match every message" if first["type"] == "string_pattern_mismatch" else first["msg"]
            raise InputError(f"{path}: lesson {number}, {'.'.join(map(str, first['loc']))}: {said}") from error
    return lessons


def add_lesson(path: Path, lesson: Lesson) -> None:
    """Append one, leaving what people wrote in the file as it is. A file that cannot be read is not touched."""
    read_lessons(path)
    rows = [f"{key} = {_written(value)}\n" for key, value in lesson.model_dump(exclude_defaults=True).items()]
    try:
        with path.open("a", encoding="utf-8", errors="replace") as file:
            file.write(f"{'' if file.tell() else _OPENING}\n[[lesson]]\n{''.join(rows)}")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; set LOGWITNESS_FEEDBACK to a file that can be written") from error


def _written(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
