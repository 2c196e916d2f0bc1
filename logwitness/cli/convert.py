"""`logwitness convert`: raw logs in, weakly labelled training data out."""

import json
from pathlib import Path
from typing import Annotated

import typer

from logwitness.analysis.redaction import safe
from logwitness.cli import options
from logwitness.cli.options import described, new_app
from logwitness.cli.progress import progress_bars

app = new_app()


@app.command(**described("logwitness convert /var/log/syslog -o train.jsonl"))
def convert(
    logs: Annotated[list[str], typer.Argument(help="Log files, folders, globs or archives, or - for standard input.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")] = Path("train.jsonl"),
    per_template: Annotated[
        int | None, typer.Option(min=1, help="Keep only this many messages of each template. Training reads 16.")
    ] = None,
    format: options.Format = "text",
) -> None:
    """Turn logs into training data for `logwitness train`, labelled by keywords and with secrets redacted."""
    from logwitness.training.convert import convert as run

    with progress_bars() as progress:
        done = run(logs, output, per_template, progress)
    for problem in done.problems:
        typer.echo(safe(f"warning: {problem.path}: {problem.reason}"), err=True)
    labels = dict(sorted(done.labels.items(), key=lambda item: (-item[1], item[0])))
    if format == "json":
        typer.echo(json.dumps({"output": str(output), "records": done.records, "labels": labels}, indent=2))
        return
    typer.echo(f"Wrote {done.labels.total():,} of {done.records:,} records to {safe(str(output))}.")
    for label, count in labels.items():
        typer.echo(f"  {label:<11}{count:>12,}")
    typer.echo("The labels come from keywords: correct the wrong ones before you train.")
