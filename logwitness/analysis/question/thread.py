"""What a question can refer to: the logs, the diagnosis, and the answers so far."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

import polars as pl

from logwitness.analysis.case import Case
from logwitness.analysis.feedback.lessons import noise_of, says
from logwitness.analysis.query.counting import Counter
from logwitness.analysis.query.kinds import Kinds
from logwitness.analysis.query.matching import match
from logwitness.analysis.query.vocabulary import NotUnderstoodError
from logwitness.analysis.question.earlier import Earlier
from logwitness.analysis.redaction import safe
from logwitness.domain.draft import Draft
from logwitness.domain.query import Filter, Query
from logwitness.domain.record import LogRecord
from logwitness.domain.report import Answer

# A failure may be logged a little before the first line that the diagnosis cites.
_LEAD = timedelta(seconds=60)
# What is logged less often than this, and is not cited, may as well be a coincidence.
RECURRING = 3
# A kind has set in if the logs were without it for this many of its usual gaps.
_CALM_GAPS = 4


@dataclass(frozen=True)
class Thread:
    """All that one question is read against."""

    case: Case
    draft: Draft
    earlier: Earlier

    @property
    def kinds(self) -> Kinds:
        return self.earlier.kinds

    @property
    def answer(self) -> Answer | None:
        """The last answer, if there has been one since the diagnosis."""
        return next((answer for answer in reversed(self.earlier.answers) if not answer.declined), None)

    @property
    def query(self) -> Query | None:
        """The query that "those" and "and per minute?" build on."""
        return self.answer.query if self.answer else None

    def line(self, id: str) -> LogRecord:
        """The line that an evidence id names."""
        if record := self.case.ledger.record(id.upper()):
            return record
        what = "is a count, not a line" if id.upper() in self.case.ledger else "has not been cited"
        raise NotUnderstoodError(f"{safe(id.upper(), 20)} {what}")

    def lines(self, evidence: tuple[str, ...]) -> list[LogRecord]:
        """The lines among some evidence."""
        return [record for id in evidence if (record := self.case.ledger.record(id))]

    def that(self) -> LogRecord:
        """The line that "that" and "then" mean: the first that the last answer cited, or the diagnosis."""
        cited = [answer.evidence for answer in reversed(self.earlier.answers)]
        for evidence in (*cited, *(finding.evidence for finding in self.draft.findings)):
            if lines := self.lines(evidence):
                return lines[0]
        raise NotUnderstoodError('no line has been cited yet that "that" could mean')

    def like(self, record: LogRecord) -> Filter:
        """The records of the same kind as this one."""
        return Filter(templates=tuple(self.kinds.ids_of([record])))

    @cached_property
    def cause(self) -> LogRecord | None:
        """The line that the diagnosis blames."""
        blamed = self.lines(self.draft.findings[0].evidence) if self.draft.verdict == "diagnosed" else []
        return blamed[0] if blamed else None

    @cached_property
    def ignored(self) -> tuple[str, ...]:
        """The kinds that the user has called noise."""
        tests = [says(phrase) for phrase in noise_of(self.case)]
        return tuple(self.kinds.rows.filter(pl.any_horizontal(tests))["kind"].unique().sort()) if tests else ()

    @cached_property
    def trouble(self) -> Filter:
        """What "it" means: the alarming kinds that the diagnosis cites, and those that set in and then recur."""
        findings = self.draft.findings
        told = [one for one in findings if one.role != "observation"] or findings[:1]
        cited = self.lines(
            (*(id for one in told for id in one.evidence), *(link.evidence for link in self.draft.chain))
        )
        kind_of = dict(zip(cited, self.kinds.ids_of(cited), strict=True))
        kinds = self._alarming_kinds()
        seeds = kinds.filter(pl.col("kind").is_in(list(kind_of.values())))
        times = [record.time for record, kind in kind_of.items() if record.time and kind in seeds["kind"]]
        first, count = pl.col("first"), pl.col("count")
        calm = (first - pl.col("start")) / ((pl.col("last") - first) / (count - 1))
        follows = first >= min(times, default=datetime.max) - _LEAD
        fresh = kinds.filter(~pl.col("usual"), count >= RECURRING)
        fresh = fresh.filter(((calm > _CALM_GAPS) & pl.col("severe")) | ((calm > _CALM_GAPS / 2) & follows))
        if self.draft.verdict == "no_anomaly":
            fresh = fresh.clear()
        elif self.draft.verdict != "diagnosed" and fresh.height:
            seeds = seeds.filter(count >= RECURRING)
        chosen = pl.concat([seeds, fresh])
        if not (ids := set(chosen["kind"]) or set(kind_of.values())):
            raise NotUnderstoodError(
                "the diagnosis found no trouble that this could mean; name the lines that you mean"
            )
        # A kind that is always there belongs to the trouble only from the line that is cited.
        began = min([*times, *fresh["first"].drop_nulls()], default=None)
        earlier = began and chosen.filter(first < began - _LEAD).height
        return Filter(templates=tuple(sorted(ids)), since=began - _LEAD if began and earlier else None)

    @cached_property
    def began(self) -> datetime | None:
        """When the trouble did, if there is any."""
        if not self.draft.findings:
            return None
        began: datetime | None = (
            Counter(self.kinds, match(self.trouble, self.kinds)).table.select(pl.min("time")).item()
        )
        return began

    def _alarming_kinds(self) -> pl.DataFrame:
        rows = self.kinds.rows.filter("alarming", ~pl.col("kind").is_in(self.ignored))
        healthy = self.case.baseline.shapes if self.case.baseline else rows.clear()
        usual = rows.join(healthy, on=["shape", "status"], how="semi", nulls_equal=True)["kind"]
        kinds = rows.group_by("kind").agg(
            pl.sum("count"), pl.any("severe"), first=pl.min("first_time"), last=pl.max("last_time")
        )
        start = pl.lit(self.kinds.span and self.kinds.span[0], pl.Datetime("us"))
        return kinds.with_columns(usual=pl.col("kind").is_in(usual.implode()), start=start)
