"""The default command: ask a question about logs."""

import os
import stat
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from logwitness import __version__
from logwitness.cli import options
from logwitness.cli.main import COMMANDS
from logwitness.cli.options import ANSWERING, INPUT, OUTPUT, described, new_app, option
from logwitness.config import load_settings
from logwitness.domain.request import DEFAULT_QUESTION, DEFAULT_THRESHOLD, Domain, Mode, Request
from logwitness.errors import InputError

_HELP = described(
    'logwitness --query "Why is OpenStack unstable?" --compare normal abnormal',
    'logwitness --current-logs /var/log/nginx --query "When did the 502s start?"',
    "logwitness --current-logs 'opensearch://logs-*?service=checkout' --since 30m",
    'journalctl -b | logwitness --query "Why did the last boot hang?"',
)
_HELP["epilog"] += "\n\n\b\nOther commands (logwitness COMMAND --help):\n"
_HELP["epilog"] += "\n".join(f"  {name:<10} {text}" for name, text in COMMANDS.items())

_LOGS = (
    "A file, folder, archive, glob, -, journal:[UNIT], k8s:NAMESPACE, or a store: opensearch://, elasticsearch://, "
    "loki://, cloudwatch://, docker://, compose:// or ssh://. Repeatable."
)

app = new_app()


def _show_version(asked: bool) -> None:
    if asked:
        print(f"logwitness {__version__}")
        raise typer.Exit


@app.command(**_HELP)
def ask(
    query: Annotated[str, option(INPUT, "The question.", "--query", "-q", metavar="TEXT")] = DEFAULT_QUESTION,
    compare: Annotated[
        tuple[str, str] | None,
        option(INPUT, "Two files, folders, log sets, or a saved baseline and logs.", metavar="HEALTHY INCIDENT"),
    ] = None,
    current_logs: Annotated[
        list[str] | None,
        option(INPUT, _LOGS, metavar="LOGS"),
    ] = None,
    since: Annotated[str | None, option(INPUT, 'Such as "2026-03-10 09:20", "09:20" or "2h".', metavar="TIME")] = None,
    until: Annotated[str | None, option(INPUT, "The end of the time to look at.", metavar="TIME")] = None,
    baseline_offset: options.BaselineOffset = None,
    metric: options.Metrics = None,
    timezone: options.Timezone = None,
    encoding: options.Encoding = None,
    ignore: options.Ignore = None,
    definitions: options.Definitions = None,
    llm: options.Llm = "auto",
    classifier: options.Classifier = "auto",
    threshold: options.Threshold = DEFAULT_THRESHOLD,
    mode: Annotated[Mode, option(ANSWERING, "How to answer.")] = "react",
    domain: Annotated[Domain, option(ANSWERING, "Ask the logs, or the documents.")] = "runtime",
    engine: Annotated[Literal["local", "ray"], option(ANSWERING, "Where to scan.")] = "local",
    show_prompt: Annotated[
        bool, option(ANSWERING, "Print what a model would get; send nothing.", "--show-prompt")
    ] = False,
    interactive: Annotated[
        bool, option(ANSWERING, "Keep the logs open, and take follow-ups.", "--interactive", "-i")
    ] = False,
    format: Annotated[
        Literal["text", "json", "markdown", "html", "note", "csv"], option(OUTPUT, "The view; csv is an answer's rows.")
    ] = "text",
    output: Annotated[Path | None, option(OUTPUT, "Write the report here.", "--output", "-o", metavar="FILE")] = None,
    notify: options.Notify = None,
    dashboard_url: options.DashboardUrl = None,
    trace_file: options.TraceFile = None,
    verbose: options.Verbose = False,
    fail_on: Annotated[Literal["anomaly"] | None, option(OUTPUT, "Exit 1 unless the verdict is no_anomaly.")] = None,
    version: Annotated[
        bool, option(None, "Print the version.", "--version", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """Say what broke and cite the lines that show it, or say that the logs cannot tell and what to collect."""
    from logwitness.cli.answering import answer_and_show

    reads_logs = Request(mode=mode, domain=domain).reads_logs
    request = Request(
        query=query,
        compare=compare,
        current_logs=tuple(current_logs or (["-"] if compare is None and reads_logs and _is_piped() else [])),
        since=since,
        until=until,
        timezone=timezone,
        encoding=encoding,
        ignore=ignore,
        definitions=tuple(definitions or ()),
        mode=mode,
        domain=domain,
        llm=llm,
        classifier=classifier,
        threshold=threshold,
        engine=engine,
        show_prompt=show_prompt,
        baseline_offset=baseline_offset,
        metrics=tuple(metric or ()),
    )
    notifying = None
    if notify or dashboard_url:
        from logwitness.cli.notifying import Notifying

        if interactive or show_prompt:
            raise InputError("--notify sends one answer, so it cannot go with --interactive or --show-prompt")
        notifying = Notifying(notify or (), dashboard_url, load_settings().home)
    if interactive:
        from logwitness.cli.chatting import converse

        report = converse(request, format, output, trace_file, verbose)
    else:
        report = answer_and_show(request, format, output, trace_file, verbose)
    if notifying:
        notifying.send(report)
    if fail_on and report.verdict != "no_anomaly":
        raise typer.Exit(1)


def _is_piped() -> bool:
    """Whether logs are meant to arrive on stdin. A terminal and /dev/null carry none.

    An empty pipe counts: answering from the sample when `journalctl` had failed would hide that it did.
    """
    if sys.stdin is None or sys.stdin.isatty():
        return False
    try:
        mode = os.fstat(sys.stdin.fileno()).st_mode
    except OSError:
        return False
    return stat.S_ISFIFO(mode) or stat.S_ISREG(mode)
