"""The routes of a stored investigation: its thread, follow-ups, feedback, explorer, comparison and note."""

import secrets
from datetime import datetime
from operator import methodcaller
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query, Response, UploadFile
from fastapi.responses import HTMLResponse, PlainTextResponse

from logwitness.analysis.redaction import safe
from logwitness.domain.change import ChangeOrder, Changes
from logwitness.domain.page import Choices, Histogram, Page
from logwitness.domain.report import Report
from logwitness.errors import InputError
from logwitness.server import uploads
from logwitness.server.archive import Entry, Reply, Stored
from logwitness.server.schemas import Feedback, FollowUp, Investigated, Lines, Periods, Question, in_range
from logwitness.server.service import Service
from logwitness.views.html import as_html
from logwitness.views.markdown import as_markdown
from logwitness.views.note import as_note
from logwitness.views.tables import as_csv, changes_table, page_table

Rows = Literal["json", "csv"]
_UNKNOWN = "there is no such investigation; it may have been deleted"
_MARKS = {"noise": "This is noise", "cause": "This was the cause", "wrong": "This was not the cause"}


def shown(report: Report, format: str) -> Report | Response:
    """A report in one of its views. As `csv`, the rows of its answer."""
    if format == "csv":
        if not (report.answer and report.answer.table):
            raise InputError("this reply has no rows")
        return PlainTextResponse(as_csv(report.answer.table), media_type="text/csv")
    if format == "markdown":
        return PlainTextResponse(as_markdown(report), media_type="text/markdown")
    return HTMLResponse(as_html(report)) if format == "html" else report


def investigation_routes(service: Service) -> APIRouter:
    """A route that needs the logs answers 409 once they are closed."""
    routes = APIRouter(prefix="/api/investigations", tags=["investigations"])
    archive, leases = service.archive, service.leases

    def stored(id: str) -> Stored:
        if (found := archive.find(id)) is None:
            raise HTTPException(404, _UNKNOWN)
        return found

    def known(id: str) -> str:
        if not archive.has(id):
            raise HTTPException(404, _UNKNOWN)
        return id

    def use(id: str, method: str, *arguments: object) -> Any:
        return leases.held(known(id)).worker.use(id, methodcaller(method, *arguments))

    def reply(id: str, said: str, method: str, *arguments: object) -> Reply:
        leases.renew(leases.held(known(id)))
        archive.add(id, replied := Reply(said=safe(said), report=use(id, method, *arguments)))
        return replied

    @routes.get("")
    def search(
        q: Annotated[str, Query(max_length=200)] = "",
        offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
        limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    ) -> list[Entry]:
        """Newest first. Every word of `q` must be in a question, an answer or a cited line."""
        return archive.search(q, offset, limit)

    @routes.get("/{id}")
    def one(id: str) -> Investigated:
        """Its whole thread, and until when its logs stay open."""
        found, lease = stored(id), leases.find(id)
        return Investigated(
            **found.entry.model_dump(),
            open_until=lease.until if lease else None,
            source=Question.model_validate_json(found.source) if found.source else None,
            thread=found.thread,
        )

    @routes.delete("/{id}", status_code=204)
    def delete(id: str) -> None:
        """Erase it, with its reports and any uploaded logs."""
        archive.delete(known(id))
        service.jobs.forget(id)
        leases.end(id)

    @routes.post("/{id}/close", status_code=204)
    def close(id: str) -> None:
        """Let go of its logs now, and delete those that were uploaded. The thread stays."""
        leases.end(known(id))

    @routes.post("/{id}/questions")
    def follow_up(id: str, asked: FollowUp) -> Reply:
        """Ask on. "That", "then" and `E3` refer to earlier answers."""
        return reply(id, asked.query, "ask", asked.query)

    @routes.post("/{id}/feedback")
    def feedback(id: str, given: Feedback) -> Reply:
        """Add a lesson about a line to the server's feedback file, and diagnose again."""
        place = given.place if isinstance(given.place, str) else f"{given.place[0]}:{given.place[1]}"
        return reply(id, f"{_MARKS[given.kind]}: {place}", "mark", given.kind, given.place, given.note)

    @routes.post("/{id}/uploads")
    def add_logs(id: str, logs: list[UploadFile]) -> Reply:
        """Read these logs too, and diagnose again."""
        lease = leases.held(known(id))
        if uploads.are_blank(logs):
            raise InputError("the files to add are empty")
        lease.folder = lease.folder or uploads.new_folder()
        uploads.save(logs, added := lease.folder / f"added-{secrets.token_hex(3)}")
        # An investigation of uploads runs in their folder.
        path = str(added) if stored(id).source else added.name
        return reply(id, f"Add {', '.join(file.filename or 'a file' for file in logs[:5])}", "add_logs", [path])

    @routes.get("/{id}/replies/{number}", response_model=Report)
    def report(id: str, number: int, format: Literal[Rows, "markdown", "html"] = "json") -> Report | Response:
        """One report of the thread, counted from 0. As `csv`, the rows of its answer."""
        if not 0 <= number < len(thread := stored(id).thread):
            raise HTTPException(404, "there is no such reply")
        return shown(thread[number].report, format)

    @routes.get("/{id}/note", response_class=PlainTextResponse)
    def note(id: str) -> Response:
        """About one page of Markdown, for a ticket."""
        return PlainTextResponse(as_note([one.report for one in stored(id).thread]), media_type="text/markdown")

    @routes.post("/{id}/lines", response_model=Page)
    def lines(id: str, asked: Lines, format: Rows = "json") -> Page | Response:
        """A page of the merged time line of all files."""
        if asked.around is None:
            page: Page = use(id, "page", asked.filter, asked.offset, asked.limit)
        else:
            page = use(id, "around", asked.around, asked.filter, asked.limit)
        return page if format == "json" else PlainTextResponse(as_csv(page_table(page)), media_type="text/csv")

    @routes.post("/{id}/histogram")
    def histogram(id: str, asked: Periods) -> Histogram:
        """The selected records over time."""
        counts: Histogram = use(id, "histogram", asked.filter, asked.periods)
        return counts

    @routes.get("/{id}/choices")
    def choices(id: str) -> Choices:
        """The services, levels and files to filter by."""
        found: Choices = use(id, "choices")
        return found

    @routes.get("/{id}/changes", response_model=Changes)
    def changes(
        id: str, split: datetime | None = None, order: ChangeOrder = "importance", format: Rows = "json"
    ) -> Changes | Response:
        """What is new, gone or changed: against the healthy logs or, with `split`, before and after that time."""
        if split and not in_range(split):
            raise InputError("split is not a time that logs can have")
        found: Changes = use(id, "changes", split, order)
        return found if format == "json" else PlainTextResponse(as_csv(changes_table(found)), media_type="text/csv")

    return routes
