"""Keyword search (BM25). It finds exact error names that embeddings blur, and needs no optional package."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from logwitness.analysis.text import stem, words

# BM25's usual constants: how fast repeats stop counting, and how much a long text is marked down.
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75
_FILLER = """
    a about after all also am an and any are as at be because been before but by can cannot could did do does for from
    get had has have how i if in into is it its just me more my no not now of on one only or our s should so some t than
    that the their them then there these they this to us was we were what when where which while who why will with would
    you your explain mean means happen happens happened happening going went wrong
"""


def terms(text: str) -> list[str]:
    """The stems of the words that say what a text is about."""
    filler = frozenset(_FILLER.split())
    return [stem(word) for word in words(text) if word not in filler]


def _named(text: str) -> list[str]:
    return [term for term in terms(text) if term.isalpha() and len(term) > 1]


class Keywords:
    """An inverted index over some texts."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts, self._size = texts, len(texts)
        self._postings: dict[str, list[tuple[int, float]]] = {}
        counts = [Counter(terms(text)) for text in texts]
        average = sum(count.total() for count in counts) / max(1, len(counts)) or 1
        for position, count in enumerate(counts):
            damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * count.total() / average)
            for term, times in count.items():
                self._postings.setdefault(term, []).append((position, times / (times + damping)))

    def scores(self, query: str) -> dict[int, float]:
        """For each text that shares a word with the query, its share of the best possible score, from 0 to 1."""
        weights = {term: self._rarity(term) for term in terms(query)}
        possible = sum(weights.values())
        scores: dict[int, float] = {}
        for term, weight in weights.items():
            for position, strength in self._postings.get(term, ()):
                scores[position] = scores.get(position, 0.0) + weight * strength / possible
        return scores

    def coverage(self, query: str, position: int) -> float:
        """How much of the query a text holds, from 0 to 1. Rare words count most, and numbers not at all."""
        held = set(terms(self._texts[position]))
        weights = {term: self._rarity(term) for term in _named(query)}
        return sum(weight for term, weight in weights.items() if term in held) / (sum(weights.values()) or 1)

    def quoted(self, query: str, position: int) -> int:
        """How many pairs of neighbouring words a text shares with the query, as when it quotes an error."""
        return len(set(pairwise(_named(query))) & set(pairwise(_named(self._texts[position]))))

    def _rarity(self, term: str) -> float:
        holders = max(1, len(self._postings.get(term, ())))
        return math.log(1 + (max(self._size, 1) - holders + 0.5) / (holders + 0.5))
