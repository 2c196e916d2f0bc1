"""One unlinked temporary file that holds, for one run, the bytes that cannot be read twice where they are."""

import os
import tempfile
from collections.abc import Iterable
from typing import IO

from logwitness.errors import InputError
from logwitness.sources.inputs.logfile import SPOOL_POSITION, Extent, describe


class Spool:
    """The file is made on first use and has no name, so nothing is left behind even after a kill."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self.size = 0

    def add(self, chunks: Iterable[bytes]) -> Extent:
        """Append the chunks. If they fail part of the way, `since` still gives what came before."""
        start = self.size
        for chunk in chunks:
            try:
                with SPOOL_POSITION:
                    os.lseek(self._open().fileno(), self.size, os.SEEK_SET)
                    self._open().write(chunk)
                    self._open().flush()
            except OSError as error:
                raise InputError(
                    f"cannot write a temporary file in {tempfile.gettempdir()}: {describe(error)}; "
                    "set TMPDIR to a folder with more room"
                ) from error
            self.size += len(chunk)
        return self.since(start)

    def since(self, start: int) -> Extent:
        """All that was added after the spool had this size."""
        return Extent(self._open().fileno(), start, self.size - start)

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def _open(self) -> IO[bytes]:
        if self._file is None:
            self._file = tempfile.TemporaryFile(prefix="logwitness-")  # noqa: SIM115
        return self._file
