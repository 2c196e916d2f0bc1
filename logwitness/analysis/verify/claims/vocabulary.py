"""The words that an explanation may use though its evidence does not, and the faults that it may not invent."""

from functools import cache

from logwitness.analysis.text import content_words

# Words that join, order and qualify facts without adding one.
_NEUTRAL = """
able abnormal abruptly accept access accumulate across action active actual add address affect afterwards ahead allow
almost alone along already although always among amount answer anything app appear application applied apply arrive ask
attempt automatic available away back backend backlog bad baseline batch became because become began begin begun behind
below benign between beyond big block both break bring broke broken brought build built burst busy call caller came
capacity carry cascade case cause cease chain chance change check choice clear clearly client close collect collected
come command compare complete component condition config configuration configure confirm connect connection consequence
consequently consistent consume contain continue correct count cover create current cut cycle data day dead decrease
default delay deliver depend dependency dependent detail detect did die died differ different directly disable
disappear doing done down downstream drive drop dropped due during earlier early effect either else empty enable end
enough entire entry error even event eventually ever evidence exact exceed exhaust exhaustion exist exit expect explain
fail failure fall far fast fatal fault faulty fell fetch few fewer file fill final finally find fine finish first fit
follow force found free frequent full further gap gave give given goes going gone good grew grow growth had half halt
handle hang happen harmless health healthy held hence high higher hit hold host hour however hung identical idle
immediately impossible incident include incoming incorrect increase indicate initial inside instance instead internal
introduce invalid issue item itself job keep kept kind know known lack large larger last late later lead least leave
led left less let level likely limit line list load local log logged logging long longer look lose loss lost low lower
made main make match mean meant meanwhile mention merely message minute miss missing mode moment move multiple name
near necessary need neither never next nobody noise nor normal normally note nothing number observe occupy occur often
old once ongoing open operation order original outage output outside own part pass past pending period persist pick
pile place plan planned point possible precede present prevent previous previously prior problem proceed process produce
progress provide push put queue quickly raise ran rate rather reach read ready real reason receive record recover
recovery reduce refuse reject relate release relies rely remain remote remove repeat repeatedly replace report request
require resolve resource respond response rest result resume retried retries retry return right rise root rose routine
rule run running saw second see seen send sent sequence serve server service session set setting several share short
shortly show shown shrank shrink side sign silent silently similar simply single size slow slower slowly small smaller
something soon source specific spike spread stall start starting startup starve state status stay step still stop
stopped stopping stuck subsequent subsequently succeed success successful successfully such sudden suddenly support
surface switch symptom system take taken target task tell temporary terminate therefore thing though through throughout
throw thus tied today together took total traffic transient tried trigger trouble try turn unable unaffected
unavailable underlying unexpected unknown unreachable unrelated unusual update upstream use used user using usual
usually valid value version visible wait waiting want warn warning way well went whatever whenever whereas whether
whole whose window within work worker write written wrong wrote yield
"""
# What one asks for when the logs cannot tell.
WANTED = r"\b(?:logs?|journal|dumps?|traces?|output|std(?:out|err)|metrics|console|config\w*|events|history|dmesg)\b"
_WANTED_WORDS = "thread heap core stack query queries lock leak debug rotate audit script database side detection range"

# A kind of fault: how a claim names it, and what its evidence must then hold.
FAULTS = (
    (r"\bmemory\b|\boom\b|\bram\b", r"memory|\boom|heap|alloc|\brss\b|swap"),
    (
        r"\bdisks?\b|\bno space\b|\bout of space\b|\bfile ?system\b",
        r"disk|space|file ?system|device|volume|i/o|inode|/dev/",
    ),
    (r"\bcpu\b", r"cpu|load average|throttl|lockup"),
    (r"\bdns\b|\bname resolution\b", r"dns|resol|lookup|nxdomain|name or service|unknownhost|no such host|getaddr"),
    (r"\bcertificates?\b|\btls\b|\bssl\b", r"cert|tls|ssl|x509|pkix"),
    (r"\bexpir\w+", r"expir|notafter|validity|ttl"),
    (r"\bpermissions?\b|\bunauthori[sz]ed\b|\bforbidden\b", r"permi|denied|authori|forbidden|\b40[13]\b|eacces|eperm"),
    (r"\bpasswords?\b|\bcredentials?\b", r"passw|credential|auth|secret|token|login|\b401\b"),
    (r"\bdeadlock\w*", r"deadlock"),
    (r"\bcorrupt\w*", r"corrupt|checksum|malformed|damaged"),
    (r"\bleak\w*", r"leak"),
    (
        r"\bcrash\w*|\bsegfault\w*|\bpanic\w*",
        r"crash|segf|segv|panic|fatal|kill|exit|abort|core|died|exception|traceback",
    ),
    (r"\btimed? ?outs?\b|\btiming out\b", r"tim(?:e|ed|ing)[ _-]?out|deadline|\b504\b"),
    (r"\bfirewall\w*", r"firewall|iptables|nft|ufw|security.?group|polic"),
    (r"\bnetwork (?:partition|outage|failure)|\bpacket loss\b", r"network|partition|packet|link|route|carrier"),
    (r"\bhardware\b|\bpower\b|\bcables?\b", r"hardware|power|cable|mce|edac|smart|i/o error|link is|carrier"),
    (r"\breboot\w*|\brestart\w*", r"boot|start|respawn"),
    (r"\bdeploy\w*|\bupgrad\w+|\brollout\b", r"deploy|upgrad|roll|releas|version|image|install|updat"),
    (r"\bdelet\w+|\bwiped\b|\bdata (?:loss|was lost)", r"delet|remov|drop|purg|prun|flush|truncat|\brm\b|unlink|lost"),
    (
        r"\battack\w*|\bhack\w*|\bd?dos\b|\bmalware\b|\bransom\w*|\bbreach\w*|\bcompromis\w+|\bintru\w+|\bsabotag\w+",
        r"attack|intru|brute|guess|failed password|invalid user|accepted password|flood|malware|miner|xmrig|unauthori",
    ),
)


def words_of(text: str) -> frozenset[str]:
    """The stems of a text of any length."""
    pieces = text.split()
    return frozenset().union(*(content_words(" ".join(pieces[at : at + 40])) for at in range(0, len(pieces), 40)))


@cache
def neutral() -> frozenset[str]:
    """The stems that need no evidence."""
    return words_of(_NEUTRAL)


@cache
def wanted_words() -> frozenset[str]:
    """The stems that a request for more evidence may use as well."""
    return words_of(f"{_WANTED_WORDS} {WANTED.replace('?', '').replace('std(:out|err)', 'stdout stderr')}")
