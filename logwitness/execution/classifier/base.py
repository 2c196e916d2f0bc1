"""The pretrained model under every adapter: from the hub, or from a folder of the user's."""

import json
from pathlib import Path

from logwitness.errors import InputError, UnavailableError

BASE = "distilbert/distilbert-base-uncased"
# An adapter fits only the weights that it was trained on.
REVISION = "12040accade4e8a0f71eabdb258fecc2e7e948be"
CONFIG, TOKENIZER, WEIGHTS = FILES = ("config.json", "tokenizer.json", "model.safetensors")


def fetch_base(base: str, revision: str | None) -> Path:
    """The folder that holds the model's files. Without a revision, `base` is that folder already."""
    folder = _download(base, revision) if revision else Path(base)
    if missing := [name for name in FILES if not (folder / name).is_file()]:
        raise UnavailableError(f"the base model in {folder} has no {missing[0]}")
    try:
        config = json.loads((folder / CONFIG).read_bytes())
    except ValueError as error:
        raise InputError(f"{folder / CONFIG} is not JSON: {error}") from error
    if not isinstance(config, dict) or (config.get("model_type"), config.get("activation")) != ("distilbert", "gelu"):
        raise InputError(f"{folder} does not hold a DistilBERT model")
    return folder


def _download(base: str, revision: str) -> Path:
    import httpx2
    from huggingface_hub import hf_hub_download

    try:
        paths = [hf_hub_download(base, name, revision=revision) for name in FILES]
    except (OSError, ValueError, RuntimeError, httpx2.HTTPError) as error:
        raise UnavailableError(
            f"{base} cannot be downloaded ({type(error).__name__}): run logwitness train --prepare when online"
        ) from error
    return Path(paths[0]).parent
