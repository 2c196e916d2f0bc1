"""A trained classifier on disk: a folder with `manifest.json` and `adapter.safetensors`."""

import json
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from logwitness.domain.report import FaultClass
from logwitness.errors import InputError

MANIFEST_VERSION = 1
MANIFEST = "manifest.json"
ADAPTER = "adapter.safetensors"
SHIPPED = Path(__file__).parent / "shipped"

# The model's outputs, in order. The last takes the probability of text that is no log message, and is never reported.
Label = FaultClass | Literal["unfamiliar"]
CLASSES: tuple[FaultClass, ...] = ("normal", "overload", "crash", "intrusion", "config", "dependency", "exhaustion")
LABELS: tuple[Label, ...] = (*CLASSES, "unfamiliar")


class Scores(BaseModel, defer_build=True):
    """How a model did on templates that it was not trained on. `confusion[truth][predicted]` is a count."""

    examples: int
    accuracy: float
    keyword_accuracy: float
    calibration_error: float
    confusion: dict[Label, dict[Label, int]]


class Manifest(BaseModel, defer_build=True):
    """What the adapter was trained from, and how its output becomes a probability."""

    version: int = MANIFEST_VERSION
    base: str
    revision: str | None
    adapter_sha256: str
    data_sha256: str = ""
    temperature: Annotated[float, Field(gt=0, allow_inf_nan=False)]
    seed: int
    epochs: int
    templates: int
    held_out: Scores


def read_manifest(directory: Path) -> Manifest:
    """The manifest in a folder that `logwitness train` wrote."""
    path = directory / MANIFEST
    try:
        document = json.loads(path.read_bytes())
        if isinstance(document, dict) and document.get("version") != MANIFEST_VERSION:
            raise InputError(
                f"{path} has version {document.get('version')!r}, and this logwitness reads {MANIFEST_VERSION}: "
                "upgrade logwitness or train again"
            )
        return Manifest.model_validate(document)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; give a folder that logwitness train wrote") from error
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, first['loc'])) or 'contents'}: {first['msg']}") from error
    except ValueError as error:
        raise InputError(f"{path} is not JSON: {error}") from error
