"""`logwitness audit`: the record of every vote, decision and action under `watch --swarm`."""

import json
from collections import deque
from typing import Annotated

import typer

from logwitness.analysis.redaction import safe
from logwitness.cli import options
from logwitness.cli.options import described, new_app, option
from logwitness.config import load_settings
from logwitness.swarm.audit import AuditLog, TamperedError

app = new_app("Check or list the audit log of votes, decisions and actions.")

_TOLD = ("plan", "topic", "subject", "action", "agent", "passed", "verdict", "word", "status", "reason", "detail")


@app.command(**described("logwitness audit verify"))
def verify(format: options.Format = "text") -> None:
    """Check the whole chain. Exits 1 if an entry was edited or removed, or the end cut off."""
    audit, count, last, fault = AuditLog(load_settings().home), 0, None, None
    try:
        for entry in audit.entries():
            count, last = count + 1, entry["hash"]
    except TamperedError as error:
        fault = str(error)
    if format == "json":
        print(json.dumps({"holds": fault is None, "entries": count, "last": last, "fault": fault}))
    elif fault:
        print(f"The audit log has been tampered with: {fault}.")
    else:
        print(f"All {count:,} entries hold. The last hash is {last}." if count else f"{audit.path} has no entries.")
    if fault:
        raise typer.Exit(1)


@app.command("list", **described("logwitness audit list --limit 5"))
def list_(
    limit: Annotated[int, option(None, "The most to show.", metavar="N", min=1, max=10**9)] = 50,
    format: options.Format = "text",
) -> None:
    """Show the latest entries."""
    entries = deque(AuditLog(load_settings().home).entries(), limit)
    if format == "json":
        print(json.dumps({"entries": list(entries)}, indent=2))
        return
    for entry in entries:
        told = " ".join(f"{key}={entry['data'][key]}" for key in _TOLD if key in entry["data"])
        print(safe(f"{entry['number']:>5}  {entry['time'][:19]}  {entry['kind']:<8}  {told}", 200))
