"""Any sentence-transformers model, through LlamaIndex's Hugging Face integration."""

from logwitness.execution.embedding.embedder import BATCH, Encode


def load(model: str, revision: str | None, *, download: bool) -> Encode:
    """The model with its own pooling, as its authors published it."""
    from huggingface_hub.constants import HF_HUB_CACHE
    from llama_index.embeddings.huggingface import HuggingFaceEmbedding
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    # LlamaIndex would keep a second copy of the model in a cache of its own.
    loaded = HuggingFaceEmbedding(
        model, cache_folder=HF_HUB_CACHE, embed_batch_size=BATCH, revision=revision, local_files_only=not download
    )
    return lambda texts: loaded.get_text_embedding_batch(list(texts))
