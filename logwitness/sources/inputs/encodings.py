"""Text in another encoding, or with other line ends, is spooled once as the UTF-8 lines that the readers take."""

import codecs
import io
from collections.abc import Iterator
from dataclasses import replace

from logwitness.errors import InputError
from logwitness.sources import limits
from logwitness.sources.inputs.archives import OverLimitError
from logwitness.sources.inputs.logfile import READ_ERRORS, LogFile, Problem, describe, open_bytes
from logwitness.sources.inputs.spool import Spool

_STEP = 1 << 16
_MARKS = {
    (codecs.BOM_UTF8,): "utf-8",
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf-32",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf-16",
}


def known_encoding(name: str | None) -> str:
    """Python's name for the text encoding that a user gave. Without one, text is UTF-8."""
    try:
        io.TextIOWrapper(io.BytesIO(b"a log\n"), name or "utf-8", errors="replace").read()
    except UnicodeError as error:
        if "BOM" not in str(error):
            raise InputError(f"--encoding: {name!r} is not an encoding of files") from error
    except (LookupError, ValueError) as error:
        raise InputError(
            f"--encoding: {name!r} is not known; use a name such as latin-1, cp1252 or utf-16-le"
        ) from error
    return codecs.lookup(name or "utf-8").name.removesuffix("-sig")


def as_utf8(file: LogFile, head: bytes, encoding: str, spool: Spool, problems: list[Problem]) -> LogFile:
    """The file in UTF-8. One that opens with a byte-order mark has said what it is in."""
    encoding = next((marked for marks, marked in _MARKS.items() if head.startswith(marks)), encoding)
    return file if encoding == "utf-8" else _rewritten(file, encoding, "", spool, problems)


def with_line_feeds(file: LogFile, head: bytes, spool: Spool, problems: list[Problem]) -> LogFile:
    """A carriage return ends a line only in a file with no line feed. Elsewhere it redraws a progress bar."""
    if b"\n" in head or not _has_only_returns(file):
        return file
    return _rewritten(file, "utf-8", None, spool, problems)


def _has_only_returns(file: LogFile) -> bool:
    found, allowed = False, limits.most_expanded(file.size)
    try:
        with open_bytes(file) as stream:
            while allowed > 0 and (step := stream.read1(_STEP)):
                if b"\n" in step:
                    return False
                found, allowed = found or b"\r" in step, allowed - len(step)
    except READ_ERRORS:
        return found  # The damage is reported when the lines are read.
    return found


def _rewritten(file: LogFile, encoding: str, newline: str | None, spool: Spool, problems: list[Problem]) -> LogFile:
    def chunks() -> Iterator[bytes]:
        allowed = limits.most_expanded(file.size)
        try:
            with open_bytes(file) as stream:
                text = io.TextIOWrapper(stream, encoding, "replace", newline)  # type: ignore[type-var]
                while step := text.read(_STEP):
                    if (allowed := allowed - len(step)) < 0:
                        raise OverLimitError(f"it expands to over {limits.EXPANSION} times its size, the limit")
                    yield step.encode(errors="replace")
        except UnicodeError:
            problems.append(Problem(file.path, f"it has no byte-order mark: give --encoding {encoding}-le or -be"))
        except READ_ERRORS as error:
            problems.append(Problem(file.path, f"not read to its end: {describe(error)}"))

    extent = spool.add(chunks())
    return replace(file, size=extent.length, compression=None, extent=extent)
