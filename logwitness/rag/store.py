"""An index on disk: `index.json` with its sources and their texts, and a FAISS file with one vector for each text."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from logwitness.config import Settings
from logwitness.domain.evidence import Model
from logwitness.domain.report import Domain
from logwitness.errors import InputError
from logwitness.execution.embedding.embedder import Vector
from logwitness.rag.vectors import Vectors

INDEX_VERSION = 1
# Searching holds every text and vector in memory and reads them at each question; this many take a few seconds.
MAX_ENTRIES = 20_000

Kind = Literal["runbooks", "documents", "arxiv", "logs"]


class Entry(Model):
    """A redacted passage or log template, and where it stands."""

    title: str = ""
    place: str = ""
    text: str

    @property
    def searched(self) -> str:
        """What is embedded and searched."""
        return f"{self.title}\n{self.text}" if self.title else self.text


class Source(Model):
    """One thing that was indexed. `name` is an absolute path or an arXiv query; `stamp` changes when its files do."""

    kind: Kind
    name: str
    stamp: str = ""
    entries: tuple[Entry, ...] = ()
    skipped: tuple[str, ...] = ()


class Index(Model):
    """The contents of `index.json`. `vectors` is the SHA-256 of the FAISS file, which is named after it.

    It is empty in an index that was built without the `rag` extra.
    """

    version: int = INDEX_VERSION
    model: str
    vectors: str = ""
    sources: tuple[Source, ...] = ()

    @property
    def entries(self) -> list[Entry]:
        """Every entry, in the order of the vectors."""
        return [entry for source in self.sources for entry in source.entries]


def folder_of(domain: Domain, settings: Settings) -> Path:
    """Where the index of a domain lives."""
    return settings.home / "indexes" / domain


def load(folder: Path) -> Index | None:
    """The index in a folder, or None if none was built."""
    try:
        document = json.loads((folder / "index.json").read_bytes())
        if (version := document["version"]) != INDEX_VERSION:
            raise InputError(
                f"{folder} holds an index of version {version!r}, and this logwitness reads version {INDEX_VERSION}: "
                "upgrade logwitness, or delete that folder and run logwitness index"
            )
        return Index.model_validate(document)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"the index in {folder} is damaged: delete that folder and run logwitness index") from error


def intact(folder: Path, index: Index) -> bool:
    """Whether the vectors are the ones that were saved with this index."""
    path = _vector_file(folder, index.vectors)
    return not index.entries or (path.is_file() and _digest(path) == index.vectors)


def known_vectors(folder: Path, index: Index | None, model: str) -> dict[str, Vector]:
    """The saved vector of each text; none if they were made by another model or are damaged."""
    if index is None or not index.entries or index.model != model or not intact(folder, index):
        return {}
    vectors = Vectors.read(_vector_file(folder, index.vectors)).all()
    return dict(zip((entry.searched for entry in index.entries), vectors, strict=False))


def save(folder: Path, index: Index, vectors: Sequence[Vector]) -> None:
    """Replace the index in one step: until `index.json` is renamed into place, the old one is whole."""
    draft, digest = folder / "draft", ""
    try:
        if vectors:
            Vectors.of(vectors).write(draft)
            digest = _digest(draft)
            draft.replace(_vector_file(folder, digest))
        draft.write_text(index.model_copy(update={"vectors": digest}).model_dump_json(indent=1), encoding="utf-8")
        draft.replace(folder / "index.json")
    except (OSError, RuntimeError) as error:
        raise InputError(f"the index in {folder} could not be written: {str(error).splitlines()[0]}") from error
    for old in set(folder.glob("*.faiss")) - {_vector_file(folder, digest)}:
        old.unlink()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make a folder that only its owner can read, and keep other writers out of it."""
    from filelock import FileLock

    lock = FileLock(folder / "lock")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
    except OSError as error:
        raise InputError(f"{folder} cannot be written ({error.strerror}): set LOGWITNESS_HOME") from error
    try:
        yield
    finally:
        lock.release()


def _vector_file(folder: Path, digest: str) -> Path:
    return folder / f"{digest[:16]}.faiss"


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
