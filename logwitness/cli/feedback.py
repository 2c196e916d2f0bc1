"""`logwitness feedback`: say what a cited line was, see what has been said, and export it for training."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

import typer

from logwitness.cli.options import described, new_app
from logwitness.errors import InputError

app = new_app("Tell logwitness what a line was. It is kept in logwitness-feedback.toml, or LOGWITNESS_FEEDBACK.")

Saved = Annotated[Path, typer.Argument(help="A report saved with --format json, or a chat's --output.")]
Place = Annotated[str, typer.Argument(help="An evidence id such as E3, or FILE:LINE.")]
Note = Annotated[str, typer.Option(metavar="TEXT", help="Why, for those who read the file and later answers.")]


@app.command(**described("logwitness feedback noise report.json E4 --note 'the backup does this every night'"))
def noise(report: Saved, place: Place, note: Note = "") -> None:
    """This message is noise: never blame it."""
    _add("noise", report, place, note)


@app.command(**described("logwitness feedback cause report.json postgresql.log:212"))
def cause(report: Saved, place: Place, note: Note = "") -> None:
    """This line was the cause."""
    _add("cause", report, place, note)


@app.command(**described("logwitness feedback wrong report.json"))
def wrong(report: Saved, note: Note = "") -> None:
    """The line that the report blames was not the cause."""
    _add("wrong", report, None, note)


@app.command("list", **described("logwitness feedback list"))
def list_() -> None:
    """Show all that has been said. To take something back, delete it from the file."""
    from logwitness.analysis.feedback.file import read_lessons
    from logwitness.analysis.redaction import safe
    from logwitness.config import load_settings

    file = load_settings().feedback
    lessons = read_lessons(file)
    for lesson in lessons:
        day = f"{lesson.said:%Y-%m-%d}" if lesson.said else ""
        print(safe(f"{day:<10}  {lesson.kind:<5}  {lesson.phrase}{f'  ({lesson.note})' * bool(lesson.note)}"))
    if not lessons:
        print(safe(f"There is no feedback in {file}."))


@app.command(**described("logwitness feedback export ours.tar.xz"))
def export(archive: Annotated[Path, typer.Argument(help="The .tar.xz to write.")]) -> None:
    """Pack the logs of each incident whose cause was marked, with their labels, in the corpus's format."""
    from logwitness.analysis.feedback.export import labelled_incidents
    from logwitness.analysis.phrases import counted
    from logwitness.analysis.redaction import safe
    from logwitness.config import load_settings
    from logwitness.corpus.recorded import write_recorded

    if archive.exists() or not archive.parent.is_dir():
        raise InputError(f"{archive}: {'it exists already' if archive.exists() else 'its folder does not exist'}")
    incidents, skipped = labelled_incidents(load_settings().feedback)
    for reason in skipped:
        typer.echo(safe(f"Left out: {reason}"), err=True)
    if not incidents:
        raise InputError("there is nothing to export: mark the cause of an incident whose logs are still on disk")
    write_recorded(archive, incidents)
    print(safe(f"Wrote {counted(len(incidents), 'labelled incident')} to {archive}, with secrets hidden."))


def _add(kind: Literal["noise", "cause", "wrong"], path: Path, place: str | None, note: str) -> None:
    from dataclasses import replace

    from logwitness.analysis.feedback.file import add_lesson
    from logwitness.analysis.feedback.lessons import lesson_of
    from logwitness.analysis.opening import open_case
    from logwitness.analysis.query.kinds import Kinds
    from logwitness.analysis.query.pages import Explorer
    from logwitness.analysis.redaction import safe, stands_in
    from logwitness.cli.saved import cited, reopening
    from logwitness.config import load_settings
    from logwitness.views.stored import load_reports

    reports, settings = load_reports(path), load_settings()
    if place is None and reports[-1].verdict != "diagnosed":
        raise InputError(f"{path} blames nothing")
    item = cited(reports, place or reports[-1].findings[0].evidence[0])
    with ExitStack() as resources:
        case = open_case(reopening(reports[-1]), settings, resources)
        record = Explorer(Kinds(case)).record(item.place if item else place or "")
        if item and not stands_in(item.text, record.raw):
            raise InputError(f"{record.file}:{record.line} no longer reads as {path} quotes it")
        question = next((one.question for one in reversed(reports) if not one.answer), reports[0].question)
        lesson = lesson_of(kind, record, replace(case, question=question), note, settings.feedback)
    add_lesson(settings.feedback, lesson)
    print(safe(f'Added to {settings.feedback}: {kind}, "{lesson.phrase}"'))
