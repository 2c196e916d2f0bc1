"""What template grouping knows of words: which are values, which announce a name, and which carry meaning."""

from logwitness.analysis.scan.masks import MASK

_B = r"(?-u:\b)"
_V = r"<\*>"
_PART = rf"(?:[A-Za-z0-9_~%+-]|{_V})"

# Text that is a value wherever it stands.
VALUE = (
    (rf"(^|[ =:(\[\"'])(?:[a-z][a-z0-9+]*:/|[A-Za-z]:|\.{{1,2}})?[/\\](?:{_V}|[^\s\"',;()\[\]<>])+", rf"${{1}}{MASK}"),
    (rf"(?:{_PART}+\.)+(?:com|org|net|edu|gov|io|local|internal|lan|[a-z]{{2}})([^A-Za-z0-9_.]|$)", rf"{MASK}${{1}}"),
    (rf"(?:{_PART}|\.)*{_V}(?:\.?{_PART})*", MASK),
    (r" \(\)", f" ({MASK})"),
)

# The word before a name.
CUE = r"(?i)^(?:user|username|login|account|host|hostname|for|from|by|named|tenant|customer|=)$"

_STATES = """
    abort absent accept active add alive allow attach available bad begin bound broken busy cancel cannot clean close
    cold complete connect corrupt crash create critical dead delete deny detach dirty disable done down drop empty
    enable end enter error exit fail failure false fatal finish follower found free full good healthy high hung idle
    in join kill leader leave live lock lose loss lost low master match miss new no none not null off offline ok okay
    old on online open out over panic pass pause present primary put read readonly ready receive refuse reject release
    reload remove replica reset restart resume ro rw safe secondary send sent set shutdown slave slow stable stale
    standby start startup stop stuck succeed success successful successfully timeout true under unknown up update
    valid warn warning with without write yes green yellow red forbidden conflict
"""

# A word that changes what a message means: a state, a verb form or a word of trouble.
MEANING = "|".join(
    (
        rf"(?i:^(?:un|in|dis|de|non-?|re)?(?:{'|'.join(_STATES.split())})s?$)",
        r"(?i:^[a-z-]{3,}(?:ed|ing|able|ible|ful|less|ly)$)",
        r"(?i:error|exception|fail|(?:^|seg)fault|timeout|denied|refused|^oom|kill|^(?:start|stop|succeed|exit)s$)",
        r"Err|Fault",
    )
)

# A constant or the name of a class, such as SIGKILL or InstanceNotFound. Only a user's name also looks like this.
SYMBOL = r"^[A-Z][A-Z_]+$|(?:^|\.)(?:[A-Z]+[a-z]+){2,}$"
USER_CUE = r"(?i)^user(?:name)?$"
