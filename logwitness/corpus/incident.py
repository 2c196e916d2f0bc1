"""One labelled incident: its files, its question and its right answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator

from logwitness.domain.evidence import FaultClass
from logwitness.domain.report import Verdict

Mark = Literal["cause", "trigger", "symptom", "recovery", "change", "decoy", "noise", "ok"]
RIGHT_TO_BLAME: tuple[Mark, ...] = ("cause", "trigger")
# A citation of a longer record counts only for this many lines: citing everything is citing nothing.
LONGEST_CITATION = 60


class Label(BaseModel):
    """The contents of `case.json`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    kind: Literal["recorded", "written"]
    programs: tuple[str, ...]
    question: str
    verdict: Verdict
    # Whether the incident is asked with its healthy logs. Training reads it both ways.
    healthy: bool
    service: str = ""
    fault_class: FaultClass = "normal"
    missing: tuple[str, ...] = ()
    # For each file under logs/, the numbers of the lines that bear each mark.
    marks: dict[str, dict[Mark, tuple[int, ...]]] = {}

    @model_validator(mode="after")
    def _agrees_with_marks(self) -> Self:
        if (self.verdict == "diagnosed") != bool(self.lines(*RIGHT_TO_BLAME)):
            raise ValueError("an incident has a cause or trigger line if, and only if, it is `diagnosed`")
        if self.verdict == "no_anomaly" and self.lines("symptom"):
            raise ValueError("an incident with nothing wrong has no symptom line")
        return self

    def lines(self, *marks: Mark) -> set[tuple[str, int]]:
        """The file and line of everything that bears one of the marks."""
        return {(file, line) for file, marked in self.marks.items() for mark in marks for line in marked.get(mark, ())}


@dataclass(frozen=True)
class Incident:
    """A label, and the text of each file by its path under `logs/` or `baseline/`."""

    label: Label
    files: Mapping[str, bytes]

    @property
    def has_baseline(self) -> bool:
        return any(path.startswith("baseline/") for path in self.files)

    def lay_out(self, folder: Path) -> Path:
        """Write `case.json`, `logs/` and `baseline/` into the folder."""
        for path, contents in {**self.files, "case.json": self.label.model_dump_json().encode()}.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(contents)
        return folder
