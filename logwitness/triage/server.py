"""OpenEnv's server, with what it lacks: episodes that last from one plain HTTP request to the next, and /tasks."""

from collections import OrderedDict
from functools import partial
from typing import Annotated, Any

from fastapi import Body, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from openenv.core.env_server.http_server import create_fastapi_app
from openenv.core.env_server.serialization import serialize_observation
from pydantic import BaseModel, Field, model_validator

from logwitness.config import load_settings
from logwitness.errors import InputError
from logwitness.triage.environment import TriageAction, TriageEnvironment, TriageObservation, TriageState
from logwitness.triage.tasks import TASKS, task_named

MOST_EPISODES, MOST_SOCKETS = 2000, 64
_COOKIE = "triage_episode"


class Reset(BaseModel):
    task: str | None = Field(None, max_length=100)
    seed: int | None = Field(None, ge=0)
    episode_id: str | None = Field(None, pattern=r"^[\w.-]{1,100}$")


class Step(BaseModel):
    """`{"action": {...}}`, or the action by itself."""

    action: TriageAction
    episode_id: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _wrap(cls, body: Any) -> Any:
        if isinstance(body, dict) and "action" not in body:
            return {
                "action": {k: v for k, v in body.items() if k != "episode_id"},
                "episode_id": body.get("episode_id"),
            }
        return body


class _Episodes:
    """A request names its episode, or has the cookie of its reset. With neither it must be clear which is meant."""

    def __init__(self) -> None:
        self._held: OrderedDict[str, TriageEnvironment] = OrderedDict()
        self._named: set[str] = set()

    def add(self, id: str, environment: TriageEnvironment, own_name: bool) -> None:
        if id in self._held and not self._held[id].state.done:
            raise HTTPException(409, f"episode {id} is still being played")
        self._held.pop(id, None)
        self._held[id] = environment
        self._named |= {id} if own_name else set()
        while len(self._held) > MOST_EPISODES:
            self._named.discard(self._held.popitem(last=False)[0])

    def find(self, request: Request, id: str | None) -> TriageEnvironment | None:
        """With no name, it is the latest episode, unless that one's player has been naming it."""
        if id := id or request.headers.get("x-episode-id") or request.cookies.get(_COOKIE):
            if id not in self._held:
                raise HTTPException(404, "there is no such episode: POST /reset begins one")
            self._named.add(id)
            return self._held[id]
        return next((self._held[id] for id in reversed(self._held) if id not in self._named), None)


def create_app() -> FastAPI:
    """The routes are `async` and never wait, so no two requests interleave."""
    default_task = load_settings().triage_task
    new = partial(TriageEnvironment, task_named(default_task).name)
    app: FastAPI = create_fastapi_app(
        new, TriageAction, TriageObservation, MOST_SOCKETS, env_name="triage", state_cls=TriageState, mode="simulation"
    )
    app.router.routes[:] = [r for r in app.router.routes if getattr(r, "path", "") not in ("/reset", "/step", "/state")]
    episodes = _Episodes()

    @app.exception_handler(InputError)
    async def refuse(_: Request, error: InputError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 400)

    @app.exception_handler(RequestValidationError)
    async def explain(_: Request, error: RequestValidationError) -> JSONResponse:
        faults = (f"{'.'.join(map(str, fault['loc'][1:])) or 'body'}: {fault['msg']}" for fault in error.errors())
        return JSONResponse({"detail": "; ".join(faults).encode(errors="replace").decode()}, 422)

    @app.post("/reset")
    async def reset(response: Response, asked: Annotated[Reset | None, Body()] = None) -> dict[str, Any]:
        """Begin an episode."""
        environment, asked = new(), asked or Reset.model_validate({})
        observation = environment.reset(asked.seed, asked.episode_id, asked.task)
        episodes.add(id := environment.state.episode_id, environment, asked.episode_id is not None)
        response.set_cookie(_COOKIE, id, httponly=True, samesite="strict")
        return {**serialize_observation(observation), "episode_id": id}

    @app.post("/step")
    async def step(request: Request, asked: Step, episode_id: str | None = None) -> dict[str, Any]:
        """Take an action."""
        if (environment := episodes.find(request, asked.episode_id or episode_id)) is None:
            raise HTTPException(409, "there is no episode: POST /reset first, or give its episode_id")
        return {**serialize_observation(environment.step(asked.action)), "episode_id": environment.state.episode_id}

    @app.get("/state")
    async def state(request: Request, episode_id: str | None = None) -> TriageState:
        """Where an episode stands, and its score once it is over."""
        return (episodes.find(request, episode_id) or new()).state

    @app.get("/tasks")
    async def tasks() -> dict[str, Any]:
        """What can be played."""
        listed = [
            {"name": t.name, "description": t.description, "logs": t.lines, "max_steps": t.steps, "rewarded": t.pays}
            for t in TASKS.values()
        ]
        return {"tasks": listed, "default": task_named(default_task).name}

    return app
