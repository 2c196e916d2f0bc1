"""What state each index is in. This reads file sizes and times only, and loads no model."""

from typing import Literal

from logwitness.config import Settings
from logwitness.domain.evidence import Model
from logwitness.domain.report import Domain
from logwitness.errors import InputError, missing_extra
from logwitness.rag import embedding, sources, store


class SourceStatus(Model):
    """One indexed source."""

    kind: store.Kind
    name: str
    entries: int
    state: sources.State
    skipped: tuple[str, ...] = ()


class IndexStatus(Model):
    """One index, in a line, with what to do if it is not current."""

    domain: Domain
    state: Literal["current", "stale", "not_built", "unusable"]
    detail: str
    fix: str | None = None
    sources: tuple[SourceStatus, ...] = ()


def status(settings: Settings) -> tuple[IndexStatus, IndexStatus]:
    """The knowledge index and the runtime index."""
    return _status("knowledge", settings), _status("runtime", settings)


def _status(domain: Domain, settings: Settings) -> IndexStatus:
    folder = store.folder_of(domain, settings)
    install = None if embedding.installed() else str(missing_extra("rag", "Search by meaning"))
    try:
        index = store.load(folder)
    except InputError as error:
        detail, _, fix = str(error).rpartition(": ")
        return IndexStatus(domain=domain, state="unusable", detail=detail, fix=fix)
    if index is None:
        fix = install if install and domain == "runtime" else "run logwitness index"
        return IndexStatus(domain=domain, state="not_built", detail="not built", fix=fix)
    listed = tuple(
        SourceStatus(
            kind=one.kind, name=one.name, entries=len(one.entries), state=sources.state(one), skipped=one.skipped
        )
        for one in index.sources
    )
    if install and domain == "runtime":
        return IndexStatus(
            domain=domain, state="unusable", detail="searched by keyword only", fix=install, sources=listed
        )
    reasons = [f"{one.name} has changed" for one in listed if one.state == "changed"]
    if not install and index.model != settings.embedding_model:
        reasons.append(f"it was made with {index.model}")
    if not install and not store.intact(folder, index):
        reasons.append("its vectors are damaged" if index.vectors else "it has no vectors yet")
    fixes = ["run logwitness index update"] if reasons else []
    if missing := [one.name for one in listed if one.state == "missing"]:
        reasons += [f"{name} is missing" for name in missing]
        fixes.append("restore what is missing, or forget it with logwitness index remove")
    if reasons:
        detail = f"stale ({'; '.join(reasons)})"
        return IndexStatus(domain=domain, state="stale", detail=detail, fix="; ".join(fixes), sources=listed)
    detail = f"{len(index.entries):,} {'passages' if domain == 'knowledge' else 'templates'}, up to date"
    detail += ", searched by keyword" if install else ""
    return IndexStatus(domain=domain, state="current", detail=detail, sources=listed)
