"""The embedder of the indexes."""

from logwitness.execution.embedding import llama_index
from logwitness.execution.embedding.embedder import Embedder

_PACKAGES = ("faiss", "llama_index", "llama_index.embeddings", "llama_index.embeddings.huggingface",
             "llama_index.vector_stores", "llama_index.vector_stores.faiss")  # fmt: skip
_EMBEDDER = Embedder(
    llama_index.load,
    _PACKAGES,
    extra="rag",
    purpose="Search by meaning",
    setting="LOGWITNESS_EMBEDDING_MODEL",
    command="logwitness index",
)
installed, embed = _EMBEDDER.installed, _EMBEDDER.embed
