"""The default command: ask a question about logs."""

import os
import stat
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from logwitness import __version__
from logwitness.cli.main import COMMANDS
from logwitness.domain.request import DEFAULT_QUESTION, DEFAULT_THRESHOLD, Domain, Mode, Request

_EXAMPLES = """\b
Examples:
  logwitness --query "Why is OpenStack unstable?" --compare normal abnormal
  logwitness --current-logs /var/log/nginx --query "When did the 502s start?"
  journalctl -b | logwitness --query "Why did the last boot hang?"
"""
_OTHERS = "\b\nOther commands (logwitness COMMAND --help):\n" + "\n".join(f"  {n:<10} {t}" for n, t in COMMANDS.items())

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"logwitness {__version__}")
        raise typer.Exit


@app.command(
    epilog=f"{_EXAMPLES}\n{_OTHERS}", context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
def ask(
    query: Annotated[str, typer.Option("--query", "-q", metavar="TEXT", help="The question.")] = DEFAULT_QUESTION,
    compare: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="HEALTHY INCIDENT", help="Two files, folders, log sets, or a saved baseline and logs."),
    ] = None,
    current_logs: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LOGS",
            help="A file, folder, archive, glob, - (stdin), journal:[UNIT] or k8s:NAMESPACE. Repeatable.",
        ),
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help='Such as "2026-03-10 09:20", "09:20" or "2h".')
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="The end of the time to look at.")] = None,
    timezone: Annotated[str | None, typer.Option(metavar="ZONE", help="The zone of times that name none.")] = None,
    ignore: Annotated[Path | None, typer.Option(metavar="FILE", help="Known noise, one phrase a line.")] = None,
    definitions: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A TOML file of your own formats and systems. Repeatable.")
    ] = None,
    llm: Annotated[
        str,
        typer.Option(metavar="TIER", help="auto, none, local, openai, tiny, ollama:NAME, ...; small,large escalates."),
    ] = "auto",
    classifier: Annotated[
        str, typer.Option(metavar="DIR", help="The fast path: auto, none, or a trained folder.")
    ] = "auto",
    threshold: Annotated[
        float, typer.Option(metavar="P", help="The score that settles a clear case.")
    ] = DEFAULT_THRESHOLD,
    mode: Annotated[Mode, typer.Option(case_sensitive=False, help="How to answer.")] = "react",
    domain: Annotated[Domain, typer.Option(case_sensitive=False, help="Ask the logs, or the documents.")] = "runtime",
    engine: Annotated[Literal["local", "ray"], typer.Option(case_sensitive=False, help="Where to scan.")] = "local",
    show_prompt: Annotated[
        bool, typer.Option("--show-prompt", help="Print what a model would get; send nothing.")
    ] = False,
    format: Annotated[
        Literal["text", "json", "markdown"], typer.Option(case_sensitive=False, help="The view.")
    ] = "text",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write the report here.")
    ] = None,
    trace_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write every step here, as JSON lines.")
    ] = None,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Show all evidence, files and steps.")] = False,
    fail_on: Annotated[
        Literal["anomaly"] | None, typer.Option(case_sensitive=False, help="Exit 1 unless the verdict is no_anomaly.")
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Say what broke and cite the lines that show it, or say that the logs cannot tell and what to collect."""
    from logwitness.cli.answering import answer_and_show

    request = Request(
        query=query,
        compare=compare,
        current_logs=tuple(current_logs or (["-"] if compare is None and _is_piped() else [])),
        since=since,
        until=until,
        timezone=timezone,
        ignore=ignore,
        definitions=tuple(definitions or ()),
        mode=mode,
        domain=domain,
        llm=llm,
        classifier=classifier,
        threshold=threshold,
        engine=engine,
        show_prompt=show_prompt,
    )
    report = answer_and_show(request, format, output, trace_file, verbose)
    if fail_on and report.verdict != "no_anomaly":
        raise typer.Exit(1)


def _is_piped() -> bool:
    """Whether logs arrive on stdin. A terminal and /dev/null carry none."""
    if sys.stdin is None or sys.stdin.isatty():
        return False
    try:
        mode = os.fstat(sys.stdin.fileno()).st_mode
    except OSError:
        return False
    return stat.S_ISFIFO(mode) or stat.S_ISREG(mode)
