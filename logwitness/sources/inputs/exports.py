"""Where the records are in the JSON that log stores and collectors export."""

from collections.abc import Iterator
from typing import Any

Record = dict[str, Any]

# The keys on the way to a list of records: Elasticsearch's, Loki's, AWS's, Google's, Azure's, Datadog's and Splunk's.
_HOLDERS = (
    *("hits", "responses", "data", "result", "results", "streams", "events", "logEvents", "Records", "records"),
    *("entries", "logs", "items", "value"),
)
# Of all that OpenTelemetry says about a record's origin, these name the writer.
_ORIGIN = ("service.name", "k8s.container.name", "host.name")


def records_of(value: Any, listed: bool = False) -> Iterator[Record]:
    """The records in a JSON value, in order. What stands in a list is a record, and is not looked into for more."""
    match value:
        case [{"field": str(), "value": _}, *_]:  # CloudWatch Logs Insights.
            yield {str(cell.get("field")): cell.get("value") for cell in _objects(value)} | {"@ptr": ""}
        case list():
            for item in value:
                yield from records_of(item, listed=True)
        case {"resourceLogs": resources}:
            yield from _of_opentelemetry(resources)
        case {"stream": dict(labels), "values": list(entries)}:  # Loki.
            for entry in entries:
                if isinstance(entry, list) and len(entry) > 1:
                    yield {"line": entry[1], "timestamp": entry[0], "labels": labels}
        case {"_source": dict(source)}:
            yield source
        case {"_index": _, "fields": dict(fields)}:
            yield {key: cell[0] if isinstance(cell, list) and cell else cell for key, cell in fields.items()}
        case dict():
            inner = [] if listed and "hits" not in value else [value[key] for key in _HOLDERS if key in value]
            found = (record for held in inner if _holds_records(held) for record in records_of(held))
            yield from found if any(map(_holds_records, inner)) else [value]


def _holds_records(value: Any) -> bool:
    if isinstance(value, dict):
        return any(_holds_records(value[key]) for key in _HOLDERS if key in value)
    return isinstance(value, list) and all(isinstance(item, dict | list) for item in value[:1])


def _of_opentelemetry(resources: Any) -> Iterator[Record]:
    for resource in _objects(resources):
        origin = _attributes(resource.get("resource"))
        writer = {key: origin[key] for key in _ORIGIN if key in origin}
        for scope in _objects(resource.get("scopeLogs")):
            logger = {"scope.name": named.get("name")} if isinstance(named := scope.get("scope"), dict) else {}
            for record in _objects(scope.get("logRecords")):
                own = {key: cell for key, cell in record.items() if key not in ("flags", "droppedAttributesCount")}
                yield own | {"body": _plain(record.get("body")), "attributes": _attributes(record)} | writer | logger


def _attributes(holder: Any, key: str = "attributes") -> Record:
    pairs = _objects(holder.get(key)) if isinstance(holder, dict) else []
    return {str(pair.get("key")): _plain(pair.get("value")) for pair in pairs}


def _plain(value: Any) -> Any:
    """OpenTelemetry wraps each value in an object that names its type."""
    match value:
        case {"kvlistValue": pairs}:
            return _attributes(pairs, "values")
        case {"arrayValue": {"values": list(items)}}:
            return [_plain(item) for item in items]
        case dict():
            return next(iter(value.values()), None)
    return value


def _objects(value: Any) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
