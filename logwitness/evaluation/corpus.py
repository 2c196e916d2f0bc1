"""Scores answers to the labelled incidents of the corpus."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel

from logwitness.corpus.incident import Incident
from logwitness.corpus.judging import Judgement, judge
from logwitness.domain.report import Report
from logwitness.domain.request import Request
from logwitness.evaluation.intervals import Interval, of_share

_TITLES = ("Right", "Wrong blames", "Wrong all-clears", '"High" is right', "Cause in first three")


class Share(BaseModel):
    """So many of so many, with the 95% interval."""

    count: int
    of: int
    interval: Interval

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.count}/{self.of} = {self.count / self.of:.0%} ({low:.0%} to {high:.0%})" if self.of else "-"


class CorpusScores(BaseModel):
    """For `all`, `recorded` and `written` incidents, a share for each field of a `Judgement`."""

    kinds: dict[str, dict[str, Share]]

    def __str__(self) -> str:
        rows = [["", *self.kinds]]
        rows += [
            [title, *(str(kind[name]) for kind in self.kinds.values())]
            for title, name in zip(_TITLES, Judgement._fields, strict=True)
        ]
        return "\n".join(f"{row[0]:<22}" + "".join(f"{cell:<30}" for cell in row[1:]).rstrip() for row in rows)


def judgements(incidents: Sequence[Incident], ask: Callable[[Request], Report]) -> Iterator[Judgement]:
    """Ask each incident's question of its files."""
    for incident in incidents:
        with TemporaryDirectory() as scratch:
            folder, label = incident.lay_out(Path(scratch).resolve()), incident.label
            sides = str(folder / "baseline"), str(folder / "logs")
            compares = label.healthy and incident.has_baseline
            request = Request(label.question, sides) if compares else Request(label.question, None, sides[1:])
            yield judge(ask(request), label, folder / "logs")


def summed(incidents: Sequence[Incident], judged: Sequence[Judgement]) -> CorpusScores:
    def share(kind: str, name: str) -> Share:
        pairs = zip(incidents, judged, strict=True)
        found = [getattr(one, name) for incident, one in pairs if kind in ("all", incident.label.kind)]
        count, of = found.count(True), len(found) - found.count(None)
        return Share(count=count, of=of, interval=of_share(count, of))

    kinds = ("all", "recorded", "written")
    return CorpusScores(kinds={kind: {name: share(kind, name) for name in Judgement._fields} for kind in kinds})
