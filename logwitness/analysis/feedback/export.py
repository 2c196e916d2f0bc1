"""Turns feedback into labelled incidents, by reading the logs that it was given on."""

from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from logwitness.analysis.feedback.file import read_lessons
from logwitness.analysis.feedback.lessons import in_force, says
from logwitness.analysis.redaction import redact, stands_in
from logwitness.analysis.scan.logset import LogSet, scan
from logwitness.corpus.incident import Incident, Label, Mark
from logwitness.domain.lesson import Lesson
from logwitness.errors import InputError

# Every line is redacted by itself, and an incident is held in memory.
MOST_LINES = 500_000
_MARKS: dict[str, Mark] = {"cause": "cause", "noise": "noise", "wrong": "decoy"}


def labelled_incidents(file: Path) -> tuple[list[Incident], list[str]]:
    """An incident for each set of logs in which a cause was marked, and the reason for each that is left out."""
    lessons, incidents, skipped = read_lessons(file), [], []
    causes = {lesson.logs: lesson for lesson in lessons if lesson.kind == "cause" and lesson.logs}
    for number, cause in enumerate(causes.values(), 1):
        try:
            incidents.append(_incident(f"feedback-{number}", cause, lessons, file.parent))
        except InputError as error:
            skipped.append(f'"{cause.phrase}": {error}')
    return incidents, skipped


def _incident(name: str, cause: Lesson, lessons: list[Lesson], folder: Path) -> Incident:
    with ExitStack() as resources:
        sides = {
            side: resources.enter_context(scan([str(folder / path) for path in paths]))
            for side, paths in (("logs", cause.logs), ("baseline", cause.baseline))
            if paths
        }
        logs = sides["logs"]
        if sum(file.lines for one in sides.values() for file in one.files) > MOST_LINES:
            raise InputError(f"its logs have more than {MOST_LINES:,} lines")
        if not any(
            stands_in(cause.example, line) for line in logs.lines(str(folder / cause.path), cause.line, cause.line)
        ):
            raise InputError(f"{cause.path}:{cause.line} no longer reads as it did")
        marks: dict[str, dict[Mark, list[int]]] = defaultdict(lambda: defaultdict(list))
        names = _names(logs)
        # Another incident's cause is only a message here.
        for lesson in in_force([one for one in lessons if one.kind != "cause" or one.logs == cause.logs], logs):
            shapes = logs.shapes.filter(says(lesson.phrase))["shape"].to_list()
            for records in logs.stream(shapes=shapes, where=says(lesson.phrase, "message")):
                for path, first, last in records.select("file", "line", "end_line").iter_rows():
                    marks[names[path]][_MARKS[lesson.kind]] += range(first, last + 1)
        if not any("cause" in marked for marked in marks.values()):
            raise InputError("later feedback says that it was not the cause")
        files = {
            f"{side}/{short}": "".join(f"{redact(line)}\n" for line in one.lines(path, 1, MOST_LINES)).encode()
            for side, one in sides.items()
            for path, short in _names(one).items()
        }
        services = logs.shapes["service"].unique().sort()
    label = {
        "name": name,
        "kind": "recorded",
        "programs": tuple(dict.fromkeys(filter(None, (cause.service, *services)))),
        "question": cause.question,
        "verdict": "diagnosed",
        "healthy": "baseline" in sides,
        "service": cause.service,
        "marks": marks,
    }
    return Incident(Label.model_validate(label), files)


def _names(logs: LogSet) -> dict[str, str]:
    """Each file's path below the folder that they all share. It is written out plain, so it loses a `.gz`."""
    parts = {file.path: Path(file.path).absolute().parts for file in logs.files}
    shared = 0
    while all(len(one) > shared + 1 for one in parts.values()) and len({one[shared] for one in parts.values()}) == 1:
        shared += 1
    names = {path: "/".join(part for part in one[shared:] if part != "..") for path, one in parts.items()}
    plain = {
        path: name.rpartition(".")[0] if name.endswith((".gz", ".xz", ".bz2", ".zst")) else name
        for path, name in names.items()
    }
    return plain if len(set(plain.values())) == len(plain) else {path: f"{name}.log" for path, name in names.items()}
