"""`logwitness note`: an incident note for a ticket, from saved reports."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from logwitness.cli.options import described, new_app

app = new_app()


@app.command(**described("logwitness note report.json > note.md", "logwitness note thread.jsonl"))
def note(
    report: Annotated[Path, typer.Argument(help="A report saved with --format json, or a chat's --output.")],
) -> None:
    """Write about a page of Markdown: summary, impact, time line, evidence, what was ruled out, open questions."""
    from logwitness.views.note import as_note
    from logwitness.views.stored import load_reports

    sys.stdout.write(as_note(load_reports(report)))
