"""How a store and a query are written: `SCHEME://TARGET?KEY=VALUE&since=TIME&until=TIME`."""

import re
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote

from logwitness.errors import InputError

SCHEMES = ("opensearch", "elasticsearch", "loki", "cloudwatch", "docker", "compose", "ssh")
_SCHEME = re.compile(rf"({'|'.join(SCHEMES)})://", re.IGNORECASE)
# LogQL has question marks of its own, but only inside quotes.
_AFTER_LOGQL = re.compile(r"(.*?)(?:\?([\w.@-]+=[^\"`]*))?", re.DOTALL)
_PLAIN = re.compile(r"[\w.@*/+-]+")


@dataclass(frozen=True)
class Address:
    """A query of one store. It never holds credentials, so a report can show it."""

    scheme: str
    target: str
    filters: tuple[tuple[str, str], ...] = ()
    since: str | None = None
    until: str | None = None

    def __str__(self) -> str:
        times = [(key, value) for key, value in (("since", self.since), ("until", self.until)) if value]
        query = "&".join(f"{key}={quote(value, safe=' *:/@,+()[]')}" for key, value in (*self.filters, *times))
        return f"{self.scheme}://{self.target}{'?' if query else ''}{query}"

    @property
    def has_files(self) -> bool:
        """Whether it names whole files on another host, and not records that can be asked for by time."""
        return self.scheme == "ssh" and bool(self.target.partition("/")[2])

    @property
    def timeless(self) -> "Address":
        return replace(self, since=None, until=None)

    def values(self, key: str) -> list[str]:
        """What was given for a key. A key that is repeated selects any of its values."""
        return [value for name, value in self.filters if name == key]

    def only(self, *keys: str) -> None:
        """Refuse a filter that this store does not have, which would otherwise select everything."""
        if unknown := [key for key, _ in self.filters if key not in keys]:
            raise InputError(f"{self}: it has no {unknown[0]}=; it takes {', '.join((*keys, 'since', 'until'))}")

    def covers(self, asked: "Address") -> bool:
        """Whether `asked` is this query, or can only select a part of what this one does."""
        return (
            asked.scheme == self.scheme
            and (asked.target == self.target or self._covers_target(asked.target))
            and all(asked.values(key) and set(asked.values(key)) <= set(self.values(key)) for key, _ in self.filters)
        )

    def _covers_target(self, target: str) -> bool:
        if not _PLAIN.fullmatch(target) or re.search(r"(?:^|/)\.", target):
            return False
        if self.scheme == "ssh" and target.partition("/")[0] != self.target.partition("/")[0]:
            return False
        inside = "(?:/.*)?" if self.has_files else ""
        return re.fullmatch(re.escape(self.target).replace(r"\*", "[^/]*").rstrip("/") + inside, target) is not None


def is_address(spec: str) -> bool:
    """Whether a name is that of a store."""
    return _SCHEME.match(spec) is not None


def read_address(spec: str) -> Address:
    """The parts of a name for which `is_address` holds."""
    scheme, _, rest = spec.strip().partition("://")
    if re.match(r"[^/?{]*:[^/?{]*@", rest):
        raise InputError(f"{scheme}://…: a password does not belong in the name, which reports show; use the settings")
    if rest.startswith("{") and (logql := _AFTER_LOGQL.fullmatch(rest)):
        target, query = logql[1], logql[2] or ""
    else:
        target, _, query = rest.partition("?")
    pairs = []
    for pair in filter(None, query.split("&")):
        key, _, value = pair.partition("=")
        if not re.fullmatch(r"[\w.@/-]+", key) or not value:
            raise InputError(f"{spec}: write each filter as KEY=VALUE, with & between them and %26 for a plain &")
        pairs.append((key, unquote(value)))
    filters = tuple(pair for pair in pairs if pair[0] not in ("since", "until"))
    return Address(scheme.lower(), target, filters, dict(pairs).get("since"), dict(pairs).get("until"))
