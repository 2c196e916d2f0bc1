"""The loop of `logwitness chat` and `--interactive`: a line in, a reply out."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from logwitness.analysis.redaction import safe
from logwitness.cli.answering import create, print_lines, refuse_to_overwrite_input, step_printer, write
from logwitness.cli.progress import progress_bars
from logwitness.cli.show import print_page
from logwitness.config import load_settings
from logwitness.domain.report import Report, Step
from logwitness.domain.request import Request
from logwitness.errors import InputError, LogwitnessError
from logwitness.investigation import Investigation
from logwitness.views.note import as_note
from logwitness.views.reply import changes_lines, reply_lines
from logwitness.views.tables import as_csv

HELP = """\
Ask       what did postgres log just before that?    how many users were hit?    has it recovered?
          why not the disk?    p95 latency by endpoint    errors per minute    what is new?    trace req-4c08f524
Steer     ignore the cron errors    stop ignoring    add /var/log/postgresql
Teach     E3 is noise    E5 was the cause: the pool was too small    wrong
/show [E3]    the lines of all files around a citation, or around the last one
/diff         what is new, gone or changed against the healthy logs
/csv [FILE]   the rows of the last answer
/note [FILE]  an incident note for a ticket
/quit         or Ctrl-D"""
_AROUND, _CHANGES = 21, 15
_SAID_PLAINLY = {
    r"(?:quit|exit|bye|q)": "/quit",
    r"help|\?": "/help",
    r"(?:write|give me|make|draft)(?: me)? (?:an? |the )?(?:incident |hand-?over )?note\b.*|hand it over": "/note",
}


def converse(request: Request, format: str, output: Path | None, trace_file: Path | None, verbose: bool) -> Report:
    """Answer until the input ends, and give the last report."""
    if format not in ("text", "json"):
        raise InputError(f"a chat is shown as text or json, not as {format}; /note and /csv write the others")
    if request.show_prompt:
        raise InputError("--show-prompt shows one question's prompt, and cannot be used in a chat")
    for flag, path in (("--output", output), ("--trace-file", trace_file)):
        refuse_to_overwrite_input(flag, path, request)
    with ExitStack() as resources:
        typed = (
            resources.enter_context(_terminal()) if "-" in (*request.current_logs, *(request.compare or ())) else None
        )
        trace = resources.enter_context(create(trace_file, "--trace-file")) if trace_file else None
        with progress_bars() as progress:
            investigation = Investigation(
                request,
                load_settings(),
                progress=progress,
                admit=lambda path: str(Path(path).expanduser()),
                may_learn=True,
            )
        resources.enter_context(investigation)
        kept = resources.enter_context(create(output, "--output")) if output else None
        chat = _Chat(investigation, request, format, verbose, kept, step_printer(trace, verbose))
        chat.ask(request.query)
        for line in _lines(typed):
            line = next((name for said, name in _SAID_PLAINLY.items() if re.fullmatch(said, line, re.I)), line)
            if line in ("/quit", "/exit"):
                break
            try:
                chat.obey(*line.split(maxsplit=1)) if re.match(r"/[a-z]+(?: |$)", line) else chat.ask(line)
            except LogwitnessError as error:
                print("logwitness:", safe(str(error)), file=sys.stderr)
        return investigation.thread[-1]


def _terminal() -> TextIO:
    try:
        return Path("/dev/tty").open(encoding="utf-8")
    except OSError as error:
        raise InputError("the logs come on standard input, and there is no terminal to type questions on") from error


def _lines(typed: TextIO | None) -> Iterator[str]:
    """What is typed, with a prompt and line editing, or else what is piped in."""
    if typed is None and not sys.stdin.isatty():
        lines = sys.stdin.buffer.read().decode("utf-8-sig", errors="replace").splitlines()
        yield from filter(None, map(str.strip, lines))
        return
    with suppress(ImportError):
        import readline  # noqa: F401 (importing it gives `input` its history and editing)
    print("\nAsk a follow-up, or /help.", file=sys.stderr)
    while True:
        try:
            if typed:
                print("\n> ", end="", file=sys.stderr, flush=True)
            line = next(typed) if typed else input("\n> ")
        except (EOFError, StopIteration):
            print(file=sys.stderr)
            return
        if line.strip():
            yield line.strip()


@dataclass(frozen=True)
class _Chat:
    investigation: Investigation
    request: Request
    format: str
    verbose: bool
    kept: TextIO | None
    on_step: Callable[[Step], None]

    def ask(self, question: str) -> None:
        before = len(self.investigation.thread)
        report = self.investigation.ask(question, self.on_step)
        for one in self.investigation.thread[before:] if self.kept else ():
            print(one.model_dump_json(), file=self.kept, flush=True)
        if self.format == "json":
            print(report.model_dump_json(), flush=True)
            return
        if before and not sys.stdin.isatty():
            print(f"\n> {safe(question)}")
        if before and report.answer:
            print_lines(lambda width: reply_lines(report, width, self.verbose))
        else:
            write(report, "text", self.verbose, sys.stdout)

    def obey(self, command: str, argument: str = "") -> None:
        investigation = self.investigation
        last = next((one for one in reversed(investigation.thread) if not (one.answer and one.answer.declined)), None)
        if command == "/help":
            print(HELP)
        elif command == "/show":
            cited = [item.id for item in (last.evidence if last else ()) if item.line]
            if not (argument or cited):
                raise InputError("no line has been cited yet")
            print_page(investigation.around(argument or cited[0], limit=_AROUND))
        elif command == "/diff":
            changes = investigation.changes()
            print_lines(lambda width: changes_lines(changes, width, len(changes.rows) if self.verbose else _CHANGES))
        elif command == "/note":
            self._save(as_note(investigation.thread), command, argument)
        elif command == "/csv" and last and last.answer and last.answer.table:
            self._save(as_csv(last.answer.table), command, argument)
        else:
            raise InputError(
                "the last answer has no rows" if command == "/csv" else f"there is no {command}; see /help"
            )

    def _save(self, text: str, command: str, name: str) -> None:
        if not name:
            sys.stdout.write(text)
            return
        path = Path(name.strip("\"'")).expanduser()
        if path.exists():
            raise InputError(f"{command} {path}: it exists already; choose another name")
        with create(path, command) as file:
            file.write(text)
        print(f"Wrote {safe(str(path))}.", file=sys.stderr)
