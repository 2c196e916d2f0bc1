"""What template grouping knows of words: which are values, which announce a name, and which carry meaning."""

from logwitness.analysis.scan.masks import MASK

_B = r"(?-u:\b)"
_V = r"<\*>"
_PART = rf"(?:[A-Za-z0-9_~%+-]|{_V})"

# Text that is a value wherever it stands.
VALUE = (
    (rf"(^|[ =:(\[\"'])(?:[a-z][a-z0-9+]*:/|[A-Za-z]:|\.{{1,2}})?[/\\](?:{_V}|[^\s\"',;()\[\]<>])+", rf"${{1}}{MASK}"),
    (
        rf"(?:{_PART}+\.)+(?:com|org|net|edu|gov|io|local|internal|lan|[a-z]{{2}})([^A-Za-z0-9_.]|\.? |\.?$)",
        rf"{MASK}${{1}}",
    ),
    (rf"(?:{_PART}|\.)*{_V}(?:\.?{_PART})*", MASK),
    (r" \(\)", f" ({MASK})"),
)

TOKEN = rf" ?(?:{_V}|[\w][\w.@-]*\w|\S)"

# The word before a name.
_CUE = r"(?i-u:^(?:user|username|login|account|host|hostname|for|from|by|named|tenant|customer|=)$)"

_STATES = """
    abort absent accept active add alive allow attach available bad begin bound broken busy cancel cannot clean close
    cold complete connect corrupt crash create critical dead delete deny detach dirty disable done down drop empty
    enable end enter error exit fail failure false fatal finish follower found free full good healthy high hung idle
    in join kill leader leave live lock lose loss lost low master match miss no none not null off offline ok okay
    old on online open out over panic pass pause present primary put read readonly ready receive refuse reject release
    reload remove replica reset restart resume ro rw safe secondary send sent set shutdown slave slow stable stale
    standby start startup stop stuck succeed success successful successfully timeout true under unknown up update
    valid warn warning with without write yes green yellow red forbidden conflict
"""

# A word that changes what a message means: a state, a verb form or a word of trouble.
_MEANING = "|".join(
    (
        rf"(?i-u:^(?:un|in|dis|de|non-?|re)?(?:{'|'.join(_STATES.split())})s?$)",
        r"(?i-u:^(?:[a-z-]{3,}(?:ed|ing|able|ible|ful|less|ly)|new|renews?)$)",
        r"(?i-u:error|exception|fail|(?:^|seg)fault|timeout|denied|refused|^oom|kill|^(?:start|stop|succeed|exit)s$)",
        r"Err|Fault",
    )
)

# A constant or the name of a class, such as SIGKILL or InstanceNotFound. Only a user's name also looks like this.
_SYMBOL = r"^[A-Z][A-Z_]+$|(?:^|\.)(?:[A-Z]+[a-z]+){2,}$"

# The last part of a name such as InstanceNotFound or link_down says what happened.
_STATE_INSIDE = (
    rf"(?:[a-z](?:{'|'.join(state.title() for state in _STATES.split())}|[A-Z][a-z]{{2,}}ed)"
    rf"|[_.-](?i-u:{'|'.join(_STATES.split())}|[a-z]{{3,}}ed))$|[a-z]Not?[A-Z]|^Not?[A-Z]"
    r"|(?:Error|Exception|Fault)$"
)

# What a token can be, each as a regular expression.
KINDS = {
    "fixed": r"^\w",
    "meaning": _MEANING,
    "state_inside": _STATE_INSIDE,
    "trouble": r"(?i-u:error|fail|fatal|panic|exception|denied|refused|timeout|kill"
    r"|^(?:exit|stop|warn|crash)|^(?:err|down|cannot|un[a-z]+(?:ble|y)|not?|lost|timed|out|full)$)",
    "symbol": _SYMBOL,
    "cue": _CUE,
    "user_cue": r"(?i-u:^user(?:name)?$)",
    "separator": r"""^[-,;:.()\[\]{}'"/\\|*=@#%…]$""",
    "unit": r"(?i-u:^(?:[kmgt]i?b|bytes?|[mnu]?s|m?secs?|(?:milli)?seconds?|mins?|minutes?|h|hours?|days?)$)",
    # web2, chrome.exe
    "numbered": r"[A-Za-z].*[0-9]|[0-9].*[A-Za-z]|[A-Za-z]{2}\.[A-Za-z]{2}",
    # retry_errors, TimeoutPolicy.java: a name, even though a part of it would mean something alone.
    "joined": r"[a-z][-_.][A-Za-z]",
    # api-gateway, order_items, ExportJob
    "compound": r"[a-z][-_][A-Za-z]|[a-z][A-Z]",
}
