"""Sentence embeddings: one `Embedder`, for the indexes and for memory, on either of two backends."""
