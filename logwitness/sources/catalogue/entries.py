"""The tables of a catalogue file; docs/formats.md describes each key."""

import re
from string import Formatter
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

from logwitness.domain.report import FaultClass

_lowered = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
Name = Annotated[str, _lowered]
Phrases = Annotated[
    tuple[Annotated[str, StringConstraints(to_lower=True, pattern=r"[^* ]")], ...],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]
Role = Annotated[Literal["cause", "failure", "symptom", "harmless", "change", "recovery"], _lowered]
Layer = Literal["host", "network", "storage", "database", "queue", "platform", "compute", "api", "proxy", "app"]


class Entry(BaseModel):
    """`group` is the folder of a built-in entry, and empty for a user's."""

    model_config = ConfigDict(frozen=True, extra="forbid", populate_by_name=True, defer_build=True)

    group: str = ""


class Service(Entry):
    """A program, what it relies on, and how to collect its logs."""

    name: Name
    aliases: Phrases = ()
    layer: Annotated[Layer, _lowered] = "app"
    depends_on: Phrases = ()
    provides: Phrases = ()
    clues: Phrases = ()
    collect: str | None = None


class Message(Entry):
    """A well-known message and what it means."""

    id: str
    match: Phrases
    role: Role
    explain: str
    unless: Phrases = ()
    only: Phrases = ()
    fault_class: Annotated[FaultClass | None, _lowered] = Field(default=None, validation_alias="class")
    points_to: Name | None = None
    # The service whose restart frees what has run out, or "self" for whichever logged it.
    restart: Name | None = None
    needs: str | None = None
    next: str | None = None
    after: Phrases = ()
    # A sentence about one occurrence, and for each of its slots the expressions that find the value in the lines.
    say: str | None = None
    find: dict[str, tuple[str, ...]] = {}

    @model_validator(mode="after")
    def _can_fill_slots(self) -> Self:
        if self.say:
            slots = {name for _, name, _, _ in Formatter().parse(self.say) if name is not None}
            if unknown := slots - {"service", "place", *self.find}:
                raise ValueError(f"`say` has {{{min(unknown)}}}, which `find` does not give")
        if not all(_has_one_group(pattern) for patterns in self.find.values() for pattern in patterns):
            raise ValueError("each expression in `find` must have one group")
        return self


class Expectation(Entry):
    """Once `start` is logged, one of `finish` should follow within some seconds."""

    name: Name
    service: Name
    start: Phrases
    finish: Phrases
    within: float = 300
    explain: str = ""


class Document(Entry):
    """One file. The readers validate its formats."""

    system: str = ""
    service: tuple[Service, ...] = ()
    message: tuple[Message, ...] = ()
    sequence: tuple[Expectation, ...] = ()
    format: object = None


def _has_one_group(pattern: str) -> bool:
    try:
        return re.compile(pattern).groups == 1
    except re.error:
        return False
