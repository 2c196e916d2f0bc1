"""A model's ONNX export, which is ready in a fraction of the time that torch takes to import."""

from pathlib import Path
from typing import Any

from logwitness.errors import UnavailableError
from logwitness.execution.embedding.embedder import Encode, Vector

_FILES = ("tokenizer.json", "onnx/model.onnx")
# What MiniLM was trained on. A template is rarely a quarter of it.
_MOST_TOKENS = 256


def load(model: str, revision: str | None, *, download: bool) -> Encode:
    """The mean of the model's token vectors."""
    import numpy

    tokenizer, session = _open(*_locate(model, revision, download))

    def one(text: str) -> Vector:
        tokens = tokenizer.encode(text)
        given = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
        inputs = {wanted.name: numpy.array([given[wanted.name]], numpy.int64) for wanted in session.get_inputs()}
        mean = session.run(None, inputs)[0][0].mean(axis=0)
        return list(map(float, mean / numpy.linalg.norm(mean)))

    return lambda texts: [one(text) for text in texts]


def _locate(model: str, revision: str | None, download: bool) -> list[Path]:
    if (folder := Path(model)).is_dir():
        if missing := [name for name in _FILES if not (folder / name).is_file()]:
            raise UnavailableError(f"the embedding model {model} has no {missing[0]}")
        return [folder / name for name in _FILES]
    from huggingface_hub import hf_hub_download

    return [Path(hf_hub_download(model, name, revision=revision, local_files_only=not download)) for name in _FILES]


def _open(vocabulary: Path, weights: Path) -> tuple[Any, Any]:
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
