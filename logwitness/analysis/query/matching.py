"""Finds the kinds of message that pass a filter, and the selectors that count exactly those."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import polars as pl

from logwitness.analysis.evidence.selection import filters
from logwitness.analysis.query.kinds import Kinds, readable
from logwitness.analysis.query.vocabulary import Event, NotUnderstoodError, Term, term_for, vocabulary
from logwitness.analysis.redaction import safe
from logwitness.analysis.scan.tables import GROUP_COLUMNS
from logwitness.domain.evidence import Selector
from logwitness.domain.query import Filter
from logwitness.errors import InputError

_TEXT = pl.col("text")
_LEVEL = pl.col("level").cast(pl.String)
_DENIED = r"(?:not|never|no|without|cannot|can't|couldn't|didn't|skip(?:ped|ping)?)(?: (?:be|been|yet|to))?"
_FAILED = r"(?:fail(?:ed|ure|ing|s)?|unable|error)"
_CLOSE = r"[^a-z]*(?:[a-z]+[^a-z]+){0,3}"
_A_REQUEST = r"\b(?:GET|HEAD|POST|PUT|PATCH|DELETE) \"?(?:/|https?:)"


@dataclass(frozen=True)
class Match:
    """The selectors choose no record twice. `rows` are the rows of `Kinds.rows` that they choose from."""

    selectors: tuple[Selector, ...]
    rows: pl.DataFrame


def match(filter: Filter, kinds: Kinds) -> Match:
    """Raises `NotUnderstoodError` where the records cannot be selected exactly."""
    rows = matching_rows(filter, kinds)
    base = Selector(
        all_of=filter.text,
        words=filter.ids,
        none_of=tuple(word for other in filter.without for word in (*other.ids, *other.text)),
        slower_than=filter.slower_than,
        since=filter.since,
        until=filter.until,
    )
    return Match(tuple(_selectors(rows, kinds.rows, base)), rows)


def finds(filter: Filter, kinds: Kinds) -> bool:
    """Whether any record passes."""
    if not (filter.ids or filter.text or filter.since or filter.until or filter.slower_than or filter.without):
        return not matching_rows(filter, kinds).is_empty()
    logs = kinds.case.incident
    return any(logs.records(limit=1, **filters(selector)).height for selector in match(filter, kinds).selectors)


def matching_rows(filter: Filter, kinds: Kinds) -> pl.DataFrame:
    """The rows that pass all that a profile can tell: everything but times, ids, text and durations."""
    rows = kinds.rows.filter(_plain_tests(filter, kinds))
    terms = [term_for(word) for word in filter.about]
    if filter.event and filter.event not in vocabulary().events:
        raise InputError(f"{safe(filter.event, 80)!r} is not an event; there are {', '.join(vocabulary().events)}")
    event = vocabulary().events.get(filter.event or "")
    _refuse_hidden_matches(rows, terms, event, kinds)
    if event:
        rows = _by_event(rows, event)
    if filter.levels:
        rows = rows.filter(_level_test(filter))
    rows = _by_terms(rows, terms, filter, kinds)
    for other in filter.without:
        if not (other.ids or other.text):
            rows = rows.join(matching_rows(other, kinds), on=GROUP_COLUMNS, how="anti", nulls_equal=True)
    return rows


def codes(statuses: Collection[str]) -> list[int]:
    """Every status that codes such as 502 and 5xx stand for."""
    return [code for code in range(100, 600) if str(code) in statuses or f"{code // 100}xx" in statuses]


def services_of(filter: Filter, kinds: Kinds) -> list[str]:
    """The services in the logs that the filter's names stand for."""
    present = set(kinds.rows["service"].unique())
    named = (
        {name} if name in present and filter.templates else kinds.names.get(name.lower(), ())
        for name in filter.services
    )
    return sorted({service for services in named for service in services})


def mentions(term: Term) -> pl.Expr:
    """Whether a row has the term in its message or, for a plain word, in the name of its service."""
    test = says(term.logged)
    if term.name == "exception":
        return test | (pl.col("site") != "")
    unsplit = pl.concat_str("service", "pattern", separator=" ").str.to_lowercase()
    return test if term.known else test | says(term.logged, unsplit)


def says(pattern: str, text: pl.Expr = _TEXT) -> pl.Expr:
    """Whether readable text has these whole words."""
    return text.str.contains(rf"(?:^|[^a-z])(?:{pattern})(?:$|\b|[^a-z])")


def _plain_tests(filter: Filter, kinds: Kinds) -> pl.Expr:
    file = pl.col("file")
    tests = [file.is_not_null()]
    if filter.files:
        tests.append(pl.any_horizontal(file.is_in(filter.files), *(file.str.ends_with(f"/{n}") for n in filter.files)))
    if filter.statuses:
        tests.append(pl.col("status").is_in(codes(filter.statuses)))
    if filter.templates:
        tests.append(pl.any_horizontal(pl.col("kind", "shape", "template").is_in(filter.templates)))
    if filter.requests:
        tests.append(pl.col("status").is_not_null() | pl.col("pattern").str.contains(_A_REQUEST))
    if filter.alarming:
        tests.append(pl.col("alarming"))
    if filter.services:
        test = pl.col("service").is_in(pl.Series(services_of(filter, kinds), dtype=pl.String).implode())
        for name in filter.services if filter.or_named else ():
            test |= says(_spellings(name, kinds))
        tests.append(test)
    return pl.all_horizontal(tests)


def _spellings(name: str, kinds: Kinds) -> str:
    """All that lines may call a service: its name and, if it is known, its aliases and clues."""
    known = kinds.case.catalogue.services.get(kinds.case.catalogue.names.get(name.lower(), ""))
    others = (known.name, *known.aliases) if known and not name.lower().startswith(f"{known.name}-") else ()
    return "|".join(pl.escape_regex(one.lower().replace("_", " ")) for one in (name, *others))


def _level_test(filter: Filter) -> pl.Expr:
    """Syslog and many plain logs have no levels; there, a record that calls itself an error or a warning is one."""
    test = _LEVEL.is_in(filter.levels).fill_null(False)
    for level, said in (("error", "error|fatal"), ("critical", "fatal|critical"), ("warning", "warn|warning")):
        if level in filter.levels and not filter.templates:
            test |= _LEVEL.is_null() & says(said)
    if "error" in filter.levels:
        test |= _LEVEL.is_null() & (pl.col("status") >= 500).fill_null(False)
        if filter.about or filter.text or filter.ids:
            test |= (says("error") & pl.col("alarming")) | (pl.col("status") >= 500).fill_null(False)
    return test


def _by_event(rows: pl.DataFrame, event: Event) -> pl.DataFrame:
    tier = pl.coalesce(pl.when(says(pattern)).then(at) for at, pattern in enumerate(event.logged))
    rows = rows.with_columns(tier=tier).drop_nulls("tier")
    best = pl.col("tier").min()
    return rows.filter(pl.col("tier") == (best if event.alone else best.over("service"))).drop("tier")


def _by_terms(rows: pl.DataFrame, terms: list[Term], filter: Filter, kinds: Kinds) -> pl.DataFrame:
    troubled = bool(filter.levels or filter.statuses or filter.alarming) or any(term.trouble for term in terms)
    narrowed = terms[1:] or filter.services or filter.ids or filter.text or filter.files or filter.templates
    # "Failed" is narrowed last, so that where no line has the word, the errors among the rest can stand for it.
    for term in sorted(terms, key=lambda term: (term.name == "failed", _is_action(term))):
        test = mentions(term)
        if term.name == "ran":
            test |= pl.col("service").is_in(pl.Series(services_of(filter, kinds), dtype=pl.String).implode())
        kept = rows.filter(test)
        if term.name == "failed" and kept.is_empty() and narrowed:
            kept = rows.filter("severe")
        if term.known and (not troubled or term.trouble):
            kept = kept.filter(~says(rf"{_DENIED} (?:{term.logged})"))
        rows = _done(kept, term) if _is_action(term) and not troubled else kept
    if len(terms) == 2:
        # "Failed uploads" are those of "failed to upload", and not of "after the upload, a deletion failed".
        one, other = (f"(?:{term.logged})" for term in terms)
        close = rows.filter(says(f"{one}{_CLOSE}{other}|{other}{_CLOSE}{one}"))
        return close if close.height else rows
    return rows


def _is_action(term: Term) -> bool:
    return term.verb or (not term.known and not term.name.endswith(("s", "ing")))


def _done(rows: pl.DataFrame, term: Term) -> pl.DataFrame:
    """Only the lines that say that it was done: not "failed to start", and not "Starting" beside "Started"."""
    verb = f"(?:{term.logged})"
    if term.verb or term.name.endswith("ed"):
        undone = rf"(?:to|will|would|should|must|{_DENIED}) (?:be )?{verb}|{_FAILED}(?: \w+)? {verb}|{verb} {_FAILED}"
        rows = rows.filter(~says(undone))
    ending = _TEXT.str.extract(rf"\b({verb})\b")
    under_way, done = ending.str.ends_with("ing").fill_null(False), ending.str.ends_with("ed").fill_null(False)
    return rows.filter(~(under_way & done.any().over("service")))


def _refuse_hidden_matches(rows: pl.DataFrame, terms: list[Term], event: Event | None, kinds: Kinds) -> None:
    """A pattern that was folded no longer has all the words of its records, so those records are read."""
    needs = [term.logged for term in terms] + (["|".join(event.logged)] if event else [])
    if not needs or not kinds.case.incident.folded:
        return
    test = pl.all_horizontal(says(pattern) for pattern in needs)
    unseen = rows.filter(pl.col("pattern").str.ends_with("…"), ~test)["shape"].to_list()
    for records in kinds.case.incident.stream(shapes=unseen):
        if not records.select(text=readable(pl.col("message"))).filter(test).is_empty():
            raise NotUnderstoodError(
                "these messages are too varied to be told apart by their words; put them in quotes"
            )


def _selectors(rows: pl.DataFrame, everything: pl.DataFrame, base: Selector, split: int = 0) -> Sequence[Selector]:
    """The plainest selectors that choose just these rows: one, or else one for each service, level or status."""
    if rows.is_empty():
        return []
    if single := _selector(rows, everything, base):
        return [single]
    by = ("service", "status", "level", "file")
    if split == len(by):
        raise NotUnderstoodError("these records cannot be told from others like them")
    return [one for part in rows.partition_by(by[split]) for one in _selectors(part, everything, base, split + 1)]


def _selector(rows: pl.DataFrame, everything: pl.DataFrame, base: Selector) -> Selector | None:
    fields = {"shape": "shapes", "file": "files", "level": "levels", "status": "statuses", "service": "services"}
    values = {name: rows[name].unique().sort().to_list() for name in fields if not rows[name].has_nulls()}

    def exact(names: Collection[str]) -> bool:
        tests = [pl.col(name).is_in(rows[name].unique().implode()) for name in names]
        return (everything.filter(tests) if tests else everything).height == rows.height

    needed = list(values)
    if not exact(needed):
        return None
    for name in sorted(values, key=lambda name: (name != "file", name != "shape")):
        if exact([other for other in needed if other != name]):
            needed.remove(name)
    return base.model_copy(update={fields[name]: tuple(values[name]) for name in needed})
