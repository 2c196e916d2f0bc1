"""The routes that ask, follow and fetch a diagnosis."""

import asyncio
import re
import shutil
import tempfile
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException, Response, UploadFile
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, PlainTextResponse, StreamingResponse

from logwitness.domain.report import Report
from logwitness.domain.request import DEFAULT_QUESTION
from logwitness.errors import InputError, LogwitnessError
from logwitness.server.hooks import question_for
from logwitness.server.jobs import Job
from logwitness.server.schemas import Diagnosis, LogSets, Notification, Query, Question, Short
from logwitness.server.service import Service
from logwitness.views.html import as_html
from logwitness.views.markdown import as_markdown

_POLL_SECONDS = 0.05
_MOST_ALERTS, _LONGEST_NAME = 10, 60
_ALERTS_REMEMBERED = 1000


def diagnosis_routes(service: Service) -> APIRouter:
    """With `wait=true` a route answers 200 when the diagnosis is over; without, 202 at once."""
    routes, alerted = APIRouter(prefix="/api", tags=["diagnoses"]), dict[str, str]()

    def find(id: str) -> Job:
        if (job := service.jobs.get(id)) is None:
            raise HTTPException(404, "there is no such diagnosis; only the latest are kept, until the server stops")
        return job

    async def started(job: Job, wait: bool, response: Response) -> Diagnosis:
        while wait and not job.is_over:
            await asyncio.sleep(_POLL_SECONDS)
        response.status_code = 200 if wait else 202
        return Diagnosis.of(job)

    @routes.get("/log-sets")
    def log_sets() -> LogSets:
        """The names that a question can use."""
        return LogSets(log_sets=service.roots.log_sets(), baselines=service.roots.baselines())

    @routes.post("/diagnoses", responses={202: {"model": Diagnosis}})
    async def ask(question: Question, response: Response, wait: bool = False) -> Diagnosis:
        """Ask about logs that the server can read."""
        request = await run_in_threadpool(service.request_for, question)
        return await started(service.jobs.submit(Job(request)), wait, response)

    @routes.post("/uploads", responses={202: {"model": Diagnosis}})
    async def upload(
        response: Response,
        logs: list[UploadFile],
        baseline: list[UploadFile] | None = None,
        query: Annotated[Query, Form()] = DEFAULT_QUESTION,
        baseline_name: Annotated[Short, Form(description="A log set or saved baseline, in place of files.")] = None,
        timezone: Annotated[Short, Form()] = None,
        encoding: Annotated[Short, Form()] = None,
        wait: bool = False,
    ) -> Diagnosis:
        """Upload logs and ask about them. They are deleted as soon as there is an answer."""
        service.jobs.check_room()
        healthy = (
            "baseline" if baseline else baseline_name and await run_in_threadpool(service.roots.healthy, baseline_name)
        )
        question = Question.model_construct(query=query, timezone=timezone, encoding=encoding)
        request = service.request(question, (healthy, "logs") if healthy else None, () if healthy else ("logs",))
        folder = Path(tempfile.mkdtemp(prefix="logwitness-upload-"))
        try:
            await run_in_threadpool(_keep, {folder / "logs": logs, folder / "baseline": baseline or ()})
            job = service.jobs.submit(Job(request, folder))
        except LogwitnessError:
            shutil.rmtree(folder)
            raise
        return await started(job, wait, response)

    @routes.post("/alertmanager", status_code=202)
    async def alertmanager(notification: Notification) -> list[Diagnosis]:
        """Start a diagnosis for each firing alert. One that is sent again gets the diagnosis that it had."""
        jobs = []
        for alert in [alert for alert in notification.alerts if alert.status == "firing"][:_MOST_ALERTS]:
            question = question_for(alert, service.options.alert_logs, service.options.alert_baseline)
            request = await run_in_threadpool(service.request_for, question)
            key = f"{request} {alert.starts_at}"
            jobs.append(service.jobs.get(alerted.get(key, "")) or service.jobs.submit(Job(request)))
            alerted[key] = jobs[-1].id
            if len(alerted) > _ALERTS_REMEMBERED:
                del alerted[next(iter(alerted))]
        return [Diagnosis.of(job, whole=False) for job in jobs]

    @routes.get("/diagnoses")
    async def latest() -> list[Diagnosis]:
        """The latest diagnoses, newest first."""
        return [Diagnosis.of(job, whole=False) for job in service.jobs.latest()]

    @routes.get("/diagnoses/{id}")
    async def one(id: str) -> Diagnosis:
        """A diagnosis, with its report once it is done."""
        return Diagnosis.of(find(id))

    @routes.get("/diagnoses/{id}/steps", response_class=StreamingResponse)
    async def steps(id: str) -> StreamingResponse:
        """Server-sent events: a `step` for each step from the first on, then `end` with the diagnosis."""
        return StreamingResponse(_events(find(id)), media_type="text/event-stream")

    @routes.get("/diagnoses/{id}/report", response_model=Report)
    async def report(id: str, format: Literal["json", "markdown", "html"] = "json") -> Report | Response:
        """The report alone."""
        if (done := (job := find(id)).report) is None:
            raise HTTPException(409, job.error or "the diagnosis is not over yet")
        if format == "markdown":
            return PlainTextResponse(await run_in_threadpool(as_markdown, done), media_type="text/markdown")
        return HTMLResponse(await run_in_threadpool(as_html, done)) if format == "html" else done

    return routes


async def _events(job: Job) -> AsyncIterator[str]:
    sent = 0
    while True:
        over = job.is_over
        for step in job.steps[sent:]:
            sent += 1
            yield f"event: step\ndata: {step.model_dump_json()}\n\n"
        if over:
            yield f"event: end\ndata: {Diagnosis.of(job).model_dump_json()}\n\n"
            return
        await asyncio.sleep(_POLL_SECONDS)


def _keep(sides: dict[Path, Sequence[UploadFile]]) -> None:
    """A file's name tells its service, so it is kept, without any folders. A second of one name gets a folder."""
    try:
        for folder, files in sides.items():
            for number, file in enumerate(files):
                name = re.sub(r"[^\w.@+-]", "_", re.split(r"[/\\]", file.filename or "")[-1])[-_LONGEST_NAME:]
                name = name.lstrip(".") or "upload.log"
                path = folder / f"({number})" / name if (folder / name).exists() else folder / name
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as kept:
                    shutil.copyfileobj(file.file, kept)
    except OSError as error:
        raise InputError(f"the upload cannot be kept: {error.strerror}") from error
