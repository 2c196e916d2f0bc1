"""Builds and updates the indexes on disk. Nothing else writes one."""

from collections.abc import Sequence
from pathlib import Path

from logwitness.config import Settings
from logwitness.domain.report import Domain
from logwitness.errors import InputError, missing_extra
from logwitness.execution.embedding.embedder import Progress
from logwitness.rag import embedding, sources, store
from logwitness.rag.search import vectors_for
from logwitness.rag.store import MAX_ENTRIES, Index, Source


def require_extra(domain: Domain) -> None:
    """Documents are also searched by keyword. An index of logs holds nothing of use but its vectors."""
    if domain == "runtime" and not embedding.installed():
        raise missing_extra("rag", "An index of logs")


def update(domain: Domain, settings: Settings, added: Sequence[Source] = (), progress: Progress | None = None) -> int:
    """Add or replace sources, read changed ones again, and return how many texts were embedded.

    A source whose files are missing is kept, since its disk may only be unmounted; searches leave it out.
    """
    require_extra(domain)
    folder = store.folder_of(domain, settings)
    with store.locked(folder):
        old = store.load(folder)
        first = (sources.runbooks(),) if domain == "knowledge" else ()
        given = {(source.kind, source.name): source for source in added}
        kept = {
            (source.kind, source.name): source
            if (source.kind, source.name) in given or sources.state(source) != "changed"
            else sources.read_again(source)
            for source in (old.sources if old else first)
        }
        return _write(folder, old, tuple((kept | given).values()), settings, progress)


def remove(name: str, settings: Settings) -> Domain:
    """Forget a source, given as `status` lists it or as it was given to `build`, and say where it was."""
    names = {name, str(Path(name).resolve()), str((settings.data / "sources" / name).resolve())}
    domains: tuple[Domain, ...] = ("knowledge", "runtime")
    for domain in domains:
        folder = store.folder_of(domain, settings)
        with store.locked(folder):
            old = store.load(folder)
            if old and (found := next((source for source in old.sources if source.name in names), None)):
                _write(folder, old, tuple(source for source in old.sources if source is not found), settings, None)
                return domain
    raise InputError(f"{name} is in no index: logwitness index status lists what is")


def _write(
    folder: Path, old: Index | None, held: tuple[Source, ...], settings: Settings, progress: Progress | None
) -> int:
    index = Index(model=settings.embedding_model, sources=held)
    texts = [entry.searched for entry in index.entries]
    if len(texts) > MAX_ENTRIES:
        raise InputError(
            f"the index would hold {len(texts):,} texts, over its limit of {MAX_ENTRIES:,}: "
            "index less, or make room with logwitness index remove"
        )
    if not embedding.installed():
        store.save(folder, index, [])
        return 0
    known = store.known_vectors(folder, old, index.model)
    store.save(folder, index, vectors_for(texts, index.model, known, progress, download=True))
    return len(set(texts) - known.keys())
