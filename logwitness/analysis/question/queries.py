"""Reads a question as a query: its measure, grouping, order and limit, around the records that its other words mean."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from logwitness.analysis.query.facets import Facet, facet_at, named_facet
from logwitness.analysis.query.numbers import DURATION
from logwitness.analysis.query.vocabulary import NotUnderstoodError, term_for, vocabulary
from logwitness.analysis.question.times import NUMBERS
from logwitness.analysis.question.words import Words
from logwitness.domain.query import MOST_ROWS, Measure, Order

_BE = r"(?:is|are|was|were)"
_N = rf"(?:\d{{1,3}}|{'|'.join(NUMBERS)})"
_SHOW = (
    r"(?:show|give|get|list|print|display|pull(?: up)?|fetch|find|dump|name|let me see|i want|i need|"
    r"can (?:i|we) (?:see|get|have)|plot|graph|chart)(?: me| us| out)?"
)
_COUNT = (
    rf"how many|count(?: of| up)?|(?:(?:what {_BE}|{_SHOW}) )?(?:the |an? )?(?:total )?(?:number|count|total|tally) of"
)
_WHEN = (
    r"when|(?:at )?what (?:time|point)|(?:on )?(?:what|which) (?:date|day)(?= did| was)|"
    r"(?:what is the )?time(?:stamp)? of"
)
_WHICH = r"(?:(?:from|on|in|for|to|at|against|by|under|with) )?(?:which|what)(?: of)?"
_WHETHER = rf"did|{_BE}|has|have|had|do|does|whether|if|any(?:thing|one|body)?|some(?:one|body)|check (?:if|whether)"
_GROUPED = r"(?i)\b(?:(?:broken down|grouped|split|sorted) )?(by|per|(?:(?:for|in|on|from|did|does) )?(?:each|every)) "
_KINDS = r"(?:kinds?|types?|sorts?) of|(?=(?:errors?|warnings?|exceptions?|failures?)\b)|messages?|templates?"
_LATENCY = (
    r"latenc(?:y|ies)|(?:response|request|query|run|execution|processing|wait(?:ing)?) ?times?|durations?|"
    r"slow(?:est|er)?|fast(?:est)?|quickest|longest|shortest|t(?:ook|akes?|aken)|how long"
)
_STATISTICS: dict[Measure, str] = {
    "percentile": (
        r"p(?P<p>\d\d(?:\.\d+)?)|(?P<th>\d\d(?:\.\d+)?)(?:th|st|nd|rd)?[ -](?:percentile|pct)|median|"
        r"typical(?:ly)?|usually"
    ),
    "mean": r"(?:on )?average|avg|mean",
    "max": (
        r"max(?:imum)?|highest|largest|biggest|greatest|peak(?:ed)?|worst|slowest|longest|"
        r"how (?:high|big|large|slow|long|far)"
    ),
    "min": r"min(?:imum)?|lowest|smallest|fastest|quickest|shortest|how low",
    "sum": r"sum of|total(?= (?:bytes|size|duration|time))",
}
# "Which failed cron jobs" names its noun by the third word.
_WORDS_TO_NOUN = 3
_NO_USERS = "These lines name no users, so addresses stand for them."


@dataclass
class Shape:
    """All of a query but its filter. `rest` is the words that are left to say which records."""

    rest: Words
    measure: Measure = "count"
    group: list[str] = field(default_factory=list)
    of: str | None = None
    percentile: float | None = None
    order: Order | None = None
    limit: int | None = None
    among: Words | None = None
    whether: bool = False
    """Whether it asks for a yes or a no."""
    state: bool = False
    """Whether it asks what something is, as in "is the cache warm?", which a missing word cannot deny."""
    bare: bool = False
    """Whether it has no form of its own, as in "and postgres?"."""
    note: str = ""
    looks_up: bool = False
    """Whether it asks for some value, which is then left to be read in the lines that have the other words."""


def shapes_of(words: Words) -> Iterator[Shape]:
    """The ways to read the words, the likeliest first."""
    words = words.part(words.text)
    for pattern, replacement in (
        (
            r"^(?:from where|where) (?:did|do|are|were|was|is) (.+?)(?: (?:come|coming|originate))? from$",
            r"which addresses \1",
        ),
        (r"^(?:from where|where from)$", "which addresses"),
        (r"^(?:from|on|in|for|to|across|by|over) (?=how many)", ""),
        (r"^who\b", "which users"),
        (
            r"^break (.+?) down\b|^(?:\w+ (?:me |is )?)?(?:an? |the )?(?:breakdown|histogram|distribution) "
            r"(?:of )?|^group\b",
            r"count \1",
        ),
        (r"(?<=.)\b(?:(?:by|for) whom|from where)$", lambda found: "by address" if "where" in found[0] else "by user"),
        (r"^(which \w+) (?:is|are|was|were) slow$", r"\1 slowest"),
        (r" per (?:request|call|line)\b", ""),
        (r"^(?:over|during|in|for) (?:what|which) (?:time )?(?:period|range|window|span)$", "when"),
        (r"^did any(?: of them)? fail$", "how many failed"),
        (r" by (?:(?:the )?number of (\S+)|(?:(\S+) )?(?:count|volume|frequency))$", r" with \1\2"),
        (r"^what (?:§ )?(?:is|are|was|were) (.+? (?:complain|logg|say|report|print|do)ing\b.*)", r"show the lines \1"),
        (r"\bhourly\b", "per hour"),
        (r"\bover time\b|\bminute[ -]by[ -]minute\b", "per minute"),
    ):
        words.text = re.sub(pattern, replacement, words.text, flags=re.IGNORECASE)
    if counting := re.match(r"(?i)count (?:the )?", words.text):
        whole = facet_at(words.text[counting.end() :])
        words.text = (
            f"count by {words.text[counting.end() :]}"
            if whole and not words.text[counting.end() + whole[1] :]
            else words.text
        )
    shape = Shape(words, group=_take_groups(words))
    if _take_share(shape):
        yield shape
    elif words.find("|".join(_STATISTICS.values())) and not words.find(
        r"(?:slower|longer|more) than|how many(?!.*average)"
    ):
        yield from _statistics(shape)
    else:
        yield from _plain(shape)


def _take_groups(words: Words) -> list[str]:
    groups: list[str] = []
    for lead in reversed(list(re.finditer(_GROUPED, words.text))):
        rest, found = words.text[lead.end() :], []
        while named := facet_at(rest):
            found.append(named[0])
            rest = rest[named[1] :]
            if not (more := re.match(r",? and |, ", rest)) or not facet_at(rest[more.end() :]):
                break
            rest = rest[more.end() :]
        following = "".join(rest.lower().split()[:1])
        # "By user alice" and "killed by systemd" name one thing.
        if lead[1].lower() == "by" and found and following and following not in vocabulary().filler:
            continue
        if not found:
            passive = re.search(r"(?i)(?:ed|hit) $", words.text[: lead.start()]) or rest.split()[2:]
            if (lead[1].lower() == "by" and passive) or following in vocabulary().filler:
                continue
            if not (facet := named_facet(rest.split()[-1] if lead[1].lower() == "by" else following)):
                continue
            found, rest = [facet], "" if lead[1].lower() == "by" else rest.strip()[len(following) :]
        groups[:0] = [facet.one for facet in found]
        words.text = f"{words.text[: lead.start()].rstrip(', ')} {rest}".strip()
    return list(dict.fromkeys(groups))


def _take_share(shape: Shape) -> bool:
    words = shape.rest
    part = r"(?:fraction|percent(?:age)?|share|proportion|portion|ratio|%)"
    splits = rf"{_BE}|got|get|had|have|came|went|ended|return\w*|result\w*|(?=fail|succe|error|timed|took)"
    if both := words.is_(rf"(?:.*? )?(?:{part}|how much) of (?P<whole>.+?) (?:{splits}) ?(?P<part>.+)"):
        shape.among, shape.rest = words.part(both["whole"]), words.part(f"{both['whole']} {both['part']}")
    elif rate := words.take(
        r"(?P<of>errors?|fail(?:ure)?|success|warning|[1-5](?:\d\d|xx))[ -](?:rate|ratio|percentage)"
    ):
        if any(name in shape.group for name in ("second", "minute", "hour")) and words.find("how many"):
            return False
        words.take_opening(rf"(?:(?:what|how (?:high|bad)) {_BE}|{_SHOW})")
        words.take("peak|overall")
        shape.among, shape.rest = words, words.part(f"{words.text} {rate['of']}")
    elif words.take(rf"(?:what|which|{_SHOW})? ?(?:{_BE} )?(?:the |as an? )?{part}(?: of)?"):
        shape.among = words.part("")
    else:
        return False
    if shape.among and (which := re.match(rf"(?i){_WHICH} ", shape.among.text)):
        listed = facet_at(shape.among.text[which.end() :])
        shape.group += [listed[0].one] if listed else []
        for one in (shape.among, shape.rest):
            one.text = one.text[which.end() + (listed[1] if listed else 0) :]
            one.take("highest|worst")
        shape.order = "most"
    shape.measure = "share"
    return True


def _statistics(shape: Shape) -> Iterator[Shape]:
    words, timed = shape.rest, bool(shape.rest.find(_LATENCY))
    plain = words.part(words.text)
    measure, found = next((name, said) for name, pattern in _STATISTICS.items() if (said := words.take(pattern)))
    while words.take(f"{_LATENCY}|(?<=§ )time|{_STATISTICS['mean']}|{_STATISTICS['max']}") and timed:
        pass
    opening = words.take_opening(f"(?P<when>{_WHEN})|how many|what {_BE}|(?P<which>{_WHICH})|{_SHOW}")
    shape.limit = _take_limit(words, rf"top(?: ({_N}))?|({_N})(?= §)|(?<=§ )({_N})(?= [a-z]+s\b)")
    words.text = re.sub(r"(?i)^(?:[ §]|the |were |are )+", "", words.text)
    named = facet_at(words.text)
    if named and (timed or named[0].period or (opening and opening["which"])) and named[0].one != "template":
        shape.group, words.text = [named[0].one, *shape.group], words.text[named[1] :]
    if measure == "percentile":
        shape.percentile = float(found["p"] or found["th"] or 50)
    shape.order = {"max": "most", "min": "least"}.get(measure) if shape.group else None  # type: ignore[assignment]
    if timed or (measure == "percentile" and not _nouns(words)):
        listing = measure in ("max", "min") and not shape.group and re.fullmatch(r"(?i)\w+est", found[0])
        firm = words.part(" ".join(word for word in words.text.split() if word.lower() not in vocabulary().soft))
        for rest in (
            (words, firm)
            if _nouns(firm) or firm.find(r"\S*[/-]\S*") or words.find("requests?|calls?|quer(?:y|ies)")
            else (words,)
        ):
            if listing and not plain.find(r"latency|time|duration"):
                order: Order = "most" if measure == "max" else "least"
                yield Shape(rest, "lines", of=DURATION, order=order, limit=shape.limit or 5)
            else:
                yield Shape(rest, measure, shape.group, DURATION, shape.percentile, shape.order, shape.limit)
        if found[0].lower() == "how long":
            yield Shape(words, "span")
        return
    periods = [name for name in shape.group if name in ("second", "minute", "hour", "day")]
    if measure == "mean" and periods:
        words.take("number of")
        yield Shape(words, "rate")
    for noun in reversed(_nouns(words)) if not periods else ():
        rest = words.part(re.sub(r"(?i)\bnumber of\b", " ", words.text))
        for one in (rest, rest.part(re.sub(rf"\b{re.escape(noun)}\b", " ", rest.text))):
            yield Shape(one, measure, shape.group, noun.lower(), shape.percentile, shape.order, shape.limit)
    if measure == "max" and (shape.group or found[0].lower().startswith(("peak", "worst"))):
        words.take("number of|rate|count")
        yield Shape(words, group=shape.group or ["minute"], order="most", limit=shape.limit)


def _nouns(words: Words) -> list[str]:
    known = vocabulary()
    tokens = re.findall(r"(?<![\w/.-])[A-Za-z][\w.]+(?![\w/-])", words.text)
    return [token for token in tokens if token.lower() not in known.filler | known.unsupported | {"number"}]


def _take_limit(words: Words, pattern: str) -> int | None:
    if not (found := words.take(pattern)):
        return None
    said = next((group.lower() for group in found.groups() if group), "5")
    return min(max(NUMBERS.get(said) or int(said), 1), MOST_ROWS)


def _plain(shape: Shape) -> Iterator[Shape]:
    words = shape.rest
    ranked = words.find(r"top|most(?! recent)|commonest|busiest|noisiest|mostly|mainly|hardest|least|fewest|rarest")
    if ranked:
        shape.limit = _take_limit(words, rf"top(?:[ -]({_N}))?|({_N})(?= most| busiest)")
        words.take(rf"(?:the )?{ranked[0]}(?: often| common(?:ly)?| frequent(?:ly)?| active)?")
        words.take("most (?:common|frequent)")
        shape.order = "least" if ranked[0].lower() in ("least", "fewest", "rarest") else "most"
    end = words.take(
        r"(?:very )?(?:first|earliest|(?P<last>last|latest|final|most recent(?:ly)?))(?: "
        rf"(?P<n>(?![1-5]\d\d){_N})(?= ))?"
    )
    if end:
        shape.order = "latest" if end["last"] else "earliest"
        shape.limit = _take_limit(words.part(end["n"] or ""), f"({_N})")
    opening = words.take_opening(
        rf"(?P<count>{_COUNT})|(?P<rate>how (?:often|frequent(?:ly)?|common))|"
        rf"(?P<since>since |until )?(?P<when>{_WHEN})|"
        rf"(?P<which>{_WHICH})|(?P<show>{_SHOW}|trace|follow|grep(?: for)?|search for|tail)|(?P<whether>{_WHETHER})"
    )
    form = next(
        (name for name in ("count", "rate", "when", "which", "show", "whether") if opening and opening[name]), ""
    )
    if form == "when":
        yield from _when(shape, since=(opening["since"] or "").lower() if opening else "")
    elif form in ("rate", "whether") and not end:
        shape.measure, shape.whether = "rate" if form == "rate" and not shape.group else "count", form == "whether"
        shape.state = bool(opening and re.fullmatch(_BE, opening[0].strip().lower())) and not words.find("there|any")
        yield shape
    elif form == "count" or words.take("count$"):
        yield from _how_many(shape)
    else:
        yield from _which(shape, form)


def _when(shape: Shape, since: str) -> Iterator[Shape]:
    words = shape.rest
    if shape.order in ("most", "least"):
        yield Shape(words, group=shape.group or ["minute"], order=shape.order, limit=shape.limit)
        return
    rest = words.part(words.text)
    verb = rest.take(r"(?<!to )(?:(start|begin|began|begun|kick in)|stop|end|cease)(?:p?ed|d|s)?(?: to)?")
    if shape.order:
        yield Shape(words, "last" if shape.order == "latest" else "first")
    if verb and not shape.order and not rest.find(r"\w+s|\w+ing|it|they|that|this|trouble|incident|outage|problem"):
        # "When did the backup start?" asks for the line that says so; "when did the 502s start?" for the first.
        yield Shape(words, "span")
    if verb:
        yield Shape(rest, "first" if verb[1] else "last")
        yield Shape(words, "span")
    elif not shape.order:
        yield Shape(words, {"since ": "first", "until ": "last"}.get(since, "span"), shape.group)  # type: ignore[arg-type]


def _listed(words: Words, reach: int) -> Iterator[tuple[Facet, Words]]:
    """Each thing that the first words may ask for, and the words without it."""
    leading = r"(?i)^(?:[ §]|(?:the|all|are|were|is|was|of|our|my|distinct|different|unique|separate|other|exact) )*"
    text = re.sub(leading, "", words.text)
    starts = [word.start() for word in re.finditer(r"[^\s§]+", text)][:reach]
    named: list[tuple[Facet, Words]] = []
    for start in starts:
        noun = text[start:].split()[0]
        if known := facet_at(text[start:]):
            yield known[0], words.part(text[:start] + text[start + known[1] :])
            break
        if noun.lower() in vocabulary().filler or term_for(noun).trouble or re.search(r"\d|ed$", noun):
            if named or noun.lower() in vocabulary().filler:
                break
        elif facet := named_facet(noun):
            named.append((facet, words.part(text[:start] + text[start + len(noun) :])))
    yield from reversed(named)


def _how_many(shape: Shape) -> Iterator[Shape]:
    words = shape.rest
    different = words.find("distinct|different|unique|separate")
    if (different and words.take(f"(?:{different[0]}) (?:{_KINDS})")) or words.take_opening("(?:kinds|types|sorts) of"):
        yield Shape(words, "distinct", shape.group, "template")
        return
    for facet, rest in _listed(words, _WORDS_TO_NOUN if different else 1):
        if facet.period:
            raise NotUnderstoodError("ask how long it lasted, or how long from one line to another")
        thing = facet.names and facet.one not in ("template", "command", "status") and not facet.one.endswith("path")
        several = words.find(rf"(?:{facet.names or facet.many})(?<=[se])") is not None
        if different or (several and (thing or words.find("affected|impacted|involved"))):
            yield Shape(rest, "distinct", shape.group, facet.one, limit=shape.limit)
            if facet.one == "user":
                yield Shape(rest, "distinct", shape.group, "address", note=_NO_USERS)
            if different or facet.one in ("user", "address", "client"):
                return
    if not different:
        yield shape


def _which(shape: Shape, form: str) -> Iterator[Shape]:
    words, at_an_end = shape.rest, shape.order in ("earliest", "latest")
    words.text = re.sub(r"(?i)^(?:[ §]|(?:the|all|are|were|is|was|of) )*", "", words.text)
    if words.take(r"(?:the )?(?:path|journey|way|route|flow|timeline|history|story|lifecycle) (?=of)") or words.take(
        r"across (?:all |the )?(?:services|logs|files)|end[ -]to[ -]end"
    ):
        yield Shape(words, "lines")
        return
    lines = words.find(r"lines?|entries|records|things?|logs|everything") or (form == "show" and not shape.order)
    kinds = words.part(words.text)
    if kinds.take_opening(_KINDS) or (shape.order in ("most", "least") and kinds.take("messages?|lines?")):
        if at_an_end:
            yield _ends(shape, kinds)
        elif not (form == "show" and not shape.order) and not shape.group:
            yield Shape(kinds, group=["template"], order=shape.order, limit=shape.limit)
    named = list(_listed(words, _WORDS_TO_NOUN if form == "which" or shape.order else 1))
    for facet, rest in named:
        if facet.names or ((form == "which" or shape.order in ("most", "least")) and not (at_an_end and lines)):
            yield Shape(rest, group=[facet.one, *shape.group], order=shape.order, limit=shape.limit)
            if facet.one == "user":
                yield Shape(rest, group=["address", *shape.group], order=shape.order, limit=shape.limit, note=_NO_USERS)
    if shape.group:
        yield shape
    elif at_an_end:
        yield _ends(shape, words)
    elif shape.order:
        if not any(facet.names for facet, _ in named):
            # "Which feed fails most?" is told by the name that a template would mask.
            yield Shape(words, group=["wording" if named else "template"], order=shape.order, limit=shape.limit)
    elif form == "which" and named and not lines:
        yield Shape(words, "lines", ["template"], looks_up=True)
        yield from (Shape(rest, "lines", ["template"], looks_up=True) for _, rest in named)
    else:
        yield Shape(words, "lines", bare=not form, limit=_take_limit(words, rf"({_N})(?= (?:lines|entries|of))"))


def _ends(shape: Shape, words: Words) -> Shape:
    if shape.limit or words.find("lines|entries|things|words|messages|errors"):
        return Shape(words, "lines", order=shape.order, limit=shape.limit or 5)
    return Shape(words, "last" if shape.order == "latest" else "first")
