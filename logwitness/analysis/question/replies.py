"""Builds the answer to an understood question, and puts its evidence in the ledger."""

from dataclasses import replace

from logwitness.analysis.case import Case
from logwitness.analysis.phrases import clock, counted
from logwitness.analysis.question import telling
from logwitness.analysis.question.absence import nothing_found
from logwitness.analysis.question.asking import Asked, understand
from logwitness.analysis.question.conditions import NotUnderstoodError
from logwitness.analysis.question.counting import Counter, column_of
from logwitness.analysis.question.facets import Facet, named_facet
from logwitness.analysis.question.forms import Question
from logwitness.analysis.question.matching import match
from logwitness.analysis.question.vocabulary import vocabulary
from logwitness.analysis.redaction import safe
from logwitness.domain.record import LogRecord
from logwitness.domain.report import Answer
from logwitness.errors import InputError

# Each cited value costs a search of the logs.
_CITED_VALUES = 5
_LISTED_KINDS = 10
_MESSAGE_LENGTH = 200


def reply(question: Question, case: Case) -> Answer | None:
    """None if the question is not understood, or the records do not name what it asks for."""
    try:
        asked, counter = _count(question, case)
        return _tell(asked, counter, case) if counter.total else nothing_found(asked, case)
    except NotUnderstoodError:
        return None
    except InputError as error:
        return Answer(text=safe(f"This cannot be answered as asked: {error}."))


def _count(question: Question, case: Case) -> tuple[Asked, Counter]:
    def counter_for(asked: Asked) -> Counter:
        facets = {facet.one: facet for facet in (asked.listed, _named_thing(asked), *asked.groups) if facet}
        return Counter(case.incident, match(asked.wanted, asked.window, case), [*facets.values()], not asked.lines)

    asked = understand(question, case)
    if question.verb and _is_one_thing(asked):
        # "When did the backup start?" asks for the line that says so; "when did the 502s start?" for the first.
        verb = vocabulary().terms["started" if question.verb == "start" else "stopped"]
        logged = replace(
            asked,
            question=replace(question, form="when"),
            wanted=replace(asked.wanted, terms=[*asked.wanted.terms, verb]),
        )
        if (counter := counter_for(logged)).total:
            return logged, counter
    return asked, counter_for(asked)


def _is_one_thing(asked: Asked) -> bool:
    wanted = asked.wanted
    many = any(term.trouble or term.verb or term.name.endswith(("s", "ing")) for term in wanted.terms)
    writing = "logging" in asked.question.text.lower()
    return not (
        many or writing or wanted.event or wanted.statuses or wanted.requests or wanted.levels or wanted.phrases
    )


def _named_thing(asked: Asked) -> Facet | None:
    """In "how many jobs failed?", one job can have many lines, so the different jobs are counted as well."""
    plain = [term.name for term in asked.wanted.terms if not term.known and term.name.endswith("s")]
    return named_facet(plain[0]) if plain and asked.question.form == "count" and not asked.listed else None


def _tell(asked: Asked, counter: Counter, case: Case) -> Answer:
    if any(not counter.by(column_of(facet)) for facet in (asked.listed, *asked.groups) if facet):
        raise NotUnderstoodError("the records do not name that")
    amount = f"{counter.total:,} {telling.subject(asked, counter.total)}"
    if asked.listed:
        lines, records = _values(asked, asked.listed, counter, amount)
    elif asked.question.form in ("count", "which"):
        lines, records = _amount(asked, counter, amount)
    else:
        lines, records = _times(asked, counter, amount, case)
    lines += [f"By {facet.one}: {telling.values(counter, facet)}." for facet in asked.groups]
    said = telling.basis(asked, counter)
    lines += [line for line in said if asked.listed or asked.question.form != "which" or not line.startswith("Counted")]
    tallies = [case.ledger.tally(selector) for selector in counter.match.selectors]
    on_lines = f", on {counted(counter.records, 'line')}" if counter.records != counter.total else ""
    cited = [case.ledger.cite(record).id for record in records]
    cited.append(case.ledger.measure("count", amount + on_lines, tallies).id)
    return Answer(text="\n".join(lines), evidence=tuple(dict.fromkeys(cited)))


def _values(asked: Asked, facet: Facet, counter: Counter, amount: str) -> tuple[list[str], list[LogRecord]]:
    found = counter.by(column_of(facet))
    different = f"{len(found):,} {facet.one if len(found) == 1 else facet.many}"
    lead = "Most frequent of " if asked.question.most else ""
    text = f"{lead}{different}, in {amount}: {telling.values(counter, facet, asked.question.most)}."
    return [text], [counter.first(facet, value) for value, _ in found[:_CITED_VALUES]]


def _amount(asked: Asked, counter: Counter, amount: str) -> tuple[list[str], list[LogRecord]]:
    first, last = counter.first(), counter.last()
    if asked.question.form == "which":
        kinds = telling.kinds(counter)
        shown = telling.listing(kinds, asked.question.most or _LISTED_KINDS)
        return [f"{amount}, of {counted(len(kinds), 'kind')}: {shown}."], [first, last]
    if (thing := _named_thing(asked)) and (names := counter.by(column_of(thing))):
        different = f"{len(names):,} {thing.one if len(names) == 1 else thing.many}"
        return [f"{different}, in {amount}: {telling.values(counter, thing)}."], [first, last]
    return [f"{amount}.{_span(first, last)}"], [first, last]


def _times(asked: Asked, counter: Counter, amount: str, case: Case) -> tuple[list[str], list[LogRecord]]:
    form, first, last = asked.question.form, counter.first(), counter.last()
    if form == "ever":
        return [f"Yes: {amount}.{_span(first, last)}"], [first, last]
    if form == "when":
        between = f"From {telling.when(first)} to" if counter.records > 1 else "At"
        return [f"{between} {telling.when(last)}: {amount}."], [first, last]
    record = first if form == "first" else last
    message = safe(record.headline, _MESSAGE_LENGTH)
    lines = [f'At {telling.when(record)}, the {form} of {amount}: "{message}" ({safe(record.service, 80)}).']
    # Whether something really began or ended depends on how far that file reaches.
    file = next(file for file in case.incident.files if file.path == record.file)
    if edge := file.first_time if form == "first" else file.last_time:
        lines.append(f"Its file {'begins' if form == 'first' else 'ends'} at {clock(edge)}.")
    return lines, [record]


def _span(first: LogRecord, last: LogRecord) -> str:
    if not first.time or not last.time:
        return ""
    return (
        f" At {clock(first.time)}." if first == last else f" First at {clock(first.time)}, last at {clock(last.time)}."
    )
