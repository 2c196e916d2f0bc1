"""Answers a question that is a query: joins its shape, its time and the records that it means, and runs it."""

import re
from dataclasses import replace

from logwitness.analysis.query import telling
from logwitness.analysis.query.absence import NONE_FOUND
from logwitness.analysis.query.facets import facet_named
from logwitness.analysis.query.matching import finds, matching_rows, services_of
from logwitness.analysis.query.running import run
from logwitness.analysis.query.vocabulary import NotUnderstoodError, term_for, vocabulary
from logwitness.analysis.question.conditions import Conditions, read_conditions
from logwitness.analysis.question.grounding import is_vague
from logwitness.analysis.question.queries import Shape, shapes_of
from logwitness.analysis.question.referring import FAILURES, NOTHING, Meant, meant_by, narrowed
from logwitness.analysis.question.scope import Scope, beside, opens_with_time, take_scope
from logwitness.analysis.question.thread import Thread
from logwitness.analysis.question.words import Words
from logwitness.analysis.redaction import safe
from logwitness.analysis.text import stem
from logwitness.domain.query import Filter, Query
from logwitness.domain.report import Answer

_NEARBY, _OWN_LINES = 10, 200
_FAILED_REQUESTS = Filter(statuses=("5xx",))
# The value that was asked for is left to the reader only if it lies in so few kinds of message.
_MOST_LOOKED_UP = 6
_ALL = (
    r"lines|records|entries|messages|logs?|logged|logging|everything|anything|happen\w*|going on|doing|traffic|"
    r"services?|files?|levels?"
)
# "How many failed?" has no noun, and goes on from the last answer.
_OF_THOSE = r"failed|succeeded|(?:were|are|was|came from|got|had) (?!there)(?:an? |from |for )?\S+"
_GOES_ON = r"(?:and |but )?(?:what|how) about|same (?:thing |again |question )?(?:but )?(?:for|in|with)|and|only|just"
_OWN_IDS = (
    r"(?:that|this|the same|its|the) (?:(?:failed|failing|first) )?(?P<thing>request|trace|transaction|order|"
    r"job|instance|session|id|ip|address|client|user|pid|process|pod|host)(?: id| address)?(?:'s)?"
)


def count(words: Words, thread: Thread) -> Answer:
    """Raises `NotUnderstoodError` with the reason, if no reading of the question can be answered."""
    words = opens_with_time(words.part(words.text))
    goes_on = bool(words.take_opening(_GOES_ON))
    other = words.take("else|other(?! than)")
    scope = take_scope(words, thread)
    _name_the_thing(words, thread)
    refusal, none = None, None
    for shape in shapes_of(words):
        try:
            query, scope, meant = _query(shape, scope, thread, goes_on)
            if other and thread.query and not scope.anchor and thread.query.filter != query.filter:
                query = query.model_copy(update={"filter": _but_not(query.filter, thread.query.filter, thread)})
            answer = _run(query, shape, scope, meant, thread)
        except NotUnderstoodError as error:
            refusal = refusal or error
            continue
        if meant.found:
            return answer
        none = none or answer
    if none is None:
        raise refusal or NotUnderstoodError("it is in no form that I know")
    return none


def _but_not(filter: Filter, told: Filter, thread: Thread) -> Filter:
    """ "What else" leaves out the kinds that the last answer was about, unless that leaves nothing."""
    kinds = tuple(matching_rows(told, thread.kinds)["kind"].unique().sort())
    rest = narrowed(filter, Filter(without=(Filter(templates=kinds),)))
    return rest if kinds and finds(rest, thread.kinds) else filter


def _name_the_thing(words: Words, thread: Thread) -> None:
    """Put the id in the place of "that request" or "that address", from the last answer's line."""
    if not (said := words.find(_OWN_IDS)) or not (thread.answer or thread.draft.findings):
        return
    if said[0].lower().startswith("the ") and "same" not in said[0].lower():
        return
    if re.match(r" \S*\d", words.text[said.end() :]):
        return
    record, thing = thread.that(), said["thing"].lower()
    frame = thread.case.incident.at([(record.file, record.line)])
    asked = thread.query.filter.ids if thread.query else ()
    own = facet_named("request id" if thing in ("request", "trace", "id") else thing).values(frame)[0]
    ids = sorted(record.ids, key=record.raw.find) if thing not in ("ip", "address", "client", "user", "host") else []
    if name := next((one for one in (own, *asked, *ids) if one), None):
        words.text = f"{words.text[: said.start()]}{'user ' * name.isalpha()}{name}{words.text[said.end() :]}"
    elif thing in ("request", "trace", "ip", "address", "id"):
        raise NotUnderstoodError(f"{thread.case.ledger.cite(record).id} names no {thing} to follow")


def _query(shape: Shape, scope: Scope, thread: Thread, goes_on: bool) -> tuple[Query, Scope, Meant]:
    said, last = read_conditions(shape.rest, thread.kinds), thread.query
    own = said.filter()
    if shape.bare and last and not (own.ids and not last.filter.ids and not goes_on):
        return _again(last, said, scope, thread)
    if shape.bare and own == NOTHING and not (scope.since or scope.until or scope.anchor or said.refers):
        raise NotUnderstoodError("it names nothing to look for")
    if own == NOTHING and not said.refers and _needs_a_subject(shape, scope, thread):
        said.refers = "those" if last else "trouble"
    if last and not said.refers and shape.measure == "count" and shape.rest.is_(_OF_THOSE):
        said.refers = "those"
    if scope.anchor and said.refers in ("it", "they") and own == NOTHING and shape.measure == "lines":
        said = Conditions(services=[scope.anchor.service])
    if shape.among is not None:
        return _share(shape, said, scope, thread)
    of_whom = {*shape.group, shape.of} - {None, "service", "minute", "hour", "template"}
    if (
        own == FAILURES
        and of_whom & {"endpoint", "path", "client", "address"}
        and finds(_FAILED_REQUESTS, thread.kinds)
    ):
        said = Conditions(statuses=["5xx"], refers=said.refers)
    if (
        own == NOTHING
        and of_whom & {"user", "address"}
        and shape.rest.find("tr(?:y|ied|ying)|guess(?:ed)?|target(?:ed)?|attempt\\w*")
    ):
        said = Conditions(event="failed login", refers=said.refers)
    meant = meant_by(said, thread, exact=shape.whether, literal=bool(of_whom))
    if goes_on and last and not said.refers and not (scope.since or scope.until) and not last.filter.templates:
        meant = replace(meant, filter=narrowed(Filter(since=last.filter.since, until=last.filter.until), meant.filter))
    _refuse_a_guess(shape, meant, thread)
    filter, measure, group, order, limit = scope.of(meant.filter), shape.measure, shape.group, shape.order, shape.limit
    if shape.whether and scope.anchor and own == Filter(services=own.services, files=own.files):
        measure = "lines"
    if measure in ("first", "last") and scope.anchor and (measure == "last") == (scope.side == "before"):
        measure, limit = "lines", 1
    if measure == "lines" and not shape.of:
        order = order or ("latest" if scope.side == "before" else "earliest")
        if shape.looks_up and matching_rows(filter, thread.kinds)["count"].sum() <= 2 * _NEARBY:
            group = []
        elif filter.ids and not shape.looks_up:
            limit = limit or _OWN_LINES
        elif not limit and (scope.anchor or scope.side or not (filter.about or filter.text or filter.statuses)):
            group, limit = ["template"], _NEARBY * (1 if scope.side in ("before", "after") else 2)
    query = Query(
        filter=filter,
        group=tuple(group),
        measure=measure,
        of=shape.of,
        percentile=shape.percentile,
        order=order,
        limit=limit,
    )
    return query, scope, meant


def _needs_a_subject(shape: Shape, scope: Scope, thread: Thread) -> bool:
    """Whether a question that names no records means those of the last answer, and not all of them."""
    if shape.rest.find(_ALL) or (scope.anchor and shape.measure == "lines"):
        return False
    if shape.of and shape.measure != "distinct":
        return bool(thread.query and thread.query.of == shape.of)
    if shape.group or shape.of:
        # "Which path?" and "per minute" go on from the last answer; "top 3 paths" stands by itself.
        return bool(thread.query) and not shape.limit and not re.search(r"\w{4}", shape.rest.text)
    return True


def _again(last: Query, said: Conditions, scope: Scope, thread: Thread) -> tuple[Query, Scope, Meant]:
    """ "And postgres?" is the last query with what it names in the place of the like part."""
    own, kept = said.filter(), last.filter
    said.own_lines, said.refers = last.measure == "lines" or not kept.or_named, ""
    meant = meant_by(said, thread)
    if own.statuses or own.about or own.text or own.event or own.levels:
        kept = Filter(since=kept.since, until=kept.until, services=kept.services, files=kept.files)
        kept = kept if finds(narrowed(kept, meant.filter), thread.kinds) else kept.model_copy(update={"services": ()})
    if own.services or own.files or own.ids:
        kept = kept.model_copy(update={"services": (), "files": ()} if not own.ids else {"ids": ()})
    again = last.model_copy(update={"filter": scope.of(narrowed(kept, meant.filter))})
    if last.among:
        place = Filter(services=meant.filter.services, ids=meant.filter.ids, files=meant.filter.files)
        again = again.model_copy(update={"among": scope.of(narrowed(last.among, place))})
    if last.measure == "lines" and not last.of and thread.answer:
        edges = {time.replace(tzinfo=None) for time in (last.filter.since, last.filter.until) if time}
        anchor = next((one for one in thread.lines(thread.answer.evidence)[-1:] if one.time in edges), None)
        if scope.anchor and anchor and scope.anchor == thread.that():
            scope = beside(anchor, scope.side)
            again = again.model_copy(update={"filter": scope.of(again.filter)})
        if scope.anchor:
            again = again.model_copy(update={"order": "latest" if scope.side == "before" else "earliest"})
        elif anchor and not (scope.since or scope.until):
            scope = Scope(anchor=anchor, side="before" if last.order == "latest" else "after")
    return again, scope, replace(meant, notes=("as in the last question", *meant.notes))


def _share(shape: Shape, said: Conditions, scope: Scope, thread: Thread) -> tuple[Query, Scope, Meant]:
    """A rate of errors or successes is one of requests, where the records have statuses."""
    assert shape.among is not None
    of_all = read_conditions(shape.among, thread.kinds)
    outcome = "error" in said.levels or "failed" in said.about or "finished" in said.about
    if of_all.refers in ("it", "that", "this", "trouble"):
        of_all.refers, said.refers = "", "" if outcome or said.statuses else said.refers
    whole = meant_by(of_all, thread)
    if not whole.found:
        raise NotUnderstoodError(f"there are no {telling.subject(whole.filter)} to take a share of")
    among, http = whole.filter, matching_rows(whole.filter, thread.kinds)["status"].count() > 0
    if said.statuses or (http and outcome and not shape.among.find("lines|records|entries|messages")):
        statuses = said.statuses or (["2xx", "3xx"] if "finished" in said.about else ["5xx"])
        among = among.model_copy(update={"requests": True})
        part = meant_by(Conditions(statuses=statuses, requests=True), thread)
    else:
        part = meant_by(said, thread)
        if not part.found and said.about:
            raise NotUnderstoodError(f"no line has {' and '.join(said.about)}, though the logs may say it otherwise")
        if part.filter.templates and among == NOTHING and matching_rows(part.filter, thread.kinds)["status"].count():
            among = Filter(requests=True)
        among = among.model_copy(update={"requests": True}) if part.filter.statuses else among
    filter = scope.of(narrowed(among, part.filter))
    query = Query(filter=filter, group=tuple(shape.group), measure="share", among=scope.of(among), order=shape.order)
    return query, scope, Meant(filter, notes=whole.notes or part.notes)


def _refuse_a_guess(shape: Shape, meant: Meant, thread: Thread) -> None:
    """One thing that is in no line, such as a deadlock, is absent. Of anything more, the logs may have other words."""
    filter, kinds = meant.filter, thread.kinds
    worded = [word for word in filter.about if not is_vague(word)] or [*filter.ids, *filter.text, filter.event or ""]
    if shape.looks_up:
        pointed = any(worded) or (filter.templates and not filter.templates[1:])
        if (
            not (meant.found and pointed)
            or meant.left_out
            or matching_rows(filter, kinds)["template"].n_unique() > _MOST_LOOKED_UP
        ):
            raise NotUnderstoodError("no line names that")
    if filter.slower_than is not None and meant.found and not matching_rows(filter, kinds)["timed"].sum():
        raise NotUnderstoodError("those records give no duration that can be compared")
    if meant.found or (filter.services and not services_of(filter, kinds) and not filter.about):
        return
    unknown = [word for word in filter.about if not term_for(word).known]
    unseen = [word for word in unknown if not finds(Filter(about=(word,)), kinds)]
    # Where the catalogue's messages have a word, programs are known to log it so.
    phrases = [phrase for message in thread.case.catalogue.messages for phrase in message.match] if unseen else []
    foreign = [word for word in unseen if not any(re.search(rf"\b{re.escape(stem(word))}", one) for one in phrases)]
    if any(word in vocabulary().relative for word in unknown):
        sure = False
    elif shape.whether:
        together = len(unknown) < 2 or unknown == unseen or finds(Filter(about=tuple(unknown)), kinds)
        sure = together and not (foreign and (shape.state or foreign[1:]))
    else:
        counts = shape.measure in ("count", "first", "last", "span") and not shape.group
        one = counts and len(filter.about) == 1 and not foreign and not filter.about[0].endswith(("ed", "ing"))
        sure = not unknown or (one and not (unseen and (filter.event or filter.statuses)))
        # To ask when or which is to say that there are some, so not finding them is more likely a misreading.
        presupposed = shape.measure not in ("count", "lines") or shape.group or shape.looks_up
        sure &= not (presupposed and (filter.about or filter.text or filter.ids or filter.event))
    if not sure or shape.bare:
        lacking = f"no line has {' and '.join(map(repr, unseen))}" if unseen else "no one line has all those words"
        raise NotUnderstoodError(f"{safe(lacking, 200)}, and the logs may say it otherwise")


def _run(query: Query, shape: Shape, scope: Scope, meant: Meant, thread: Thread) -> Answer:
    neighbour = scope.anchor if scope.side in ("before", "after") and query.measure == "lines" else None
    if scope.anchor and scope.anchor.time is None and not neighbour:
        raise NotUnderstoodError("that line has no time, so I can only list the lines before or after it")
    lines = re.match(r"(?i)[ §]*(?:log )?(?:lines|records|entries|messages)\b", shape.rest.text) is not None
    words = " or ".join(f'"{word}"' for word in meant.left_out)
    lacking = words and safe(f"None of these lines has {words}: check that they are the ones you mean.")
    answer = run(query, thread.kinds, lines=lines, beside=neighbour)
    text = "\n".join(filter(None, (answer.text, shape.note, lacking)))
    if shape.whether and not text.startswith("The logs cannot tell"):
        text = f"No. {text}" if text.startswith(NONE_FOUND) else f"Yes: {text[0].lower()}{text[1:]}"
    anchor = (thread.case.ledger.cite(scope.anchor).id,) if scope.anchor else ()
    return answer.model_copy(
        update={
            "text": text,
            "evidence": tuple(dict.fromkeys((*answer.evidence, *anchor))),
            "reading": safe("; ".join((answer.reading, *meant.notes, *scope.notes)), 2000),
        }
    )
