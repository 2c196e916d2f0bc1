"""The form of a question: what kind of answer it wants, and the text that says of which records."""

import re
from dataclasses import dataclass, replace
from typing import Literal

Form = Literal["count", "first", "last", "when", "which", "ever"]

_LONGEST_QUESTION = 300
# These ask for a cause, a judgement or arithmetic, which counting lines cannot give.
_BEYOND_COUNTING = (
    r"\b(?:why|how come|how long|how much|cause[ds]?|causing|because|due to|reasons?|responsible|blame|culprit|explain|"
    r"wrong(?! password)|broke|broken(?! pipe)|break|problems?|issues?|trouble|incidents?|outages?|anomal\w+|unusual|"
    r"odd|strange|suspicious|(?<!un)healthy|normal(?:ly)?|baseline|compared?|affect\w*|impact\w*|should|needs?|"
    r"attack\w*|hack\w*|intru\w+|compromis\w+|breach\w*|fix\w*|than|average|mean|median|percent\w*|rate|ratio|"
    r"slowest|fastest|longest|largest|biggest|least|fewest|worst|peak|spikes?|new|newly|still|if|unless)\b"
)
_QUOTED = r"""(?<!\w)(?:"([^"]+)"|“([^”]+)”|`([^`]+)`|‘([^’]+)’|'((?:[^']|(?<=\w)'(?=\w))+)')(?:s\b|(?!\w))"""
_POLITE = (
    r"(?:(?:please|so|ok|and|(?:can|could|would) you|do you know|i(?:'d like| want) to know|"
    r"(?:tell|show|give) me(?= how| when| which| who| what| where| whether| a count| the (?:number|count|total))),? )+"
)
_BE = r"(?:'s| is| are| was| were)"
_OPENINGS: tuple[tuple[str, Form], ...] = (
    ((rf"how (?:many|often)|count(?: of| up)?|a count of|"
rf"(?:what{_BE} )?(?:the )?(?:total )?(?:number|count|total) of"), "count"),
    (r"when(?:'s)?|(?:at )?what (?:time|point)|since when|(?:on )?(?:what|which) (?:date|day)(?= did| was)", "when"),
    (r"(?:(?:from|on|in|for|to) )?(?:which|what)(?:'s)?(?: of)?|list|show(?: me)?|name|(?=top )", "which"),
    ((r"did|was|were|has|have|had|whether|(?:is|are) there|(?:do|"
r"does) the logs? (?:show|have|contain|mention)|any"), "ever"),
)  # fmt: skip
_FROM_WHERE = r"\b(?:from where|where from|where (?:did|do|were|are) (?:they|it|these|those)(?: come| coming)? from)\b"
# "by" and "per" are told from "killed by systemd" later, by whether the next words name something to group by.
_FOLLOW_UP = r"(?:[,;?]|\band\b)+ *(?:and )?(?=(?:from |on |in |for |by |to )?(?:which|what|whom?|per|by)\b)"
_ASKS_WHEN = r"(?:[,;?]|\band\b)+ *(?:and )?(?:when|at what times?)$"


@dataclass(frozen=True)
class Question:
    """`text` is what is left once the form is taken off. Quoted phrases are taken out of it too."""

    form: Form
    text: str
    quoted: tuple[str, ...] = ()
    verb: str = ""
    """The "start" or "stop" of a when-question, which may instead be the very thing that was logged."""
    most: int | None = None
    """How many of the most frequent values are asked for."""


def read_question(question: str) -> Question | None:
    """None for anything but one plain question that asks how many, when, which or whether."""
    if len(question) > _LONGEST_QUESTION or re.match(r"(?i)\s*why\b|what went wrong", question):
        return None
    quoted = tuple("".join(groups) for groups in re.findall(_QUOTED, question) if "".join(groups).strip())
    text = " ".join(re.sub(_QUOTED, " ", question).replace("’", "'").split()).rstrip("?.! ")
    if re.search(_BEYOND_COUNTING, text, re.IGNORECASE):
        return None
    for pattern, replacement in (
        (f"^{_POLITE}|,? please$", ""),
        ((r"^(?:from where|where) (?:did|do|are|were|was|"
r"is) (.+?)(?: (?:come|coming|originate))?(?: from)?$"), r"which addresses \1"),
        (r"^who\b(?:'s)?", "which users"),
        (_FROM_WHERE, "by address"),
        (_ASKS_WHEN, ""),
        (_FOLLOW_UP, " "),
        (r"(?<=.)\b(?:(?:by|for) whom|who)$", "by user"),
        (r"(?<=.)\bfrom (?:which|what) (?:hosts?|machines?|servers?)\b", "by address"),
        (r"(?<=.) (?:(?:from|on|in|for|by|to|with) )?(?:which|what) (?=\w+(?: \w+)?(?:$| by| per))", " per "),
    ):  # fmt: skip
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    if re.search(r"[?!;]|\. ", text):
        return None
    for opening, form in _OPENINGS:
        if found := re.match(rf"(?i)(?:{opening})(?: |$|(?=top ))", text):
            asked = _refine(Question(form, text[found.end() :], quoted), since_when=found[0].lower() == "since when ")
            # "What is the state of X?" is no list; "what is the most common error?" is.
            open_ended = (
                asked and asked.form == "which" and not asked.most and re.match(r"(?i)what(?:'s| is| was) ", text)
            )
            return None if open_ended else asked
    return None


def _refine(question: Question, *, since_when: bool) -> Question | None:
    def without(pattern: str) -> tuple[str, re.Match[str] | None]:
        return re.sub(pattern, " ", question.text, count=1, flags=re.IGNORECASE), re.search(
            pattern, question.text, re.I
        )

    ends: tuple[tuple[str, Form], ...] = (
        (r"\b(?:first|earliest)\b(?! \d| hour| minute| boot)", "first"),
        (
            r"(?<!in the )(?<!over the )(?<!during the )\b(?:last|latest|most recent(?:ly)?)\b"
            r"(?! (?![45](?:\d\d|xx)s?\W*$)\d| night| week)",
            "last",
        ),
    )
    for pattern, form in ends:
        text, found = without(pattern)
        if found:
            return replace(question, form=form, text=text) if question.form in ("when", "which") else None
    if question.form == "when":
        text, found = without(
            r"(?<![\w-])(?<!to )(?:(start|begin|began|begun)|stop|end|cease)(?:p?ed|d|s)?(?: to)?(?![\w-])"
        )
        if found:
            return replace(
                question, form="first" if found[1] else "last", text=text, verb="start" if found[1] else "stop"
            )
        return replace(question, form="first") if since_when else question
    text, found = without(
        r"\b(?:top (\d{1,2})|top|most(?: often| common(?:ly)?| frequent(?:ly)?)?|commonest|busiest)\b"
    )
    if found and question.form == "which":
        return replace(question, text=text, most=int(found[1] or 0) or 5)
    return question
