"""From a document of a search index to who wrote it and what it says, as the common shippers lay them out."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from logwitness.sources.inputs.names import service_of, stream_of
from logwitness.sources.parse.fields import role_of

SERVICE_FIELDS = (
    *("service.name", "service", "resource.service.name", "resource.attributes.service.name", "serviceName"),
    *("kubernetes.container.name", "kubernetes.container_name", "container.name", "container_name"),
    *("app", "application", "systemd.unit", "SYSLOG_IDENTIFIER"),
)
_WRITER_FIELDS = ("kubernetes.pod.name", "kubernetes.pod_name", "host.name", "hostname", "host")
_MESSAGE_FIELDS = ("message", "log", "msg", "body", "MESSAGE")
_FILE_FIELD = "log.file.path"
# What Beats, Logstash, Fluent Bit and Vector add. It is about the shipping, and would bury the message.
_SHIPPING = re.compile(
    r"(?:agent|elastic_agent|ecs|input|host|cloud|container|docker|kubernetes|orchestrator|data_stream|resource"
    r"|log\.file)\..*|event\.(?:original|ingested|created|dataset|module|timezone)|log\.(?:offset|flags)"
    r"|@version|@timestamp|time|stream|logtag|_p|source_type"
)
_TELLING = ("level", "severity", "status", "duration", "stack", "error")


class Layout:
    """Which fields name the service and hold the message. Each that is not given is looked for in the usual ones."""

    def __init__(self, time_field: str, service_field: str | None, message_field: str | None) -> None:
        self.time_field = time_field
        self.service_fields = (service_field,) if service_field else SERVICE_FIELDS
        self._message_fields = (message_field,) if message_field else _MESSAGE_FIELDS

    def read(self, index: str, document: Mapping[str, Any]) -> tuple[str, str, str]:
        """The service, the writer and the text: a shipped line as it was logged, a parsed one as JSON."""
        fields = dict(_flat(document, ""))
        file_service, file = _file(str(fields.get(_FILE_FIELD, "")))
        service = str(fields.pop(_first(fields, self.service_fields), "")) or file_service or _family(index)
        writer = "/".join(filter(None, (str(fields.pop(_first(fields, _WRITER_FIELDS), "")), file)))
        message = fields.pop(_first(fields, self._message_fields), None)
        own = {key: value for key, value in fields.items() if key != self.time_field and not _is_shipping(key)}
        if isinstance(message, str) and not any(role_of(key)[0] in _TELLING for key in own):
            return service, writer, message
        said = {} if message is None else {"message": message}
        return service, writer, json.dumps(said | dict(sorted(own.items())), ensure_ascii=False)


def _flat(document: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in document.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, value


def _first(fields: Mapping[str, Any], keys: tuple[str, ...]) -> str:
    return next((key for key in keys if key in fields), "")


@lru_cache(maxsize=4096)
def _is_shipping(key: str) -> bool:
    return _SHIPPING.fullmatch(key) is not None


@lru_cache(maxsize=4096)
def _file(path: str) -> tuple[str, str]:
    return (service_of(path), stream_of(path).rpartition("/")[2]) if path else ("", "")


@lru_cache(maxsize=4096)
def _family(index: str) -> str:
    """An index's name without its date and generation, so that today's and yesterday's are one service."""
    return re.sub(r"^\.ds-|(?:[-_.]\d[\d.]*)+$", "", index)
