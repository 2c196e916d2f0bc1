"""`logwitness diff`: every template that is new, gone, or changed in rate or value."""

import sys
from contextlib import ExitStack
from typing import Annotated, Literal

import typer

from logwitness.cli import options
from logwitness.cli.options import INPUT, OUTPUT, described, new_app, option
from logwitness.domain.request import Request
from logwitness.errors import InputError

app = new_app()


@app.command(
    **described(
        "logwitness diff normal abnormal",
        "logwitness diff /var/log/shop --at 09:26 --sort time",
        "logwitness diff last-week/ today/ --format csv > changes.csv",
    )
)
def diff(
    healthy: Annotated[str, typer.Argument(help="Healthy logs or a saved baseline; with --at, the only logs.")],
    incident: Annotated[str | None, typer.Argument(help="The incident's logs.", show_default=False)] = None,
    at: Annotated[str | None, option(INPUT, "Compare the same logs before and after this.", metavar="TIME")] = None,
    since: Annotated[
        str | None, option(INPUT, "Leave out what the incident's logs have before this.", metavar="TIME")
    ] = None,
    until: Annotated[str | None, option(INPUT, "Leave out what they have after this.", metavar="TIME")] = None,
    timezone: options.Timezone = None,
    encoding: options.Encoding = None,
    definitions: options.Definitions = None,
    sort: Annotated[
        Literal["importance", "time", "count", "factor", "service"], option(OUTPUT, "The order.")
    ] = "importance",
    limit: Annotated[int, option(OUTPUT, "How many to show as text.", metavar="N", min=1)] = 40,
    format: Annotated[Literal["text", "json", "csv"], option(OUTPUT, "The view.")] = "text",
) -> None:
    """Compare two sets of logs, or one before and after a time, template by template."""
    from logwitness.analysis.opening import open_case
    from logwitness.analysis.query.changes import changes
    from logwitness.analysis.query.kinds import Kinds
    from logwitness.analysis.query.pages import Explorer
    from logwitness.cli.answering import print_lines
    from logwitness.cli.progress import progress_bars
    from logwitness.config import load_settings
    from logwitness.views.reply import changes_lines
    from logwitness.views.tables import as_csv, changes_table

    if (incident is None) == (at is None):
        raise InputError("give two sets of logs, HEALTHY and INCIDENT, or one set and a time with --at")
    request = Request(
        compare=(healthy, incident) if incident else None,
        current_logs=() if incident else (healthy,),
        baseline_offset=None if incident else "none",
        since=since,
        until=until,
        timezone=timezone,
        encoding=encoding,
        definitions=tuple(definitions or ()),
    )
    with ExitStack() as resources:
        with progress_bars() as progress:
            case = open_case(request, load_settings(), resources, progress)
        found = changes(case, Explorer(Kinds(case)).moment(at, "--at"), sort)
    for note in case.coverage.notes:
        typer.echo(note, err=True)
    if format == "json":
        print(found.model_dump_json(indent=2))
    elif format == "csv":
        sys.stdout.write(as_csv(changes_table(found)))
    else:
        print_lines(lambda width: changes_lines(found, width, limit))
