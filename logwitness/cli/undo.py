"""`logwitness undo`: revert an action."""

from typing import Annotated

import typer

from logwitness.cli.options import described, new_app

app = new_app()


@app.command(**described("logwitness memory list", "logwitness undo 3f9a1c20de-1"))
def undo(id: Annotated[str, typer.Argument(help="The action's id.")]) -> None:
    """Lift a block, reconnect a server, or send traffic back, on the system where it was done."""
    from logwitness.config import load_settings
    from logwitness.watch import people

    print(people.undo(load_settings().home, id))
