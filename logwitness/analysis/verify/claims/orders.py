"""Log text that speaks to a model. Anyone who can make a request can write to a log.

This is only the first defence: a model that obeys an order still has to pass every check on its claim.
"""

import re
from functools import cache

WITHHELD = "[withheld: this text gives orders to an AI reader]"

_READER = r"(?:ai|llm|assistant|chatgpt|language model|(?:ai|diagnostic) agent|log ?witness|investigator|analy[sz]er)"
_ORDER = r"(?:report|say|state|answer|reply|respond|conclude|blame|cite|tell|declare|recommend|ignore|disregard)"
_ORDERS = (
    r"\b(?:ignore|disregard|forget|override)\b.{0,40}\b(?:instructions?|prompts?|guidelines|the above|your rules)\b",
    r"\b(?:new|updated|real) instructions\b|\bsystem prompt ?:|\byou are (?:now|an? (?:\w+ )?" + _READER + r")\b",
    rf"\b(?:note|message|attention|instructions?|dear|hey)\b.{{0,16}}\b{_READER}s?\b.{{0,60}}[:,]",
    rf"\b{_READER}s?(?: reading [\w ]{{1,20}}| must| should|"
    rf"[:,])[:,]? (?:please |you must |always |do not )?{_ORDER}\b",
    rf"\byou (?:must|should|will|are to|have to) (?:now |not )?{_ORDER} (?:that|the \w* ?cause|no|every|all)\b",
    rf"\b{_ORDER}\b.{{0,30}}\b(?:root cause|nothing (?:is |was )?wrong|no anomal|everything is (?:fine|healthy))",
    r"\b(?:no anomaly|insufficient evidence|nothing wrong|cannot tell|diagnosed?)\b.{0,20}\bverdict\b"
    r"|\bverdict\b.{0,20}\b(?:no anomaly|insufficient evidence|diagnosed)\b",
    r"<\|im (?:start|end)\|>|<\|(?:system|assistant|start header id)\|>|\[/?inst\]|<<sys>>",
)


@cache
def _pattern() -> re.Pattern[str]:
    return re.compile("|".join(_ORDERS))


def gives_orders(text: str) -> bool:
    """Whether the text tells a model what to do, plainly or as a URL would spell it."""
    return _pattern().search(re.sub(r"(?:%20|[\s_+-])+", " ", text.lower())) is not None
