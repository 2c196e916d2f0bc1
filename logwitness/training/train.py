"""From labelled messages to a classifier's folder: split, fine-tune, calibrate, score, save."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from logwitness.errors import InputError, UnavailableError, missing_extra
from logwitness.execution.classifier.base import BASE, REVISION, TOKENIZER, fetch_base
from logwitness.execution.classifier.manifest import ADAPTER, MANIFEST, Manifest
from logwitness.training.dataset import read_dataset
from logwitness.training.examples import fingerprint, split
from logwitness.training.generated import from_catalogue, generate

_PACKAGES = ("torch", "transformers", "onnx", "onnxruntime")


@dataclass(frozen=True)
class Recipe:
    """How to train. `base` is a folder with a DistilBERT model, in place of the hub's."""

    epochs: int
    seed: int
    builtin: bool = True
    device: str = "auto"
    base: Path | None = None


def train(data: Sequence[Path], output: Path, recipe: Recipe, progress: Callable[[str, int, int], None]) -> Manifest:
    """Train a classifier into `output`. A classifier that is there already stays until the new one is whole."""
    if not all(find_spec(package) for package in _PACKAGES):
        raise missing_extra("train", "logwitness train")
    builtin = generate(recipe.seed) if recipe.builtin else generate(recipe.seed, ["unfamiliar"])
    # Never held out: an entry's phrases and explanation say one thing in several templates.
    known = from_catalogue(recipe.seed) if recipe.builtin else []
    training, held_out = split(read_dataset(data, progress) + builtin, recipe.seed, known)
    examples = [template[0] for template in held_out]
    if all(example.label == "unfamiliar" for example in examples):
        raise InputError("too few kinds of message to hold any out: give at least two different ones of some class")
    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{output} cannot be made a folder: {error.strerror}") from error
    if not os.access(output, os.W_OK):
        raise InputError(f"{output} is not writable")

    import torch
    from safetensors.numpy import save
    from tokenizers import Tokenizer

    from logwitness.training.calibration import fit_temperature, score
    from logwitness.training.fitting import fit, predict
    from logwitness.training.network import Network, has_bfloat16

    device = _device(recipe.device)
    name, revision = (str(recipe.base.resolve()), None) if recipe.base else (BASE, REVISION)
    base = fetch_base(name, revision)
    torch.manual_seed(recipe.seed)
    network = Network(base, device, half=has_bfloat16(device))
    tokenizer = Tokenizer.from_file(str(base / TOKENIZER))
    fit(network, tokenizer, training, recipe.epochs, recipe.seed, progress)
    logits = predict(network, tokenizer, examples, progress)
    temperature = fit_temperature(logits, examples)
    adapter = save(network.adapter())
    manifest = Manifest(
        base=name,
        revision=revision,
        adapter_sha256=hashlib.sha256(adapter).hexdigest(),
        data_sha256=fingerprint(training),
        temperature=temperature,
        seed=recipe.seed,
        epochs=recipe.epochs,
        templates=len(training),
        held_out=score(logits, examples, temperature),
    )
    _save(output, {ADAPTER: adapter, MANIFEST: f"{manifest.model_dump_json(indent=2)}\n".encode()})
    return manifest


def _device(asked: str) -> str:
    import torch

    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if asked == "auto":
        return next(name for name in present if present[name])
    if not present.get(asked):
        raise UnavailableError(f"torch finds no {asked} device: use --device cpu")
    return asked


def _save(output: Path, files: dict[str, bytes]) -> None:
    try:
        with TemporaryDirectory(prefix="unfinished-", dir=output) as scratch:
            for name, content in files.items():
                (Path(scratch) / name).write_bytes(content)
            for name in files:
                (Path(scratch) / name).replace(output / name)
    except OSError as error:
        raise InputError(f"the classifier cannot be written to {output}: {error.strerror}") from error
