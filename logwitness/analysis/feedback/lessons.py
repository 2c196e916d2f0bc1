"""Makes a lesson of a line, and gives lessons their effect on a case."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from logwitness.analysis.case import Case
from logwitness.analysis.redaction import CUT, REDACTED, safe
from logwitness.analysis.scan.logset import LogSet
from logwitness.domain.lesson import Lesson, LessonKind
from logwitness.domain.record import LogRecord
from logwitness.errors import InputError
from logwitness.sources.catalogue import Catalogue, Message

# A phrase with less fixed text than this would match lines that it was not made from.
FEWEST_LETTERS = 8
_PHRASE_LENGTH = 200
_MOST_NOTES = 3
_OWN = "feedback: "
_SAID = {"noise": "is noise", "cause": "was the cause before", "wrong": "was wrongly blamed before"}


def phrase_for(message: str, status: int | None = None) -> str | None:
    """A phrase, as in an ignore file, that matches this message whatever its numbers. None if too little is left."""
    text = safe(message, _PHRASE_LENGTH).lower().replace(REDACTED, "*").replace(CUT, "*")
    text = re.sub(r"[\w.:%+-]*\d[\w.:%+-]*", lambda found: found[0] if found[0] == str(status) else "*", text)
    phrase = re.sub(r"\*(?:\W*\*)+", "*", text).strip("* ")
    return phrase if len(re.findall(r"\w", phrase)) >= FEWEST_LETTERS else None


def says(phrase: str, column: str = "example") -> pl.Expr:
    """Whether a row of the profile, or a record's `message`, has this phrase."""
    pieces = map(pl.escape_regex, phrase.lower().split("*"))
    return pl.col(column).str.to_lowercase().str.contains("(?s)" + ".*".join(pieces))


def lesson_of(kind: LessonKind, record: LogRecord, case: Case, note: str, file: Path) -> Lesson:
    """What to store in `file` when a user says this of a record."""
    if (phrase := phrase_for(record.message, record.status)) is None:
        raise InputError(f"{record.file}:{record.line} has too few fixed words to be recognised again")

    def from_file(path: str) -> str:
        return (
            os.path.relpath(path, file.parent) if os.path.lexists(path) or ("*" in path and "://" not in path) else path
        )

    coverage = case.coverage
    return Lesson(
        kind=kind,
        phrase=phrase,
        note=safe(note),
        service=safe(record.service, 80),
        said=datetime.now(UTC).replace(microsecond=0),
        question=safe(case.question),
        example=safe(record.raw),
        path=from_file(record.file),
        line=record.line,
        logs=tuple(map(from_file, coverage.incident)),
        baseline=tuple(map(from_file, coverage.baseline)) if coverage.baseline_kind == "files" else (),
    )


def in_force(lessons: Sequence[Lesson], logs: LogSet) -> list[Lesson]:
    """The latest lesson for each phrase that these logs have."""
    latest = {lesson.phrase.lower().replace("<*>", "*"): lesson for lesson in lessons}
    return [
        lesson.model_copy(update={"phrase": phrase})
        for phrase, lesson in latest.items()
        if logs.shapes.select(says(phrase).any()).item()
    ]


def taught(case: Case, lessons: Sequence[Lesson], file: Path) -> Case:
    """The case in which only a cause can be blamed, and all but noise are the user's own catalogue entries."""
    if not (used := in_force(lessons, case.incident)):
        return case
    entries = [_entry(lesson) for lesson in used if lesson.kind != "noise"]
    known = case.catalogue
    notes = [safe(f'Feedback in {file} says that "{lesson.phrase}" {_told(lesson)}.') for lesson in used[-_MOST_NOTES:]]
    if more := len(used[:-_MOST_NOTES]):
        notes.append(safe(f"{file} has {more} more that these logs match."))
    return replace(
        case,
        catalogue=Catalogue(known.services, [*entries, *known.messages], known.expectations) if entries else known,
        ignored=(*case.ignored, *(lesson.phrase for lesson in used if lesson.kind != "cause")),
        coverage=case.coverage.model_copy(update={"notes": (*case.coverage.notes, *notes)}),
    )


def noise_of(case: Case) -> list[str]:
    """The phrases that are to be left out of counts too. What was wrongly blamed is only never blamed."""
    wrong = {entry.match[0] for entry in case.catalogue.messages if entry.id.startswith(_OWN)}
    return [phrase for phrase in case.ignored if phrase not in wrong]


def _entry(lesson: Lesson) -> Message:
    return Message(
        id=_OWN + lesson.phrase,
        match=(lesson.phrase,),
        role="cause" if lesson.kind == "cause" else "symptom",
        explain=safe(lesson.note) or f"Your feedback says that this message {_SAID[lesson.kind]}.",
    )


def _told(lesson: Lesson) -> str:
    details = [*([f"{lesson.said:%Y-%m-%d}"] if lesson.said else []), *filter(None, [lesson.note])]
    return _SAID[lesson.kind] + (f" ({': '.join(details)})" if details else "")
