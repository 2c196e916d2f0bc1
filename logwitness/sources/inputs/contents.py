"""What a file holds, going by its first bytes: text, an archive of more files, or something that is not a log."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

from logwitness.sources import limits
from logwitness.sources.inputs.archives import Allowance, Member, OverLimitError, is_archive, unpack
from logwitness.sources.inputs.documents import as_records, is_document
from logwitness.sources.inputs.encodings import as_utf8, with_line_feeds
from logwitness.sources.inputs.logfile import READ_ERRORS, LogFile, Problem, compression_of, describe, open_bytes
from logwitness.sources.inputs.names import service_of, stream_of
from logwitness.sources.inputs.spool import Spool

Found = LogFile | Problem

_HEAD_BYTES = 2048
_CONTROL = bytes(set(range(32)) - set(b"\a\b\t\n\v\f\r\x1b"))
# Random bytes are 9% control codes, and text has almost none.
_BINARY_SHARE = 0.04
# A crash leaves NULs in whole disk sectors or their ends; the padding in binary records is mostly shorter.
_NUL_RUN = b"\0" * 16
_NOT_LOGS = {
    (b"LPKSHHRH",): "a binary journal; export it with: journalctl --file FILE -o json",
    (b"ElfFile\0",): "a binary Windows event log; export it as CSV",
    (b"\x7fELF", b"\x89PNG", b"%PDF-", b"SQLite format 3"): "a binary file, not a text log",
}


def examine(file: LogFile, spool: Spool, only: str | None = None, encoding: str = "utf-8") -> list[Found]:
    """The file itself, or the members of an archive: all of them, or those at or under the cited path `only`."""
    try:
        return list(_examine(file, spool, only, encoding, Allowance(file.path, limits.most_expanded(file.size)), 0))
    except OverLimitError as error:
        return [Problem(file.path, str(error))]


def _examine(
    file: LogFile, spool: Spool, only: str | None, encoding: str, allowance: Allowance, depth: int
) -> Iterator[Found]:
    try:
        head = _head(file)
        if compression := compression_of(head):
            file = replace(file, compression=compression)
            head = _head(file)
    except READ_ERRORS as error:
        yield Problem(file.path, f"cannot be read: {describe(error)}")
        return
    if not is_archive(head):
        yield from _as_lines(file, head, encoding, spool)
    elif depth == limits.ARCHIVE_DEPTH:
        yield Problem(file.path, f"archives nested over {limits.ARCHIVE_DEPTH} deep, the limit; unpack it yourself")
    else:
        found = list(unpack(file, head, spool, allowance, lambda name: _wanted(file.path, name, only)))
        yield from (problem for problem in found if isinstance(problem, Problem))
        members = {member.name: member for member in found if isinstance(member, Member)}
        top = _top_folder(list(members))
        for name, member in sorted(members.items()):
            place = name.removeprefix(top)
            if depth:
                place = f"{file.stream}/{place}"
            inner = LogFile(
                f"{file.path}!/{name}",
                stream_of(posixpath.join("" if depth else posixpath.dirname(file.stream), place)),
                service_of(name),
                member.extent.length,
                file.recheckable,
                member.modified,
                extent=member.extent,
            )
            yield from _examine(inner, spool, only, encoding, allowance, depth + 1)


def _as_lines(file: LogFile, head: bytes, encoding: str, spool: Spool) -> Iterator[Found]:
    """The file as lines of UTF-8, each a record or a part of one, or why it is no log."""
    problems: list[Problem] = []
    text = as_utf8(file, head, encoding, spool, problems)
    head = head if text is file else _head(text)
    if reason := _why_not_text(head):
        yield Problem(file.path, reason)
        return
    lines = with_line_feeds(text, head, spool, problems)
    yield from problems
    if is_document(head if lines is text else _head(lines)):
        yield from as_records(lines, spool)
    elif lines.size or not problems:
        yield lines


def _head(file: LogFile) -> bytes:
    with open_bytes(file) as stream:
        head = stream.read1(_HEAD_BYTES)
        # One read keeps what a truncated file still has, but may stop short of where a tar shows itself.
        try:
            return head + stream.read(_HEAD_BYTES - len(head))
        except READ_ERRORS:
            return head


def _wanted(archive: str, name: str, only: str | None) -> bool:
    path = f"{archive}!/{name}"
    if only is not None and (only == path or only.startswith(path + "!/")):
        return True
    hidden = any(part.startswith(".") or part == "__MACOSX" for part in name.split("/"))
    return not hidden and (only is None or path.startswith((only.rstrip("/") + "/", only + "!/")))


def _top_folder(names: list[str]) -> str:
    """The one folder that wraps a bundle. It is named for the day it was made, so it is no part of a stream's name."""
    tops = {name.partition("/")[0] + name.partition("/")[1] for name in names}
    return top if len(tops) == 1 and (top := tops.pop()).endswith("/") else ""


def _why_not_text(head: bytes) -> str | None:
    if reason := next((reason for magic, reason in _NOT_LOGS.items() if head.startswith(magic)), None):
        return reason
    if len(head) > 1 and any(not any(half) and all(other) for half, other in permutations((head[::2], head[1::2]))):
        return "UTF-16 text with no byte-order mark; give --encoding utf-16-" + ("le" if head[0] else "be")
    written = b"".join(part.strip(b"\0") for part in head.split(_NUL_RUN))
    controls = len(written) - len(written.translate(None, _CONTROL))
    return "a binary file, not a text log" if controls > len(written) * _BINARY_SHARE else None
