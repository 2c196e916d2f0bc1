"""`logwitness templates`: the kinds of message in a log, and how often each occurs."""

import json
from typing import Annotated

import typer

from logwitness.analysis.redaction import safe
from logwitness.cli import options
from logwitness.cli.options import described, new_app
from logwitness.cli.progress import progress_bars
from logwitness.errors import InputError

app = new_app()


@app.command(**described("logwitness templates /var/log/syslog"))
def templates(
    path: Annotated[str, typer.Argument(help="A log file, or - for stdin. As text, a folder or archive too.")],
    format: options.Format = "text",
    definitions: options.Definitions = None,
    encoding: options.Encoding = None,
) -> None:
    """Group a log's messages into templates, most frequent first."""
    from logwitness.analysis.scan.listing import list_templates
    from logwitness.analysis.scan.logset import ScanOptions, scan
    from logwitness.sources.reading import ReadOptions

    as_json = format == "json"
    with progress_bars() as progress:
        logs = scan([path], ScanOptions(ReadOptions(definitions=tuple(definitions or ()), encoding=encoding)), progress)
    with logs:
        if as_json and len(logs.files) > 1:
            raise InputError(f"{path} holds {len(logs.files)} files, but line numbers need one: name it, or use text")
        found = list_templates(logs, with_lines=as_json)
    for problem in logs.problems:
        typer.echo(safe(f"{problem.path}: {problem.reason}"), err=True)
    if logs.folded:
        typer.echo(f"Too many different messages: {logs.folded:,} are grouped by their first characters.", err=True)
    if as_json:
        listed = [{"template": safe(each.text), "count": each.count, "lines": each.lines} for each in found]
        typer.echo(json.dumps({"templates": listed}))
    else:
        for each in found:
            typer.echo(f"{each.count:>9,}  {safe(each.text)}")
