"""Joins search by meaning with keyword search into one ranking."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from logwitness.execution.embedding.embedder import Progress, Vector
from logwitness.rag.embedding import embed
from logwitness.rag.keywords import Keywords
from logwitness.rag.vectors import Vectors

# A text that shares every word of the query scores about 0.5 by keyword, and a close paraphrase about 0.5 by cosine,
# so the two are added as they are. A text below both floors is unrelated, and is not returned at any rank.
_MIN_COSINE = 0.25
_MIN_KEYWORD_SCORE = 0.05


@dataclass(frozen=True)
class Hit:
    """A text, by its position in the list that was searched."""

    position: int
    score: float
    cosine: float = 0.0


class Search:
    """Ranks some texts: by keyword alone, or by meaning too when given an embedding model."""

    def __init__(
        self,
        texts: Sequence[str],
        model: str | None = None,
        known: Mapping[str, Vector] | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.keywords = Keywords(texts)
        self._model = model
        self._vectors = Vectors.of(vectors_for(texts, model, known or {}, progress)) if model and texts else None

    def top(self, query: str, limit: int | None = None) -> list[Hit]:
        """The related texts, best first."""
        shared = self.keywords.scores(query)
        near = self._vectors.cosines(embed([query], self._model)[0]) if self._vectors and self._model else {}
        hits = [
            Hit(position, shared.get(position, 0.0) + near.get(position, 0.0), near.get(position, 0.0))
            for position in shared.keys() | near.keys()
            if shared.get(position, 0.0) >= _MIN_KEYWORD_SCORE or near.get(position, 0.0) >= _MIN_COSINE
        ]
        return sorted(hits, key=lambda hit: (-hit.score, hit.position))[:limit]


def vectors_for(
    texts: Sequence[str],
    model: str,
    known: Mapping[str, Vector],
    progress: Progress | None = None,
    *,
    download: bool = False,
) -> list[Vector]:
    """The vector of each text. Only those that are not yet known are embedded."""
    new = [text for text in dict.fromkeys(texts) if text not in known]
    made = dict(zip(new, embed(new, model, download=download, progress=progress), strict=True))
    return [known[text] if text in known else made[text] for text in texts]
