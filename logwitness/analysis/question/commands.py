"""Follow-ups that change the investigation: diagnose again, ignore, add logs, give feedback."""

import re
import shlex
from dataclasses import dataclass

from logwitness.analysis.feedback.lessons import phrase_for
from logwitness.analysis.phrases import counted, listed
from logwitness.analysis.query.counting import Counter
from logwitness.analysis.query.matching import finds, match
from logwitness.analysis.query.vocabulary import NotUnderstoodError
from logwitness.analysis.question.conditions import read_conditions
from logwitness.analysis.question.forms import asks_for_a_cause
from logwitness.analysis.question.referring import NOTHING, anchor_meant, meant_by
from logwitness.analysis.question.replies import is_about_a_suspect, is_beside_the_point
from logwitness.analysis.question.thread import Thread
from logwitness.analysis.question.words import Words
from logwitness.analysis.redaction import safe
from logwitness.domain.lesson import LessonKind
from logwitness.domain.query import Filter
from logwitness.domain.record import LogRecord

_MOST_PHRASES = 200
_ADD = (
    r"(?is)\s*(?:please )?(?:also )?(?:add|load|(?:also )?read|include)\b(?: in)?(?: "
    r"(?:these|those|this|the|more|also|logs?|files?|from|in|at)\b)*:?(.*?)(?: too| as well)?\s*"
)
_IGNORE = (
    r"(?:ignore|disregard|forget(?: about)?|never mind|exclude|hide|drop|filter out|leave out|set aside|skip) "
    r"(?P<what>.+?)(?: for now)?(?P<then>,? (?:and|then) (?:diagnose|try|look|re-?\w+|tell me|say)\b.*)?"
)
_UNIGNORE = r"(?:stop ignoring|unignore|do not ignore|ignore nothing)\b.*"
_NAMED = r"(?P<what>(?!(?:is|are|was|were|what|which|why|how|did|could)\b).+?)"
_MARKS: dict[LessonKind, str] = {
    "noise": rf"(?:mark )?{_NAMED} (?:is|are|was|as) (?:just |only |all |known )?noise",
    "wrong": (
        r"(?:(?:no,? )?(?:that|this|you|it) (?:is|are|was) )?wrong(?: cause| answer)?|"
        rf"{_NAMED} (?:is|was) (?:wrong|not the cause)"
    ),
    "cause": rf"(?:mark )?{_NAMED} (?:is|was|as) the (?:real |actual |true )?(?:root )?cause",
}
_SAME_AGAIN = (
    r"why(?: is that| though)?|(?:and )?(?:what|which) (?:is|was) the "
    r"(?:real |actual |likely )?(?:root )?(?:cause|problem|reason)(?: now| then)?|"
    r"(?:root )?cause|what (?:caused|triggered|started) (?:it|this|all this|the (?:incident|outage))|"
    r"why did (?:it|this) (?:happen|break|fail)|"
    r"what (?:broke|went wrong|is wrong|happened)(?: now| then)?|diagnose(?: it)?|(?:try|look|diagnose) again"
)


@dataclass(frozen=True)
class Diagnose:
    """`question` is None to ask the standing one again."""

    question: str | None = None


@dataclass(frozen=True)
class Ignore:
    """Set these phrases aside for this investigation, or with none, nothing any longer. `then` is still to be asked."""

    phrases: tuple[str, ...] = ()
    note: str = ""
    then: str = ""


@dataclass(frozen=True)
class Add:
    paths: tuple[str, ...]


@dataclass(frozen=True)
class Mark:
    kind: LessonKind
    record: LogRecord
    note: str


Command = Diagnose | Ignore | Add | Mark


def read_command(question: str, thread: Thread) -> Command | None:
    """None for a question about the records. Raises `InputError` for a command that cannot be carried out."""
    if added := re.fullmatch(_ADD, question):
        return Add(_paths(added[1]))
    said, *note = re.split(r": | because | - ", question, maxsplit=1)
    words, whole = Words.of(said), Words.of(question)
    for kind, pattern in _MARKS.items():
        if (marked := words.is_(pattern)) and not question.rstrip().endswith("?"):
            named = words.part(marked["what"] or "")
            blamed = thread.cause if kind == "wrong" and named.is_("(?:that|this|it)?") else None
            return Mark(kind, blamed or anchor_meant(named, thread).record, "".join(note).strip())
    first, *rest = whole.sentences() or [whole]
    if first.is_(_UNIGNORE):
        return Ignore()
    if ignored := first.is_(_IGNORE):
        then = ". ".join(part.text for part in rest if not part.is_(_SAME_AGAIN))
        then = re.sub("[\ue000-\uf8ff]", lambda mark: f'"{whole.phrase(mark[0])}"', then)
        return _ignore(first.part(ignored["what"]), then, thread)
    if whole.is_(_SAME_AGAIN):
        return Diagnose()
    if is_about_a_suspect(whole) or not asks_for_a_cause(whole) or is_beside_the_point(whole, thread):
        return None
    if whole.find(r"E\d+|(?:that|this|those)(?= happen|$)"):
        return Diagnose()
    return Diagnose(question)


def _paths(text: str) -> tuple[str, ...]:
    try:
        paths = tuple(path.rstrip(",") for path in shlex.split(text) if path != "and")
    except ValueError as error:
        raise NotUnderstoodError("a quote is not closed") from error
    if not paths:
        raise NotUnderstoodError('say which, as in "add /var/log/postgresql"')
    return paths


def _ignore(words: Words, then: str, thread: Thread) -> Ignore:
    kinds, name = thread.kinds, safe(words.as_typed(words.text), 80)
    words.take("noise|stuff|spam|chatter")
    said = read_conditions(words, kinds)
    filter = meant_by(said, thread).filter.model_copy(update={"without": ()})
    alarming = filter.model_copy(update={"alarming": True})
    # "The cron errors" are whatever of cron's looks like one, at any level.
    choices = (
        alarming,
        filter,
        alarming.model_copy(update={"levels": ()}) if filter != Filter(levels=filter.levels) else filter,
    )
    chosen = next((one for one in choices if finds(one, kinds)), None)
    if chosen is None or filter == NOTHING:
        raise NotUnderstoodError(f'no line was found for "{name}", so nothing is ignored')
    counter = Counter(kinds, match(chosen, kinds))
    rows = kinds.of(counter.table, "example").sort("total", "shape", descending=True)
    made = (phrase_for(example, status) for example, status in rows.select("example", "status").rows())
    phrases = tuple(dict.fromkeys(phrase for phrase in made if phrase))
    if not phrases or len(phrases) > _MOST_PHRASES:
        raise NotUnderstoodError(
            f'"{name}" are too {"varied" if phrases else "short"} to ignore; name some of their words'
        )
    quoted = listed([f'"{safe(phrase, 80)}"' for phrase in phrases], 3)
    return Ignore(phrases, f"Ignoring {counted(counter.total, 'record')}, in this investigation only: {quoted}.", then)
