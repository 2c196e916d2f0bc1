"""Grafana Loki, through its HTTP API. It has no official client for Python."""

import json
import re
from collections.abc import Iterator, Mapping
from urllib.parse import urlencode

from logwitness.config import Server
from logwitness.errors import InputError
from logwitness.sources.inputs.logfile import Problem
from logwitness.sources.inputs.names import service_of
from logwitness.sources.inputs.stores.address import Address
from logwitness.sources.inputs.stores.http import JsonApi
from logwitness.sources.inputs.stores.store import Entry, Span, StoreError, stamp

# A page must fit in one of Loki's inner messages, of 4 MB by default. The larger one is for a crowded instant, and
# is the default of max_entries_limit_per_query.
PAGE, LARGEST_PAGE = 1000, 5000
_PATH = "/loki/api/v1/query_range"
_OVER_LIMIT = re.compile(r"max entries limit.*\(\d+ > ([1-9]\d*)\)")
_SERVICE = ("service", "container", "container_name", "service_name", "app", "unit")
_WRITER = ("pod", "k8s_pod_name", "instance", "host", "hostname")


class Loki:
    """`loki://{app="shop"} |= "text"`, or `loki://?app=shop`."""

    def __init__(self, address: Address, server: Server) -> None:
        self._name, self._query, self._largest = str(address.timeless), _logql(address), LARGEST_PAGE
        self._api = JsonApi(server, "LOKI_ADDR", self._name)
        self.link = f"{self._api.url}{_PATH}?{urlencode({'query': self._query, 'direction': 'forward'})}&start="

    def parts(self) -> list[str]:
        return [""]

    def entries(self, part: str, span: Span) -> Iterator[Entry | Problem]:
        """Loki has no cursor. A full page may end within an instant, so the next page is given all of that instant."""
        start, wanted = span.start, PAGE
        while start < span.end:
            page, warnings = self._page(Span(start, span.end), wanted)
            yield from (Problem(self._name, f"may be incomplete: Loki warned: {warning}") for warning in warnings)
            if len(page) < min(wanted, self._largest):
                yield from page
                return
            last = page[-1].time
            if page[0].time < last:
                yield from (entry for entry in page if entry.time < last)
                start, wanted = last, PAGE
            elif wanted < self._largest:
                wanted = self._largest
            else:
                yield from page
                reason = f"Loki gives at most {len(page):,} of the lines at {stamp(last)}; narrow the query for others"
                yield Problem(self._name, reason)
                start, wanted = last + 1, PAGE

    def close(self) -> None:
        self._api.close()

    def _page(self, span: Span, wanted: int) -> tuple[list[Entry], list[str]]:
        limit = min(wanted, self._largest)
        try:
            data, warnings = self._api.get(
                _PATH, query=self._query, start=span.start, end=span.end, limit=limit, direction="forward"
            )
        except StoreError as error:
            if not (over := _OVER_LIMIT.search(str(error))) or int(over[1]) >= limit:
                raise
            self._largest = int(over[1])
            return self._page(span, wanted)
        if data.get("resultType") != "streams":
            raise StoreError("this query gives numbers; write one that selects lines")
        page = []
        for stream in data["result"]:
            service, writer = _who(stream["stream"])
            page += [Entry(int(time), time, service, writer, text) for time, text, *_ in stream["values"]]
        return sorted(page, key=lambda entry: entry.time), warnings


def _who(labels: Mapping[str, str]) -> tuple[str, str]:
    """Loki copies `job` into `service_name` where it finds nothing better, and then a file's name says more."""
    vague = (None, labels.get("job"), "unknown_service")
    named = next((labels[key] for key in _SERVICE if labels.get(key) not in vague), None)
    file = labels.get("filename", "")
    service = named or (service_of(file) if file else labels.get("job", "loki").rpartition("/")[2])
    writer = next((labels[key] for key in _WRITER if key in labels), "")
    return service.removesuffix(".service"), "/".join(filter(None, (writer, file.rpartition("/")[2])))


def _logql(address: Address) -> str:
    keys = list(dict.fromkeys(key for key, _ in address.filters))
    if address.target.startswith("{") and not keys:
        return address.target
    if address.target or not keys or not all(re.fullmatch(r"[A-Za-z_]\w*", key) for key in keys):
        raise InputError(f"""{address}: write it as 'loki://{{app="shop"}}' or 'loki://?app=shop'""")
    matchers = []
    for key in keys:
        values = address.values(key)
        choice = "|".join(re.sub(r"[^\w\s]", r"\\\g<0>", value, flags=re.ASCII) for value in values)
        operator, value = ("=", values[0]) if len(values) == 1 else ("=~", choice)
        matchers.append(key + operator + json.dumps(value, ensure_ascii=False))
    return "{" + ",".join(matchers) + "}"
