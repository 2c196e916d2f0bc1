"""`logwitness reject`: turn down a plan that waits for a person."""

from typing import Annotated

import typer

from logwitness.cli.options import described, new_app

app = new_app()


@app.command(**described("logwitness memory list", "logwitness reject 3f9a1c20de-1"))
def reject(id: Annotated[str, typer.Argument(help="The plan's id.")]) -> None:
    """Turn down a plan that waits for a person."""
    from logwitness.config import load_settings
    from logwitness.watch.people import decide

    print(f"{decide(load_settings().home, id, 'rejected').plan} will not be carried out.")
