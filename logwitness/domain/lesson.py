"""Something that a user said about an answer, as the feedback file keeps it."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from logwitness.domain.evidence import Model, Moment

LessonKind = Literal["noise", "cause", "wrong"]


class Lesson(Model):
    """Only `kind` and `phrase` are needed to act on it. The rest says where it came from, and lets it be exported."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    kind: LessonKind
    # As in an ignore file: any letter case, with `*` for anything.
    phrase: Annotated[str, Field(pattern=r"[^*\s]")]
    note: str = ""
    service: str = ""
    said: Moment | None = None
    question: str = ""
    # The line that it was said of, and the logs of that investigation. Paths start at the feedback file's folder.
    example: str = ""
    path: str = ""
    line: int = 0
    logs: tuple[str, ...] = ()
    baseline: tuple[str, ...] = ()
