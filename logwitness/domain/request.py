"""One question, as every way in hands it to the graph."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Mode = Literal["react", "single", "rag", "multi"]
Domain = Literal["runtime", "knowledge"]

DEFAULT_QUESTION = "what went wrong?"
DEFAULT_THRESHOLD = 0.9


@dataclass(frozen=True)
class Request:
    """What to read, what to ask and who may answer."""

    query: str = DEFAULT_QUESTION
    compare: tuple[str, str] | None = None
    current_logs: tuple[str, ...] = ()
    since: str | None = None
    until: str | None = None
    timezone: str | None = None
    encoding: str | None = None
    ignore: Path | None = None
    definitions: tuple[Path, ...] = ()
    mode: Mode = "react"
    domain: Domain = "runtime"
    llm: str = "auto"
    classifier: str = "auto"
    threshold: float = DEFAULT_THRESHOLD
    engine: Literal["local", "ray"] = "local"
    show_prompt: bool = False
    baseline_offset: str | None = None
    metrics: tuple[str, ...] = ()

    @property
    def reads_logs(self) -> bool:
        """`single` asks nothing but the model, and `multi` asks both domains."""
        return self.mode == "multi" or (self.mode != "single" and self.domain == "runtime")

    @property
    def classifier_folder(self) -> Path | None:
        """Where the user's own classifier is, if one was named."""
        return None if self.classifier in ("auto", "none") else Path(self.classifier)
