"""Reads models.toml: the providers, model names and hub revisions."""

import tomllib
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue

Trust = Literal["small", "capable"]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class SettingNames(_Table):
    """The settings that hold a provider's key, address and model."""

    key: str = ""
    url: str
    model: str


class Provider(_Table):
    """A service that `--llm` can name. `url` and `model` are defaults; `path` is what its address must end in."""

    client: Literal["openai", "anthropic", "bedrock"] = "openai"
    settings: SettingNames
    url: str | None = None
    path: str = ""
    model: str | None = None
    trust: Trust = "small"
    hosted: bool = True
    lists_models: bool = True
    length_field: str = "max_completion_tokens"
    extra_body: dict[str, JsonValue] = {}


class Family(_Table):
    """Hosted models whose size is not published."""

    pattern: str
    trust: Trust


class OllamaModel(_Table):
    """A model with a short name."""

    billions: float
    tags: tuple[str, ...]


class LocalModel(_Table):
    """Where the weights of `--llm local` come from."""

    repository: str
    file: str


class Models(_Table):
    """The whole file."""

    capable_from_billions: float
    families: tuple[Family, ...]
    local: LocalModel
    thinking_levels: dict[str, Literal["low", "medium", "high"]]
    ollama: dict[str, OllamaModel]
    providers: dict[str, Provider]
    revisions: dict[str, str]


@cache
def models() -> Models:
    """The file, read once."""
    return Models.model_validate(tomllib.loads(files(__package__).joinpath("models.toml").read_text(encoding="utf-8")))


def pinned(model: str) -> tuple[str, str | None]:
    """A hub name, and the revision to fetch: the one after an `@`, or the one that was tested. A folder has none."""
    if (folder := Path(model).expanduser()).is_dir():
        return str(folder), None
    name, _, revision = model.partition("@")
    return name, revision or models().revisions.get(name)
