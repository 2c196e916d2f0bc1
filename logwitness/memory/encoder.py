"""Sentence embeddings through ONNX Runtime, which is ready in a fraction of the time that torch takes to import."""

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from logwitness.errors import UnavailableError, missing_extra

_PACKAGES = ("faiss", "huggingface_hub", "numpy", "onnxruntime", "tokenizers")
_FILES = ("tokenizer.json", "onnx/model.onnx")
# What MiniLM was trained on. A template is rarely a quarter of it.
_MOST_TOKENS = 256


def encode(texts: Sequence[str], model: str) -> list[bytes]:
    """Each text as float32 numbers of length 1. Never downloads; raises `UnavailableError` with the fix."""
    tokenizer, session = _load(*locate(model))
    import numpy

    vectors = []
    for text in texts:
        tokens = tokenizer.encode(text)
        given = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
        inputs = {wanted.name: numpy.array([given[wanted.name]], numpy.int64) for wanted in session.get_inputs()}
        mean = session.run(None, inputs)[0][0].mean(axis=0)
        vectors.append((mean / numpy.linalg.norm(mean)).astype("<f4").tobytes())
    return vectors


def require_extra() -> None:
    """Fail unless the `memory` extra is installed. Nothing heavy is imported to find out."""
    if not all(map(find_spec, _PACKAGES)):
        raise missing_extra("memory", "Recall by meaning")


def locate(model: str, *, download: bool = False) -> list[Path]:
    """The model's files, in the folder of that name or in the hub's cache."""
    require_extra()
    if (folder := Path(model).expanduser()).is_dir():
        if missing := [name for name in _FILES if not (folder / name).is_file()]:
            raise UnavailableError(f"the embedding model {model} has no {missing[0]}")
        return [folder / name for name in _FILES]
    from huggingface_hub import hf_hub_download

    try:
        return [Path(hf_hub_download(model, name, local_files_only=not download)) for name in _FILES]
    except (OSError, ValueError) as error:
        if download:
            cause = str(error).partition("\n")[0]
            fix = "set LOGWITNESS_MEMORY_MODEL to a folder that holds it"
            raise UnavailableError(f"the embedding model {model} could not be downloaded ({cause}): {fix}") from error
        raise UnavailableError(f"the embedding model {model} is not here: run logwitness memory index") from error


@cache
def _load(vocabulary: Path, weights: Path) -> tuple[Any, Any]:
    import onnxruntime
    from tokenizers import Tokenizer

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # One short text at a time, on a machine that is already in trouble.
    try:
        tokenizer = Tokenizer.from_file(str(vocabulary))
        session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # Neither library has a narrower class for a damaged file.
        cause = str(error).partition("\n")[0]
        raise UnavailableError(f"the embedding model in {vocabulary.parent} cannot be loaded: {cause}") from error
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MOST_TOKENS)
    return tokenizer, session
