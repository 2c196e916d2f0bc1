"""Vectors in LlamaIndex's FAISS store. The search is exact, and a vector's id is its position."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from logwitness.execution.embedding.embedder import Vector


class Vectors:
    """At least one vector, all of one length."""

    def __init__(self, store: Any) -> None:
        self._store = store

    @classmethod
    def of(cls, vectors: Sequence[Vector]) -> Self:
        """A store in memory."""
        import faiss
        from llama_index.core.schema import TextNode
        from llama_index.vector_stores.faiss import FaissVectorStore

        store = FaissVectorStore(faiss_index=faiss.IndexFlatIP(len(vectors[0])))
        store.add([TextNode(embedding=vector) for vector in vectors])
        return cls(store)

    @classmethod
    def read(cls, path: Path) -> Self:
        """The store that `write` left in a file."""
        from llama_index.vector_stores.faiss import FaissVectorStore

        return cls(FaissVectorStore.from_persist_path(str(path)))

    def write(self, path: Path) -> None:
        """Save in FAISS's own format, which holds numbers and no code."""
        self._store.persist(str(path))

    def all(self) -> list[Vector]:
        """Every vector, in order."""
        vectors: list[Vector] = self._store.client.reconstruct_n(0, self._store.client.ntotal).tolist()
        return vectors

    def cosines(self, vector: Vector) -> dict[int, float]:
        """How near each stored vector is to this one, by position."""
        from llama_index.core.vector_stores.types import VectorStoreQuery

        found = self._store.query(VectorStoreQuery(query_embedding=vector, similarity_top_k=self._store.client.ntotal))
        return {int(position): float(cosine) for position, cosine in zip(found.ids, found.similarities, strict=True)}
