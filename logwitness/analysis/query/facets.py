"""What records can be grouped by (user, address, instance, hour), and how each is read from a record."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import polars as pl

from logwitness.analysis.redaction import redact, safe
from logwitness.errors import InputError

_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_IP = (
    r"(?:[0-9]{1,3}(?:\.[0-9]{1,3}){3}|[0-9a-fA-F]{1,4}(?::[0-9a-fA-F]{1,4}){7}"
    r"|(?:[0-9a-fA-F]{1,4}:)+:(?:[0-9a-fA-F]{1,4}:)*[0-9a-fA-F]{1,4}|::1)"
)
_NAME = r"[\w/](?:[\w./@:+-]*\w)?"
_METHOD = "(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)"
_PATH = r'(/[^\s?"\\,]*)'
# Classes of Unicode make a pattern many times slower, and names in logs are seldom outside ASCII.
_ASCII = {r"\w": "0-9A-Za-z_", r"\d": "0-9"}


@dataclass(frozen=True)
class Facet:
    """Its value is the first that is found: by a pattern in the message, or in the whole line, or else `column`."""

    one: str
    many: str
    names: str = ""
    patterns: Sequence[str] = ()
    column: pl.Expr | None = None
    column_first: bool = False
    without_ids: bool = False
    period: str | None = None
    """For a stretch of time, its length. Its values are listed in their own order, and not by how often they occur."""

    def values(self, records: pl.DataFrame) -> pl.Series:
        """Each record's value, or null. A pattern is tried only on the records that have no value yet."""
        given = pl.lit(None, pl.String) if self.column is None else self.column
        column = records.with_columns(value=given)["value"]
        if not self.patterns:
            return column
        found = column.clone() if self.column_first else column.clear(records.height)
        waiting = records.select("message", "raw").with_row_index().filter(found.is_null())
        for text in ("message", "raw"):
            some = waiting.filter(pl.col(text).str.contains("|".join(f"(?:{_quick(one)})" for one in self.patterns)))
            for pattern in self.patterns:
                some = some.with_columns(value=pl.col(text).str.extract(_quick(pattern)))
                if (named := some.drop_nulls("value")).height:
                    found = found.scatter(named["index"], named["value"])
                some = some.filter(pl.col("value").is_null())
            waiting = waiting.filter(found.gather(waiting["index"]).is_null())
        if self.without_ids:
            found = found.str.replace_all(rf"/(?:{_UUID}|[0-9a-f]{{16,}}|[0-9]+)(?-u:\b)", "/{id}")
        return found.fill_null(column)


@cache
def _quick(pattern: str) -> str:
    def in_ascii(found: re.Match[str]) -> str:
        text = found[0]
        for mark, members in _ASCII.items():
            text = text.replace(mark, members if text.startswith("[") else f"[{members}]")
        return text.replace(r"\b", r"(?-u:\b)")

    return re.sub(r"\\.|\[(?:\\.|[^\]\\])*\]", in_ascii, pattern)


def _labelled(label: str) -> tuple[str, str, str]:
    """`job=mail`, `"job_id": 7`, `job 'mail'` and `job mail-7`, but not the prose "job failed"."""
    key = rf"(?i)(?:^|[^a-z/-])(?:{label})(?:[_. ]?(?:id|name))?"
    return (
        rf"""{key}(?:=|\\?": ?)\\?["']?({_NAME})""",
        rf"""{key}:? \\?["'`]({_NAME})""",
        rf"""{key}(?::? #?|[:/]| \[)([\w/]*(?:\d|\w[./_-]\w)(?:[\w./@-]*\w)?)""",
    )


@cache
def _known() -> dict[str, Facet]:
    path = (
        rf'\b{_METHOD} "?(?:https?://[^/\s]+)?{_PATH}',
        rf'(?i)(?:path|uri|url|route|endpoint)"?[=:] ?"?{_PATH}',
    )
    address = (
        rf'(?i)\b(?:from|client|rhost|src|remote|peer|source|ip)(?:[_ ]?(?:ip|addr|address))?"?[=: ]+["\[]?({_IP})',
        r"\bfrom (\S+) port \d",
        r"\brhost=(\S+)",
        rf"(?:^|[^\w.:/])({_IP})(?:$|[^\w.]|\.\s)",
    )
    user = (
        r"(?:Failed|Accepted) \S+ for (?:(?:invalid|illegal) user +)?(\S+) from ",
        r"^\s*(\S+) : .*COMMAND=",
        r"^\((\S+)\) CMD",
        r"^\S+ \S+ ([^\s-]\S*) \[\d\d/",
        *_labelled("user|account|login|customer|actor|[a-z]+ed_?by")[:2],
        rf"(?i)\buser:? +({_NAME})",
        rf"(?i)\b(?:log ?in|password|authentication)\b.* for '?({_NAME})",
        r"\] (\w+)@\w+ [A-Z]+: ",
    )
    host = _labelled("host|node")
    instance = (rf"(?i)(?:instance|server)s?(?:_uuid|_id)?[:=/ ]+({_UUID})", *_labelled("instance|vm"))
    request = (rf"\b(req-{_UUID})", *_labelled("request|req|trace|correlation")[:1], rf"\[({_UUID})\]")
    process = (r"(?i)\bprocess \d+ \(([^)]+)\)", r"(\S+)\[\d+\]: segfault", *_labelled("task|comm|process|pid"))
    pid = (r'(?i)\b(?:pid|process)"?[=: ]+(\d+)', r"\[(\d+)\]")
    # systemd speaks for its units, and is seldom the service that is asked about.
    unit = pl.when(pl.col("service") == "systemd").then(pl.col("message")).str.extract(r"([\w@.-]+)\.service\b")
    facets = [
        Facet(
            "address",
            "addresses",
            r"(?:(?:source|client|remote|user|customer|visitor) )?(?:ip address(?:es)?|ips?|address(?:es)?)|"
            r"sources?|attackers?",
            address,
        ),
        Facet("client", "clients", "clients?|visitors?|callers?", (*address, *_labelled("client"))),
        Facet("user", "users", "user ?names?|user ids?|(?:user )?accounts?|users?|people|customers?", user),
        Facet("instance", "instances", "instances?|vms?|virtual machines?", instance),
        Facet("host", "hosts", "hosts?|machines?|box(?:es)?", host, pl.col("host"), column_first=True),
        Facet("server", "servers", "(?:backend )?servers?", (*instance, *_labelled("server")), pl.col("host")),
        Facet(
            "host name",
            "host names",
            "host ?names?|domains?|domain names?",
            (r"(?:^|[ /\"'=])((?:[a-z][\w-]*\.){2,}[a-z]{2,})\b",),
            pl.col("host"),
        ),
        Facet("wording", "wordings", "wordings?", column=pl.col("pattern")),
        Facet("node", "nodes", "nodes?", host, pl.col("host")),
        Facet(
            "upstream",
            "upstreams",
            "upstreams?|backends?",
            (r'upstream: "\w+://([^/"]+)', *_labelled("upstream|backend|server")),
        ),
        Facet("pod", "pods", "pods?", _labelled("pod")),
        Facet("service", "services", "services?|daemons?|components?|programs?", column=pl.col("service")),
        Facet("unit", "units", "(?:systemd )?units?", column=pl.coalesce(unit, "service")),
        Facet("process", "processes", "process(?:es)?", process),
        Facet("pid", "pids", "pids?|process ids?", pid),
        Facet(
            "port", "ports", "ports?", (r"(?i)\b(?:port|dpt)[=: ]+(\d+)", r"[a-z\]]:(\d{2,5})\b", r"\.\d+:(\d{2,5})\b")
        ),
        Facet("endpoint", "endpoints", "(?:api )?(?:endpoints?|routes?)", path, without_ids=True),
        Facet("path", "paths", "(?:url |request )?paths?|urls?|uris?|pages?", path),
        Facet(
            "method",
            "methods",
            "(?:http )?methods?",
            (rf'\b({_METHOD}) "?(?:/|http)', rf'(?i:method)"?[=:] ?"?({_METHOD})'),
        ),
        Facet(
            "user agent",
            "user agents",
            "user[ -]agents?",
            (r'" \d{3} \S+ "[^"]*" "([^"]+)"', r'(?i)agent"?[=:] ?"([^"]+)"'),
        ),
        Facet("request id", "request ids", "(?:request|trace) ids?", request),
        Facet(
            "status",
            "statuses",
            "(?:http )?(?:status|response) codes?|(?:http )?status(?:es)?|http codes?",
            column=pl.col("status"),
        ),
        Facet(
            "exit code",
            "exit codes",
            "(?:exit|return) (?:codes?|status(?:es)?)",
            (r"(?i)(?:exit(?:ed)?(?: with)?[ _]?(?:code|status)|exited, status|\brc)\W{1,3}(\d+)",),
        ),
        Facet("level", "levels", "(?:log )?levels?|severit(?:y|ies)", column=pl.col("level")),
        Facet("file", "files", "log ?files?", column=pl.col("file")),
        Facet("template", "templates", "templates?|(?:error |log )?messages?|patterns?", column=pl.col("template")),
        Facet("command", "commands", "commands?", (r"COMMAND=(.+)", r"CMD \((.+)\)", *_labelled("command|cmd"))),
        Facet(
            "device",
            "devices",
            "disks?|devices?|drives?",
            (r"\bdev (\w+)", *_labelled("device|disk"), r"\b(sd[a-z]\d*|nvme\d+n\d+)\b"),
        ),
        *(
            Facet(name, f"{name}s", f"{name}s?{short}", column=pl.col("time").dt.truncate(period), period=period)
            for name, short, period in (
                ("second", "|sec", "1s"),
                ("minute", "|min", "1m"),
                ("hour", "|hr", "1h"),
                ("day", "", "1d"),
            )
        ),
    ]
    return {facet.one: facet for facet in facets}


def facet_at(text: str) -> tuple[Facet, int] | None:
    """The known facet that a text starts with, and how many characters name it."""
    if several := re.match(r"(?i)([1-9]\d?)[ -]?(s|m|h)(?:ec|econd|in|inute|our)?s?(?: (?:bucket|window)s?)?\b", text):
        period = several[1] + several[2].lower()
        return Facet(
            period, f"periods of {period}", column=pl.col("time").dt.truncate(period), period=period
        ), several.end()
    found = [
        (facet, match.end())
        for facet in _known().values()
        if (match := re.match(rf"(?i)(?:{facet.names})(?![\w=:/-])", text))
    ]
    return max(found, key=lambda pair: pair[1], default=None)


def named_facet(noun: str) -> Facet | None:
    """Any other thing that logs give names to, such as a job or a volume. Secrets are never listed."""
    many = noun.lower()
    one = re.sub(r"(?<=ch|sh|ss)es$|(?<=x)es$|(?<![su])s$", "", re.sub(r"ies$", "y", many))
    probe = f"{one}=a1b2c3d4e5"
    hidden = redact(probe) != probe or one in ("key", "cookie", "session", "authorization")
    if hidden or not re.fullmatch(r"[a-z][a-z0-9_.-]*", one):
        return None
    return Facet(
        one, many if many != one else f"{one}{'e' * one.endswith(('s', 'x', 'h'))}s", patterns=_labelled(re.escape(one))
    )


def facet_named(name: str) -> Facet:
    """The facet that a query names."""
    known = facet_at(name)
    if facet := known[0] if known and known[1] == len(name) else named_facet(name):
        return facet
    raise InputError(f"records cannot be grouped by {safe(name, 40)!r}")
