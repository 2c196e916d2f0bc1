"""A report for the terminal. Log text only ever goes in as plain `Text`, never as markup."""

import textwrap
from dataclasses import dataclass

from rich.text import Text

from logwitness.analysis.phrases import counted
from logwitness.analysis.redaction import safe
from logwitness.domain.evidence import Evidence
from logwitness.domain.report import Finding, Report
from logwitness.views import parts
from logwitness.views.reply import reply_lines

FIRST_SCREEN = 40
# What documents say is a second part, and does not crowd the evidence off the first screen.
_BACKGROUND_LINES = 22
_MARGIN = 12
_WIDEST = 140
_COLOURS = {"diagnosed": "bold red", "insufficient_evidence": "bold yellow", "no_anomaly": "bold green"}
_LABELS = {"cause": "Cause", "rival": "Or", "symptom": "Symptom", "observation": "Seen"}


@dataclass(frozen=True)
class _Room:
    """How much of each list is shown, and on how many lines a quote may run."""

    items: int
    ruled_out: int
    lines: int


_ALL = _Room(1000, 1000, 1000)
_TIGHTER = (_Room(5, 3, 3), _Room(3, 2, 3), _Room(3, 1, 2), _Room(2, 0, 2), _Room(1, 0, 1))


def as_text(report: Report, width: int = 120, verbose: bool = False) -> Text:
    """The answer on one screen, or with `verbose` all of it."""
    width = max(50, min(width, _WIDEST))
    if verbose:
        return Text("\n").join(_Page(report, width, _ALL).whole())
    screen = FIRST_SCREEN + (_BACKGROUND_LINES if report.background else 0)
    for room in _TIGHTER:
        lines = _Page(report, width, room).first_screen()
        if len(lines) < screen:
            break
    return Text("\n").join([*lines[: screen - 1], Text("Add --verbose for all evidence, files and steps.", "dim")])


class _Page:
    def __init__(self, report: Report, width: int, room: _Room) -> None:
        self._report, self._width, self._room = report, width, room
        self._evidence = {item.id: item for item in report.evidence}
        self._lines: list[Text] = []
        self._label = ""

    def first_screen(self) -> list[Text]:
        report, room = self._report, self._room
        if report.coverage.sample:
            self._lines.append(Text(parts.SAMPLE_NOTICE, "italic"))
        if report.answer:
            self._lines += [*reply_lines(report, self._width, room is _ALL, 3 * room.items), Text()]
        if report.answer and report.answer.declined:
            self._basis()
            return self._lines
        title = f"{parts.BESIDE_ANSWER if report.answer else ''}{parts.title(report)}"
        self._lines.append(Text(title, _COLOURS[report.verdict]))
        self._paragraph(report.summary, "", 2 * room.lines)
        if report.answer is None or room is _ALL:
            self._diagnosis()
        if not report.coverage.files:
            self._background()
        self._section("Missing")
        for gap in report.gaps[: min(room.items, 3) if room is not _ALL else None]:
            self._row(f"{gap.missing}. {gap.reason}")
            if gap.command:
                self._row(f"$ {gap.command}", "cyan", whole=True)
        self._section("Next")
        for step in report.next_steps:
            self._row(step)
        for label, said in parts.repair(report):
            self._section(label)
            self._row(said)
        if report.background and report.coverage.files:
            self._lines += [Text(), Text(parts.KNOWN_PATTERN, "bold magenta")]
            self._background()
        self._basis()
        return self._lines

    def whole(self) -> list[Text]:
        self.first_screen()
        self._section("Files")
        for file in self._report.coverage.files:
            self._row(
                f"{file.path} ({file.side}, {file.format}): {counted(file.lines, 'line')}, "
                f"{file.not_understood:,} not understood"
            )
        self._section("Steps")
        for step in self._report.steps:
            self._row(f"{step.seconds:5.2f} s  {step.node}: {step.detail}")
        return self._lines

    def _diagnosis(self) -> None:
        report, room = self._report, self._room
        shown = [finding for finding in report.findings if finding.role != "symptom" or room is _ALL]
        for finding in shown[: max(2, room.items) if report.verdict == "diagnosed" else room.items]:
            self._finding(finding)
        self._section("Chain")
        for number, link in enumerate(report.chain if len(report.chain) > 1 else ()):
            item = self._evidence[link.evidence]
            when = f"{item.time:%H:%M:%S} " if item.time else ""
            self._row(f"{'→ ' if number else ''}{when}{link.service}: {link.summary}", most=1)
            if number and room.lines > 1:
                place = f"{parts.place(item).rpartition('/')[2]} ({item.id}); " if item.path else ""
                self._row(f"  {place}{link.tie}", "dim", most=1)
        self._section("Confidence")
        if report.verdict != "insufficient_evidence":
            self._row(parts.confidence(report))
        self._section("Separately")
        for other in parts.other_incidents(report)[: room.items]:
            self._row(other, most=2)
        self._section("Ruled out")
        for ruled in report.ruled_out[: room.ruled_out]:
            reason = ruled.reason if room is _ALL else ruled.reason.partition(":")[0]
            space = max(20, self._width - _MARGIN - len(reason) - 3) if room is not _ALL else 1000
            self._row(f"{safe(f'{ruled.service}: {ruled.message}', space)} ({reason})")
        if (more := len(report.ruled_out) - room.ruled_out) > 0:
            self._row(f"{'and ' if room.ruled_out else ''}{more} more that are routine", "dim")

    def _finding(self, finding: Finding) -> None:
        is_suspect = finding.role == "observation" and finding.probability is not None
        self._section(
            f"Maybe {parts.chance(finding.probability or 0).replace('under ', '<')}"
            if is_suspect
            else _LABELS[finding.role]
        )
        items = [self._evidence[id] for id in finding.evidence]
        plots = [item for item in items[1:] if item.series]
        if self._room is _ALL or (
            finding.role == "observation" and any(i.kind in ("absence", "value") for i in items if i not in plots)
        ):
            self._row(finding.claim)
            if self._room is not _ALL and not items[0].series:
                items = items[:0]
        for item in items if self._room is _ALL or finding.role == "cause" else (*items[:1], *plots):
            self._quote(item, whole=finding.role == "cause")

    def _quote(self, item: Evidence, whole: bool = False) -> None:
        if item.text is None or item.line is None:
            self._row(item.summary, "dim")
            if item.series and self._room is _ALL:
                self._row(parts.origin(item), "dim", whole=True)
            return
        self._row(f"{parts.place(item)} ({item.id})", "bold", whole=True)
        if item.origin and self._room.lines > 1:
            self._row(parts.origin(item), "dim", whole=True)
        # The lines of a short record are one message.
        own = [line for line in item.context if item.line < line.line <= (item.end_line or 0)]
        is_whole = whole and len(own) == (item.end_line or 0) - item.line
        near = item.context if self._room is _ALL else own[: 2 * self._room.lines] if is_whole else ()
        for line in near:
            if line.line < item.line:
                self._row(line.text, "dim", most=2)
        self._row(item.text)
        # A trace's exception is not on its first line, and a long header can push the message off the screen.
        shown = [item.text[: self._room.lines * (self._width - _MARGIN - 10)], *(line.text for line in near)]
        if not any(item.summary[-40:].rstrip("…") in text for text in shown):
            self._row(f"… {item.summary}")
        for line in near:
            if line.line > item.line:
                self._row(line.text, "dim", most=2)

    def _background(self) -> None:
        if background := self._report.background:
            self._section("Background")
            for paragraph in filter(None, background.text.splitlines()):
                self._row(paragraph, most=4 * self._room.lines)
            for number, passage in enumerate(background.passages):
                self._section(passage.id)
                self._row(f"{passage.title} ({passage.source})", "dim" if number else "bold", whole=True)
                if self._room is _ALL or not number:
                    rows = [row for part in parts.paragraphs(passage) for row in _wrap(part, self._width - _MARGIN, 99)]
                    shown = rows if self._room is _ALL else rows[: _BACKGROUND_LINES - 8]
                    for row in [*shown, *["…"] * (shown != rows)]:
                        self._row(row)
            self._lines.append(Text())

    def _basis(self) -> None:
        report = self._report
        self._section("Note")
        for note in report.coverage.notes:
            self._row(note, "yellow", most=2)
        self._section("Read")
        if report.coverage.files:
            self._row(parts.was_read(report), most=3)
        self._section("Assumed")
        for assumption in report.coverage.assumptions[
            : max(0, self._room.items - 1) if self._room is _ALL else min(2, self._room.ruled_out)
        ]:
            self._row(assumption, "dim", most=2)
        self._section("Decided by")
        self._row(parts.route(report))
        for fallback in parts.fallbacks(report):
            self._row(fallback, "dim", whole=True)

    def _section(self, label: str) -> None:
        """Start a labelled block. The label shows only if a row follows."""
        self._label = label

    def _row(self, text: str, style: str = "", most: int | None = None, whole: bool = False) -> None:
        """Add wrapped text beside the label. What is `whole` stays on one line, to be copied or clicked."""
        most = _ALL.lines if self._room is _ALL else most or self._room.lines
        for line in [safe(text, 2000)] if whole else _wrap(text, self._width - _MARGIN, most):
            self._lines.append(Text.assemble((f"{self._label:<{_MARGIN}}", "bold blue"), (line, style)))
            self._label = ""

    def _paragraph(self, text: str, style: str, most: int) -> None:
        lines = [line for paragraph in text.splitlines() for line in _wrap(paragraph, self._width, most)]
        self._lines += [*(Text(line, style) for line in lines[:most]), *([Text("…")] if lines[most:] else []), Text()]


def _wrap(text: str, width: int, most: int) -> list[str]:
    shown = safe(text, 4000)
    if len(shown) <= width or most == 1:
        return [safe(shown, width)]
    return textwrap.wrap(shown, width, max_lines=most, placeholder=" …", break_on_hyphens=False)
