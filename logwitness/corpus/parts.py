"""The two parts of the corpus. No program of the locked part is in the open one, which models learn from."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from logwitness.corpus.incident import Incident
from logwitness.corpus.recorded import read_recorded
from logwitness.corpus.written import read_written

Part = Literal["open", "locked"]
FOLDER = Path(__file__).parent


def read_file(path: Path) -> Iterator[Incident]:
    """The incidents of an archive of recordings, or of a file of scripts."""
    return read_written(path) if path.suffix == ".txt" else read_recorded(path)


def read_part(part: Part) -> Iterator[Incident]:
    """Every incident of one part."""
    for path in sorted(path for kind in ("recorded", "written") for path in (FOLDER / part / kind).iterdir()):
        yield from read_file(path)
