"""`logwitness approve`: carry out a plan that waits for a person."""

from typing import Annotated

import typer

from logwitness.cli import options
from logwitness.cli.options import described, new_app

app = new_app()


@app.command(**described("logwitness memory list", "logwitness approve 3f9a1c20de-1"))
def approve(id: Annotated[str, typer.Argument(help="The plan's id.")], protect: options.Protect = None) -> None:
    """Carry out a plan that waits for a person. Exits 1 if the change was not made."""
    from logwitness.config import load_settings
    from logwitness.watch.people import decide

    outcome = decide(load_settings().home, id, "approved", tuple(protect or ()))
    print(f"{outcome.status}: {outcome.detail}")
    if outcome.status != "applied":
        raise typer.Exit(1)
