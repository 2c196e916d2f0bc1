"""Exported classifiers, kept in the user's folder so that each adapter is exported once."""

import hashlib
import shutil
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from logwitness.errors import InputError, LogwitnessError, UnavailableError, missing_extra
from logwitness.execution.classifier.base import TOKENIZER, fetch_base
from logwitness.execution.classifier.manifest import ADAPTER, SHIPPED, Manifest, read_manifest
from logwitness.execution.classifier.network import Child
from logwitness.execution.classifier.runtime import GRAPH, Classifier, files_in

# Part of an export's name. Raise it when the graph changes, and every export is written again.
EXPORT_VERSION = 2
_TO_RUN = ("onnxruntime", "tokenizers")
_TO_EXPORT = (*_TO_RUN, "filelock", "huggingface_hub", "onnx", "safetensors")
# Opening a model takes ten times as long as using it, so `watch` and `serve` keep theirs.
_kept = lru_cache(maxsize=1)(Classifier)


def start(directory: Path | None, home: Path) -> Child | None:
    """Begin to load a prepared classifier in a child process, to be handed to `load`. That says what is amiss."""
    try:
        _require(_TO_RUN)
        exported = _exported(read_manifest(directory or SHIPPED), home)
        return Child(files_in(exported)) if exported.is_dir() else None
    except (LogwitnessError, OSError):
        return None


def load(directory: Path | None, home: Path, *, download: bool, started: Child | None = None) -> Classifier:
    """The classifier trained into `directory`, or the shipped one. Only with `download` is it prepared if need be."""
    _require(_TO_RUN)
    manifest = read_manifest(directory or SHIPPED)
    exported = _exported(manifest, home)
    if not exported.is_dir():
        if download:
            return prepare(directory, home)
        option = f" --classifier {directory}" if directory else ""
        raise UnavailableError(f"the classifier is not prepared yet: run logwitness train --prepare{option}")
    if started and started.files == files_in(exported):
        return Classifier(exported, manifest.temperature, manifest.adapter_sha256, started)
    return _kept(exported, manifest.temperature, manifest.adapter_sha256)


def prepare(directory: Path | None, home: Path) -> Classifier:
    """Fetch the base model and export the classifier into `home`, unless a sound export is there already."""
    _require(_TO_EXPORT)
    from filelock import FileLock

    directory = directory or SHIPPED
    manifest = read_manifest(directory)
    exported = _exported(manifest, home)
    try:
        exported.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(exported.parent / "export.lock"):
            if exported.is_dir():
                try:
                    return Classifier(exported, manifest.temperature, manifest.adapter_sha256)
                except UnavailableError:
                    shutil.rmtree(exported)
            _write(directory / ADAPTER, manifest, exported)
    except OSError as error:
        raise UnavailableError(f"the classifier cannot be exported to {exported.parent}: {error}") from error
    return Classifier(exported, manifest.temperature, manifest.adapter_sha256)


def _write(adapter: Path, manifest: Manifest, exported: Path) -> None:
    from safetensors import SafetensorError

    from logwitness.execution.classifier.export import export

    if not adapter.is_file() or hashlib.sha256(adapter.read_bytes()).hexdigest() != manifest.adapter_sha256:
        raise InputError(f"{adapter} is missing or is not the file that its manifest describes: copy or train it again")
    base = fetch_base(manifest.base, manifest.revision)
    with TemporaryDirectory(prefix="unfinished-", dir=exported.parent) as scratch:
        folder = Path(scratch) / "export"
        folder.mkdir()
        try:
            export(base, adapter, folder / GRAPH)
        except (SafetensorError, KeyError, ValueError) as error:
            raise InputError(f"the base model in {base} is damaged or does not fit {adapter}: {error}") from error
        shutil.copyfile(base / TOKENIZER, folder / TOKENIZER)
        folder.rename(exported)


def _exported(manifest: Manifest, home: Path) -> Path:
    identity = hashlib.sha256(f"{manifest.base} {manifest.revision} {manifest.adapter_sha256}".encode()).hexdigest()
    return home / "classifiers" / f"v{EXPORT_VERSION}-{identity[:16]}"


def _require(packages: tuple[str, ...]) -> None:
    if not all(find_spec(package) for package in packages):
        raise missing_extra("fast", "the classifier")
