"""Uploaded logs on disk, in a temporary folder that only the server's user can read."""

import codecs
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from starlette.datastructures import UploadFile

from logwitness.errors import InputError

_PREFIX = "logwitness-upload-"
_LONGEST_NAME, _DEEPEST = 120, 5
_BLOCK = 1 << 16


def new_folder() -> Path:
    return Path(tempfile.mkdtemp(prefix=_PREFIX))


def delete_folder(folder: Path | None) -> None:
    """Only one that `new_folder` made."""
    if folder and folder.name.startswith(_PREFIX):
        shutil.rmtree(folder, ignore_errors=True)


def are_blank(files: Sequence[UploadFile]) -> bool:
    """Whether none of them has anything but white space."""
    for file in files:
        blocks = iter(lambda stream=file.file: stream.read(_BLOCK), b"")  # type: ignore[misc]
        has_text = any(block.removeprefix(codecs.BOM_UTF8).strip() for block in blocks)
        file.file.seek(0)
        if has_text:
            return False
    return True


def save(files: Sequence[UploadFile], folder: Path) -> None:
    """Names tell the service, so they are kept, but lead nowhere outside. A second of one name gets a folder."""
    try:
        for number, file in enumerate(files):
            written = re.split(r"[/\\]", file.filename or "")
            parts = [re.sub(r"[^\w.@+-]", "_", part)[-_LONGEST_NAME:].lstrip(".") for part in written]
            name = Path(*[part for part in parts if part][-_DEEPEST:] or ["upload.log"])
            path = folder / f"({number})" / name if (folder / name).exists() else folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as kept:
                shutil.copyfileobj(file.file, kept)
    except OSError as error:
        raise InputError(f"the upload cannot be kept: {error.strerror}") from error
