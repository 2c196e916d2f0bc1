"""Keeps what was made from the package's own files in `__pycache__`, on the same terms as Python keeps bytecode."""

import hashlib
import pickle
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import pydantic

Made = TypeVar("Made")


def compiled(kept: Path, sources: Iterable[Path], make: Callable[[], Made]) -> Made:
    """What `make` gives. The kept copy is used only if it is whole, and was made from these very sources."""
    digest = hashlib.sha256(f"{sys.version} {pydantic.VERSION}".encode())
    for path in sources:
        digest.update(f"\0{path}\0".encode(errors="replace") + path.read_bytes())

    def seal(pickled: bytes) -> bytes:
        return hashlib.sha256(digest.digest() + pickled).digest()

    with suppress(OSError):
        stored = kept.read_bytes()
        if stored.startswith(seal(pickled := stored[digest.digest_size :])):
            made: Made = pickle.loads(pickled)
            return made
    made = make()
    if not sys.dont_write_bytecode:
        with suppress(OSError):
            kept.parent.mkdir(exist_ok=True)
            kept.write_bytes(seal(pickled := pickle.dumps(made)) + pickled)
    return made
