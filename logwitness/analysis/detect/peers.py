"""Whom a line shows its program talking to."""

import re

from logwitness.domain.record import LogRecord
from logwitness.sources.catalogue import Catalogue, Message

# The last frames of a trace say whom the program was talking to; earlier ones only say who called it.
_INNERMOST = 400
_HOST = r"(?:[a-z][\w-]*(?:\.[a-z][\w-]*)*|\d{1,3}(?:\.\d{1,3}){3})"
_NOT_A_FILE = r"(?<!\.go)(?<!\.py)(?<!\.rb)(?<!\.js)(?<!\.ts)(?<!\.java)(?<!\.c)(?<!\.cc)(?<!\.rs)(?<!\.php)"
# From the surest form to the loosest.
_PEERS = (
    rf"(?:upstream|backend|dependency|peer|remote|target|relay|server at)\"?[=: ] ?[\"'](?:\w+://)?({_HOST}(?::\d+)?)",
    r"unix:(/[\w./-]+)",
    rf"\b(?:to|tcp|udp|lookup|at|on|calling|server|host|node|broker|with) [\"'\[/]?({_HOST}{_NOT_A_FILE}:\d{{2,5}})\b",
    rf"\w://(?:[^\s/@]*@)?({_HOST}(?::\d+)?)",
    rf"\b(?:host|upstream|peer|target|backend|dependency|addr|address|endpoint|relay)\"?[=:] ?[\"']?(?!\w+://)({_HOST}(?::\d+)?)",
    rf"\b(?:connect(?:ing|ion)? to|reach|lookup|resolve|server|host|backend|node) [\"'\[]?({_HOST}[.\d-]{_HOST}?\d*)",
    rf"(?<![\w./-])(?![ugpt]id:)({_HOST}{_NOT_A_FILE}:\d{{2,5}})\b",
)
_CLIENT = r"\b(?:client|from|src|remote_addr)\"?[:=]? ?\"?[\d.]{7,}(?::\d+)?|referr?er: \S+"


def peers_in(record: LogRecord) -> list[str]:
    """The hosts, addresses and sockets that it may have called, as it names them, the likeliest first."""
    text = re.sub(_CLIENT, "", record.headline[:1500].lower())
    return list(dict.fromkeys(peer for pattern in _PEERS for peer in re.findall(pattern, text)))


def blamed_service(record: LogRecord, known: Message | None, catalogue: Catalogue) -> str | None:
    """The known service that it points to: by its catalogue entry, or a client library, port or name in it."""
    own = catalogue.family(record.service)
    if known and known.points_to and known.points_to != own:
        return known.points_to
    headline, detail = record.headline[:2000].lower(), (record.detail or "").lower()
    innermost = detail.rpartition('  file "')[2][:_INNERMOST]
    for text in (headline, innermost):
        if others := [name for name in catalogue.pointed_at(text) if name != own]:
            return others[-1]
    named = (catalogue.names.get(word) for word in re.findall(r"[a-z][a-z0-9]+", headline))
    return next((name for name in named if name and name != own and name in catalogue.upstream(own)), None)
