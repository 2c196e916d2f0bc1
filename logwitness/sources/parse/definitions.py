"""Line formats as data: the `[[format]]` tables of the built-in TOML files and of a user's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal, get_args

import polars as pl
import tomli

from logwitness.errors import InputError
from logwitness.sources.inputs.logfile import describe
from logwitness.sources.parse.values import LEVELS, SECONDS_IN
from logwitness.sources.time.stamps import read_stamps

Body = Literal["text", "json-string", "json", "logfmt"]

# Most specific first: a line belongs to the first format that matches it.
_BUILT_IN = ("stores", "openstack", "structured", "linux", "containers", "servers", "applications", "builds", "general")

# Shorthands that a pattern may use as %{NAME}. A space is \x20, as (?x) drops a plain one even inside brackets.
_PIECES = {
    "ISO": r"\d{4}-\d\d-\d\d[T\x20]\d\d:\d\d:\d\d(?:[.,]\d+)?",
    "CLOCK": r"\d\d?:\d\d:\d\d(?:[.,]\d+)?",
    "ZONE": r"(?:Z|[+-]\d\d(?::?\d\d)?|UTC|GMT)",
    "ZONE_NAME": r"(?:[ECMP][SD]T|[CEW]ES?T|BST|MSK|IST|JST|KST|SGT|HKT|AE[SD]T|NZ[SD]T|BRT)",
    "MONTH": r"(?i:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)",
    "DAY": r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)",
    "BRACKETS": r"\[(?:[^\[\]]|\[[^\]]*\])*\]",
    # Any date with a time of day that stamps.py can read, and a time of day alone.
    "STAMP": r"(?:\w{3}\x20\w{3}\x20+\d\d?\x20\d\d:\d\d:\d\d(?:\.\d+)?(?:\x20[AP]M)?(?:\x20[A-Z]{3,4})?\x20\d{4}"
    r"|(?:(?:\d{4}[-/.](?:\d\d?|[A-Z]\w\w)[-/.]\d\d?|\d{8}|\d\d?[-/.]\d\d?(?:[-/.]\d{2,4})?)"
    r"(?:[T_:-]|,?\x20+|\x20[-@]\x20)"
    r"|(?:\w{3},?\x20)?(?:\d\d?[\x20/-][A-Z]\w{2,8}[\x20/-](?:\d\d)?\d\d|[A-Z]\w{2,8}\x20+\d\d?(?:,?\x20\d{4})?)"
    r",?[\x20:]+(?:@\x20)?)?"
    r"\d\d?:\d\d?:\d\d?(?:[.,:]\d+)?(?:\x20[AP]M)?"
    r"|\d{4}-\d\d-\d\d[-_T\x20]\d\d(?:[.-]\d\d[.-]\d\d(?:\.\d+)?|:\d\d)|20\d{6}[T_-]\d{6}(?:\.\d+)?)",
    # Seconds since 1970, or their thousandths or millionths, from 2011 to 2033.
    "EPOCH": r"1[3-9]\d{8}(?:\.\d+|\d{3}|\d{6})?",
    "METHOD": r"(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)",
    "LEVEL": r"(?:TRACE|DEBUG|INFO|NOTICE|WARNING|WARN|ERROR|ERR|SEVERE|CRITICAL|CRIT|FATAL|PANIC|ALERT|EMERG"
    r"|FINEST|FINER|FINE|DBG|INF|WRN|FTL|ERRO|DEBU|FATA|INFORMATION|VERBOSE|VRB|TRC|EROR|EMERGENCY|LOG)",
}


@dataclass(frozen=True)
class Format:
    """One shape of line. docs/formats.md explains each key."""

    name: str
    pattern: str
    time_format: tuple[str, ...] = ()
    levels: tuple[tuple[str, str], ...] = ()
    service: str | None = None
    program: str | None = None
    duration_unit: str = "s"
    body: Body = "text"
    wraps: bool = False
    multiline: bool = False
    follows: str | None = None
    same: tuple[str, ...] = ()
    general: bool = False
    clue: str = ""
    example: str | None = None
    own: bool = False
    """It is from a user's file. This is the one field that is not a key."""

    @cached_property
    def regex(self) -> str:
        """The pattern as Polars runs it: anchored, with shorthands filled in."""
        return "^(?:" + expand(self.pattern.removeprefix("^")) + ")"

    @cached_property
    def groups(self) -> frozenset[str]:
        return frozenset(re.findall(r"\(\?P?<(\w+)>", self.pattern))


def expand(pattern: str) -> str:
    """Fill in shorthands, and make \\d and \\w ASCII: their Unicode forms take ten times as long to compile."""
    filled = re.sub(r"%\{(\w+)\}", lambda piece: _PIECES.get(piece[1], piece[0]), pattern)
    ascii_forms = {r"\d": "[0-9]", r"\w": "[0-9A-Za-z_]", r"\S": r"[^\x20\t]", r"\b": r"(?-u:\b)"}
    return re.sub(r"\\.", lambda escape: ascii_forms.get(escape[0], escape[0]), filled)


def load_formats(definitions: Sequence[str | Path] = ()) -> tuple[Format, ...]:
    """A user's formats, checked, and then the built-in ones that they do not replace."""
    own = [_checked(format_, path) for path in definitions for format_ in _read(Path(path))]
    names = {format_.name for format_ in own}
    return (*own, *(format_ for format_ in _built_in() if format_.name not in names))


@cache
def _built_in() -> tuple[Format, ...]:
    folder = Path(__file__).parents[1] / "formats"
    return tuple(format_ for name in _BUILT_IN for format_ in _read(folder / f"{name}.toml"))


def _read(path: Path) -> list[Format]:
    try:
        tables = tomli.loads(path.read_text(encoding="utf-8-sig")).get("format", [])
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {describe(error)}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text, which TOML must be") from error
    except tomli.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from error
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise InputError(f"{path}: write each format as [[format]], with double brackets")
    return [_from_table(table, f"{path}: format {table.get('name', n)!r}") for n, table in enumerate(tables, 1)]


def _from_table(table: dict[str, Any], where: str) -> Format:
    keys = [key.name for key in fields(Format) if key.name != "own"]
    if missing := [key for key in ("name", "pattern") if key not in table]:
        raise InputError(f"{where} has no {missing[0]}")
    values: dict[str, Any] = {}
    for key, value in table.items():
        if key not in keys:
            raise InputError(f"{where} has the unknown key {key!r}; the keys are {', '.join(keys)}")
        if key in ("time_format", "same"):
            values[key] = tuple(value) if isinstance(value, list) else (value,)
            kind, right = "a string or a list of strings", all(isinstance(item, str) for item in values[key])
        elif key == "levels":
            kind, right = 'a table such as { E = "error" }', isinstance(value, dict)
            values[key] = tuple((word, str(level).lower()) for word, level in value.items()) if right else ()
        elif key in ("wraps", "multiline", "general"):
            values[key], kind, right = value, "true or false", isinstance(value, bool)
        else:
            values[key], kind, right = value, "a string", isinstance(value, str)
        if not right:
            raise InputError(f"{where}: {key} must be {kind}")
    return Format(**values)


def _checked(format_: Format, path: str | Path) -> Format:
    where = f"{path}: format {format_.name!r}"
    choices = [("body", format_.body, get_args(Body)), ("duration_unit", format_.duration_unit, tuple(SECONDS_IN))]
    choices += [("a level", level, LEVELS) for _, level in format_.levels]
    choices += [("a name in same", group, tuple(sorted(format_.groups))) for group in format_.same]
    for key, value, allowed in choices:
        if value not in allowed:
            raise InputError(f"{where}: {key} is {value!r}, but must be one of {', '.join(allowed)}")
    probe = pl.Series([format_.example or ""])
    try:
        matches = probe.str.contains(format_.regex).item()
        probe.str.contains(expand(format_.follows or ""))
    except pl.exceptions.PolarsError as error:
        cause = re.search(r"^error: (.*)", str(error), re.MULTILINE)
        raise InputError(f"{where}: bad pattern: {cause[1] if cause else str(error).splitlines()[0]}") from error
    if format_.example is not None and not matches:
        raise InputError(f"{where}: the pattern does not match its example")
    for layout in format_.time_format:
        try:
            read_stamps(pl.Series(["0"]), [layout], day_first=False)
        except pl.exceptions.PolarsError as error:
            raise InputError(f"{where}: time_format {layout!r}: {str(error).splitlines()[0]}") from error
    if format_.example is not None and "time" in format_.groups:
        written = probe.str.extract_groups(format_.regex).struct.field("time")
        if read_stamps(written, format_.time_format, day_first=False)["stamp"].null_count() > written.null_count():
            raise InputError(f"{where}: the example's time, {written.item()!r}, does not fit time_format")
    return replace(format_, own=True)
