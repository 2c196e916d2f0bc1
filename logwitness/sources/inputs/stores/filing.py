"""Turns a store's records into files of lines, one for each writer, which are then read like any other log."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import lru_cache

from logwitness.sources.inputs.contents import Found
from logwitness.sources.inputs.logfile import Extent, LogFile, Problem, Provenance
from logwitness.sources.inputs.spool import Spool
from logwitness.sources.inputs.stores.address import Address
from logwitness.sources.inputs.stores.store import Entry, stamp

# Between the store's time and the line, as formats/stores.toml reads it.
MARK = " » "
# Each file has a fixed cost to read. Further writers share their service's file, and further services one file.
MOST_WRITERS, MOST_FILES = 300, 1000
_HELD_BYTES = 4 << 20

_stamp = lru_cache(maxsize=16)(stamp)


def lines_of(entry: Entry) -> list[str]:
    """The record's lines, each with the store's time."""
    head = _stamp(entry.time) + MARK
    return [head + line.rstrip("\r") for line in entry.text.rstrip("\r\n").split("\n")]


def encoded(entry: Entry) -> tuple[bytes, bytes]:
    """The record's lines, and as many lines that hold its id."""
    lines = lines_of(entry)
    return "\n".join([*lines, ""]).encode(errors="replace"), f"{entry.id}\n".encode() * len(lines)


class Filing:
    """Says which file a record belongs in. The same records in the same order always give the same files."""

    def __init__(self, address: Address, link: str) -> None:
        named = address.scheme in ("opensearch", "elasticsearch", "compose", "ssh")
        self._root = f"{address.scheme}://" + (f"{address.target.rstrip('/')}/" if named else "")
        self._provenance = Provenance(str(address.timeless), link)
        self._files: dict[tuple[str, str], LogFile] = {}

    def file_of(self, entry: Entry) -> LogFile:
        key = entry.service, entry.writer
        if key not in self._files and len(self._files) >= MOST_WRITERS:
            shared = (entry.service, "")
            key = shared if shared in self._files or len(self._files) < MOST_FILES else ("others", "")
        if key not in self._files:
            service, writer = (re.sub(r"[^\w.@+/\[\]$-]+", "_", name)[:120] for name in key)
            stream = "/".join(filter(None, (service, writer)))
            self._files[key] = LogFile(self._root + stream, stream, service, 0, provenance=self._provenance)
        return self._files[key]

    def services(self) -> set[str]:
        """Those of the records filed so far."""
        return {file.service for file in self._files.values()}


@dataclass
class _Pile:
    """One file's lines or ids: the newest in memory, and the rest in pieces of a scratch file."""

    held: bytearray = field(default_factory=bytearray)
    pieces: list[Extent] = field(default_factory=list)

    def put_away(self, scratch: Spool) -> None:
        if self.held:
            self.pieces.append(scratch.add([bytes(self.held)]))
            self.held = bytearray()

    def whole(self) -> Iterator[bytes]:
        yield from (os.pread(piece.descriptor, piece.length, piece.start) for piece in self.pieces)
        yield bytes(self.held)


def file_records(items: Iterable[Entry | Problem], filing: Filing, spool: Spool) -> Iterator[Found]:
    """The problems, and then the files. Memory does not grow with the number of records."""
    piles: dict[str, tuple[LogFile, _Pile, _Pile]] = {}
    held = newest = 0
    with closing(Spool()) as scratch:
        for item in items:
            if isinstance(item, Problem):
                yield item
                continue
            file = filing.file_of(item)
            _, text, ids = piles.get(file.path) or piles.setdefault(file.path, (file, _Pile(), _Pile()))
            lines, id_lines = encoded(item)
            text.held += lines
            ids.held += id_lines
            held, newest = held + len(lines) + len(id_lines), max(newest, item.time)
            if held > _HELD_BYTES:
                held = 0
                for _, text, ids in piles.values():
                    text.put_away(scratch)
                    ids.put_away(scratch)
        for _, (file, text, ids) in sorted(piles.items()):
            yield spooled(replace(file, modified=newest / 1e9), text.whole(), ids.whole(), spool)


def spooled(file: LogFile, text: Iterable[bytes], ids: Iterable[bytes], spool: Spool) -> LogFile:
    """The file with these lines and, if it is from a store, the id of each."""
    extent = spool.add(text)
    provenance = file.provenance and replace(file.provenance, ids=spool.add(ids))
    return replace(file, size=extent.length, extent=extent, provenance=provenance)
