"""The embedder of memory, and the form in which the ledger keeps its vectors."""

import struct
from collections.abc import Sequence

from logwitness.execution.embedding import onnx
from logwitness.execution.embedding.embedder import Embedder

_EMBEDDER = Embedder(
    onnx.load,
    ("faiss", "huggingface_hub", "numpy", "onnxruntime", "tokenizers"),
    extra="memory",
    purpose="Recall by meaning",
    setting="LOGWITNESS_MEMORY_MODEL",
    command="logwitness memory index",
)
require_extra, locate = _EMBEDDER.require_extra, _EMBEDDER.open


def encode(texts: Sequence[str], model: str) -> list[bytes]:
    """Each text as float32 numbers of length 1. Never downloads; raises `UnavailableError` with the fix."""
    return [struct.pack(f"<{len(vector)}f", *vector) for vector in _EMBEDDER.embed(texts, model)]
