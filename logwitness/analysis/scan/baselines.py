"""Saved baselines: the profile of a set of healthy logs in one file, so that they are read only once.

The file is a zip of `manifest.json` and three Parquet tables.
"""

import io
import json
import re
import tempfile
import zipfile
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl

from logwitness.analysis.scan import masks
from logwitness.analysis.scan.redacting import redacted
from logwitness.analysis.scan.summaries import FileSummary
from logwitness.analysis.scan.tables import Tables
from logwitness.errors import InputError
from logwitness.sources.inputs.files import Problem
from logwitness.sources.inputs.names import usual_name
from logwitness.sources.reading import LEVEL

FORMAT_VERSION = 1

_NAME = re.compile(r"\w[\w.-]{0,99}")
_SUFFIX = ".zip"
_TABLES = ("shapes", "timeline", "starts")
_DAMAGE = (OSError, zipfile.BadZipFile, KeyError, TypeError, ValueError, pl.exceptions.PolarsError)


@dataclass(frozen=True)
class Saved:
    """What a baseline holds."""

    files: list[FileSummary]
    problems: list[Problem]
    tables: Tables


def path_of(name: str, home: Path) -> Path:
    """Where the baseline of this name is, or would be."""
    if not _NAME.fullmatch(name):
        raise InputError(f"{name!r} cannot name a baseline: use up to 100 letters, digits, dots, dashes or underscores")
    return home / "baselines" / (name + _SUFFIX)


def exists(name: str, home: Path) -> bool:
    """Whether a baseline was saved under this name, which may be any text."""
    return bool(_NAME.fullmatch(name)) and path_of(name, home).is_file()


def names(home: Path) -> list[str]:
    """The saved baselines."""
    return sorted(path.stem for path in (home / "baselines").glob(f"*{_SUFFIX}") if _NAME.fullmatch(path.stem))


def save(name: str, home: Path, saved: Saved) -> Path:
    """Store a baseline with its secrets redacted, readable by its owner only. A failure leaves any old one whole."""
    path = path_of(name, home)
    manifest = {
        "version": FORMAT_VERSION,
        "masks": masks.MASKS_VERSION,
        "bucket_seconds": saved.tables.bucket_seconds,
        "files": [asdict(file) for file in saved.files],
        "problems": [asdict(problem) for problem in saved.problems],
    }
    tables = redacted(saved.tables)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
            draft = Path(folder, path.name)
            draft.touch(0o600)
            with zipfile.ZipFile(draft, "w") as archive:
                archive.writestr("manifest.json", json.dumps(manifest, default=datetime.isoformat, indent=1))
                for table in _TABLES:
                    data = io.BytesIO()
                    getattr(tables, table).cast({LEVEL: pl.String}).write_parquet(data)
                    archive.writestr(f"{table}.parquet", data.getvalue())
            draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot save the baseline in {path.parent}: {error.strerror}") from error
    return path


def load(name: str, home: Path) -> Saved:
    """The baseline that was saved under this name."""
    path = _existing(name, home)
    again = f"save it again with: logwitness baseline save {name} PATHS --force"
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read("manifest.json"))
            if (manifest["version"], manifest.get("masks")) != (FORMAT_VERSION, masks.MASKS_VERSION):
                raise InputError(f"the baseline {name} was saved by another version of logwitness; {again}")
            shapes, timeline, starts = (pl.read_parquet(archive.read(f"{table}.parquet")) for table in _TABLES)
        files = [_file(file) for file in manifest["files"]]
        # A baseline may be from when a service had its file's whole name, such as nginx-error.
        names = {file.service: usual_name(file.service) for file in files}
        current = pl.col("service").replace(names), pl.col("level").cast(LEVEL)
        tables = Tables(
            shapes.with_columns(current), timeline.with_columns(current), manifest["bucket_seconds"], starts
        )
        return Saved(
            [replace(file, service=names[file.service]) for file in files],
            [Problem(**p) for p in manifest["problems"]],
            tables,
        )
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged or unreadable ({error}); {again}") from error


def remove(name: str, home: Path) -> None:
    """Delete a saved baseline."""
    try:
        _existing(name, home).unlink()
    except OSError as error:
        raise InputError(f"cannot remove the baseline {name}: {error.strerror}") from error


def _existing(name: str, home: Path) -> Path:
    if not (path := path_of(name, home)).is_file():
        raise InputError(f"no baseline is saved as {name} (saved: {', '.join(names(home)) or 'none'})")
    return path


def _file(stored: dict[str, Any]) -> FileSummary:
    times = {name: stored[name] and datetime.fromisoformat(stored[name]) for name in ("first_time", "last_time")}
    fields: dict[str, Any] = {**stored, **times, "assumptions": tuple(stored["assumptions"]), "recheckable": False}
    return FileSummary(**fields)
