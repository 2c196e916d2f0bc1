"""An investigation: logs that stay open, the thread of answers about them, and one ledger of evidence for all of it.

    with Investigation(request, settings) as investigation:
        first = investigation.ask(request.query)
        reply = investigation.ask("what did postgres log just before that?")
        page = investigation.around(reply.answer.evidence[0])
        note = as_note(investigation.thread)  # logwitness.views.note; it needs only the reports

Every reply is a whole `Report` that stands alone and passes `verify`. One with an `answer` is shown as that answer
(`text`, `reading`, `table`, `evidence`), and the rest of it is the diagnosis as it stands. `coverage.notes` is always
to be shown. `logwitness.views.tables` writes an answer's rows, or the comparison, as CSV.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import datetime
from threading import RLock
from typing import Self

from logwitness.analysis.case import Case
from logwitness.analysis.evidence.selection import records_at
from logwitness.analysis.feedback.file import add_lesson
from logwitness.analysis.feedback.lessons import lesson_of
from logwitness.analysis.opening import open_case
from logwitness.analysis.phrases import counted
from logwitness.analysis.query.changes import changes
from logwitness.analysis.query.kinds import Kinds
from logwitness.analysis.query.pages import Explorer
from logwitness.analysis.query.vocabulary import NotUnderstoodError
from logwitness.analysis.question.commands import Add, Command, Diagnose, Ignore, Mark, read_command
from logwitness.analysis.question.earlier import Earlier
from logwitness.analysis.question.replies import declined
from logwitness.analysis.question.subject import read_subject
from logwitness.analysis.question.thread import Thread
from logwitness.analysis.redaction import safe
from logwitness.analysis.scan.logset import Limits, Progress
from logwitness.app import check_request
from logwitness.config import Settings
from logwitness.domain.change import ChangeOrder, Changes
from logwitness.domain.lesson import LessonKind
from logwitness.domain.page import Choices, Histogram, Page
from logwitness.domain.query import Filter
from logwitness.domain.record import LogRecord
from logwitness.domain.report import Answer, Report, Route, Step
from logwitness.domain.request import DEFAULT_QUESTION, Request
from logwitness.errors import InputError
from logwitness.execution.llm.ladder import Ladder
from logwitness.graph.running import run_to_end
from logwitness.nodes.state import Context, State

OnStep = Callable[[Step], None] | None
# An evidence id such as "E3", or the path and first line of a record.
Place = str | tuple[str, int]

# Logs up to this size stay in memory, where they take about three times as much. Larger ones are read again.
KEPT_BYTES = 256 << 20
PAGE = 100
EVERYTHING = Filter()


class Investigation:
    """Reads the logs when it is made, and holds them until it is closed. Calls from several threads take turns.

    Bad input raises `InputError` and changes nothing. Two things can be asked for in words, and are declined unless
    the caller allows them. "Add PATH" needs `admit`, which returns the path to read or raises `InputError`. "This is
    noise" needs `may_learn`, since it writes to the feedback file. A given `ladder` stays the caller's to close.
    """

    def __init__(
        self,
        request: Request,
        settings: Settings,
        *,
        progress: Progress | None = None,
        ladder: Ladder | None = None,
        admit: Callable[[str], str] | None = None,
        may_learn: bool = False,
    ) -> None:
        check_request(request)
        if request.mode == "single" or (request.domain == "knowledge" and request.mode != "multi"):
            raise InputError("an investigation needs logs, and --mode single and --domain knowledge read none")
        self._settings, self._progress, self._admit, self._may_learn = settings, progress, admit, may_learn
        self._lock, self._logs, self._closed = RLock(), ExitStack(), False
        self._thread: tuple[Report, ...] = ()
        self._diagnosis: State = {}
        self._ignored: tuple[Ignore, ...] = ()
        with ExitStack() as resources:
            self._ladder = ladder or resources.enter_context(closing(Ladder(request.llm, settings, progress)))
            self._ladder.check()
            self._read(request, None)
            self._resources = resources.pop_all()

    @property
    def thread(self) -> tuple[Report, ...]:
        """Every reply so far, oldest first. An evidence id means the same in all of them."""
        return self._thread

    def ask(self, question: str, on_step: OnStep = None) -> Report:
        """Answer the first question, or a follow-up, which may refer to earlier answers."""
        check_request(replace(self._request, query=question))
        with self._open():
            if not self._thread:
                return self._diagnose(question, on_step)
            try:
                command = read_command(
                    question, Thread(self._diagnosis["case"], self._diagnosis["draft"], self._earlier)
                )
                if command:
                    return self._carry_out(command, on_step)
            except NotUnderstoodError as error:
                return self._follow_up(question, on_step, declined(str(error)))
            return self._follow_up(question, on_step)

    def add_logs(self, paths: Sequence[str], on_step: OnStep = None) -> Report:
        """Read these as well as the logs so far, which must still be on disk, and diagnose again."""
        with self._open():
            if "-" in paths or not all(file.recheckable for file in self._case.coverage.files):
                raise InputError("a stream cannot be read twice; save it to a file to add more logs to it")
            before = len(self._case.incident.files)
            self._read(replace(self._request, current_logs=(*self._request.current_logs, *paths)), self._case)
            return self._again(on_step, f"Added {counted(len(self._case.incident.files) - before, 'file')}.")

    def mark(self, kind: LessonKind, place: Place, note: str = "", on_step: OnStep = None) -> Report:
        """Store that a line is `noise`, was the `cause`, or was the `wrong` one to blame, and diagnose again."""
        with self._open():
            file = self._settings.feedback
            add_lesson(file, lesson_of(kind, self._record(place), self._case, note, file))
            return self._again(on_step)

    def page(self, filter: Filter = EVERYTHING, offset: int = 0, limit: int = PAGE) -> Page:
        """Up to 1,000 records of the merged time line. A negative offset counts from its end."""
        with self._open():
            return self._explorer.page(filter, offset, limit)

    def around(self, place: Place | datetime, filter: Filter = EVERYTHING, limit: int = PAGE) -> Page:
        """The page with a record or a time in its middle, at `focus`. If the filter leaves it out, the next one."""
        with self._open():
            if isinstance(place, datetime):
                focus = self._explorer.offset_of(filter, place)
            else:
                record = self._record(place)
                focus = self._explorer.offset_of(filter, record.time, record.file, record.line)
            return self._explorer.page(filter, max(0, focus - limit // 2), limit, focus)

    def histogram(self, filter: Filter = EVERYTHING, periods: int = 120) -> Histogram:
        """The selected records over time, in at most this many periods."""
        with self._open():
            return self._explorer.histogram(filter, periods)

    def choices(self) -> Choices:
        """The services, levels and files that there are to filter by."""
        with self._open():
            return self._explorer.choices()

    def changes(self, split: datetime | None = None, order: ChangeOrder = "importance") -> Changes:
        """The comparison with the healthy logs or, with `split`, of these logs before and after that time."""
        with self._open():
            return changes(self._case, split, order)

    def close(self) -> None:
        """Let go of the logs. Only `thread` can be used afterwards."""
        with self._lock:
            self._closed, self._diagnosis = True, {}
            self._logs.close()
            self._resources.close()
            for name in ("_case", "_earlier", "_explorer"):
                vars(self).pop(name, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open(self) -> ExitStack:
        with ExitStack() as held:
            held.enter_context(self._lock)
            if self._closed:
                raise InputError("this investigation is closed, and its logs are gone; start another")
            return held.pop_all()

    def _read(self, request: Request, earlier: Case | None) -> None:
        with ExitStack() as logs:
            case = open_case(request, self._settings, logs, self._progress, Limits(kept_bytes=KEPT_BYTES))
            if earlier:
                case.ledger.take_over(earlier.ledger)
                case = replace(case, question=earlier.question)
            self._logs.close()
            self._logs = logs.pop_all()
        self._request, self._case, self._earlier = request, case, Earlier(Kinds(case))
        self._explorer = Explorer(self._earlier.kinds)

    def _carry_out(self, command: Command, on_step: OnStep) -> Report:
        match command:
            case Diagnose(str(asked)):
                return self._diagnose(asked, on_step, why=True)
            case Add(paths) if self._admit:
                return self.add_logs([self._admit(path) for path in paths], on_step)
            case Mark(kind, record, note) if self._may_learn:
                return self.mark(kind, (record.file, record.line), note, on_step)
            case Add() | Mark():
                raise NotUnderstoodError(
                    f"{'logs' if isinstance(command, Add) else 'feedback'} cannot be added in words here"
                )
            case Ignore(phrases, _, then):
                self._ignored = (*self._ignored, command) if phrases else ()
                again = self._again(on_step)
                return self.ask(then, on_step) if then else again
        return self._again(on_step)

    def _again(self, on_step: OnStep, *notes: str) -> Report:
        """The diagnosis for the standing question, or if that asked for something else, for none in particular."""
        asked = self._case.question
        return self._diagnose(
            asked if self._case.subject.asks_why else DEFAULT_QUESTION, on_step, why=True, notes=notes
        )

    def _diagnose(self, question: str, on_step: OnStep, *, why: bool = False, notes: Sequence[str] = ()) -> Report:
        subject = read_subject(question, self._case.catalogue, self._case.incident.shapes["service"].unique().sort())
        standing = replace(self._case, question=question, subject=replace(subject, asks_why=why or subject.asks_why))
        said = (*notes, *(one.note for one in self._ignored), *standing.coverage.notes)
        case = replace(
            standing,
            ignored=(*standing.ignored, *(phrase for one in self._ignored for phrase in one.phrases)),
            coverage=standing.coverage.model_copy(update={"notes": said}),
        )
        earlier = Earlier(self._earlier.kinds)
        ended = self._run(
            {"request": replace(self._request, query=question), "case": case, "earlier": earlier}, on_step
        )
        report = ended["report"]
        self._case, self._diagnosis = standing, ended.copy()
        self._earlier = replace(earlier, report=report, answers=(report.answer,) if report.answer else ())
        for key in ("investigation", "background", "report", "steps"):
            self._diagnosis.pop(key, None)  # type: ignore[misc]
        return report

    def _follow_up(self, question: str, on_step: OnStep, answer: Answer | None = None) -> Report:
        case = self._diagnosis["case"]
        change: State = {
            "request": replace(self._request, query=question),
            "case": replace(case, question=question, subject=replace(case.subject, asks_why=False)),
            "draft": replace(self._diagnosis["draft"], answer=answer),
            "earlier": self._earlier,
            "route": Route(),
        }
        report = self._run(self._diagnosis | change, on_step)["report"]
        self._earlier = replace(self._earlier, answers=(*self._earlier.answers, *filter(None, [report.answer])))
        return report

    def _run(self, state: State, on_step: OnStep) -> State:
        ended = run_to_end(state, Context(self._settings, self._ladder, self._progress, self._logs), on_step)
        self._thread += (ended["report"],)
        return ended

    def _record(self, place: Place) -> LogRecord:
        if isinstance(place, str):
            if record := self._case.ledger.record(place.strip().upper()):
                return record
            raise InputError(f"{safe(place, 40)} is not the id of a cited line")
        try:
            return records_at(self._case.incident, [place])[0]
        except KeyError:
            raise InputError(f"no record begins at {safe(place[0])}:{place[1]}") from None
