"""Single messages, each with the role that it usually plays. They teach the words that the incidents do not have."""

from collections.abc import Iterator
from typing import NamedTuple, cast, get_args

from logwitness.corpus.parts import FOLDER
from logwitness.domain.evidence import Level


class Labelled(NamedTuple):
    program: str
    role: str
    level: Level | None
    text: str


def read_messages() -> Iterator[Labelled]:
    """Each line of `open/lines/` is `ROLE LEVEL TEXT`, under a heading `# PROGRAM`."""
    for path in sorted((FOLDER / "open" / "lines").glob("*.txt")):
        program = ""
        for line in filter(None, path.read_text(encoding="utf-8").split("\n")):
            if line.startswith("# "):
                program = line[2:].lower()
            else:
                role, level, text = line.split(" ", 2)
                yield Labelled(program, role, cast(Level, level) if level in get_args(Level) else None, text)
