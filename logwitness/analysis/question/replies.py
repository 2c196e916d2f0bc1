"""Picks the reader for each part of a question, and says so where there is none."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from logwitness.analysis.query.matching import finds, matching_rows
from logwitness.analysis.query.vocabulary import NotUnderstoodError, vocabulary
from logwitness.analysis.question.conditions import read_conditions
from logwitness.analysis.question.counts import count
from logwitness.analysis.question.course import Aspect, course
from logwitness.analysis.question.intervals import interval
from logwitness.analysis.question.news import news
from logwitness.analysis.question.recalling import ABOUT_THE_REPORT, in_context, what_was_read
from logwitness.analysis.question.referring import meant_by, narrowed
from logwitness.analysis.question.suspects import is_usual, why_not
from logwitness.analysis.question.thread import Thread
from logwitness.analysis.question.words import Words
from logwitness.analysis.redaction import safe
from logwitness.domain.change import ChangeKind
from logwitness.domain.report import Answer
from logwitness.errors import InputError

_LONGEST_QUESTION, _MOST_PARTS = 400, 3
_X, _Y = r"(?P<x>.+?)", r"(?P<y>.+?)"
_AUX = r"(?:is|are|was|were|has|have|had|did|does|do)"
_TAIL = (
    r"(?: (?:now|yet|already|since|then|at some point|eventually|on its own|by itself|in total|altogether|"
    r"so far|(?:at|by|before|when) the (?:very )?(?:end(?: of the (?:logs?|files?|window))?|logs? ends?)))*"
)
_WELL = (
    r"recover(?:ed)?|resolve(?:d)?|fixed|over|ended|clear(?:ed)?(?: up)?|resumed?|(?:go|gone|went) away|gone|"
    r"calm(?:ed)? down|settled?(?: down)?|stabili[sz]ed?|(?<!roll )(?<!rolled )(?<!fall )(?<!fail "
    r")(?:(?:come|go|gone|get|got) )?back(?: up| online| to normal)?|return(?:ed)? to normal|"
    r"(?:ok|okay|fine|healthy|good|working|up)(?= now| yet)|(?:get|got) (?:fixed|resolved)"
)
_ILL = (
    r"happening|going on|going|ongoing|occurring|broken|down|failing|there|continuing|an? (?:problem|issue)|"
    r"coming(?: in)?"
)
_COURSE: tuple[tuple[str, Aspect], ...] = (
    (rf"{_AUX} {_X} (?:ever |been |fully |all )?(?:{_WELL}){_TAIL}", "recovered"),
    (rf"{_AUX} (?P<x>it|they|that|this|.+s|.+ing) (?:ever )?(?:stop(?:ped)?|end){_TAIL}", "recovered"),
    (rf"(?:{_AUX} there )?(?:any |an? )?(?:signs? of )?recover(?:y|ed)(?P<x>){_TAIL}", "recovered"),
    (rf"(?:{_AUX} (?P<x>.*?) ?)?(?:still|ongoing)(?: (?:{_ILL})| (?P<y>.+?))?{_TAIL}", "ongoing"),
    (
        rf"(?:when|what time) {_AUX} (?P<x>it|things|everything|we|the (?:incident|outage|trouble|problem)) "
        rf"(?:{_WELL}|end|stop)",
        "end",
    ),
    (
        rf"(?:when|what time) {_AUX} (?P<x>it(?: all)?|this|things|"
        r"the (?:incident|outage|trouble|problems?|issue)) (?:first )?(?:start(?:ed)?|begin|break|"
        r"go wrong)(?: (?:happening|going wrong|failing|to fail))?|since when(?P<y>)",
        "start",
    ),
    (
        rf"(?:for )?how (?:long|many (?:minutes|seconds|hours)) {_AUX} {_X} "
        r"(?:been )?(?:last(?:ed)?|go(?:ne)? on|persist|continue|keep \w+ing|stay \w+|down|out|unavailable|"
        rf"unreachable|offline|affected|take to (?:recover|come back(?: up)?)|{_ILL})(?: for)?{_TAIL}",
        "length",
    ),
    (
        r"(?:how long (?:was|is)|(?:what (?:is|was) )?(?:the )?(?:total )?(?:duration|length) of) "
        rf"(?P<x>it|th(?:e|is|at) (?:\w+ )?(?:incident|outage|trouble|downtime))(?: for)?{_TAIL}|"
        r"how long(?: for)?|how much downtime.*|how (?:bad|big) (?:is|was) it|"
        r"what (?:is|was) the (?:impact|damage|blast radius)|how long (?:until|till|before) it recovered",
        "length",
    ),
    (rf"(?:for )?how long (?:is|are|was|were) {_X} (?:\w+ed|slow|stuck|frozen|\w+ing)(?: for)?", "length"),
    (rf"(?:for )?how long (?:has|have|had) {_X} been {_Y}(?: for)?", "length"),
    (
        rf"{_AUX} {_X} (?:getting |got |get )?(?:worse|better|increas\w+|decreas\w+|grow\w*|rising|easing|"
        r"escalating|going (?:up|down))(?: or \w+(?: \w+)?)?(?: over time)?",
        "trend",
    ),
)
_HOW_LONG = (
    r"(?:how (?:long|much (?:time|later|earlier)|many (?:seconds|minutes|hours)|soon)|"
    r"what (?:is|was) the (?:gap|delay|time|lag))"
)
_INTERVALS = (
    rf"(?:{_HOW_LONG}|time|gap|delay)(?: (?:was it|is it|was there|passed|elapsed|did it take))? "
    rf"(?:between|from) {_X} (?:and|to|until|till) {_Y}",
    rf"{_HOW_LONG} after {_X} (?:{_AUX}|until|before) {_Y}",
    rf"{_HOW_LONG} before {_Y} {_AUX} {_X}",
    rf"{_HOW_LONG} (?:did it take )?(?:for |until |before )?{_Y} after {_X}",
    rf"(?:which|what) (?:came|happened|started|was|failed) first[,:]? {_X} or {_Y}",
)
_IN_ORDER = (
    rf"(?:did|was|were) {_X} (?:(?:happen|come|start|begin|occur|appear|logged) )(?P<side>before|"
    rf"after)(?: or (?:after|before))? {_Y}"
)
_EITHER_ORDER = rf"(?:did|was|were) {_X} (?P<side>)(?:before or after|after or before) {_Y}"
_IT = r"(?:it|this|that)"
_BLAME = (
    r"related|relevant|connected|linked|involved|to blame|at fault|responsible|"
    r"(?:the|a) (?:real |actual )?(?:root )?(?:cause|reason|culprit|problem|trigger|factor|issue|concern)|"
    r"a red herring|a coincidence|(?:just )?noise|harmless|important|part of (?:it|this)|behind (?:it|this)|"
    r"anything to (?:worry about|do with)|something to worry about"
)
_SUSPECTS = (
    rf"why (?:not|(?:is|was|could|can) (?:not {_IT}|{_IT} not)(?: be| have been)?)(?: blame| because of)? {_X}",
    rf"why (?:is|was|are|were) (?:not )?{_X} (?:not (?:{_BLAME}|it)|ruled out|dismissed|"
    r"(?<=\w )(?:the cause|to blame))",
    r"why (?:did|do) (?:you (?:rule out|dismiss|ignore|not blame|not suspect)|not you (?:blame|suspect)|"
    rf"you think {_IT} (?:is|was) not) {_X}",
    rf"(?:(?:are you|how can you be) sure|how do you know) {_IT} (?:is|was) not {_X}|"
    rf"(?:can|could|did) (?:we|i|you) rule out {_Y}",
    rf"(?:could|might|can|would) (?:not )?{_IT} (?:not |just )?(?:be|have been)(?: caused by| because of|"
    rf" due to| related to)? {_X}",
    rf"(?:is|was) (?:not )?{_IT} (?:not |just |maybe |really )?(?:because of |due to |caused by |related to |"
    r"down to |(?=the |an? |\S+(?<!ed)(?<!ing)$))(?!still|new|over|normal|usual|fixed|resolved|back|ongoing|"
    rf"expected){_X}",
    rf"(?:is|are|was|were|could|might) (?:not )?{_X} (?:not |just |really |be |"
    rf"have been )*(?:{_BLAME})(?: (?:to|with|of|in|for|here|then|at all|or)\b.*| it| this)?",
    rf"(?:did|does|do|could|might) (?:not )?{_X} (?:have )?(?:caused?|trigger(?:ed)?|matter|"
    r"play a (?:part|role)|explain|(?:anything|something) to do with)\b.*",
    rf"should (?:i|we) (?:worry|care|be (?:worried|concerned)) about {_X}|"
    rf"(?:maybe|surely|i think|i thought|i bet) {_IT} (?:is|was) {_Y}",
)
_HEALTHY = (
    r"(?:(?:in|on|with|to|from|against|during) )?(?:the |a )?(?:(?:healthy|baseline|normal|good)(?: logs?| run|"
    r" day| ones?| period)|baseline)"
)
_USUAL = (
    rf"{_AUX} {_X} (?:also |something |actually )?(?:(?P<new>new|unusual)|normal|usual|expected|chronic|"
    r"always (?:been )?(?:there|like that|happen\w*)|(?:been )?there all along|"
    r"(?:already|been) (?:there|happening)(?: before.*)?|(?:happen(?:ed|ing)?|there) "
    r"before(?: the (?:incident|outage|trouble))?(?: too| as well)?)(?: or .*)?",
    rf"(?:{_AUX}|(?P<count>how (?:many|often)|and|what about)) ?(?P<x>.*?) "
    rf"(?:also )?{_HEALTHY}(?: have| has| too| as well| show)*",
    rf"{_AUX} {_HEALTHY} (?:also )?(?:have|show|contain) {_X}(?: too| as well)?",
)
_NEWS: tuple[tuple[str, tuple[ChangeKind, ...]], ...] = (
    (r"new|only (?:appear|show up)|first appear(?:ed)?|never seen before|not (?:seen |present )?(?=§)", ("new",)),
    (
        r"disappear(?:ed)?|vanish(?:ed)?|gone|went (?:quiet|silent|missing)|"
        r"stop(?:ped)? (?:appearing|logging|being logged)|no longer|missing(?= §)|^what stopped",
        ("gone", "fewer"),
    ),
    (
        r"^(?:what|anything|did anything|has anything) (?:has |is |was )?(?:changed?|different|differs)|"
        r"differences?|diff",
        ("new", "more", "value", "fewer", "gone"),
    ),
)
_COVERED = (
    r"(?:what|which) (?:time (?:range|span|window|period)|period|window|times?) (?:do|does|is|are) .*cover\w*|"
    r"(?:what|which) (?:log )?(?:files|logs|services) (?:did you (?:read|look at)|"
    r"(?:do|have) (?:you|we) (?:have|got)|are (?:there|loaded|in the logs))|"
    r"(?:when|how far back|how long) do (?:the|these) logs (?:start|begin|end|go|cover|span|run)(?: and end)?|"
    r"(?:do|did) (?:we|you) (?:have|read) (?:the |any )?(?:logs (?:of|from|for) \S+|\S+ logs?)"
)
_CITED = (
    r"(?:(?:show|open|what is|what does|explain|expand|print|tell me more about|more on)(?: me)? )?(?:the "
    r")?(?:(?:context|lines) (?:of|for|around) )?(?P<id>E\d+|that(?: line)?)(?: say| in context| in full)?|"
    r"(?:show(?: me)? )?(?:the |more )?(?:context|(?:full |whole )?(?:stack ?trace|traceback))"
)
_WHY_THAT = rf"(?:why {_AUX}|what (?:is|was) the reason(?: given)?(?: for| that| why)?) {_X}"
_AN_ORDER = (
    r"(?:restart|reboot|kill|stop|start|delete|remove|clear|fix|revert|roll ?back|block|scale|run|page|email|send|"
    r"notify|open|file|create|write|draft|translate|predict) (?!times?\b|count|rate|errors?\b).*"
)
_ASKS = (
    r"(?:(?:and|from|on|in|for|by|to|at|since|over|until) )?(?:how|what|when|which|who|where|why|is|are|was|were|did|"
    r"does|do|has|have|any\w*|some(?:one|body)|show|list|give|top|count|could|can|p\d\d|median|average|mean|max)\b.*|"
    r".+ (?:before|after)\b.*"
)


def reply(question: str, thread: Thread) -> Answer:
    """The answer, with its evidence put in the ledger. One that is `declined` says why."""
    parts = Words.of(question).sentences()
    if not parts:
        return declined("it asks nothing")
    asked = [part for part in parts if part.is_(_ASKS)] or parts[-1:]
    if len(question) > _LONGEST_QUESTION or len(asked) > _MOST_PARTS:
        return declined("it is too long; ask one thing at a time")
    # What is said before the question is what it is about: "I see TLS errors. Could that be it?"
    if said := parts[: parts.index(asked[0])]:
        with suppress(InputError):
            thread = _after(count(said[-1].part(f"show the lines {said[-1].text}"), thread), thread)
    answers: list[Answer] = []
    for words in asked:
        try:
            answers.append(_reader(words, thread)())
        except InputError as error:
            if not answers:
                return declined(str(error))
            answers.append(
                Answer(text=safe(f'I cannot answer "{words.as_typed(words.text)}": {error}.'), declined=True)
            )
        thread = _after(answers[-1], thread)
    return answers[0].model_copy(
        update={
            "text": "\n".join(answer.text for answer in answers),
            "evidence": tuple(dict.fromkeys(id for answer in answers for id in answer.evidence)),
            "reading": "; and ".join(answer.reading for answer in answers if answer.reading),
        }
    )


def _after(answer: Answer, thread: Thread) -> Thread:
    return replace(thread, earlier=replace(thread.earlier, answers=(*thread.earlier.answers, answer)))


def declined(reason: str) -> Answer:
    """The reply to a question that cannot be handled."""
    return Answer(text=safe(f"I cannot answer that: {reason}."), declined=True)


def is_about_a_suspect(words: Words) -> bool:
    """Whether it asks why something is not the cause, or whether it is."""
    return any(part.is_(pattern) for part in words.sentences() for pattern in _SUSPECTS)


def is_beside_the_point(words: Words, thread: Thread) -> bool:
    """Whether it asks why of lines that are there and are no part of the trouble, or for the reason that lines give."""
    if not (asked := words.is_(_WHY_THAT)):
        return False
    try:
        meant = meant_by(read_conditions(_named(asked, words), thread.kinds), thread, exact=True)
        trouble = thread.trouble if thread.draft.findings else None
    except InputError:
        return False
    if not meant.found or not (meant.filter.about or meant.filter.ids or meant.filter.text or meant.filter.templates):
        return False
    rows = matching_rows(meant.filter, thread.kinds)
    if words.find("reason") or trouble is None:
        return bool(rows["alarming"].any())
    return not finds(narrowed(meant.filter, trouble), thread.kinds) or bool(
        meant.filter.templates and not set(meant.filter.templates) & set(trouble.templates)
    )


def _in_its_own_words(subject: Words, thread: Thread) -> Answer:
    answer = count(subject.part(f"show the lines {subject.text}"), thread)
    lead = "I can only quote what the lines say of that; I have not traced a cause for it."
    return answer.model_copy(update={"text": f"{answer.text}\n{lead}"})


def _named(found: re.Match[str], words: Words) -> Words:
    groups = found.groupdict()
    return words.part(" ".join(groups[name] for name in ("x", "y") if groups.get(name)))


def _reader(words: Words, thread: Thread) -> Callable[[], Answer]:
    """The forms are tried from the narrowest to the widest, which is the query."""
    for pattern, about in ABOUT_THE_REPORT.items():
        if thread.earlier.report and words.is_(pattern):
            return partial(about, thread.earlier.report, thread)
    if words.is_(_COVERED):
        return partial(what_was_read, thread)
    if cited := words.is_(_CITED):
        id = cited["id"] if cited["id"] and cited["id"][1].isdigit() else thread.case.ledger.cite(thread.that()).id
        return partial(in_context, id.upper(), thread)
    for pattern in (_EITHER_ORDER, _IN_ORDER, *_INTERVALS):
        if (found := words.is_(pattern)) and not re.match(
            r"\d\d?:\d\d$|there|any", found["y"] if found["y"][0].isdigit() else found["x"]
        ):
            one, other = words.part(found["x"]), words.part(found["y"])
            if one.is_("(?:the )?first") and other.find("last"):
                one.text = re.sub("(?i)last", "first", other.text)
            expected = "" if " or " in words.text else found.groupdict().get("side", "").lower()
            onward = pattern in _INTERVALS[:2]
            return partial(interval, one, other, thread, expected=expected, onward=onward)
    for pattern, aspect in _COURSE:
        if found := words.is_(pattern):
            return partial(course, aspect, _named(found, words), thread)
    for pattern in _USUAL:
        if (found := words.is_(pattern)) and not re.match(r"(?i)there|any", found["x"]):
            new, counts = (bool(found.groupdict().get(name)) for name in ("new", "count"))
            return partial(is_usual, _named(found, words), thread, asks_new=new, whether=not counts)
    for pattern in _SUSPECTS:
        if found := words.is_(pattern):
            return partial(why_not, _named(found, words), thread)
    if (about_what := words.is_(rf"(?:and )?(?:what|how) about {_X}")) and _doubts(about_what["x"], thread):
        return partial(why_not, _named(about_what, words), thread)
    if asked := words.is_(_WHY_THAT):
        return partial(_in_its_own_words, _named(asked, words), thread)
    rest = words.part(words.text)
    rest.take(rf"(?:compared |versus |vs |than )?(?:{_HEALTHY}|(?:to|with|from) (?:yesterday|normal|before)|yesterday)")
    for pattern, wanted in _NEWS:
        if not rest.find(
            r"new (?!errors?|warn|mess|log|line|kind|templ|fail|exce|here|in\b|since|comp|§|thing)\w+"
        ) and rest.take(pattern):
            rest.text = re.sub(r"(?i)^(?:what|which|how many|show|list)\b|\b(?:but|today|templates?)\b", "", rest.text)
            return partial(news, rest, thread, wanted)
    if words.find(r"you|your|should|will|would") and not words.find(r"how many|when|which|any"):
        raise NotUnderstoodError("it does not ask about what the logs hold")
    if words.is_(_AN_ORDER):
        raise NotUnderstoodError("I only read logs, and change nothing")
    return partial(count, words, thread)


def _doubts(subject: str, thread: Thread) -> bool:
    """ "What about the disk?" doubts the diagnosis. After a count, "what about nginx?" asks for the same count."""
    last = thread.answer
    if not last or not last.query or "against the diagnosis" in last.reading:
        return True
    suspects = (term.asked for term in vocabulary().terms.values() if term.suspect)
    return re.fullmatch(rf"(?i)(?:the )?(?:{'|'.join(suspects)})", subject) is not None
