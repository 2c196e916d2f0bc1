"""What records can be grouped by (user, address, instance, hour), and how each is read from a record."""

import re
from dataclasses import dataclass

import polars as pl

from logwitness.analysis.redaction import redact

_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_IP = r"(?:\d{1,3}(?:\.\d{1,3}){3}|[0-9a-fA-F]{1,4}(?::[0-9a-fA-F]{1,4}){7}|(?:[0-9a-fA-F]{1,4}:)+:(?:[0-9a-fA-F]{1,4}:)*[0-9a-fA-F]{1,4}|::1)"  # noqa: E501
_NAME = r"[\w/](?:[\w./@-]*\w)?"
_METHOD = "(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)"
_PATH = r'(/[^\s?"\\]*)'


@dataclass(frozen=True)
class Facet:
    """`value` is null for a record that has none."""

    one: str
    many: str
    value: pl.Expr
    in_order: bool = False
    """Whether its values are listed in their own order, as times are, and not by how often they occur."""


def _first(*patterns: str) -> pl.Expr:
    """The first pattern's capture that is found: in the message, or else anywhere in the line."""
    return pl.coalesce(pl.col(column).str.extract(pattern) for column in ("message", "raw") for pattern in patterns)


def _labelled(label: str) -> tuple[str, ...]:
    """`job=mail`, `"job_id": 7`, `job 'mail'` and `job mail-7`, but not the prose "job failed"."""
    key = rf"(?i)(?:^|[^a-z/-])(?:{label})(?:[_. ]?(?:id|name))?"
    return (
        rf"""{key}(?:=|\\?": ?)\\?["']?({_NAME})""",
        rf"""{key}:? \\?["'`]({_NAME})""",
        rf"""{key}(?::? #?|/| \[)([\w/]*(?:\d|\w[./-]\w)(?:[\w./@-]*\w)?)""",
    )


def _known() -> dict[str, Facet]:
    """By the pattern for its names."""
    path = _first(
        rf"\b{_METHOD} (?:https?://[^/\s]+)?{_PATH}", rf'(?i)\b(?:path|uri|url|route|endpoint)"?[=:] ?"?{_PATH}'
    )
    endpoint = path.str.replace_all(rf"/(?:{_UUID}|[0-9a-f]{{16,}}|\d+)\b", "/{id}")
    method = _first(rf"\b({_METHOD}) (?:/|http)", rf'(?i:method)"?[=:] ?"?({_METHOD})')
    address = _first(
        rf'(?i)\b(?:from|client|rhost|src|remote|peer|source|ip)(?:[_ ]?(?:ip|addr|address))?"?[=: ]+["\[]?({_IP})',
        r"\bfrom (\S+) port \d",
        r"\brhost=(\S+)",
        rf"(?:^|[^\w.:/])({_IP})(?:$|[^\w.]|\.\s)",
    )
    user = _first(
        r"(?:Failed|Accepted) \S+ for (?:(?:invalid|illegal) user +)?(\S+) from ",
        r"^\s*(\S+) : .*COMMAND=",
        r"^\((\S+)\) CMD",
        r"^\S+ \S+ ([^\s-]\S*) \[\d\d/",
        *_labelled("user|account|login")[:2],
        rf"(?i)\buser:? +({_NAME})",
        rf"(?i)\b(?:log ?in|password|authentication)\b.* for '?({_NAME})",
    )
    named_host = _first(*_labelled("host|node"))
    # systemd speaks for its units, and is seldom the service that is asked about.
    unit = pl.when(pl.col("service") == "systemd").then(pl.col("message").str.extract(r"([\w@.-]+)\.service\b"))
    process = _first(r"(?i)\bprocess \d+ \(([^)]+)\)", r"(\S+)\[\d+\]: segfault", *_labelled("task|comm|process"))
    instance = _first(rf"(?i)(?:instance|server)s?(?:_uuid|_id)?[:=/ ]+({_UUID})", *_labelled("instance|vm"))
    request = _first(rf"\b(req-{_UUID})", *_labelled("request|req|trace")[:1])
    facets = {
        r"(?:(?:source|client|remote) )?(?:ip address(?:es)?|ips?|address(?:es)?)|sources?": Facet(
            "address", "addresses", address
        ),
        r"clients?": Facet("client", "clients", pl.coalesce(address, _first(*_labelled("client")))),
        r"user ?names?|(?:user )?accounts?|users?|people": Facet("user", "users", user),
        r"instances?|vms?|virtual machines?": Facet("instance", "instances", instance),
        r"host ?names?|hosts?|machines?": Facet("host", "hosts", pl.coalesce("host", named_host)),
        r"servers?": Facet("server", "servers", pl.coalesce(instance, _first(*_labelled("server")), "host")),
        r"nodes?": Facet("node", "nodes", pl.coalesce(named_host, "host")),
        r"pods?": Facet("pod", "pods", _first(*_labelled("pod"))),
        r"services?|units?|daemons?|components?|programs?": Facet("service", "services", pl.coalesce(unit, "service")),
        r"process(?:es)?": Facet("process", "processes", process),
        r"(?:api )?(?:endpoints?|routes?)": Facet("endpoint", "endpoints", endpoint),
        r"paths?|urls?|uris?|pages?": Facet("path", "paths", path),
        r"(?:http )?methods?": Facet("method", "methods", method),
        r"request ids?": Facet("request id", "request ids", request),
        r"requests?": Facet("request", "requests", pl.coalesce(request, pl.concat_str(method, path, separator=" "))),
        r"(?:http )?(?:status|response) codes?|(?:http )?status(?:es)?": Facet("status", "statuses", pl.col("status")),
        r"(?:log )?levels?|severit(?:y|ies)": Facet("level", "levels", pl.col("level")),
        r"log files?": Facet("file", "files", pl.col("file")),
        r"commands?": Facet("command", "commands", _first(r"COMMAND=(.+)", r"CMD \((.+)\)", *_labelled("command"))),
        r"disks?|devices?|drives?": Facet("device", "devices", _first(r"\bdev (\w+)", *_labelled("device|disk"))),
    }  # fmt: skip
    for unit_of_time, layout in (("minute", "%Y-%m-%d %H:%M"), ("hour", "%Y-%m-%d %H:00"), ("day", "%Y-%m-%d")):
        value = pl.col("time").dt.strftime(layout)
        facets[f"{unit_of_time}s?"] = Facet(f"{unit_of_time} (UTC)", f"{unit_of_time}s (UTC)", value, in_order=True)
    return facets


def known_facet(text: str) -> tuple[Facet, int] | None:
    """The facet that a text starts with, and how many characters name it."""
    found = [
        (facet, match.end())
        for names, facet in _known().items()
        if (match := re.match(rf"(?i)(?:{names})(?![\w=:/-])", text))
    ]
    return max(found, key=lambda pair: pair[1], default=None)


def named_facet(noun: str) -> Facet | None:
    """Any other thing that logs give names to, such as a job or a volume. Secrets are never listed."""
    many = noun.lower()
    one = re.sub(r"(?<=ch|sh|ss)es$|(?<=x)es$|(?<!s)s$", "", re.sub(r"ies$", "y", many))
    probe = f"{one}=a1b2c3d4e5"
    if not one.isalpha() or redact(probe) != probe or one in ("key", "cookie", "session", "authorization"):
        return None
    return Facet(one, many if many != one else f"{one}s", _first(*_labelled(one)))
