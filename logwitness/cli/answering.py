"""Runs a request for the command line: live steps, the trace file, and the report in the chosen view."""

import io
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TextIO

from logwitness.app import answer
from logwitness.cli.progress import progress_bars
from logwitness.config import load_settings
from logwitness.domain.report import Report, Step
from logwitness.domain.request import Request
from logwitness.errors import InputError

if TYPE_CHECKING:
    from rich.text import Text


def answer_and_show(
    request: Request,
    format: str = "text",
    output: Path | None = None,
    trace_file: Path | None = None,
    verbose: bool = False,
) -> Report:
    """Answer, and print or save the report."""
    for flag, path in (("--output", output), ("--trace-file", trace_file)):
        refuse_to_overwrite_input(flag, path, request)
    with ExitStack() as files:
        trace = files.enter_context(create(trace_file, "--trace-file")) if trace_file else None

        with progress_bars() as progress:
            on_step = step_printer(trace, verbose)
            report = answer(request, load_settings(), on_step=on_step, progress=progress, only_question=True)
    if request.show_prompt:
        prompts = [step.detail for step in report.steps if step.kind == "prompt"]
        print("\n\n".join(prompts) or "No model would be asked: this question is settled without one.")
    elif output is None:
        write(report, format, verbose, sys.stdout)
    else:
        written = io.StringIO()
        write(report, format, verbose, written)
        with create(output, "--output") as file:
            file.write(written.getvalue())
    return report


def step_printer(trace: TextIO | None, verbose: bool) -> Callable[[Step], None]:
    """Writes each step to the trace file, and shows those that are worth watching."""
    watched = False

    def on_step(step: Step) -> None:
        if trace:
            print(step.model_dump_json(), file=trace, flush=True)
        nonlocal watched
        watched |= step.node == "diagnose" and step.kind == "route"
        watched &= step.node not in ("explain", "report")
        # Rules take a moment and need no commentary; a model's investigation is worth watching.
        if sys.stderr.isatty() and (verbose or watched or step.kind in ("tool", "rejected")) and step.kind != "prompt":
            print(f"  {step.node}: {step.detail}", file=sys.stderr)

    return on_step


def write(report: Report, format: str, verbose: bool, file: TextIO) -> None:
    """The report in one of its views."""
    if format == "json":
        print(report.model_dump_json(indent=2), file=file)
    elif format == "markdown":
        from logwitness.views.markdown import as_markdown

        file.write(as_markdown(report))
    elif format == "html":
        from logwitness.views.html import as_html

        file.write(as_html(report))
    elif format == "note":
        from logwitness.views.note import as_note

        file.write(as_note([report]))
    elif format == "csv":
        from logwitness.views.tables import as_csv

        if not (report.answer and report.answer.table):
            said = report.answer.text if report.answer else "A diagnosis has no rows; ask for a count or a list."
            raise InputError(f"--format csv: {said}")
        file.write(as_csv(report.answer.table))
    else:
        from logwitness.cli.hints import without_old_advice
        from logwitness.views.text import as_text

        shown = report if verbose else without_old_advice(report, load_settings().home)
        print_lines(lambda width: [as_text(shown, width, verbose)], file)


def print_lines(lines: Callable[[int], Iterable["Text"]], file: TextIO | None = None) -> None:
    """Print what a view makes for the terminal's width."""
    from rich.console import Console
    from rich.text import Text

    console = Console(file=file, highlight=False)
    console.print(Text("\n").join(lines(max(50, console.width) if console.is_terminal else 120)), soft_wrap=True)


def create(path: Path, flag: str, mode: Literal["w", "a"] = "w") -> TextIO:
    """Open the file that a flag names, for writing."""
    try:
        return path.open(mode, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{flag} {path}: {error.strerror}") from error


def refuse_to_overwrite_input(flag: str, path: Path | None, request: Request) -> None:
    """Raise if the file that a flag names cannot be written, or is one that the request reads."""
    if path is None:
        return
    if not path.parent.is_dir() or path.is_dir():
        raise InputError(f"{flag} {path}: {'it is a folder' if path.is_dir() else 'its folder does not exist'}")
    inputs = (*(request.compare or ()), *request.current_logs, *request.definitions, *filter(None, [request.ignore]))
    if path.is_file() and any(
        path.resolve().is_relative_to(Path(given).resolve()) or (given and path.match(str(given)))
        for given in inputs
        if str(given) not in ("", ".")
    ):
        raise InputError(f"{flag} {path}: that is one of the inputs, and would be overwritten; choose another place")
