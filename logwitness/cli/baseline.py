"""`logwitness baseline`: keep the profile of healthy logs, so that they are read only once."""

import json
from typing import Annotated, Literal

import typer

from logwitness.analysis.redaction import safe
from logwitness.cli import options
from logwitness.cli.options import described, new_app
from logwitness.cli.progress import progress_bars
from logwitness.config import load_settings
from logwitness.errors import InputError

app = new_app("Save the profile of healthy logs under a name, to use with --compare.")

Name = Annotated[str, typer.Argument(help="The baseline's name.")]


@app.command(**described("logwitness baseline save healthy /var/log/nova"))
def save(
    name: Name,
    paths: Annotated[list[str], typer.Argument(help="Files, folders, globs, archives or stores of healthy logs.")],
    force: Annotated[bool, typer.Option("--force", help="Replace a baseline of this name.")] = False,
    timezone: options.Timezone = None,
    encoding: options.Encoding = None,
    definitions: options.Definitions = None,
    engine: Annotated[Literal["local", "ray"], typer.Option(help="Scan here, or on a Ray cluster.")] = "local",
) -> None:
    """Read the logs and save their profile: counts, times and one redacted example of each kind of message."""
    from logwitness.analysis.fetching import Fetcher
    from logwitness.analysis.scan import baselines
    from logwitness.analysis.scan.logset import ScanOptions
    from logwitness.sources.reading import ReadOptions

    settings = load_settings()
    if baselines.path_of(name, settings.home).exists() and not force:
        raise InputError(f"a baseline is already saved as {name}: add --force to replace it")
    read = ReadOptions(timezone=timezone, definitions=tuple(definitions or ()), encoding=encoding)
    scanning = ScanOptions(read, engine=engine, ray_address=settings.ray_address, keep_records=False)
    with progress_bars() as progress, (fetcher := Fetcher(settings, progress)).scan(paths, scanning) as logs:
        records = sum(file.records for file in logs.files)
        if not records:
            raise InputError(f"{', '.join(paths)}: no log lines to save")
        path = baselines.save(name, settings.home, baselines.Saved(logs.files, logs.problems, logs.tables))
    for note in fetcher.notes:
        typer.echo(note, err=True)
    for problem in logs.problems:
        typer.echo(safe(f"{problem.path}: {problem.reason}"), err=True)
    files = f"{len(logs.files):,} file{'' if len(logs.files) == 1 else 's'}"
    typer.echo(f"Saved {name}: {records:,} records from {files}, in {path}")
    if logs.folded:
        typer.echo(f"Too many different messages: {logs.folded:,} are kept only by their first characters.")
    typer.echo(f"Use it with: logwitness --compare {name} LOGS")


@app.command("list", **described("logwitness baseline list"))
def list_(
    format: options.Format = "text",
) -> None:
    """Show the saved baselines."""
    from logwitness.analysis.scan import baselines

    home = load_settings().home
    listed = []
    for name in baselines.names(home):
        try:
            files = baselines.load(name, home).files
        except InputError as error:
            typer.echo(safe(str(error)), err=True)
            continue
        times = [time for file in files for time in (file.first_time, file.last_time) if time]
        first, last = (f"{pick(times):%Y-%m-%dT%H:%M:%SZ}" if times else None for pick in (min, max))
        records = sum(file.records for file in files)
        listed.append({"name": name, "files": len(files), "records": records, "first_time": first, "last_time": last})
        if format == "text":
            span = f"{first} to {last}" if times else "no times"
            typer.echo(f"{name:<20} files: {len(files):<6,} records: {records:<12,} {span}")
    if format == "json":
        typer.echo(json.dumps({"baselines": listed}))
    elif not listed:
        typer.echo("No baseline is saved. Save one with: logwitness baseline save NAME PATHS")


@app.command(**described("logwitness baseline remove healthy"))
def remove(name: Name) -> None:
    """Delete a saved baseline. The logs that it was made from are not touched."""
    from logwitness.analysis.scan import baselines

    baselines.remove(name, load_settings().home)
    typer.echo(f"Removed {name}")
