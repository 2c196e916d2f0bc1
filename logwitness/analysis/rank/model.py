"""The learned parts, which ship as one data file. `logwitness train --ranker` writes it."""

import gzip
import json
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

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
        path.write_bytes(gzip.compress(json.dumps(asdict(self), separators=(",", ":")).encode(), mtime=0))


@cache
def load_ranker(path: Path = SHIPPED) -> Ranker:
    parts = json.loads(gzip.decompress(path.read_bytes()))
    kinds: dict[str, type] = {"words": WordModel, "trouble": Trees, "cause": Trees, "bars": Bars}
    kinds |= dict.fromkeys(("role_head", "amiss", "blame", "other"), Linear)
    return Ranker(**parts | {name: kind(**parts[name]) for name, kind in kinds.items()})
