"""What a watch shows: each incident as it unfolds, above a status line that stays up to date."""

import json
import sys
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TextIO

from rich.console import Console
from rich.live import Live
from rich.prompt import Confirm
from rich.text import Text

from logwitness.analysis.phrases import counted
from logwitness.analysis.redaction import safe
from logwitness.cli.answering import create
from logwitness.domain.action import Change, Plan
from logwitness.domain.report import Report
from logwitness.errors import InputError
from logwitness.notify.courier import Attempt
from logwitness.views import parts
from logwitness.views.text import as_text
from logwitness.watch.events import Event, Over, Planned, Polled, Raised, Reported, Stepped

_STATUS_STYLES = {"success": "green", "failure": "red", "error": "red"}
_LINE_CHARACTERS = 400


@dataclass(frozen=True)
class Showing:
    """What to print, and where else to write."""

    as_json: bool = False
    logs: bool = False
    verbose: bool = False
    trace_file: Path | None = None
    write_logs: Path | None = None
    notify: tuple[str, ...] = ()
    dashboard_url: str | None = None


class WatchView:
    """With JSON, stdout has one report a line and all else goes to stderr."""

    def __init__(self, showing: Showing) -> None:
        self._showing, self._files = showing, ExitStack()
        self._console = Console(stderr=showing.as_json, highlight=False, soft_wrap=True)
        self._live = Live(console=self._console, transient=True, auto_refresh=False, redirect_stdout=False)
        self._counts: Counter[str] = Counter()
        self._trace: TextIO | None = None
        self._written: dict[str, TextIO] = {}
        self._said: set[str] = set()
        self._diagnosed: tuple[int, str] | None = None
        self._reason = ""

    def __enter__(self) -> Self:
        if self._showing.trace_file:
            self._trace = self._files.enter_context(create(self._showing.trace_file, "--trace-file"))
        if folder := self._showing.write_logs:
            try:
                folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(f"--write-logs {folder}: {error.strerror}") from error
        return self

    def __exit__(self, *exception: object) -> None:
        self._live.stop()
        self._files.close()

    def begin(self, source: str, approve: str) -> None:
        acting = {"dry-run": "Nothing will be changed", "ask": "Each action waits for you", "auto": "Acting unasked"}
        self._console.print(Text(f"Watching {safe(source)}. {acting[approve]} (--approve {approve}). Ctrl-C stops."))
        if self._console.is_terminal:
            self._live.start()

    def end(self) -> None:
        self._live.stop()
        self._console.print(Text(f"\nStopped: {self._tally()}."))

    def ask(self, plan: Plan, change: Change) -> bool:
        """Put a plan to the person at the terminal."""
        self._live.stop()
        try:
            return Confirm.ask(Text(f"  May I {safe(change.summary)}?"), console=self._console, default=False)
        except EOFError:
            return False
        finally:
            self._live.start()

    def note(self, said: str) -> None:
        """Something that a source could not give, or a wait that it asked for."""
        self._row("Note", said, "yellow")

    def delivery(self, attempt: Attempt) -> None:
        """How the sending of a message went."""
        self._row("Message", attempt.said, "dim" if attempt.state == "sent" else "yellow")

    def tell(self, event: Event) -> None:
        if isinstance(event, Polled):
            self._polled(event)
        elif isinstance(event, Raised):
            self._counts["alert"] += 1
            first = next(iter(event.alert.triggers.values()))
            said = (
                f"\n{event.alert.time:%H:%M:%S}  Alert {event.alert.number}: {safe(first.service, 80)}, {first.detail}"
            )
            self._console.print(Text(said, "bold yellow"))
        elif isinstance(event, Stepped):
            self._stepped(event)
        elif isinstance(event, Planned):
            self._planned(event.alert.number, event.report)
        elif isinstance(event, Reported):
            self._reported(event.report)
        elif isinstance(event, Over):
            said = f"\n{event.time:%H:%M:%S}  Alert {event.alert.number} is over: {event.detail}"
            self._console.print(Text(said, "bold green"))

    def _polled(self, event: Polled) -> None:
        for chunk in event.chunks:
            self._counts["line"] += chunk.lines
            if self._showing.logs:
                lines = chunk.data.decode(errors="replace").removesuffix("\n").split("\n")
                self._console.print(Text("\n".join(safe(line, _LINE_CHARACTERS) for line in lines), "dim"))
            if folder := self._showing.write_logs:
                if (name := chunk.file.path) not in self._written:
                    self._written[name] = self._files.enter_context(create(folder / name, "--write-logs", "a"))
                print(chunk.data.decode(), end="", file=self._written[name], flush=True)
        if self._live.is_started:
            self._live.update(Text(f"{event.time:%H:%M:%S}  {self._tally()}", "reverse"), refresh=True)

    def _stepped(self, event: Stepped) -> None:
        step = event.step
        if self._trace:
            print(json.dumps({"alert": event.alert.number} | step.model_dump()), file=self._trace, flush=True)
        if step.kind == "fallback" and step.detail not in self._said:
            self._said.add(step.detail)
            self._row("Note", step.detail, "dim")
        elif step.node == "review" and (step.kind == "route" or step.kind == "rejected"):
            self._row("Review", step.detail)
        elif step.node == "execute" and step.detail.startswith("applied"):
            self._row("Done", f"{step.detail.removeprefix('applied: ')}; checking the logs")

    def _planned(self, alert: int, report: Report) -> None:
        if self._showing.verbose:
            self._console.print(as_text(report, self._console.width, verbose=True))
            return
        if self._diagnosed != (alert, report.summary):
            self._diagnosed = alert, report.summary
            self._row("Verdict", f"{parts.title(report)}. {report.summary}")
            cited = {id for finding in report.findings[:1] for id in finding.evidence[:1]}
            for item in report.evidence:
                if item.id in cited and item.path:
                    self._row("Evidence", f"{parts.place(item)}  {item.summary}")
            for gap in report.gaps[: report.verdict == "insufficient_evidence"]:
                self._row("Missing", f"{gap.missing}: {gap.command or gap.reason}")
        elif report.plan and report.plan.reason == self._reason and not report.plan.action:
            return
        self._reason = report.plan.reason if report.plan else ""
        for label, said in parts.repair(report):
            self._row(label, said, "" if label == "Plan" else "dim")

    def _reported(self, report: Report) -> None:
        if self._showing.as_json:
            print(report.model_dump_json(), file=sys.stdout, flush=True)
        if report.decision and report.decision.verdict == "pending":
            # A jury's reasons have just been shown, as its review.
            reason = "a person must decide" if report.decision.votes else report.decision.reason
            self._row("Waiting", f"{reason}: logwitness approve {report.decision.plan}", "yellow")
        elif outcome := report.outcome:
            self._counts[outcome.status] += 1
            self._row(*parts.repair(report)[-1], _STATUS_STYLES.get(outcome.status, ""))

    def _row(self, label: str, said: str, style: str = "") -> None:
        self._console.print(Text.assemble((f"  {label:<10}", "bold blue"), (safe(said, 1000), style)))

    def _tally(self) -> str:
        counts = self._counts
        repairs = f"{counted(counts['success'], 'repair')} worked, {counts['failure']} failed"
        return f"{counted(counts['line'], 'line')}, {counted(counts['alert'], 'alert')}, {repairs}"
