"""What the words of a message suggest when no catalogue entry knows it. These hold for any program."""

import re
from functools import cache

_PATTERNS = {
    # A fault in the program's own code.
    "bug": (
        r"\b(?:(?:type|attribute|key|index|name|value|unboundlocal|assertion|zerodivision|reference|syntax|import|"
        r"modulenotfound|notimplemented|recursion|nomethod|unicode\w+)error|(?:nullpointer|nullreference|classcast|"
        r"\w*indexoutof\w+|illegalargument|illegalstate|numberformat|concurrentmodification)exception|nil pointer|"
        r"index out of range|segfault|assertion fail)|'nonetype' object|\(\) takes |(?:^|: )exception:? *$"
    ),
    # Said at every start, whether or not anything is wrong.
    "aside": (
        r"deprecat|experimental|\bnot (?:set|configured|specified|"
        r"provided)\b|using (?:the )?default|will be removed"
    ),
    # Slow, or nearly used up; nothing has failed yet.
    "strain": (
        r"\b(?:[89]\d|100)(?:\.\d+)? ?%|\bslow|approach|\bnearly\b|\balmost\b|running (?:low|out)|\blow on|\bgrowing|"
        r"\b(?:lag|backlog|latency|pressure)\b|\bbehind\b|still waiting|too frequently|throttl|\bexpires? (?:in|soon)|"
        r"above (?:the )?threshold|temporary file: |\bdropped to|\bhigh (?:load|cpu|memory)|took too long|\bretrying|"
        r"\busually\b|\bp9\d\b|\b(?:fell|rose|grew|climbed) (?:by|to)|\bsoft limit|\bdelay(?:ing|"
        r"ed)|\bexceeded its|\bspill|\bonly \d+ \w+ (?:left|free|remain)"
    ),
    # One client's own mistake, which the server rightly turned down.
    "user_error": (
        r"declined|validation (?:failed|error)|\bcoupon|out of stock|client (?:closed|disconnected|aborted|cancel)|"
        r"closed by the (?:browser|client|user)|"
        r"cancell?ed by (?:the )?(?:user|client|customer)|due to user request|"
        r"session (?:has )?expired|idle.{0,20}timeout|"
        r"invalid (?:e-?mail|postcode|phone|input)|already (?:exists|processed)"
    ),
    "attack": (
        r"\bforged|tamper|\battack|injection|exploit|brute.?force|\bmalicious|suspicious|exfiltrat|\bintrusion|"
        r"privilege escalation|unauthori[sz]ed (?:access|attempt)|\bspoof|\bhijack|\bmalware|web ?shell|reverse shell"
    ),
    # Says that something was tried and did not happen. The noun "error" alone does not.
    "failed": (
        r"\bfail(?:ed|s|ure)\b|could ?n[o']t|cannot|can't|unable to|\b(?:was|"
        r"were) not \w+(?:ed|en|nt)\b|\baborted|\brefused|"
        r"\brejected|timed out|\w(?:error|exception)\b|\berror:|\be(?:mfile|"
        r"nfile|nospc|nomem|acces|pipe|conn\w+)\b|gave up|\blost\b"
    ),
    "retry": r"\bretry(?:ing)?\b|will try again",
    "recovery": r"\b(?:reconnected|recovered|re-?established|restored|back (?:up|online)|succeeded (?:after|on))\b",
}


@cache
def _compiled(kind: str) -> re.Pattern[str]:
    return re.compile(_PATTERNS[kind], re.MULTILINE)


def suggests(kind: str, text: str) -> bool:
    """Whether `text` has words of one of the kinds above."""
    return _compiled(kind).search(text[:1500].lower()) is not None
