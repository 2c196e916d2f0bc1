"""`logwitness memory`: the ledger of incidents, actions and outcomes."""

import json
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from logwitness.analysis.redaction import safe
from logwitness.cli import options
from logwitness.cli.options import described, new_app, option
from logwitness.config import load_settings
from logwitness.errors import InputError

if TYPE_CHECKING:
    from logwitness.domain.action import Attempt
    from logwitness.memory.ledger import Ledger

app = new_app("List, show or forget the incidents that watch has seen.")


@app.command("list", **described("logwitness memory list --limit 5"))
def list_(
    limit: Annotated[int, option(None, "The most to show.", metavar="N", min=1, max=10**9)] = 50,
    format: options.Format = "text",
) -> None:
    """Show the latest incidents, with what was tried."""
    with _ledger() as ledger:
        histories = [ledger.history(incident.id) for incident in ledger.incidents(limit)]
    if format == "json":
        print(json.dumps({"incidents": [history.model_dump(mode="json") for history in histories]}, indent=2))
        return
    for history in histories:
        incident = history.incident
        fault = f"{incident.service} ({incident.fault_class or 'no class'})" if incident.service else "no diagnosis"
        print(safe(f"{incident.id}  {incident.time:%Y-%m-%d %H:%M}  {incident.scope}  {fault}"))
        for attempt in history.attempts:
            print(safe(f"  {attempt.plan.id}  {attempt.plan.title}: {_status(attempt)}"))
    if not histories:
        print("Nothing is remembered yet. `logwitness watch` enters each incident here.")


@app.command(**described("logwitness memory show 3f9a1c20de"))
def show(
    id: Annotated[str, typer.Argument(help="An incident's id, or an action's.")], format: options.Format = "text"
) -> None:
    """Show one incident in full."""
    with _ledger() as ledger:
        history = ledger.history(id.partition("-")[0])
    if format == "json":
        print(history.model_dump_json(indent=2))
        return
    incident = history.incident
    lines = [f"Incident {incident.id} on {incident.scope}, {incident.time:%Y-%m-%d %H:%M:%S} UTC"]
    lines += [f"{incident.service} ({incident.fault_class or 'no class'}): {incident.template}"] * bool(
        incident.service
    )
    for attempt in history.attempts:
        plan, decision = attempt.plan, attempt.decision
        lines += ["", f"{plan.id}  {plan.title}, from {plan.source}. {plan.reason}"]
        lines += [f"  Risk: {plan.risk}. {plan.danger}", f"  Undo: {plan.undo}"] * bool(plan.action)
        lines += [f"  Decision: {decision.verdict}, by {decision.by}: {decision.reason}"] if decision else []
        lines += [f"  Outcome: {_status(attempt)}. {attempt.outcome.detail}"] * bool(plan.action)
    print("\n".join(safe(line, 1000) for line in lines))


@app.command(**described("logwitness memory forget 3f9a1c20de", "logwitness memory forget --all"))
def forget(
    ids: Annotated[list[str] | None, typer.Argument(help="The incidents' ids.")] = None,
    everything: Annotated[bool, option(None, "Every incident.", "--all")] = False,
    force: Annotated[bool, option(None, "Even if one of its actions could still be undone.", "--force")] = False,
) -> None:
    """Erase incidents, with their actions and what was learnt from them."""
    from logwitness.analysis.phrases import counted
    from logwitness.remediation.systems import is_real

    if bool(ids) == everything:
        raise InputError("name the incidents to forget, or give --all")
    with _ledger() as ledger:
        incidents = ledger.incidents() if everything else [ledger.incident(id) for id in dict.fromkeys(ids or ())]
        real = [attempt for one in incidents if is_real(one.scope) for attempt in ledger.attempts(one.id)]
        if not force and (held := next((attempt.plan for attempt in real if attempt.in_force), None)):
            raise InputError(f"{held.title} is still in force: run logwitness undo {held.id} first, or add --force")
        ledger.forget([incident.id for incident in incidents])
    print(f"Forgot {counted(len(incidents), 'incident')}.")


@app.command(**described("logwitness memory index"))
def index() -> None:
    """Fetch the embedding model if it is not here, and rebuild the search index from the ledger."""
    from logwitness.analysis.phrases import counted
    from logwitness.memory.encoder import locate
    from logwitness.memory.recall import Recall

    settings = load_settings()
    locate(settings.memory_model, download=True)
    with _ledger() as ledger:
        print(f"Indexed {counted(Recall(ledger, settings).rebuild(), 'template')}.")


def _ledger() -> "closing[Ledger]":
    from logwitness.memory.ledger import Ledger

    return closing(Ledger.at(load_settings().home))


def _status(attempt: "Attempt") -> str:
    from logwitness.remediation.later import is_waiting

    if is_waiting(attempt):
        return "waits for a person"
    return attempt.outcome.status.replace("_", " ") + (", undone" if attempt.undone else "")
