"""What a model may do: read-only questions to the logs. Each result is made of ledger entries."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Annotated, Literal, NewType

import polars as pl
from langchain_core.tools import StructuredTool
from pydantic import Field

from logwitness.analysis.evidence.selection import filters
from logwitness.analysis.phrases import clock, counted, listed, times
from logwitness.analysis.question.window import read_moment
from logwitness.analysis.redaction import CUT, redact, safe
from logwitness.analysis.verify.claims.standing import Kind
from logwitness.config import Settings
from logwitness.domain.evidence import Level, Selector
from logwitness.domain.record import LogRecord
from logwitness.errors import InputError
from logwitness.nodes.agent.querying import Querying
from logwitness.nodes.agent.view import View, in_time_order, quoted
from logwitness.rag.opening import Opened, open_search

# The limits steer decoding. They are not checked afterwards, since hosted models are not told them.
Words = Annotated[str, Field(json_schema_extra={"maxLength": 80})]
Name = Annotated[str, Field(json_schema_extra={"maxLength": 40})]
# Its schema depends on the ids shown, so each turn supplies it.
Id = NewType("Id", str)
Line = Annotated[int, Field(ge=1, le=10**12)]
Least = Literal["any", "warning", "error"]

_LEVELS: dict[Least, tuple[Level, ...]] = {
    "any": (),
    "warning": ("warning", "error", "critical"),
    "error": ("error", "critical"),
}
# Enough to fold and still fill the largest result.
_MOST_READ = 400
_MOST_BY_MEANING = 8
_NEIGHBOURS = 6
_PAGE_LINES = 60
_PERIODS = 12
_MOST_GROUPS = 8
_ADDRESS = r"\b(\d{1,3}(?:\.\d{1,3}){3})\b"


class Toolbox:
    """The tools for one case. A mistake in the arguments raises `InputError`, whose message goes back to the model."""

    def __init__(self, view: View, settings: Settings, progress: Callable[[str, int, int], None] | None = None) -> None:
        self._view, self._settings, self._progress = view, settings, progress
        self._standing, self._case = view.standing, view.standing.case
        self.notes: list[str] = []
        """Fallbacks since they were last taken, to be shown as steps."""
        self.querying = Querying(view, self._moment)
        finding = (self.search, self.grep, self.read, self.context, self.follow)
        methods = (*finding, self.count, self.querying.query, self.baseline, self.never_ran)
        self.tools: dict[str, StructuredTool] = {
            method.__name__: StructuredTool.from_function(method) for method in methods
        }

    def search(self, text: Words, service: Name, level: Least, since: Name, until: Name) -> str:
        """Find lines that hold all these words, or else lines of like meaning."""
        selector = self._selector(text, service, level, since, until)
        if found := self._select(selector):
            return self._show(found, self._case.ledger.tally(selector).count)
        if not selector.all_of:
            return "No line matches."
        kinds, opened = self._meanings
        hits = [kinds[hit.position] for hit in opened.search.top(text, _MOST_BY_MEANING)]
        wider = selector.model_copy(update={"all_of": ()})
        alike = [self._select(wider.model_copy(update={"shapes": (kind.shape,)}), 1) for kind in hits]
        if not (records := [record for found in alike for record in found]):
            return "No line matches."
        shown = in_time_order(self._view.fit(dict.fromkeys(records), self._view.room.result_tokens))
        return f"No line has all those words. The nearest:\n{self._view.lines(shown)}"

    def grep(self, pattern: Words, service: Name, since: Name, until: Name) -> str:
        """Find lines that match a regular expression."""
        matches = pl.concat_str("raw", "detail", separator="\n", ignore_nulls=True).str.contains(f"(?im){pattern}")
        try:
            pl.DataFrame({"raw": [""], "detail": [""]}).select(matches)
        except pl.exceptions.ComputeError as error:
            raise InputError("the pattern is not a regular expression, or uses look-around") from error
        logs, chosen = self._case.incident, filters(self._selector("", service, "any", since, until), matches)
        found = self._standing.read(logs.records(**chosen, limit=_MOST_READ))
        # A pattern must not be a way to spell out a secret, so the line has to match as it is shown, too.
        shown = pl.DataFrame(
            {"raw": [redact(one.raw) for one in found], "detail": [redact(one.detail or "") for one in found]},
            {"raw": pl.String, "detail": pl.String},
        )
        kept = [one for one, holds in zip(found, shown.select(matches).to_series(), strict=True) if holds]
        if not kept:
            return "No line matches."
        return self._show(kept, logs.count(**chosen).item() if len(kept) == _MOST_READ else len(kept))

    def read(self, file: Words, line: Line) -> str:
        """Show a file from one of its lines on."""
        paths = [one.path for one in self._case.incident.files if f"/{one.path}".endswith(f"/{file.strip()}")]
        if len(paths) != 1:
            raise InputError(f"{counted(len(paths), 'file')} end in {safe(file, 80)}; give the name as it is listed")
        found = self._standing.between(paths[0], line, line + _PAGE_LINES)
        if not (shown := self._view.fit(found, self._view.room.result_tokens)):
            return "The file has no record there."
        return f"Lines {shown[0].line} to {shown[-1].end_line}:\n{self._view.lines(shown)}"

    def context(self, id: Id) -> str:
        """Show a line with those before and after it in its file."""
        near = self._view.fit(self._standing.around(self._record(id), _NEIGHBOURS), self._view.room.result_tokens)
        return self._view.lines(sorted(near, key=lambda other: other.line))

    def follow(self, request_id: Words) -> str:
        """Show every line that names a request, instance or address. An evidence id stands for the ids in its line."""
        name = safe(request_id, 200).strip(f" {CUT}")
        ids = tuple(sorted(self._record(name).ids)) if re.fullmatch(r"E\d+", name) else (name,)
        if not any(ids):
            raise InputError("there is no id to follow")
        selector = Selector(any_of=ids)
        found = self._select(selector)
        return self._show(found, self._case.ledger.tally(selector).count) if found else "No line names it."

    def count(self, text: Words, service: Name, level: Least, since: Name, until: Name) -> str:
        """Count exactly: in all, over time, and by service and address. An evidence id stands for lines like it."""
        selector = self._selector(text, service, level, since, until)
        ledger, logs = self._case.ledger, self._case.incident
        tally = ledger.tally(selector)
        summary = f"{counted(tally.count, 'record')} {self._describe(selector, text)}"
        if not tally.count:
            return self._view.measure(ledger.measure("count", summary, [tally]).id)
        seconds = logs.count(by=[pl.col("time").dt.truncate("1s")], **filters(selector)).drop_nulls()
        if seconds.height:
            summary += f", from {clock(seconds['time'][0])} to {clock(seconds['time'][-1])}"
        lines = [self._view.measure(ledger.measure("count", summary, [tally]).id)]
        lines += self._groups(selector, text) + [_over_time(seconds)] * (seconds.height > 1)
        return "\n".join([*lines, "The first:", self._view.lines(self._select(selector, 1))])

    def baseline(self, id: Id) -> str:
        """Say how often the healthy logs have lines like this one, and what they say."""
        record, healthy = self._record(id), self._case.baseline
        if healthy is None:
            return "There is no healthy baseline."
        event, ledger = self._standing.event(record), self._case.ledger
        if event and not event.covered:
            return "The healthy logs do not cover this source."
        selector = event.selector() if event else self._standing.kind(record).selector()
        now, before = ledger.tally(selector), ledger.tally(selector, "baseline")
        summary = f"lines like {id} were logged {times(now.count)} here and {times(before.count)} in the healthy logs"
        if event and before.count:
            summary += f", whose rate would give about {event.most_expected:.0f}"
        examples = (
            healthy.shapes.filter(pl.col("shape").cast(pl.String).is_in(selector.shapes))["example"].unique().sort()
        )
        twins = [f"    healthy: {quoted(text, self._view.room.line_characters)}" for text in examples.head(3)]
        return "\n".join(
            [self._view.measure(ledger.measure("count", summary, [now, before], record.service).id), *twins]
        )

    def never_ran(self, text: Words, service: Name) -> str:
        """Check that a service never logged these words. It counts only if that service's logs are here."""
        if not service.strip():
            raise InputError("name the service that should have logged it")
        selector = self._selector(text, service, "any", "", "")
        if found := self._select(selector):
            return f"It did run. {self._show(found, self._case.ledger.tally(selector).count)}"
        ledger, healthy = self._case.ledger, self._case.baseline
        tallies = [ledger.tally(selector)]
        summary = f"there is no record {self._describe(selector, text)}"
        if healthy and healthy.has_records:
            tallies.append(ledger.tally(selector, "baseline"))
            summary += f"; the healthy logs have {tallies[1].count}"
        return self._view.measure(ledger.measure("absence", summary, tallies, selector.services[0]).id)

    @cached_property
    def _meanings(self) -> tuple[list[Kind], Opened]:
        patterns = dict(self._case.incident.shapes.select(pl.col("shape").cast(pl.String), "pattern").iter_rows())
        kinds = list({kind.shape: kind for kind in self._standing.spreads}.values())
        opened = open_search([safe(patterns[kind.shape]) for kind in kinds], "runtime", self._settings, self._progress)
        self.notes += opened.notes
        return kinds, opened

    def _record(self, id: str) -> LogRecord:
        if record := self._case.ledger.record(id.strip()):
            return record
        raise InputError(f"{safe(id, 20)} is not the id of a log line")

    def _selector(self, text: str, service: str, level: Least, since: str, until: str) -> Selector:
        text = text.strip()
        if re.fullmatch(r"E\d+", text):
            record = self._record(text)
            event = self._standing.event(record)
            base = event.selector() if event else self._standing.kind(record).selector()
        else:
            words = [word for part in safe(text, 200).split() if (word := part.strip(f"\"'{CUT}"))]
            base = Selector(all_of=tuple(words), services=self._services(service), levels=_LEVELS[level])
        return base.model_copy(update={"since": self._moment(since, "since"), "until": self._moment(until, "until")})

    def _services(self, name: str) -> tuple[str, ...]:
        if (name := name.strip().lower()) in ("", "any", "all", "*"):
            return ()
        present = sorted({kind.service for kind in self._standing.spreads})
        family = self._case.catalogue.family
        found = [one for one in present if one.lower() == name] or [
            one for one in present if family(one) == family(name)
        ]
        if not found:
            here = quoted(listed(present, 12), 300)
            raise InputError(
                f"no logs of {safe(name, 40)} were collected, which shows nothing about it; there are {here}"
            )
        return tuple(found)

    def _moment(self, text: str, name: str) -> datetime | None:
        known = [signal.time for signal in self._standing.ranking.trouble.shares if signal.time]
        known += [file.last_time for file in self._case.incident.files if file.last_time]
        moment = read_moment(text.strip() or None, name, UTC, known[0].date() if known else None)
        return moment and moment.replace(tzinfo=moment.tzinfo or UTC)

    def _describe(self, selector: Selector, text: str) -> str:
        parts = [f"like {text.strip()}"] if selector.shapes else []
        parts += [f'with "{" ".join(selector.all_of)}"'] * bool(selector.all_of)
        parts += [f"from {listed(selector.services)}"] if selector.services else []
        parts += [f"at level {selector.levels[0]} or above"] if len(selector.levels) > 1 else []
        parts += [f"{name} {clock(at)}" for name, at in (("since", selector.since), ("until", selector.until)) if at]
        return " ".join(parts) or "in all"

    def _groups(self, selector: Selector, text: str) -> list[str]:
        """The commonest addresses and services, each a count of its own that can be cited and taken again."""
        ledger, logs, lines = self._case.ledger, self._case.incident, []
        for key, field in (
            (pl.col("raw").str.extract(_ADDRESS), "words"),
            (pl.col("service").cast(pl.String), "services"),
        ):
            groups = logs.count(by=[key.alias("group")], **filters(selector)).drop_nulls()
            if groups.height < (1 if field == "words" else 2):
                continue
            names = groups.sort("count", "group", descending=[True, False])["group"].to_list()
            most = 2 if self._view.room.brief else _MOST_GROUPS
            for name in names[:most]:
                tally = ledger.tally(selector.model_copy(update={field: (name,)}))
                summary = f"{counted(tally.count, 'record')} {self._describe(selector, text)}, of {name}"
                lines.append(self._view.measure(ledger.measure("count", summary, [tally]).id))
            lines += [f"and {len(names) - most} more"] * (len(names) > most)
        return lines

    def _select(self, selector: Selector, limit: int = _MOST_READ) -> list[LogRecord]:
        return self._standing.read(self._case.incident.records(**filters(selector), limit=limit))

    def _show(self, records: Sequence[LogRecord], total: int) -> str:
        """The first of each kind before any repeat, and what the baseline lacks before what it shares."""
        firsts = {self._standing.kind(record): record for record in reversed(records)}
        ranked = sorted(records, key=lambda r: (firsts[self._standing.kind(r)] is not r, self._standing.is_shared(r)))
        shown = in_time_order(self._view.fit(ranked, self._view.room.result_tokens))
        more = "; since and until reach the others" * (len(shown) < total)
        return f"{len(shown)} of {counted(total, 'record')}{more}:\n{self._view.lines(shown)}"


def _over_time(seconds: pl.DataFrame) -> str:
    first, last = seconds["time"][0], seconds["time"][-1]
    width = (last - first).total_seconds() // _PERIODS + 1
    counts = [0] * int((last - first).total_seconds() // width + 1)
    for time, count in seconds.iter_rows():
        counts[(time - first) // timedelta(seconds=width)] += count
    return f"In each {width:.0f} s from {first:%H:%M:%S}: {' '.join(map(str, counts))}"
