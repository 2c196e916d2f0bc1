"""Amazon CloudWatch Logs, through boto3, which finds the credentials and the region as the AWS command line does."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from logwitness.errors import InputError, UnavailableError, missing_extra
from logwitness.sources.inputs.stores.address import Address
from logwitness.sources.inputs.stores.store import (
    ANSWER_SECONDS,
    CONNECT_SECONDS,
    MILLISECOND,
    BusyError,
    Entry,
    Span,
    StoreError,
)

_BUSY = ("ThrottlingException", "ServiceUnavailableException", "LimitExceededException")
# ECS names a stream PREFIX/CONTAINER/TASK, and Fluent Bit on EKS ends it in POD_NAMESPACE_CONTAINER-ID.log.
_CONTAINER = re.compile(r"[^/]+/([^/]+)/[0-9a-f]{32}|.*_([^_]+)-[0-9a-f]{64}\.log")
# RDS names a group /aws/rds/instance/NAME/KIND, and the kind alone names no service.
_KINDS = ("error", "general", "slowquery", "audit", "application", "access")


class CloudWatch:
    """`cloudwatch:///aws/lambda/checkout?stream=PREFIX&filter=PATTERN`. The group may have a `*`."""

    link = ""

    def __init__(self, address: Address) -> None:
        address.only("stream", "filter")
        if not re.fullmatch(r"[\w./#*-]+", address.target) or len(address.filters) > len(dict(address.filters)):
            raise InputError(f"{address}: write it as cloudwatch:///aws/lambda/NAME, with each filter at most once")
        try:
            from boto3.session import Session
            from botocore.config import Config
            from botocore.exceptions import BotoCoreError
        except ImportError as error:
            raise missing_extra("cloudwatch", str(address.timeless)) from error
        config = Config(connect_timeout=CONNECT_SECONDS, read_timeout=ANSWER_SECONDS, retries={"total_max_attempts": 1})
        try:
            self._client = Session().client("logs", config=config)
        except BotoCoreError as error:
            raise UnavailableError(f"{address.timeless}: {error} Set AWS_PROFILE or AWS_DEFAULT_REGION.") from error
        names = {"stream": "logStreamNamePrefix", "filter": "filterPattern"}
        self._groups, self._filters = address.target, {names[key]: value for key, value in address.filters}

    def parts(self) -> list[str]:
        prefix, star, _ = self._groups.partition("*")
        if not star:
            return [prefix]
        groups = self._pages("describe_log_groups", "logGroups", **({"logGroupNamePrefix": prefix} if prefix else {}))
        if found := [name for group in groups if fnmatchcase(name := group["logGroupName"], self._groups)]:
            return found
        raise StoreError("no log group matches")

    def entries(self, part: str, span: Span) -> Iterator[Entry]:
        times = {"startTime": span.start // MILLISECOND, "endTime": (span.end - 1) // MILLISECOND}
        service = next((name for name in reversed(part.split("/")) if name and name not in _KINDS), part)
        for event in self._pages("filter_log_events", "events", logGroupName=part, **times, **self._filters):
            time, stream = event["timestamp"] * MILLISECOND, event["logStreamName"]
            if span.start <= time < span.end:
                named = _CONTAINER.fullmatch(stream)
                yield Entry(
                    time, event["eventId"], named[1] or named[2] if named else service, stream, event["message"]
                )

    def close(self) -> None:
        self._client.close()

    def _pages(self, operation: str, key: str, **parameters: object) -> Iterator[dict[str, Any]]:
        """A page may be empty while there is more: only the lack of a token is the end."""
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            for page in self._client.get_paginator(operation).paginate(**parameters):
                yield from page[key]
        except ClientError as error:
            code, message = (error.response["Error"].get(name, "") for name in ("Code", "Message"))
            raise (BusyError if code in _BUSY else StoreError)(f"{message} ({code})") from error
        except BotoCoreError as error:
            raise StoreError(str(error)) from error
