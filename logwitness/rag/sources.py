"""Reads what can be indexed into a `Source`, and tells when one has changed since."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from logwitness.analysis.redaction import safe
from logwitness.config import Settings
from logwitness.domain.report import Domain
from logwitness.errors import InputError
from logwitness.rag.documents import SUFFIXES, read_document
from logwitness.rag.store import MAX_ENTRIES, Entry, Source

RUNBOOKS = "runbooks"
State = Literal["current", "changed", "missing"]


def log_sets(settings: Settings) -> list[Path]:
    """The named log sets: the folders under `data/sources/`."""
    return sorted(path for path in (settings.data / "sources").glob("[!.]*") if path.is_dir())


def locate(given: str, settings: Settings) -> Path:
    """The file or folder that a path or the name of a log set stands for. A stream is never indexed."""
    if given.strip():
        for path in (Path(given).expanduser(), settings.data / "sources" / given):
            if path.is_file() or path.is_dir():
                return path
    raise InputError(f"{given!r} is not a file, a folder or a log set under {settings.data / 'sources'}")


def domain_of(path: Path) -> Domain:
    """Whether a path holds documents or logs. Pictures beside documents are common; logs beside them are unclear."""
    files = _files(path)
    if not any(file.suffix.lower() in SUFFIXES for file in files):
        return "runtime"
    if any(re.search(r"(?i)\.log\b|^(?:syslog|messages)\b(?!\.m)", file.name) for file in files):
        raise InputError(f"{path} holds both documents and logs: add --domain knowledge or --domain runtime")
    return "knowledge"


def runbooks() -> Source:
    """The runbooks that ship with logwitness."""
    entries = [
        entry for path in _runbook_files() for entry in read_document(path, f"logwitness/rag/runbooks/{path.name}")
    ]
    return Source(kind="runbooks", name=RUNBOOKS, stamp=_runbook_stamp(), entries=tuple(entries))


def documents(path: Path) -> Source:
    """A Markdown or PDF file, or all of those in a folder. One bad file among others is listed as skipped."""
    path = path.resolve()
    files = _files(path, SUFFIXES)
    stamp = _stamp(files)
    entries: list[Entry] = []
    skipped = []
    for file in files:
        try:
            entries += read_document(file, str(file))
        except InputError as error:
            skipped.append(safe(str(error)))
        if len(entries) > MAX_ENTRIES:
            raise InputError(f"{path} has over {MAX_ENTRIES:,} passages, the limit of an index: name a smaller folder")
    if not entries:
        raise InputError(skipped[0] if skipped else f"{path} holds no Markdown (.md) or PDF file")
    return Source(kind="documents", name=str(path), stamp=stamp, entries=tuple(entries), skipped=tuple(skipped))


def logs(path: Path) -> Source:
    """The templates of a log set. Lines, times and values are not kept."""
    from logwitness.analysis.scan.logset import ScanOptions, scan
    from logwitness.rag.templates import templates_of

    path = path.resolve()
    stamp = _stamp(_files(path))
    with scan([str(path)], ScanOptions(keep_records=False)) as found:
        entries = tuple(Entry(text=text) for text in templates_of(found))
        skipped = tuple(safe(f"{problem.path}: {problem.reason}") for problem in found.problems)
    return Source(kind="logs", name=str(path), stamp=stamp, entries=entries, skipped=skipped)


def state(source: Source) -> State:
    """Whether a source's files are as they were when it was read. Papers never change."""
    if source.kind == "arxiv":
        return "current"
    if source.kind == "runbooks":
        return "current" if source.stamp == _runbook_stamp() else "changed"
    files = _files(Path(source.name), SUFFIXES if source.kind == "documents" else None)
    if not files:
        return "missing"
    return "current" if source.stamp == _stamp(files) else "changed"


def read_again(source: Source) -> Source:
    """A changed source as it is now."""
    if source.kind == "runbooks":
        return runbooks()
    return (logs if source.kind == "logs" else documents)(Path(source.name))


def _runbook_files() -> list[Path]:
    return sorted((Path(__file__).parent / "runbooks").glob("*.md"))


def _runbook_stamp() -> str:
    # By content: installing the same version again gives the files new times.
    return hashlib.sha256(b"".join(path.read_bytes() for path in _runbook_files())).hexdigest()


def _files(path: Path, suffixes: tuple[str, ...] | None = None) -> list[Path]:
    if not path.is_dir():
        return [path] if path.is_file() else []
    return sorted(
        file
        for file in path.rglob("*")
        if (suffixes is None or file.suffix.lower() in suffixes)
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
        and file.is_file()
    )


def _stamp(files: Iterable[Path]) -> str:
    facts = [(str(file), (found := file.stat()).st_size, found.st_mtime_ns) for file in files]
    return hashlib.sha256(repr(facts).encode(errors="backslashreplace")).hexdigest()
