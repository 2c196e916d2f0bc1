"""The learned parts, which ship as one data file. `logwitness train --ranker` writes it."""

import gzip
import json
import struct
from base64 import b64decode, b64encode
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from pydantic_core import from_json

from logwitness.analysis.rank.trees import Trees
from logwitness.analysis.roles.reading import Linear, WordModel

SHIPPED = Path(__file__).with_name("ranker.json.gz")


@dataclass(frozen=True)
class Bars:
    """The probabilities from which it blames, says "high", and says that nothing is wrong."""

    blame: float
    high: float
    all_clear: float


@dataclass(frozen=True)
class Ranker:
    """`amiss`, `blame` and `other` give the odds that anything is wrong; if so, that the best candidate shows
    the cause; and if it does not, that another does.
    """

    words: WordModel
    # From DistilBERT's vector for a line to its roles, and the digest of the adapter whose vectors it was fitted to.
    role_head: Linear
    adapter: str
    trouble: Trees
    cause: Trees
    amiss: Linear
    blame: Linear
    other: Linear
    bars: Bars

    def save(self, path: Path) -> None:
        parts = asdict(self) | {"words": _packed(self.words)}
        path.write_bytes(gzip.compress(json.dumps(parts, separators=(",", ":")).encode(), mtime=0))


class _Rows(Mapping[str, Sequence[float]]):
    """The weights of each term, unpacked when it is asked for: there are some 44,000, and a question meets few."""

    def __init__(self, terms: Sequence[str], hundredths: bytes, width: int) -> None:
        self._terms, self._hundredths, self._layout = terms, hundredths, f"<{width}h"

    def __getitem__(self, term: str) -> list[float]:
        at = bisect_left(self._terms, term)
        if at == len(self._terms) or self._terms[at] != term:
            raise KeyError(term)
        offset = at * struct.calcsize(self._layout)
        return [weight / 100 for weight in struct.unpack_from(self._layout, self._hundredths, offset)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._terms)

    def __len__(self) -> int:
        return len(self._terms)


def _packed(words: WordModel) -> dict[str, object]:
    """The fit rounds each weight to hundredths, so 16 bits hold it exactly."""
    terms = sorted(words.weights)
    weights = [round(weight * 100) for term in terms for weight in words.weights[term]]
    hundredths = b64encode(struct.pack(f"<{len(weights)}h", *weights)).decode()
    return {"terms": terms, "hundredths": hundredths, "bias": words.bias}


def _unpacked(terms: Sequence[str], hundredths: str, bias: Sequence[float]) -> WordModel:
    return WordModel(_Rows(terms, b64decode(hundredths), len(bias)), bias)


@cache
def load_ranker(path: Path = SHIPPED) -> Ranker:
    parts = from_json(gzip.decompress(path.read_bytes()), cache_strings=False)
    kinds: dict[str, Callable[..., object]] = {"words": _unpacked, "trouble": Trees, "cause": Trees, "bars": Bars}
    kinds |= dict.fromkeys(("role_head", "amiss", "blame", "other"), Linear)
    return Ranker(**parts | {name: kind(**parts[name]) for name, kind in kinds.items()})
