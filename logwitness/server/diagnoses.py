"""The routes that ask, follow and fetch a diagnosis."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException, Response, UploadFile
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from logwitness.domain.report import Report
from logwitness.domain.request import DEFAULT_QUESTION, Request
from logwitness.errors import InputError, LogwitnessError
from logwitness.server import uploads
from logwitness.server.investigations import shown
from logwitness.server.jobs import Job
from logwitness.server.schemas import Diagnosis, LogSets, Query, Question, Short
from logwitness.server.service import Service

_POLL_SECONDS = 0.05


def diagnosis_routes(service: Service) -> APIRouter:
    """With `wait=true` a route answers 200 when the diagnosis is over; without, 202 at once.

    Each diagnosis is stored as an investigation with the same id. With `keep=true` its logs stay open for follow-ups.
    """
    routes = APIRouter(prefix="/api", tags=["diagnoses"])

    def find(id: str) -> Job:
        if job := service.jobs.get(id) or service.alerts.job(id):
            return job
        if (stored := service.archive.find(id)) is None:
            raise HTTPException(404, "there is no such diagnosis")
        first, asked = stored.thread[0].report, stored.entry.asked
        return Job(Request(first.question), id=id, asked=asked, status="done", steps=[*first.steps], report=first)

    async def started(job: Job, wait: bool, response: Response) -> Diagnosis:
        while wait and not job.is_over:
            await asyncio.sleep(_POLL_SECONDS)
        response.status_code = 200 if wait else 202
        return Diagnosis.of(job)

    @routes.get("/log-sets")
    def log_sets() -> LogSets:
        """The names that a question can use."""
        return LogSets(
            log_sets=service.roots.log_sets(),
            baselines=service.roots.baselines(),
            largest_upload=service.options.largest_upload,
            keep_minutes=service.options.keep_minutes,
        )

    @routes.post("/diagnoses", responses={202: {"model": Diagnosis}})
    async def ask(question: Question, response: Response, wait: bool = False, keep: bool = False) -> Diagnosis:
        """Ask about logs that the server can read."""
        request = await run_in_threadpool(service.request_for, question)
        return await started(service.jobs.submit(Job(request, keep=keep)), wait, response)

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
        keep: bool = False,
    ) -> Diagnosis:
        """Upload logs and ask about them. They are deleted with the answer or, with `keep`, when they are closed."""
        service.jobs.check_room()
        is_blank = await run_in_threadpool(uploads.are_blank, baseline or ())
        if baseline and is_blank:
            raise InputError("the healthy logs are empty, so nothing can be compared with them; give others, or none")
        healthy = (
            "baseline" if baseline else baseline_name and await run_in_threadpool(service.roots.healthy, baseline_name)
        )
        question = Question.model_construct(query=query, timezone=timezone, encoding=encoding)
        request = service.request(question, (healthy, "logs") if healthy else None, () if healthy else ("logs",))
        folder = uploads.new_folder()
        try:
            await run_in_threadpool(uploads.save, logs, folder / "logs")
            await run_in_threadpool(uploads.save, baseline or (), folder / "baseline")
            job = service.jobs.submit(Job(request, folder, keep))
        except LogwitnessError:
            uploads.delete_folder(folder)
            raise
        return await started(job, wait, response)

    @routes.get("/diagnoses")
    async def latest() -> list[Diagnosis]:
        """The latest diagnoses since the server started, newest first."""
        return [Diagnosis.of(job, whole=False) for job in service.jobs.latest()]

    @routes.get("/diagnoses/{id}")
    def one(id: str) -> Diagnosis:
        """A diagnosis, with its report once it is done."""
        return Diagnosis.of(find(id))

    @routes.get("/diagnoses/{id}/steps", response_class=StreamingResponse)
    def steps(id: str) -> StreamingResponse:
        """Server-sent events: a `step` for each step from the first on, then `end` with the diagnosis."""
        return StreamingResponse(_events(find(id)), media_type="text/event-stream")

    @routes.get("/diagnoses/{id}/report", response_model=Report)
    def report(id: str, format: Literal["json", "markdown", "html"] = "json") -> Report | Response:
        """The report alone."""
        if (done := (job := find(id)).report) is None:
            raise HTTPException(409, job.error or "the diagnosis is not over yet")
        return shown(done, format)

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
