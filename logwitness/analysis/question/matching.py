"""Finds the kinds of message that meet a question's conditions, and the selectors that count exactly those."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import polars as pl

from logwitness.analysis.case import Case
from logwitness.analysis.question.conditions import Conditions, NotUnderstoodError
from logwitness.analysis.question.times import Window
from logwitness.analysis.question.vocabulary import Event, Term, vocabulary
from logwitness.domain.evidence import Selector

REPEATED = r"^message repeated (\d{1,9}) times: \["
LAST_REPEATED = r"^(?:-+ )?last message repeated (\d{1,9}) times?"

_TEXT = pl.col("text")
_LEVEL = pl.col("level").cast(pl.String)
_DENIED = r"(?:not|never|no|without|cannot|can't|couldn't|didn't|skip(?:ped|ping)?)(?: (?:be|been|yet|to))?"
_FAILED = r"(?:fail(?:ed|ure|ing|s)?|unable|error)"


@dataclass(frozen=True)
class Match:
    """The selectors choose no record twice. `rows` are the rows of the profile that they choose from."""

    selectors: tuple[Selector, ...]
    rows: pl.DataFrame


def readable(text: pl.Expr) -> pl.Expr:
    """A message as the vocabulary's patterns expect it."""
    text = text.str.replace(r"^message repeated \S+ times: \[ ?", "")
    return text.str.replace_all(r"([a-z])([A-Z])", "$1 $2").str.replace_all("_", " ").str.to_lowercase()


def own_services(name: str, case: Case) -> list[str]:
    """The services in the logs that a name stands for: itself, or else all of its family."""
    present: list[str] = case.incident.shapes["service"].unique().sort().to_list()
    family = case.catalogue.names.get(name)
    exact = [service for service in present if service.lower() == name]
    if family is None or (exact and family != name):
        return exact
    return [
        service for service in present if case.catalogue.family(service) == family and _within(name, family, service)
    ]


def _within(name: str, family: str, service: str) -> bool:
    """`nova-api` is known as a name of `nova`, but does not stand for `nova-compute`."""
    return not name.startswith(f"{family}-") or not service.lower().startswith(f"{family}-")


def match(wanted: Conditions, window: Window, case: Case) -> Match:
    """Raises `NotUnderstoodError` where the records cannot be selected exactly."""
    everything = case.incident.shapes
    rows = everything.filter(_plain_tests(wanted, case))
    if wanted.event or wanted.terms or wanted.services or wanted.levels:
        rows = rows.with_columns(text=readable(pl.col("pattern")))
        rows = _by_services(rows, wanted, case)
        _refuse_hidden_matches(rows, wanted, case)
        if wanted.event:
            rows = _by_event(rows, wanted.event)
        if wanted.levels:
            rows = rows.filter(_level_test(wanted))
        rows = _by_terms(rows, wanted, case)
    base = Selector(all_of=tuple(wanted.phrases), words=tuple(wanted.words), since=window.since, until=window.until)
    return Match(tuple(_selectors(rows, everything, base)), rows)


def codes(statuses: Collection[str]) -> list[int]:
    """Every status that codes such as 502 and 5xx stand for."""
    return [code for code in range(100, 600) if str(code) in statuses or f"{code // 100}xx" in statuses]


def _plain_tests(wanted: Conditions, case: Case) -> pl.Expr:
    test = pl.col("file").is_not_null()
    if wanted.files:
        test &= pl.col("file").str.split("/").list.last().is_in(wanted.files)
    if wanted.statuses:
        test &= pl.col("status").is_in(codes(wanted.statuses))
    return test & pl.col("status").is_not_null() if wanted.requests else test


def _says(pattern: str) -> pl.Expr:
    return _TEXT.str.contains(rf"(?:^|[^a-z])(?:{pattern})(?:$|\b|[^a-z])")


def _by_services(rows: pl.DataFrame, wanted: Conditions, case: Case) -> pl.DataFrame:
    for name in wanted.services:
        own = own_services(name, case)
        test = pl.col("service").is_in(own) if own else pl.col("service").is_null()
        about = wanted.says or not own
        if (about and not wanted.own_lines) or len(wanted.services) > 1:
            test |= _says(pl.escape_regex(name.replace("_", " ")))
        rows = rows.filter(test)
    return rows


def _level_test(wanted: Conditions) -> pl.Expr:
    """Syslog and many plain logs have no levels; there, a record that calls itself an error or a warning is one."""
    test = _LEVEL.is_in(wanted.levels).fill_null(False)
    for level, said in (("error", "error|fatal"), ("critical", "fatal|critical"), ("warning", "warn|warning")):
        if level in wanted.levels:
            test |= _LEVEL.is_null() & _says(said)
    if "error" in wanted.levels:
        test |= _LEVEL.is_null() & (pl.col("status") >= 500).fill_null(False)
        if wanted.terms:
            test |= _says("error")
    return test


def _by_event(rows: pl.DataFrame, event: Event) -> pl.DataFrame:
    tier = pl.coalesce(pl.when(_says(pattern)).then(at) for at, pattern in enumerate(event.logged))
    rows = rows.with_columns(tier=tier).drop_nulls("tier")
    best = pl.col("tier").min()
    return rows.filter(pl.col("tier") == (best if event.alone else best.over("service")))


def _by_terms(rows: pl.DataFrame, wanted: Conditions, case: Case) -> pl.DataFrame:
    known = vocabulary().terms
    troubled = bool(wanted.levels or wanted.statuses) or any(term.trouble for term in wanted.terms)
    # "Failed" is narrowed last, so that where no line has the word, the errors among the rest can stand for it.
    for term in sorted(wanted.terms, key=lambda term: (term is known["failed"], _is_action(term))):
        test = _says(term.logged)
        if not term.known:
            test |= pl.col("service").str.to_lowercase().str.contains(f"^(?:{term.logged})$")
        if term is known["exception"]:
            test |= pl.col("site") != ""
        if term is known["ran"]:
            test |= pl.col("service").is_in([own for name in wanted.services for own in own_services(name, case)])
        kept = rows.filter(test)
        if term is known["failed"] and kept.is_empty() and len(wanted.terms) > 1:
            kept = rows.filter(_LEVEL.is_in(["error", "critical"]))
        if not troubled or term.trouble:
            kept = kept.filter(~_says(rf"{_DENIED} (?:{term.logged})"))
        rows = _done(kept, term) if _is_action(term) and not troubled else kept
    return rows


def _is_action(term: Term) -> bool:
    return term.verb or (not term.known and not term.name.endswith(("s", "ing")))


def _done(rows: pl.DataFrame, term: Term) -> pl.DataFrame:
    """Only the lines that say that it was done: not "failed to start", and not "Starting" beside "Started"."""
    verb = f"(?:{term.logged})"
    if term.verb or term.name.endswith("ed"):
        rows = rows.filter(
            ~_says(rf"(?:to|will|would|should|must) (?:be )?{verb}|{_FAILED}(?: \w+)? {verb}|{verb} {_FAILED}")
        )
    ending = _TEXT.str.extract(rf"\b({verb})\b")
    under_way, done = ending.str.ends_with("ing").fill_null(False), ending.str.ends_with("ed").fill_null(False)
    return rows.filter(~(under_way & done.any().over("service")))


def _refuse_hidden_matches(rows: pl.DataFrame, wanted: Conditions, case: Case) -> None:
    """A pattern that was cut or folded no longer has all the words of its records, so those records are read."""
    cut = rows.filter(pl.col("pattern").str.contains("…", literal=True))
    needs = [term.logged for term in wanted.terms] + (["|".join(wanted.event.logged)] if wanted.event else [])
    if cut.is_empty() or not needs:
        return
    test = pl.all_horizontal(_says(pattern) for pattern in needs)
    unseen = cut.filter(~test)["shape"].to_list()
    for records in case.incident.stream(shapes=unseen):
        if not records.select(text=readable(pl.col("message"))).filter(test).is_empty():
            raise NotUnderstoodError("the words are in messages that are too long or too varied to be told apart")


def _selectors(rows: pl.DataFrame, everything: pl.DataFrame, base: Selector) -> Sequence[Selector]:
    """The plainest selectors that choose just these rows: one, or else one for each service."""
    if rows.is_empty():
        return []
    if single := _selector(rows, everything, base):
        return [single]
    several = [_selector(part, everything, base) for part in rows.partition_by("service")]
    if not all(several):
        raise NotUnderstoodError("no selector chooses exactly these records")
    return [selector for selector in several if selector]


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
