"""The routes over the ledger of `watch`: its incidents, and a person's word on a plan."""

from contextlib import closing
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query

from logwitness.domain.action import History, Outcome
from logwitness.errors import InputError, LogwitnessError
from logwitness.memory.ledger import Ledger
from logwitness.server.service import Service
from logwitness.watch.people import decide


def incident_routes(service: Service) -> APIRouter:
    """They read the ledger of the user who runs the server."""
    routes, home = APIRouter(prefix="/api", tags=["incidents"]), service.settings.home

    def settle(id: str, word: Literal["approved", "rejected"]) -> Outcome:
        with closing(Ledger.at(home)) as ledger:
            try:
                ledger.attempt(id)
            except InputError as error:
                raise HTTPException(404, "there is no such plan") from error
        try:
            return decide(home, id, word, service.options.protect)
        except LogwitnessError as error:
            raise HTTPException(409, str(error)) from error

    @routes.get("/incidents")
    def incidents(limit: Annotated[int, Query(ge=1, le=1000)] = 50) -> list[History]:
        """The latest incidents, each with its plans, votes and outcomes."""
        with closing(Ledger.at(home)) as ledger:
            return [ledger.history(incident.id) for incident in ledger.incidents(limit)]

    @routes.post("/plans/{id}/approve")
    def approve(id: str) -> Outcome:
        """Carry out a plan that waits for a person. The safety schema and the limits still apply."""
        return settle(id, "approved")

    @routes.post("/plans/{id}/reject")
    def reject(id: str) -> Outcome:
        """Turn down a plan that waits for a person."""
        return settle(id, "rejected")

    return routes
