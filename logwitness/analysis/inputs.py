"""From the names in a request to the paths that they stand for."""

import filecmp
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from logwitness.config import Settings
from logwitness.domain.request import Request
from logwitness.errors import InputError
from logwitness.sources.inputs.stores.address import is_address

SAMPLE_SETS = ("normal", "abnormal")


@dataclass(frozen=True)
class Inputs:
    """What to read on each side."""

    incident: tuple[str, ...]
    baseline: str | None
    baseline_is_saved: bool


def resolve(request: Request, settings: Settings) -> Inputs:
    """A path that exists is itself; else a name is a log set under data/sources, a saved baseline or the sample."""
    compare = request.compare or (None if request.current_logs else SAMPLE_SETS)
    current = tuple(_log_set(name, settings) for name in request.current_logs)
    if compare is None:
        return Inputs(current, None, False)
    healthy, abnormal = compare
    if healthy == "-" and "-" in (abnormal, *current):
        raise InputError("standard input can be only one side of a comparison")
    if healthy == abnormal and is_address(healthy):
        # A query against itself can only mean at an earlier time.
        return Inputs((abnormal, *current), None, False)
    saved = not _on_disk(healthy, settings) and _is_saved(healthy, settings)
    return Inputs((_log_set(abnormal, settings), *current), healthy if saved else _log_set(healthy, settings), saved)


def sample_folder(settings: Settings) -> Path:
    """A folder with the bundled sample, written on first use so that an installed wheel needs no data of its own."""
    folder = settings.home / "sample"
    if not folder.is_dir():
        from logwitness.simulation.sample import write_sample

        try:
            settings.home.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=settings.home) as scratch:
                write_sample(Path(scratch) / "sample")
                (Path(scratch) / "sample").rename(folder)
        except OSError as error:
            if not folder.is_dir():
                raise InputError(
                    f"{folder}: the sample cannot be written ({error.strerror}); set LOGWITNESS_HOME"
                ) from error
    return folder


def has_sample(paths: list[str], settings: Settings) -> bool:
    """Whether any of these files is one of the bundled sample's, byte for byte."""
    roots = (settings.data.resolve(), (settings.home / "sample").resolve())
    places = {
        path: Path(path).resolve().relative_to(root)
        for path in paths
        for root in roots
        if Path(path).parent.name in (*SAMPLE_SETS, "incidents") and Path(path).resolve().is_relative_to(root)
    }
    if not places:
        return False
    from logwitness.simulation.sample import write_sample

    with tempfile.TemporaryDirectory() as scratch:
        write_sample(Path(scratch))
        twins = {path: Path(scratch, place) for path, place in places.items()}
        return any(twin.is_file() and filecmp.cmp(path, twin, shallow=False) for path, twin in twins.items())


def read_ignore_file(path: Path | None) -> tuple[str, ...]:
    """The phrases of known noise: one a line, in any letter case, with `*` for anything and `#` for a comment."""
    if path is None:
        return ()
    try:
        lines = [line.strip().lower() for line in path.read_text(encoding="utf-8-sig").splitlines()]
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"--ignore {path}: {getattr(error, 'strerror', 'not UTF-8 text')}") from error
    phrases = tuple(line.replace("<*>", "*") for line in lines if line and not line.startswith("#"))
    if any(not phrase.strip("* ") for phrase in phrases):
        raise InputError(f"--ignore {path}: a line with only * would hide every message")
    return phrases


def _is_saved(name: str, settings: Settings) -> bool:
    from logwitness.analysis.scan import baselines

    return baselines.exists(name, settings.home)


def _on_disk(name: str, settings: Settings) -> str | None:
    if os.path.lexists(name):
        return name
    log_set = settings.data / "sources" / name
    return str(log_set) if name and "/" not in name and os.path.lexists(log_set) else None


def _log_set(name: str, settings: Settings) -> str:
    return _on_disk(name, settings) or (
        str(sample_folder(settings) / "sources" / name) if name in SAMPLE_SETS else name
    )
