"""The one definition of a question's form: whether it asks for a diagnosis, or for something that the records hold."""

import re

from logwitness.analysis.question.words import Words

_CAUSE = (
    r"why|how come|root cause|caus(?:e[ds]?|ing)|reasons?|responsible|blame|culprit|at fault|diagnos\w+|explain|"
    r"wrong(?! password)|broke(?! in\b)|broken(?! pipe| down by)|going on|the matter|bottleneck|what is up"
)
_RELATIVE = r"before|after|since|until|leading up|led up|prior to|next|first|last"
# After "what", a verb asks what did something: "what killed the job?", "what is eating the memory?"
_WHAT_DID_IT = (
    r"(?:who or what|what|who) (?:is |was |has |had |keeps |just )?(?!logg|changed|"
    r"stopped (?:being|appearing|logging)|disappeared|"
    r"(?:tried|failed) to log|ssh|sign|connected|thing|warning|missing)(?:\w+ed|\w+ing|took|made|ate|held|"
    r"went|blew|hung|kills|did (?:this|that|it))\b.*"
)
_ADVICE = (
    r"(?:what|how|where) (?:should|do|can|could|must) (?:i|we)\b.*|how (?:did|could|does|is|are|was|bad|serious)\b.*"
)
_HEALTH = (
    r"problems?|issues?|trouble|healthy|ok(?:ay)?|fine|good|safe|normal|worr\w+|concern\w*|anomal\w+|unusual|odd|"
    r"suspicious|compromised|hacked|attack\w*|real|serious|matter|harmless|incident|outage|lose|lost|"
    r"miss\w*|work\w*|bad"
)
_ONE_CULPRIT = (
    r"(?:which|what) (?:service|component|host|step|test|job|stage|part|thing|one) "
    r"(?:\w+ )?(?:fail\w*|crash\w*|died|down)"
)
_MEASURE = (
    r"how (?:many|often|long|much|frequently|slow|fast|high)|(?:since |until )?when|(?:at )?what time|count|number of|"
    r"(?:has|have|did|is|are) .*\b(?:recover\w*|resolved|still (?:happening|going on|ongoing))|is it over"
)
_FACT = (
    rf"{_MEASURE}|(?:(?:from|on|in|for|to) )?(?:which|what)|who|where|list|show|print|give|tell|write|name|"
    r"trace|follow|"
    r"find|grep|search for|plot|graph|top|first|last|slowest|fastest|longest|busiest|p\d\d|average|mean|median|"
    r"max(?:imum)?|min(?:imum)?|distinct|unique|total|most|any(?:thing)? new|new errors|\w+ (?:rate|ratio|count)$|"
    r"(?:\S+ ){1,3}(?:per|by) (?:second|minute|hour|day|service|status|level|user|ip|host|endpoint|path)$"
)
_NOT_FOR_A_CAUSE = (
    r"how (?:many|often|long)|when|what time|(?:what|which) (?:\w+ )?reasons?|what (?:is|was) the \w+ reason"
)
_WHETHER = r"did|was|were|has|have|had|(?:is|are) there|any|do(?:es)? the logs?"


def asks_why(question: str) -> bool:
    """Whether a question, asked first, wants a diagnosis. So does any report of trouble, such as "the shop is slow"."""
    words = Words.of(question)
    sentences = words.sentences()
    if not sentences or asks_for_a_cause(words):
        return True
    first, last = sentences[0], sentences[-1]
    if _opens(last, _MEASURE) or _opens(first, _MEASURE):
        return False
    if first.is_(_WHAT_DID_IT):
        return not (first.find("happened") and (first.find(_RELATIVE) or first.find(r"to \w* ?\S*\d\S*")))
    if first.is_(_ADVICE) or first.is_(_ONE_CULPRIT) or (first.find(_HEALTH) and not first.find("how many|list|top")):
        return True
    return not (_opens(first, _FACT) or (_opens(first, _WHETHER) and len(sentences) == 1))


def asks_for_a_cause(words: Words) -> bool:
    """Whether it does so in so many words. Only such a follow-up is diagnosed."""
    in_passing = (
        rf"(?:{_RELATIVE}|still|between|around|of|from) (?:\w+ ){{0,2}}(?:{_CAUSE})|"
        r"going on(?= .*(?:then|that time|before|after|around|between|at \d))|else (?:was )?going on"
    )
    return bool(words.find(_CAUSE) and not words.find(in_passing) and not _opens(words, _NOT_FOR_A_CAUSE))


def asks_whether(question: str) -> bool:
    """Whether it asks for a yes or a no. If that is not a matter of finding lines, it is one for a diagnosis."""
    return _opens(Words.of(question), _WHETHER)


def _opens(words: Words, pattern: str) -> bool:
    return re.match(rf"(?i)(?:{pattern})(?![\w/=-])", words.text) is not None
