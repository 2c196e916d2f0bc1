"""The time between two events, and which of them came first."""

from logwitness.analysis.query import telling
from logwitness.analysis.question.referring import anchor_meant
from logwitness.analysis.question.thread import Thread
from logwitness.analysis.question.words import Words
from logwitness.analysis.redaction import safe
from logwitness.domain.query import Table
from logwitness.domain.report import Answer


def interval(one: Words, other: Words, thread: Thread, *, expected: str = "", onward: bool = False) -> Answer:
    """`expected` is "before" or "after", for a yes or a no about `one`. With `onward`, `other` is the next after it."""
    first = anchor_meant(one, thread)
    second = anchor_meant(other, thread, first.time if onward else None)
    length, ledger = telling.apart(first.time, second.time), thread.case.ledger
    side = "before" if first.time < second.time else "after" if first.time > second.time else "with"
    names = [safe(words.as_typed(words.text), 80) or "that" for words in (one, other)]
    lead = {"": "", side: "Yes: "}.get(expected, "No: ")
    said = [f'{lead}{length}: "{names[0]}" came {side} "{names[1]}".']
    records = sorted((first.record, second.record), key=lambda record: (record.time, record.line))
    said += [f"At {telling.when(record)}: {telling.quote(record)}." for record in records]
    seconds = abs((second.time - first.time).total_seconds())
    return Answer(
        text="\n".join(said),
        evidence=tuple(dict.fromkeys(ledger.cite(record).id for record in records)),
        reading=f"the time between {' and '.join(ledger.cite(record).id for record in records)}",
        table=Table(columns=("seconds", "from", "to"), rows=((seconds, *map(telling.when, records)),), total=1),
    )
