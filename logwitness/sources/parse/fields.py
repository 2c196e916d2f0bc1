"""Which key of a structured line, or column of a table, is the time, the level, the message and so on."""

import re
from functools import lru_cache

import polars as pl

from logwitness.sources.parse import values
from logwitness.sources.time.stamps import read_stamps

# For each role, its keys from the best to the least, in lower case and without punctuation.
_KEYS = {
    "time": "realtimetimestamp timestamp time ts t datetime timeunixnano tdate asctime eventtime logtime timegenerated "
    "timecreated dateandtime timeiso8601 timelocal starttime startutc instantepochsecond timemillis timestamputc "
    "timeutc createdat date observedtimestamp observedtimeunixnano timerepr timems timestampms epoch unixtime dt when",
    "level": "level loglevel severitytext severity levelname lvl priority leveldisplayname entrytype errorseverity "
    "levelstr severitylevel sev l s",
    "message": "message msg body bodystringvalue textpayload jsonpayloadmessage renderedmessage m mt shortmessage "
    "fieldsmessage raw log event content text line description",
    "service": "syslogidentifier servicename resourceservicename resourceattributesservicename service containername "
    "k8scontainername labelscontainer app appname application program comm systemdunit labelsjob",
    "host": "hostname host resourcehostname computer machinename",
    "logger": "logger loggername loglogger scopename instrumentationscopename sourcecontext caller",
    "status": "status statuscode httpstatus httpstatuscode httpresponsestatuscode resstatuscode responsestatus "
    "responsestatuscode responsecode httprequeststatus downstreamstatus",
    "duration": "duration durationms durations durationseconds durationus durationns eventduration latency latencyms "
    "elapsed elapsedms took tookms responsetime responsetimems requesttime httprequestlatency dur timetaken",
    "stack": "stack stacktrace errstack errorstack errorstacktrace exceptionstacktrace excinfo traceback exception x",
    "tags": "tags",
    "severity": "severitynumber",
}
_ROLE = {key: (role, rank) for role, keys in _KEYS.items() for rank, key in enumerate(keys.split())}
# Objects in which libraries, shippers and stores put a record's own fields.
_ENVELOPE = re.compile(
    r"(?:_source|fields|data|record|attributes|jsonPayload|payload|properties|resource|labels|kubernetes|meta|result)\."
)
# Any other key that is named like this, and holds a date and a time of day, is the last choice for the time.
_TIME_NAME = re.compile(r"(?!.*(?:expir|next|last|end|deadline|creation|deletion)).*(?:time|timestamp)")
_DATED = r"[0-9]{4}.*[0-9]:[0-9][0-9]:[0-9][0-9]"
_LAST_RANK = 255
# The unit of a bare number, where the key's name or its library's habit gives one. Otherwise it is seconds.
_UNIT = {"responsetime": "ms", "timetaken": "ms", "eventduration": "ns", "durationns": "ns", "durationus": "us"}
# Fields that are the same on every line, or repeat another.
_NOISE = re.compile(
    r"v|pid|@version|ecs\.version|level_value|observed_?time.*|stream|log\.origin\..*|process\.pid|_(?:index|id|type|score)",
    re.IGNORECASE,
)
_ERROR = re.compile(r"(?:^|[._])(?:err|error|exception|reason|cause)(?:$|[._A-Z])")
_LEVEL_TAG = r'"(debug|info|warning|warn|error|fatal)"'


@lru_cache(maxsize=4096)
def role_of(key: str) -> tuple[str, int]:
    """A key's role and its rank there. Other keys are `error`, `noise` or `other`."""
    if known := _ROLE.get(_plain(key)):
        return known
    if (envelope := _ENVELOPE.match(key)) and (inner := role_of(key[envelope.end() :]))[0] in _KEYS:
        return inner[0], min(inner[1] + len(_KEYS[inner[0]].split()), _LAST_RANK)
    return ("noise" if _NOISE.fullmatch(key) else "error" if _ERROR.search(key) else "other"), 0


def read_fields(pairs: pl.DataFrame, height: int, day_first: bool) -> pl.DataFrame:
    """One row for each of `height` lines: its header's columns, its `message`, and `text`, which adds the rest."""
    keys = pairs["key"].unique().to_list()
    roles = pl.DataFrame(
        [(key, *role_of(key), _unit(key)) for key in keys],
        schema={"key": pl.String, "role": pl.String, "rank": pl.UInt8, "unit": pl.Float64},
        orient="row",
    )
    pairs = pairs.filter(pl.col("value") != "").join(roles, on="key", maintain_order="left").with_row_index("pair")
    if named_as_times := [key for key in keys if role_of(key)[0] != "time" and _TIME_NAME.fullmatch(_plain(key))]:
        dated = pl.col("key").is_in(named_as_times) & pl.col("value").str.contains(_DATED)
        pairs = pairs.with_columns(
            role=pl.when(dated).then(pl.lit("time")).otherwise("role"),
            rank=pl.when(dated).then(_LAST_RANK).otherwise("rank"),
        )
    claims = pairs.filter(pl.col("role").is_in(list(_KEYS)) & _plausible()).sort("rank", maintain_order=True)
    claims = claims.unique(["index", "role"], keep="first")
    chosen = {role: claims.filter(role=role) for role in _KEYS}
    frame = pl.DataFrame({role: _spread(part, "value", height) for role, part in chosen.items()})
    frame = frame.with_columns(unit=_spread(chosen["duration"], "unit", height), rest=_rest(pairs, claims, height))
    status = values.status(pl.col("status"))
    level = values.level(pl.coalesce("level", pl.col("tags").str.extract(_LEVEL_TAG), _level_as_status()))
    # A message of several lines is a first line and a stack.
    message = pl.col("message").str.strip_chars_end().str.splitn("\n", 2).struct
    stack = pl.concat_str(message[1], "stack", separator="\n", ignore_nulls=True)
    return frame.select(
        "service",
        "host",
        "logger",
        written="time",
        message=message[0],
        text=pl.concat_str(message[0], "rest", separator=" ", ignore_nulls=True),
        level=pl.coalesce(level, values.level_of_severity(pl.col("severity")), values.level_of_status(status)),
        status=status,
        duration=values.seconds(pl.col("duration"), pl.col("unit")),
        stack=pl.when(stack != "").then(stack),
    ).hstack(read_stamps(frame["time"], (), day_first))


def _level_as_status() -> pl.Expr:
    """Datadog's exports, and programs that log for it, have the level in `status`."""
    return pl.when(pl.col("status").is_in(["debug", "info", "warn", "warning", "error", "critical"])).then("status")


def _plain(key: str) -> str:
    return re.sub("[^a-z0-9]", "", key.lower())


def _unit(key: str) -> float:
    return values.SECONDS_IN[_UNIT.get(_plain(key), "ms" if _plain(key).endswith("ms") else "s")]


def _plausible() -> pl.Expr:
    """A value that cannot play its key's role, such as `time=12ms` or `priority=high`, stays an ordinary field."""
    role, value = pl.col("role"), pl.col("value")
    return (
        pl.when(role == "level")
        .then(values.level(value).is_not_null())
        .when(role == "time")
        .then(value.str.len_bytes() >= len("1700000000"))
        .when((role == "service") & (pl.col("key") != "SYSLOG_IDENTIFIER"))
        # A controller or a proxy names what it works on as namespace/name or name@provider.
        .then(~value.str.contains("^[^/]+/|@[a-z]+$"))
        .when(role == "stack")
        .then(value.str.contains("\n", literal=True))
        .otherwise(True)
    )


def _spread(part: pl.DataFrame, column: str, height: int) -> pl.Series:
    empty = part[column].clear(height)
    if part.is_empty():
        return empty
    part = part.sort("index")
    return part[column] if part.height == height else empty.scatter(part["index"], part[column])


def _rest(pairs: pl.DataFrame, claims: pl.DataFrame, height: int) -> pl.Series:
    """The fields that have no column of their own, as key=value with the error fields first."""
    taken = claims.filter(~pl.col("role").is_in(["status", "duration", "tags"]))["pair"]
    rest = pairs.filter((pl.col("role") != "noise") & ~pl.col("pair").is_in(taken.implode()))
    value = pl.col("value").str.replace_all("\n", " ", literal=True)
    quoted = pl.when(value.str.contains(" ", literal=True)).then('"' + value + '"').otherwise(value)
    rest = rest.select(
        "index", "role", field=pl.when(pl.col("key") == "").then(value).otherwise(pl.col("key") + "=" + quoted)
    ).sort("index", pl.col("role") != "error", maintain_order=True)
    joined = rest.group_by("index").agg("field").with_columns(pl.col("field").list.join(" "))
    return _spread(joined, "field", height)
