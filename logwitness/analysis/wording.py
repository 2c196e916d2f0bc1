"""What the words of a message suggest when no catalogue entry knows it. These hold for any program."""

import re
from functools import cache

_COMMON = frozenset(
    [
        "the",
        "and",
        "for",
        "are",
        "was",
        "were",
        "been",
        "being",
        "has",
        "have",
        "had",
        "does",
        "did",
        "not",
        "but",
        "with",
        "without",
        "from",
        "into",
        "onto",
        "over",
        "under",
        "about",
        "since",
        "until",
        "after",
        "before",
        "while",
        "when",
        "where",
        "which",
        "what",
        "who",
        "why",
        "how",
        "this",
        "that",
        "these",
        "those",
        "there",
        "here",
        "our",
        "your",
        "their",
        "its",
        "his",
        "her",
        "them",
        "they",
        "you",
        "any",
        "all",
        "some",
        "each",
        "every",
        "other",
        "another",
        "more",
        "most",
        "much",
        "many",
        "few",
        "very",
        "just",
        "only",
        "also",
        "than",
        "then",
        "yet",
        "can",
        "cannot",
        "could",
        "should",
        "would",
        "will",
        "may",
        "might",
        "must",
        "get",
        "gets",
        "got",
        "new",
        "now",
        "out",
        "off",
        "per",
        "via",
        "too",
        "one",
        "two",
        "around",
        "again",
        "same",
        "says",
        "said",
        "like",
        "info",
        "warn",
        "warning",
        "debug",
        "true",
        "false",
        "none",
        "null",
        "http",
        "https",
        "com",
        "org",
        "www",
        "msg",
        "level",
        "time",
    ]
)
_PATTERNS = {
    # Something went wrong, whatever level the line has.
    "trouble": (
        r"\b(?:err(?:or)?s?\b(?![=:] ?(?:0|null|none|nil|<nil>|\"\"|"
        r"false))|fail(?:ed|ure|ing|s)?\b(?![=:] ?(?:0|false))|"
        r"fatal|panic|exception|traceback|cannot|can't|could ?not|couldn't|unable to|denied|refused|rejected|timed out|"
        r"unreachable|corrupt|killed|abort|exceeded|exhausted|out of memory|segfault|deadlock|not found|invalid)"
    ),
    # "0 failed", "no errors": counts of trouble that say there was none.
    "no_trouble": r"\b(?:0|no|without|zero) (?:\w+ )?(?:errors?|fail(?:ed|ures?)|rejected|aborted)\b",
    # A fault in the program's own code.
    "bug": (
        r"\b(?:(?:type|attribute|key|index|name|value|unboundlocal|assertion|zerodivision|reference|syntax|import|"
        r"modulenotfound|notimplemented|recursion|nomethod|unicode\w+)error|(?:nullpointer|nullreference|classcast|"
        r"\w*indexoutof\w+|illegalargument|illegalstate|numberformat|concurrentmodification)exception|nil pointer|"
        r"index out of range|segfault|assertion fail)|'nonetype' object|\(\) takes |(?:^|: )exception:? *$"
    ),
    # The other side did not answer, or answered with an error; the reason is over there.
    "relay": (
        r"timed? ?out\b(?![=:] ?\d)|timeout(?:error|exception)|"
        r"deadline exceeded|connection (?:refused|reset|closed|lost|"
        r"aborted|error|fail)|econn(?:refused|reset)|etimedout|broken pipe|unreachable|no route to host|unavailable|"
        r"bad gateway|\bupstream\b|unexpected eof|socket hang up|circuit (?:breaker )?open|\bretry(?:ing)?\b|"
        r"(?:fail\w*|unable|could not|cannot|can't) (?:to )?(?:connect|reach)|\(http [45]\d\d\)|remoteerror|"
        r"(?:status|code|returned|responded|http)\W{1,8}5\d\d\b|exit(?:ed)?(?: with)?(?: code| status)\W+[1-9]|"
        r"(?:health ?check|probe) fail|giving up|internal server error"
    ),
    # The line gives a reason of its own.
    "reason": (
        r"exceed|exhaust|\blimit|\bfull\b|quota|too (?:many|large|long|big|small|old|low|high|short)|expired|revoked|"
        r"invalid|denied|forbidden|unauthori[sz]ed|missing|mismatch|unknown|unrecogni[sz]ed|unsupported|no such|"
        r"not (?:found|set|permitted|allowed|supported|exist|configured|enabled|defined|valid|match)|disabled|"
        r"malformed|corrupt|conflict|incompatible|read-?only|\bmust\b|"
        r"required|ignor(?:ing|ed)|falling back|insufficient|"
        r"(?:could not|cannot|unable to) (?:increase|raise)"
    ),
    # Somebody or something changed the system.
    "change": (
        r"\b(?:deploy(?:ed|ing|ment)?|releas(?:e|ed|ing) v?\d|roll(?:out|ed|ing) |reload(?:ed|ing)?|upgrad(?:e|ed|ing)|"
        r"rotat(?:ed|ing|ion)|migrat(?:ed|ing|ion)|reconfigur\w+|chang(?:ed|ing)|(?:en|dis)abl(?:ed|ing)|set to|"
        r"overrid(?:e|den|ing)|switch(?:ed|ing)|scal(?:ed|ing)|appl(?:ied|ying)|updat(?:ed|ing)|remov(?:ed|ing)|"
        r"delet(?:ed|ing)|dropp(?:ed|ing)|revok(?:ed|ing)|paus(?:ed|ing)|suspend(?:ed|ing)|alter|command=)"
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
    # A whole process or service is gone, or cannot work at all.
    "down": (
        r"\bpanic\b|segmentation fault|segfault|core dumped|out of memory|cannot allocate memory|"
        r"sigkill|killed process|(?:on|by) signal (?:6|7|9|11)\b|"
        r"no live upstream|(?:failed to|cannot|could not|unable to) (?:start|"
        r"boot)|\bexiting\b|process exited|is shut ?down|"
        r"in recovery mode|terminating any other|no space left|read-only file ?system|remounting.*read-only|corrupt|"
        r"invalid page|already in use|\b(?:is|are|went) (?:down|offline)\b|\ball \w+ (?:have )?(?:failed|died|exited)|"
        r"\bcrashed|\baborting|\bhalted|(?:not|no longer|stopped) accepting|"
        r"fatal (?:\w+ )?error|start request repeated|"
        r"\bsig(?:abrt|segv|bus|ill)\b|double free|\bno \w+ (?:are )?(?:left|alive|"
        r"running)\b|i/o error, dev|refusing to (?:serve|start|run)"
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
    lowered = text[:1500].lower()
    if kind == "trouble":
        lowered = _compiled("no_trouble").sub("", lowered)
    return _compiled(kind).search(lowered) is not None


def content_words(text: str) -> frozenset[str]:
    """The words that carry meaning, with their endings cut so that "fails" meets "failed"."""
    words = re.findall(r"[a-z]{3,}", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text[:1500]).lower())
    return frozenset(re.sub(r"(?<=...)(?:ings?|ed|es|e|s)$", "", word) for word in words if word not in _COMMON)


def names_in(text: str) -> frozenset[str]:
    """The tokens that name a particular thing: a host, file, table, setting, address or id."""
    tokens = re.findall(r"[a-z0-9](?:[\w.@-]*[a-z0-9])?(?!\w*=)", text[:1500].lower())
    return frozenset(
        token
        for token in tokens
        if len(token) > 3
        and re.search(r"[\d_.-]", token)
        and not re.fullmatch(r"[\d.:tz-]+(?:[a-z]{1,3})?(?<!\.\d\.\d)|127\.0\.0\.1", token)
    ) | frozenset(re.findall(r"\b(?!127\.)\d{1,3}(?:\.\d{1,3}){3}\b", text[:1500]))
