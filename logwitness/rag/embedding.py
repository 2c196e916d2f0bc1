"""Sentence embeddings, through LlamaIndex's Hugging Face integration."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any

from logwitness.errors import UnavailableError, missing_extra

Vector = list[float]
Progress = Callable[[str, int, int], None]

_PACKAGES = ("faiss", "llama_index", "llama_index.embeddings", "llama_index.embeddings.huggingface",
             "llama_index.vector_stores", "llama_index.vector_stores.faiss")  # fmt: skip
_BATCH = 64


def installed() -> bool:
    """Whether the `rag` extra is there. Nothing heavy is imported to find out."""
    return all(find_spec(package) for package in _PACKAGES)


def embed(
    texts: Sequence[str], model: str, *, download: bool = False, progress: Progress | None = None
) -> list[Vector]:
    """A vector of length 1 for each text, so that a dot product is a cosine.

    `model` is a Hugging Face name or a folder, as in `Settings.embedding_model`. The network is used only if `download`
    is set and the model is not on this machine; otherwise a missing model or extra raises `UnavailableError`.
    """
    vectors: list[Vector] = []
    for start in range(0, len(texts), _BATCH):
        vectors += _embedder(model, download).get_text_embedding_batch(list(texts[start : start + _BATCH]))
        if progress:
            progress("Embedding", len(vectors), len(texts))
    return vectors


def _embedder(model: str, download: bool) -> Any:
    if not installed():
        raise missing_extra("rag", "Search by meaning")
    try:
        return _load(model, local=True)
    except (OSError, ValueError) as error:
        if not download:
            raise UnavailableError(
                f"the embedding model {model} is not on this machine: run logwitness index to download it"
            ) from error
    try:
        return _load(model, local=False)
    except (OSError, ValueError) as error:
        raise UnavailableError(
            f"the embedding model {model} could not be downloaded ({str(error).partition(chr(10))[0]}): "
            "check the network, or set LOGWITNESS_EMBEDDING_MODEL to a folder that holds it"
        ) from error


@cache
def _load(model: str, *, local: bool) -> Any:
    from huggingface_hub.constants import HF_HUB_CACHE
    from llama_index.embeddings.huggingface import HuggingFaceEmbedding
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    # LlamaIndex would keep a second copy of the model in a cache of its own.
    return HuggingFaceEmbedding(model, cache_folder=HF_HUB_CACHE, embed_batch_size=_BATCH, local_files_only=local)
