"""What an embedder is: how its model is found, pinned and fetched, and what is said when it cannot be."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import Protocol

from logwitness.errors import UnavailableError, missing_extra

Vector = list[float]
Progress = Callable[[str, int, int], None]
Encode = Callable[[Sequence[str]], list[Vector]]

BATCH = 64


class Load(Protocol):
    """A backend. It raises `OSError` or `ValueError` if the model is not to be had."""

    def __call__(self, model: str, revision: str | None, *, download: bool) -> Encode: ...

    def __hash__(self) -> int: ...


@dataclass(frozen=True)
class Embedder:
    """A backend, with the extra, setting and command that a user needs to make it work."""

    load: Load
    packages: tuple[str, ...]
    extra: str
    purpose: str
    setting: str
    command: str

    def installed(self) -> bool:
        """Whether the extra is there. Nothing heavy is imported to find out."""
        return all(map(find_spec, self.packages))

    def require_extra(self) -> None:
        """Fail unless it is."""
        if not self.installed():
            raise missing_extra(self.extra, self.purpose)

    def embed(
        self, texts: Sequence[str], model: str, *, download: bool = False, progress: Progress | None = None
    ) -> list[Vector]:
        """A vector of length 1 for each text, so that a dot product is a cosine."""
        vectors: list[Vector] = []
        for start in range(0, len(texts), BATCH):
            vectors += self.open(model, download=download)(texts[start : start + BATCH])
            if progress:
                progress("Embedding", len(vectors), len(texts))
        return vectors

    def open(self, model: str, *, download: bool = False) -> Encode:
        """`model` is a folder, or a hub name with an optional `@revision`.

        The network is used only if `download` is set and the model is not on this machine. Raises `UnavailableError`.
        """
        self.require_extra()
        try:
            return _loaded(self.load, model, False)
        except (OSError, ValueError) as error:
            if not download:
                raise UnavailableError(
                    f"the embedding model {model} is not on this machine: run {self.command} to download it"
                ) from error
        try:
            return _loaded(self.load, model, True)
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise UnavailableError(
                f"the embedding model {model} could not be downloaded ({cause}): "
                f"check the network, or set {self.setting} to a folder that holds it"
            ) from error


@cache
def _loaded(load: Load, model: str, download: bool) -> Encode:
    from logwitness.execution.models import pinned

    return load(*pinned(model), download=download)
