"""A sum of small decision trees, as data."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

# A leaf is [value]. Any other node is [value, feature, threshold, node if at most that, node if above].
Node = Sequence[Any]


@dataclass(frozen=True)
class Trees:
    """Scores a row that has a value for each of `features`, in their order."""

    features: Sequence[str]
    roots: Sequence[Node]

    def score(self, row: Sequence[float]) -> float:
        total = 0.0
        for node in self.roots:
            while len(node) > 1:
                node = node[3] if row[node[1]] <= node[2] else node[4]
            total += node[0]
        return total

    def gains(self, row: Sequence[float]) -> Counter[str]:
        """What each feature added to the score by being high: the change in value at each fork that it decided."""
        gained: Counter[str] = Counter()
        for node in self.roots:
            while len(node) > 1:
                above = row[node[1]] > node[2]
                gained[self.features[node[1]]] += above * (node[3 + above][0] - node[0])
                node = node[3 + above]
        return gained
