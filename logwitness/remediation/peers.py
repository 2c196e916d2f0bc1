"""The address at the other end of a connection, read only from a place that the server itself fills in.

A client chooses its user name, URL and headers, and can put any address in them. So nothing here searches a line:
each reader knows one position, and a line that could be read in two ways gives no address.
"""

import json
import re
from ipaddress import IPv6Address, ip_address

from logwitness.domain.record import LogRecord

# Whole key paths in lower case, with "_", "-" and "@" left out. X-Forwarded-For and its like are the client's word.
_PEER_KEYS = frozenset(
    [
        "peer",
        "peerip",
        "peeraddr",
        "peeraddress",
        "remoteaddr",
        "remoteaddress",
        "remoteip",
        "clientip",
        "clientaddr",
        "clientaddress",
        "srcip",
        "sourceip",
        "client.ip",
        "client.address",
        "source.ip",
        "source.address",
        "network.peer.address",
        "req.remoteaddress",
        "request.remoteip",
        "httprequest.remoteip",
    ]
)
_CLIENT_KEY = re.compile(r"user|login|name|mail|ur[il]|path|query|agent|refer|header|req|body|input|msg|message|err")
_DEEPEST_KEY = 3

# What `kubectl logs --prefix --timestamps` and container runtimes put before a program's own line.
_WRAPPER = re.compile(r"(?:\[pod/\S+\] )?(?:\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+) (?:std(?:out|err) F )?)?")
_PAIR = re.compile(r'([\w.@-]+)=("(?:[^"\\]|\\.)*"|[^\s"]*)(?: +|$)')
_ACCESS = re.compile(r'(?:[\w.-]+:\d+ )?([\da-fA-F.:]+) - \S+ \[\d\d/\w{3}/\d{4}:[^\]]+\] "')
_NGINX = re.compile(r"\d{4}/\d\d/\d\d [\d:]+ \[[a-z]+\] \d+#\d+: .*, client: ([\da-f.:]+), server: ")
# nginx cuts a line at 2,048 bytes, so a long URL can push the true peer off the end.
_NGINX_BYTES = 2000
# sshd cuts the user name, not the line, so the end is always its own. Key logins end with a certificate's text.
_SSHD = re.compile(
    r"(?:(?:Failed|Accepted) (?:password|none|keyboard-interactive/pam) for|Invalid user"
    r"|(?:error: )?maximum authentication attempts exceeded for) .* from (\S+) port \d+(?: ssh2)?(?: \[preauth\])?"
)


def peer_of(record: LogRecord) -> str | None:
    """The record's peer in its standard spelling, if it has exactly one."""
    # A shipper's JSON has the peer in a field, and its other fields end up behind the message.
    if record.service in ("sshd", "sshd-session") and not record.raw.lstrip().startswith("{"):
        match = _SSHD.fullmatch(record.message)
        return address(match[1]) if match else None
    peers = {address(_without_port(value)) for value in _peer_fields(record.raw.strip())}
    return peers.pop() if len(peers) == 1 else None


def address(text: str) -> str | None:
    """One IP address in its standard spelling. A zone is refused, since any text may follow its `%`."""
    try:
        parsed = ip_address(text)
    except ValueError:
        return None
    if isinstance(parsed, IPv6Address):
        return None if parsed.scope_id else str(parsed.ipv4_mapped or parsed)
    return str(parsed)


def _without_port(text: str) -> str:
    match = re.fullmatch(r"\[(.*)\](?::\d+)?|([\d.]+):\d+", text)
    return (match[1] or match[2] or "") if match else text


def _peer_fields(line: str) -> list[str]:
    line = _WRAPPER.sub("", line, count=1)
    if line.startswith("{"):
        try:
            pairs = json.loads(line, object_pairs_hook=tuple)
            return _in_json(pairs) or _in_journal(dict(pairs))
        except (ValueError, RecursionError):
            return []
    if match := _ACCESS.match(line):
        return [match[1]]
    if match := _NGINX.match(line):
        return [match[1]] if line.count(", client: ") == 1 and len(line.encode(errors="replace")) < _NGINX_BYTES else []
    return _in_logfmt(line)


def _in_json(pairs: tuple[tuple[str, object], ...], parents: tuple[str, ...] = ()) -> list[str]:
    found = []
    for key, value in pairs:
        path = (*parents, _plain(key))
        if isinstance(value, tuple) and len(path) < _DEEPEST_KEY:
            found += _in_json(value, path)
        elif isinstance(value, str) and ".".join(path) in _PEER_KEYS:
            found.append(value)
    return found


def _in_journal(fields: dict[str, object]) -> list[str]:
    from_sshd = fields.get("SYSLOG_IDENTIFIER") in ("sshd", "sshd-session")
    match = _SSHD.fullmatch(str(fields.get("MESSAGE"))) if from_sshd else None
    return [match[1]] if match else []


def _in_logfmt(line: str) -> list[str]:
    found, at, exposed = [], 0, False
    while at < len(line):
        if not (pair := _PAIR.match(line, at)):
            return []
        key, value, at = _plain(pair[1]), pair[2], pair.end()
        if key in _PEER_KEYS:
            if exposed:
                return []
            found.append(value.strip('"'))
        # A logger that does not quote lets a client's value run on into fields of the client's own making.
        exposed |= bool(_CLIENT_KEY.search(key)) and not value.startswith('"')
    return found


def _plain(key: str) -> str:
    return re.sub("[_@-]", "", key.lower())
