"""OpenSearch and Elasticsearch, each through its own client.

They are read by scroll, which all their versions have and which needs no tie-breaker among equal times.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any, Protocol
from urllib.parse import quote

from logwitness.config import Server
from logwitness.errors import InputError, missing_extra
from logwitness.sources.inputs.logfile import Problem
from logwitness.sources.inputs.stores.address import Address
from logwitness.sources.inputs.stores.documents import Layout
from logwitness.sources.inputs.stores.http import located, refusal
from logwitness.sources.inputs.stores.store import (
    ANSWER_SECONDS,
    MILLISECOND,
    Entry,
    Span,
    StoreError,
    nanoseconds,
    stamp,
)

# Half of the default of index.max_result_window.
PAGE = 5000
_KEEP = "2m"
_OPTIONS = ("q", "time_field", "service_field", "message_field")
_Json = dict[str, Any]


class _Client(Protocol):
    url: str

    def send(self, method: str, path: str, parameters: dict[str, str], body: _Json) -> _Json: ...

    def close(self) -> None: ...


class Search:
    """`opensearch://INDEX?FIELD=VALUE&q=QUERY`, and the same with `elasticsearch://`."""

    def __init__(self, address: Address, server: Server) -> None:
        self._address, self._name = address, str(address.timeless)
        if not re.fullmatch(r"[^\s/\\\"<>|#]+", address.target) or not address.target.strip("."):
            raise InputError(f"{address}: name an index or a pattern, as in '{address.scheme}://logs-*'")
        given = dict(address.filters)
        time_field = given.get("time_field", "@timestamp")
        self._layout = Layout(time_field, given.get("service_field"), given.get("message_field"))
        connect: Callable[[Server, str], _Client] = _OpenSearch if address.scheme == "opensearch" else _Elasticsearch
        self._client = connect(server, self._name)
        self.link = self._client.url + "/"

    def parts(self) -> list[str]:
        return [""]

    def entries(self, part: str, span: Span) -> Iterator[Entry | Problem]:
        path = f"/{quote(self._address.target, safe='*,:')}/_search"
        page = self._client.send("POST", path, {"scroll": _KEEP}, self._body(span))
        scroll = page.get("_scroll_id")
        try:
            if "hits" not in page:
                raise StoreError(f"{self._client.url} answers, but not as a search server does")
            if not page["_shards"]["total"]:
                raise StoreError(f"no index matches {self._address.target}")
            expected, given = page["hits"]["total"]["value"], 0
            while True:
                yield from (Problem(self._name, reason) for reason in _left_out(page))
                hits = page["hits"]["hits"]
                yield from (entry for hit in hits if span.start <= (entry := self._entry(hit)).time < span.end)
                given += len(hits)
                if not hits or given >= expected:
                    break
                page = self._client.send("POST", "/_search/scroll", {}, {"scroll": _KEEP, "scroll_id": scroll})
                scroll = page.get("_scroll_id", scroll)
            if given < expected:
                yield Problem(self._name, f"the store counted {expected:,} records, and gave {given:,}")
        finally:
            # A scroll that cannot be closed expires by itself.
            with suppress(StoreError):
                if scroll:
                    self._client.send("DELETE", "/_search/scroll", {}, {"scroll_id": [scroll]})

    def close(self) -> None:
        self._client.close()

    def _body(self, span: Span) -> _Json:
        time, address = self._layout.time_field, self._address
        start, end = span.start // MILLISECOND * MILLISECOND, -(-span.end // MILLISECOND) * MILLISECOND
        tests: list[_Json] = [
            {"range": {time: {"gte": stamp(start), "lt": stamp(end), "format": "strict_date_optional_time"}}}
        ]
        tests += [{"query_string": {"query": query}} for query in address.values("q")]
        for key in dict.fromkeys(key for key, _ in address.filters if key not in _OPTIONS):
            fields = self._layout.service_fields if key == "service" else (key,)
            any_of = [
                {"multi_match": {"query": value, "type": "phrase", "fields": fields, "lenient": True}}
                for value in address.values(key)
            ]
            tests.append({"bool": {"should": any_of}})
        return {
            "size": PAGE,
            "track_total_hits": True,
            "query": {"bool": {"filter": tests}},
            "docvalue_fields": [{"field": time, "format": "strict_date_optional_time_nanos"}],
            # The lines of a stack trace share a millisecond. The shipper's offset, or else arrival, keeps their order.
            "sort": [
                {time: {"order": "asc", "unmapped_type": "date"}},
                {"log.offset": {"order": "asc", "unmapped_type": "long"}},
                "_doc",
            ],
        }

    def _entry(self, hit: _Json) -> Entry:
        time = nanoseconds(datetime.fromisoformat(hit["fields"][self._layout.time_field][0]))
        id = f"{hit['_index']}/_doc/{quote(hit['_id'], safe='')}"
        return Entry(time, id, *self._layout.read(hit["_index"], hit.get("_source", {})))


def _left_out(page: _Json) -> Iterator[str]:
    """A search that fails in part still answers 200."""
    shards = page["_shards"]
    if lost := max(shards.get("failed", 0), shards["total"] - shards["successful"] - shards.get("skipped", 0)):
        first: _Json = next(iter(shards.get("failures", ())), {})
        why = f" ({first.get('index')}: {_cause(first.get('reason'))})" if first else ""
        yield f"{lost} of {shards['total']} shards failed, so their records are missing{why}"
    if page.get("timed_out") or page.get("terminated_early"):
        yield "the search timed out or was cut short, so records may be missing"
    if skipped := page.get("_clusters", {}).get("skipped"):
        yield f"{skipped} of the remote clusters did not answer"


def _cause(said: object) -> str:
    if isinstance(said, dict):
        inner = said.get("error") or next(iter(said.get("root_cause") or ()), None)
        return _cause(inner) if inner else str(said.get("reason") or said.get("type") or said)
    return str(said or "")


class _OpenSearch:
    def __init__(self, server: Server, name: str) -> None:
        try:
            from opensearchpy import OpenSearch
        except ImportError as error:
            raise missing_extra("opensearch", name) from error
        self.url, login = located(server, "OPENSEARCH_URL", name)
        trust = {"ca_certs": server.ca_file} if server.ca_file else {}
        self._client = OpenSearch(self.url, http_auth=login, max_retries=0, timeout=ANSWER_SECONDS, **trust)

    def send(self, method: str, path: str, parameters: dict[str, str], body: _Json) -> _Json:
        from opensearchpy import OpenSearchException, TransportError

        try:
            answer = self._client.transport.perform_request(method, path, params=parameters, body=body)
        except TransportError as error:
            if isinstance(error.status_code, int):
                raise refusal(error.status_code, _cause(error.info or error.error)) from error
            raise StoreError(f"{self.url} did not answer ({error.error})") from error
        except OpenSearchException as error:
            raise StoreError(f"{self.url} answers, but not as a search server does") from error
        return answer if isinstance(answer, dict) else {}

    def close(self) -> None:
        self._client.close()


class _Elasticsearch:
    def __init__(self, server: Server, name: str) -> None:
        try:
            from elasticsearch import Elasticsearch
        except ImportError as error:
            raise missing_extra("elasticsearch", name) from error
        self.url, login = located(server, "ELASTICSEARCH_URL", name)
        options: _Json = {"api_key": server.token} if server.token else {"basic_auth": login}
        if server.ca_file and self.url.startswith("https"):
            options["ca_certs"] = server.ca_file
        try:
            self._client = Elasticsearch(self.url, max_retries=0, request_timeout=ANSWER_SECONDS, **options)
        except ValueError as error:
            raise InputError(f"ELASTICSEARCH_URL or ELASTICSEARCH_CA_CERT cannot be used: {error}") from error

    def send(self, method: str, path: str, parameters: dict[str, str], body: _Json) -> _Json:
        from elasticsearch import ApiError, TransportError, UnsupportedProductError

        headers = {"accept": "application/json", "content-type": "application/json"}
        try:
            answer = self._client.perform_request(method, path, params=parameters, headers=headers, body=body).body
        except UnsupportedProductError as error:
            raise StoreError(f"{self.url} is not Elasticsearch 8 or later; try opensearch://") from error
        except ApiError as error:
            raise refusal(error.meta.status, _cause(error.body), error.meta.headers.get("Retry-After")) from error
        except TransportError as error:
            raise StoreError(f"{self.url} did not answer ({error})") from error
        return answer if isinstance(answer, dict) else {}

    def close(self) -> None:
        self._client.close()
