"""The tool with which a model fills the same `Query` that the parser does."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Annotated, Literal

from pydantic import Field

from logwitness.analysis.query.kinds import Kinds
from logwitness.analysis.query.running import run
from logwitness.analysis.question.conditions import read_conditions
from logwitness.analysis.question.grounding import ground
from logwitness.analysis.question.words import Words
from logwitness.domain.draft import Draft
from logwitness.domain.query import Measure, Query
from logwitness.domain.report import Answer
from logwitness.nodes.agent.view import View

Text = Annotated[str, Field(json_schema_extra={"maxLength": 80})]
Name = Annotated[str, Field(json_schema_extra={"maxLength": 40})]
Asked = Literal["count", "distinct", "rate", "first", "last", "lines", "min", "max", "mean", "sum", "p50", "p95", "p99"]

_ROWS = 8


@dataclass
class Querying:
    """`answers` keeps each result by the id that stands for it."""

    view: View
    moment: Callable[[str, str], datetime | None]
    answers: dict[str, Answer] = field(default_factory=dict)

    @cached_property
    def _kinds(self) -> Kinds:
        return Kinds(self.view.standing.case)

    def with_rows(self, draft: Draft) -> Draft:
        """The draft, with the query and rows of the result that its answer cites."""
        cited = [self.answers[id] for id in (draft.answer.evidence if draft.answer else ()) if id in self.answers]
        if not (draft.answer and cited):
            return draft
        rows = {"reading": cited[0].reading, "query": cited[0].query, "table": cited[0].table}
        return replace(draft, answer=draft.answer.model_copy(update=rows))

    def query(
        self,
        where: Text,
        measure: Asked,
        of: Name,
        group: Name,
        order: Literal["", "most", "least", "earliest", "latest"],
        since: Name,
        until: Name,
    ) -> str:
        """Filter, group, measure and order the records, exactly."""
        said = read_conditions(Words.of(where), self._kinds)
        filter = ground(said.filter(), self._kinds, own_lines=said.own_lines, exact=True).filter
        times = {"since": self.moment(since, "since"), "until": self.moment(until, "until")}
        percentile = float(measure[1:]) if measure[1:].isdigit() else None
        taken: Measure = "percentile" if percentile else measure  # type: ignore[assignment]
        query = Query(
            filter=filter.model_copy(update=times),
            group=tuple(name.strip() for name in group.split(",") if name.strip()),
            measure=taken,
            of=of.strip() or None,
            percentile=percentile,
            order=order or None,
            limit=_ROWS if measure == "lines" else None,
        )
        answer, ledger = run(query, self._kinds), self.view.standing.case.ledger
        tallies = [tally for id in answer.evidence for tally in ledger[id].tallies]
        result = ledger.measure("count", answer.text.partition("\n")[0], tallies)
        self.answers[result.id] = answer
        records = [record for id in answer.evidence if (record := ledger.record(id))]
        shown = self.view.lines(self.view.fit(records, self.view.room.result_tokens)) if records else ""
        return f"{self.view.measure(result.id)}\n{shown}".rstrip()
