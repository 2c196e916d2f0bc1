"""`logwitness index`: build, update and inspect the indexes of documents and logs."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from logwitness.analysis.redaction import safe
from logwitness.cli import options
from logwitness.cli.options import described, new_app
from logwitness.cli.progress import progress_bars
from logwitness.config import Settings, load_settings
from logwitness.errors import InputError

if TYPE_CHECKING:
    from logwitness.rag.store import Source

app = new_app("Index runbooks, papers and log sets. With no command, it runs `build`.")

Domain = Literal["runtime", "knowledge"]
_DEFAULT_PAPERS = 50


@app.callback(invoke_without_command=True, no_args_is_help=False)
def _default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        build()


@app.command(**described("logwitness index build runbooks/"))
def build(
    paths: Annotated[
        list[str] | None, typer.Argument(help="Markdown or PDF files, logs, folders, or names of log sets.")
    ] = None,
    domain: Annotated[Domain | None, typer.Option(help="Which index. By default each path's files decide.")] = None,
) -> None:
    """Add paths to the indexes. With none, index the shipped runbooks and the log sets under data/sources/."""
    from logwitness.rag import embedding, indexing, sources

    settings = load_settings()
    added: dict[Domain, list[Source]] = {}
    if not paths and domain != "runtime":
        added["knowledge"] = [sources.runbooks()]
    if not paths and (domain == "runtime" or (domain is None and embedding.installed())):
        indexing.require_extra("runtime")
        added["runtime"] = [sources.logs(folder) for folder in sources.log_sets(settings)]
    for path in (sources.locate(given, settings) for given in paths or ()):
        chosen = domain or sources.domain_of(path)
        indexing.require_extra(chosen)
        added.setdefault(chosen, []).append(sources.logs(path) if chosen == "runtime" else sources.documents(path))
    if not any(added.values()):
        raise InputError(f"{settings.data / 'sources'} holds no log sets: name the logs to index")
    for name, new in added.items():
        if new:
            _update(name, settings, new)


@app.command(**described("logwitness index update"))
def update() -> None:
    """Read changed sources again, and embed only what is new."""
    from logwitness.rag import embedding, store

    settings = load_settings()
    domains: tuple[Domain, ...] = ("knowledge", "runtime") if embedding.installed() else ("knowledge",)
    built = [domain for domain in domains if store.load(store.folder_of(domain, settings))]
    if not built:
        raise InputError("there is no index to update: run logwitness index")
    for domain in built:
        _update(domain, settings)


@app.command(**described("logwitness index arxiv log anomaly detection"))
def arxiv(
    query: Annotated[list[str], typer.Argument(help='Words that must all occur, as in "log anomaly cat:cs.SE".')],
    limit: Annotated[int, typer.Option(min=1, max=1000, help="The most papers to add.")] = _DEFAULT_PAPERS,
    snapshot: Annotated[Path | None, typer.Option(help="arXiv's metadata snapshot, in place of its API.")] = None,
) -> None:
    """Add the titles and abstracts of matching arXiv papers to the knowledge index."""
    from logwitness.rag.arxiv import fetch, search_snapshot
    from logwitness.rag.store import Source

    settings, asked = load_settings(), " ".join(" ".join(query).split())
    with progress_bars() as progress:
        if snapshot:
            papers = search_snapshot(snapshot, asked, limit, progress)
        else:
            papers = fetch(asked, limit, settings.home / "arxiv")
    if not papers:
        raise InputError(f"no arXiv paper matches {safe(asked)!r}: try fewer words")
    _update("knowledge", settings, [Source(kind="arxiv", name=safe(asked), entries=tuple(papers))])


@app.command(**described("logwitness index remove runbooks/"))
def remove(source: Annotated[str, typer.Argument(help="A path, log set or arXiv query that was indexed.")]) -> None:
    """Forget one source. Its files are not touched."""
    from logwitness.rag import indexing

    settings = load_settings()
    _show(settings, indexing.remove(source, settings))


@app.command(**described("logwitness index status"))
def status(format: options.Format = "text") -> None:
    """List what each index holds, and whether it is stale."""
    from logwitness.rag.status import status as read_status

    settings = load_settings()
    if format == "json":
        typer.echo(json.dumps([index.model_dump() for index in read_status(settings)], indent=2))
    else:
        _show(settings)


def _update(domain: Domain, settings: Settings, added: Sequence["Source"] = ()) -> None:
    from logwitness.rag import embedding, indexing

    with progress_bars() as progress:
        embedded = indexing.update(domain, settings, added, progress)
    _show(settings, domain, f"; {embedded:,} newly embedded" if embedding.installed() else "")


def _show(settings: Settings, domain: Domain | None = None, more: str = "") -> None:
    from logwitness.rag.status import status as read_status

    for index in read_status(settings):
        if domain not in (None, index.domain):
            continue
        typer.echo(safe(f"{index.domain}: {index.detail}{more}" + (f". To fix: {index.fix}" if index.fix else "")))
        for source in index.sources:
            typer.echo(safe(f"  {source.kind:<9} {source.entries:>6,}  {source.state:<7}  {source.name}"))
            for reason in source.skipped:
                typer.echo(safe(f"    skipped: {reason}"))
