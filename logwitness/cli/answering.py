"""Runs a request for the command line: live steps, the trace file, and the report in the chosen view."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Literal, TextIO

from logwitness.app import answer
from logwitness.cli.progress import progress_bars
from logwitness.config import load_settings
from logwitness.domain.report import Report, Step
from logwitness.domain.request import Request
from logwitness.errors import InputError


def answer_and_show(
    request: Request,
    format: str = "text",
    output: Path | None = None,
    trace_file: Path | None = None,
    verbose: bool = False,
) -> Report:
    """Answer, and print or save the report."""
    for flag, path in (("--output", output), ("--trace-file", trace_file)):
        _refuse_to_overwrite_input(flag, path, request)
    with ExitStack() as files:
        trace = files.enter_context(create(trace_file, "--trace-file")) if trace_file else None

        watched = False

        def on_step(step: Step) -> None:
            if trace:
                print(step.model_dump_json(), file=trace, flush=True)
            nonlocal watched
            watched |= step.node == "diagnose" and step.kind == "route"
            watched &= step.node != "explain"
            # Rules take a moment and need no commentary; a model's investigation is worth watching.
            if (
                sys.stderr.isatty()
                and (verbose or watched or step.kind in ("tool", "rejected"))
                and step.kind != "prompt"
            ):
                print(f"  {step.node}: {step.detail}", file=sys.stderr)

        with progress_bars() as progress:
            report = answer(request, load_settings(), on_step=on_step, progress=progress)
    if request.show_prompt:
        prompts = [step.detail for step in report.steps if step.kind == "prompt"]
        print("\n\n".join(prompts) or "No model would be asked: this question is settled without one.")
    elif output is None:
        _write(report, format, verbose, sys.stdout)
    else:
        with create(output, "--output") as file:
            _write(report, format, verbose, file)
    return report


def _write(report: Report, format: str, verbose: bool, file: TextIO) -> None:
    if format == "json":
        print(report.model_dump_json(indent=2), file=file)
    elif format == "markdown":
        from logwitness.views.markdown import as_markdown

        file.write(as_markdown(report))
    elif format == "html":
        from logwitness.views.html import as_html

        file.write(as_html(report))
    else:
        from rich.console import Console

        from logwitness.views.text import as_text

        console = Console(file=file, highlight=False)
        console.print(as_text(report, console.width if console.is_terminal else 120, verbose), soft_wrap=True)


def create(path: Path, flag: str, mode: Literal["w", "a"] = "w") -> TextIO:
    """Open the file that a flag names, for writing."""
    try:
        return path.open(mode, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{flag} {path}: {error.strerror}") from error


def _refuse_to_overwrite_input(flag: str, path: Path | None, request: Request) -> None:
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
