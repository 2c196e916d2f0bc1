"""JSON documents that hold many records, rewritten so that the readers get one record a line.

In an indented document each record keeps the number of the line that has its message. Where records share a line
they cannot be cited by it, and are numbered instead, as the lines of a member `FILE!/records`.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from logwitness.sources import limits
from logwitness.sources.inputs.exports import Record, records_of
from logwitness.sources.inputs.logfile import READ_ERRORS, RECORD_MARK, LogFile, Problem, open_bytes
from logwitness.sources.inputs.spool import Spool

_INDENTED = re.compile(rb'\s*(?:\[\s*){0,2}\{\s*\n\s*"|\s*\[\s*\n\s*\{"|\s*\{"resourceLogs":\s*\[\s*\n')
_COMPACT = re.compile(
    rb'\s*(?:\[{1,2} ?\{ ?"|\{ ?"(?:resourceLogs"|took": ?\d+, ?"(?:timed_out|responses)"|_scroll_id"|pit_id"'
    rb'|status": ?"success", ?"data"|streams": ?\[|(?:events|logEvents|Records|records|entries|results)": ?\[[\[{]'
    rb'|messageType": ?"DATA_MESSAGE"))'
)
_JSON_NAMES = (".json", ".jsonl", ".ndjson")
_LOG_KEY = re.compile(r'"(?:[^"]*(?i:time|date|message|msg)[^"]*|ts|@?t)":')
_MESSAGE_KEY = re.compile(r"@?(?:message|msg|body|textPayload|line|log)", re.IGNORECASE)
# While a document is decoded, the last string of a line carries that line's number behind this character.
_PLACE = "\U0010fffd"
_PLACES = re.compile(_PLACE + r"(\d+)")
_STRING = re.compile(r'("(?:[^"\\]|\\.)*+")(\s*:)?')
# These strings become keys, which must stay as they are.
_NAMES_A_FIELD = re.compile(r'\s*"(?:key|field)":')
_SPACE = re.compile(r"\s*")


def is_document(head: bytes) -> bool:
    """Whether these first bytes open JSON that is not one record a line."""
    head = head.removeprefix(b"\xef\xbb\xbf")
    return bool(_INDENTED.match(head) or _COMPACT.match(head))


def as_records(file: LogFile, spool: Spool) -> Iterator[LogFile | Problem]:
    """The document's records as a file. Text that only opens with some JSON is given back as it is."""
    try:
        with open_bytes(file) as stream:
            data = stream.read(limits.DOCUMENT_BYTES + 1)
        if len(data) > limits.DOCUMENT_BYTES:
            raise ValueError(f"it is over {limits.DOCUMENT_BYTES >> 20} MiB, the limit; split it, as with jq -c '.[]'")
        lines = data.decode("utf-8-sig", errors="replace").replace(_PLACE, "\ufffd").split("\n")
        placed = [(_line_of(record), _as_line(record)) for value in _values(lines) for record in records_of(value)]
    except READ_ERRORS:
        yield file  # What came before the damage is read as lines, and the damage is reported then.
        return
    except (ValueError, RecursionError) as error:
        invalid = isinstance(error, json.JSONDecodeError) and f"line {error.lineno} is not valid JSON"
        if not invalid or file.stream.lower().endswith(_JSON_NAMES):
            yield Problem(file.path, f"read as lines of text, not as JSON records: {invalid or error}")
        yield file
        return
    if not any(_LOG_KEY.search(record) for _, record in placed):
        named_json = file.stream.lower().endswith(_JSON_NAMES)
        yield Problem(file.path, "a JSON document with no log records in it") if named_json else file
        return
    by_line = dict(placed)
    in_place = len(by_line) == len(placed) and 0 not in by_line
    if in_place:
        bare = (line.rstrip("\r").replace(RECORD_MARK, "") for line in lines[: len(lines) - (not lines[-1])])
        rows = [f"{line}{RECORD_MARK}{by_line.get(number, '')}\n" for number, line in enumerate(bare, 1)]
    else:
        rows = [f"{record}\n" for _, record in placed]
    extent = spool.add(["".join(rows).encode(errors="replace")])
    path = file.path if in_place else f"{file.path}!/records"
    yield replace(file, path=path, size=extent.length, compression=None, extent=extent, marked=in_place)


def _values(lines: list[str]) -> Iterator[Any]:
    """Each JSON value of the text: jq, journalctl and collectors write several, one after another."""
    text = "\n".join(_with_place(line.rstrip(), number) for number, line in enumerate(lines, 1))
    decoder, end = json.JSONDecoder(strict=False), 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        value, end = decoder.raw_decode(text, space.end())
        yield value


def _with_place(line: str, number: int) -> str:
    # No JSON string goes on over a line end, so a quote that only brackets and commas follow closes one.
    body = line.rstrip(" ,]}")
    end = len(body) - 1 if body.endswith('"') else -1
    if end < 0 and '{"' in line:
        end = max((found.end(1) - 1 for found in _STRING.finditer(line) if not found[2]), default=-1)
    return line if end < 0 or _NAMES_A_FIELD.match(line) else f"{line[:end]}{_PLACE}{number}{line[end:]}"


def _line_of(record: Record) -> int:
    """The line of the record's message, or else of its longest string; 0 if no string of it has a line."""
    return max(_strings(record, ""), default=(False, 0, 0))[2]


def _strings(value: Any, key: str) -> Iterator[tuple[bool, int, int]]:
    if isinstance(value, dict):
        for inner, item in value.items():
            yield from _strings(item, inner)
    elif isinstance(value, str) and _PLACE in value:
        yield bool(_MESSAGE_KEY.fullmatch(key)), len(value), int(value.rpartition(_PLACE)[2])


def _as_line(record: Record) -> str:
    return _PLACES.sub("", json.dumps(record, ensure_ascii=False, separators=(",", ":")))
