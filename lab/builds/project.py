"""The format of `projects/*/*.toml`. In any text, `@name@`, `@item@` and `@Item@` vary from job to job."""

import tomllib
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from logwitness.domain.evidence import FaultClass

HERE = Path(__file__).parent


class Declared(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Cause(Declared):
    """How a program reports a fault. Every line that a pattern's match touches is a cause line."""

    program: str
    kind: FaultClass = "crash"
    patterns: tuple[str, ...]


class Fault(Declared):
    """A commit that breaks the job: a replacement (file, old, new), a shell command, or both."""

    cause: str
    edit: tuple[str, str, str] | None = None
    run: str = ""
    kind: FaultClass | None = None


class Pipeline(Declared):
    programs: tuple[str, ...]
    setup: tuple[str, ...]
    script: tuple[str, ...]
    # Commands that fail in every commit, and that a job may run without heeding the result.
    tolerated: tuple[str, ...]
    faults: dict[str, Fault]


class Project(Declared):
    name: str
    part: str
    debian: tuple[str, ...]
    # Each file begins with a line `--- PATH`. One that starts with `#!` is executable.
    files: str
    causes: dict[str, Cause]
    pipelines: dict[str, Pipeline]


def load_projects() -> dict[str, Project]:
    """Every project by name, the open ones first."""
    shared = tomllib.loads((HERE / "causes.toml").read_text())
    projects = {}
    for part in ("open", "locked"):
        for path in sorted((HERE / "projects" / part).glob("*.toml")):
            declared = tomllib.loads(path.read_text())
            declared["causes"] = shared | declared.get("causes", {})
            projects[path.stem] = Project(name=path.stem, part=part, **declared)
    return projects
