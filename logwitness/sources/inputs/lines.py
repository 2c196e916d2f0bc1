"""Lines by number, exactly as they stand in a file, for quoting and for checking a quote."""

from collections import deque
from collections.abc import Iterable

from logwitness.errors import InputError
from logwitness.sources import limits
from logwitness.sources.inputs.files import rediscover
from logwitness.sources.inputs.logfile import READ_ERRORS, RECORD_MARK, LogFile, describe, open_bytes

_STEP_BYTES = 256 << 10


def read_lines(
    file: str | LogFile,
    ranges: Iterable[tuple[int, int]],
    *,
    start: tuple[int, int] = (0, 1),
    encoding: str | None = None,
) -> dict[int, str]:
    """The lines in these inclusive ranges, without their line ends. Lines that the file lacks are left out.

    `file` may be a cited path alone, in `encoding`. `start` is a block's offset and first line, if one is known to
    lie before all the ranges: an uncompressed file is then read from there.
    """
    if isinstance(file, str):
        with rediscover(file, encoding) as found:
            return read_lines(found.files[0], ranges, start=start)
    wanted = deque(sorted(ranges))
    lines: dict[int, str] = {}
    offset, number = start if file.compression is None else (0, 1)
    unfinished, open_line = b"", False

    def keep(pieces: list[bytes]) -> None:
        end = number + len(pieces)
        for first, last in wanted:
            if first >= end:
                break
            for line in range(max(first, number), min(last + 1, end)):
                text = pieces[line - number].decode("utf-8-sig" if line == 1 else "utf-8", errors="replace")
                text = text.rstrip("\r")[: limits.LINE_BYTES]
                lines[line] = text.partition(RECORD_MARK)[0] if file.marked else text

    try:
        with open_bytes(file) as stream:
            if offset:
                stream.seek(offset)
            while wanted and (step := stream.read1(_STEP_BYTES)):
                data = unfinished + step.replace(b"\0", b"")
                count = data.count(b"\n")
                if number + count > wanted[0][0]:
                    keep(data.split(b"\n")[:-1])
                number, open_line = number + count, not step.endswith(b"\n")
                unfinished = data[data.rfind(b"\n") + 1 :][: limits.LINE_BYTES]
                while wanted and wanted[0][1] < number:
                    wanted.popleft()
    except READ_ERRORS as error:
        # The lines before the damage in a compressed file were read, and can be cited.
        if file.compression is None:
            raise InputError(f"{file.path}: cannot be read: {describe(error)}") from error
    if open_line:
        keep([unfinished])
    return lines
