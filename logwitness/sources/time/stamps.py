"""Time stamps as they are written. Putting them on one time line is the work of clocks.py."""

import re
from collections.abc import Sequence
from datetime import datetime

import polars as pl

TIME = pl.Datetime("us")

# A stamp without a year is held in this one, a leap year that no log is from, until its file's clock is applied.
NO_YEAR = 1904
_FAR_FUTURE = datetime(2300, 1, 1)
# With a moment after it, the layout of any stamp, and of times of day that lie in the 24 hours up to that moment.
UNTIL = "until "

# Where an abbreviation has several meanings (CST, IST), it is left out and the zone counts as not given.
_ZONE_MINUTES = {
    **dict.fromkeys(("Z", "z", "UTC", "GMT", "WET"), 0),
    **{"BST": 60, "WEST": 60, "CET": 60, "CEST": 120, "EET": 120, "EEST": 180, "MSK": 180, "SGT": 480, "HKT": 480},
    **{"JST": 540, "KST": 540, "AEST": 600, "AEDT": 660, "NZST": 720, "NZDT": 780, "BRT": -180},
    **{"EST": -300, "EDT": -240, "CDT": -300, "MST": -420, "MDT": -360, "PST": -480, "PDT": -420},
}
_ZONE_AT_END = (
    r"^(.*?(?::|T[0-9]{4})[0-9][0-9](?:[.,][0-9]+)?(?: ?[AaPp][Mm])?(?: [0-9]{4})?)"
    r" ?(Z|z|[+-][0-9:]{2,5}|[A-Z]{3,4})?(?: [A-Z]{3,4})?$"
)

_UTC = pl.lit(0, pl.Int16)
_ISO = ("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f")
# Other spellings are first brought to one: fields apart by single spaces, no weekday, and seconds always there.
_RESPELLINGS = (
    (r"^(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? ", ""),
    (r"^([0-9]{8})[T _-]([0-9]{2})([0-9]{2})([0-9]{2})", "$1 $2:$3:$4"),
    (r"^([0-9]{4})([0-9]{2})([0-9]{2})[T _:-]", "$1 $2 $3 "),
    (r"([ T_-][0-9]+:[0-9]+:[0-9]+)[:.,]([0-9]+)", "$1~$2"),
    (r"([0-9]{2}\.[0-9]{2}\.[0-9]{2})\.([0-9]{3,})$", "$1~$2"),
    (r"([ T][0-9]+:[0-9]+)((?: ?[AaPp][Mm])?)$", "$1:00$2"),
    (r"([0-9])T", "$1 "),
    (r"[ ,./:@_-]+", " "),
    ("~", "."),
)
_CLOCKS = ("%H %M %S%.f", "%I %M %S%.f %p")


def read_stamps(text: pl.Series, layouts: Sequence[str], day_first: bool) -> pl.DataFrame:
    """Columns `stamp`, as written, and `offset`, the minutes east of UTC if the text says. Without layouts, any."""
    if not layouts:
        return _any_spelling(text, day_first)
    if layouts[0].startswith(UNTIL):
        stamps = _any_spelling(text, day_first)
        latest = datetime.fromisoformat(layouts[0].removeprefix(UNTIL))
        return stamps.with_columns(pl.col("stamp").fill_null(_on_last_day(text, latest)))
    if layouts[0] == "epoch":
        stamp = _epoch(pl.col("text"))
        return text.to_frame("text").select(stamp=stamp, offset=pl.when(stamp.is_not_null()).then(_UTC))
    zoned = any("z" in re.findall(r"%[:#]?(.)", layout) for layout in layouts)
    return _first_fit(text, layouts).to_frame("stamp").with_columns(offset=pl.lit(0 if zoned else None, pl.Int16))


def zone_minutes(zone: pl.Series) -> pl.Series:
    """Minutes east of UTC for `Z`, `+02:00`, `-0500`, `+09` or `CEST`. A file has few zones, so each is read once."""
    known: dict[str, int] = {}
    for text in zone.drop_nulls().unique():
        if numeric := re.fullmatch(r"([+-])([01]\d):?([0-5]\d)?", text):
            known[text] = int(numeric[1] + "1") * (int(numeric[2]) * 60 + int(numeric[3] or 0))
        elif text in _ZONE_MINUTES:
            known[text] = _ZONE_MINUTES[text]
    if not known:
        return pl.Series("offset", dtype=pl.Int16).clear(len(zone))
    return zone.replace_strict(known, default=None, return_dtype=pl.Int16)


def _any_spelling(text: pl.Series, day_first: bool) -> pl.DataFrame:
    if text.str.contains("^[0-9.]+$").all():
        return read_stamps(text, ["epoch"], day_first)
    local, zone = _split_zone(text)
    frame = pl.DataFrame(
        {
            "text": text,
            "stamp": _first_fit(local, _ISO[::-1] if "T" in str(local.first()) else _ISO),
            "offset": zone_minutes(zone),
        }
    )
    if frame["stamp"].null_count() > text.null_count():
        epoch = _epoch(pl.col("text"))
        frame = frame.with_columns(
            stamp=pl.coalesce("stamp", epoch), offset=pl.when(epoch.is_null()).then("offset").otherwise(0)
        )
    if frame["stamp"].null_count() > text.null_count():
        unread = frame["stamp"].is_null().arg_true()
        frame = frame.with_columns(frame["stamp"].scatter(unread, _respelled(local.gather(unread), day_first)))
    return frame.select("stamp", "offset")


def _on_last_day(clock: pl.Series, latest: datetime) -> pl.Expr:
    stamp = pl.lit(_first_fit(f"{latest:%Y-%m-%d} " + clock, (_ISO[0], "%Y-%m-%d %I:%M:%S%.f %p")))
    return pl.when(stamp > latest).then(stamp - pl.duration(days=1)).otherwise(stamp)


def _split_zone(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Each stamp without its zone, and the zone. Most files have none or only Z, and are spared the captures."""
    if text.str.ends_with("Z").all():
        return text.str.strip_suffix("Z"), text.str.tail(1)
    if text.str.contains(":[0-9][0-9]?:[0-9][0-9]?(?:[.,][0-9]+)?$").all():
        return text, text.clear(len(text))
    # `date` prints the zone before the year.
    text = text.str.replace(r" ([A-Z]{3,4}) ([0-9]{4})$", " $2 $1")
    parts = text.str.extract_groups(_ZONE_AT_END).struct.unnest()
    return parts.to_series(0).fill_null(text), parts.to_series(1)


def _respelled(text: pl.Series, day_first: bool) -> pl.Series:
    """Read stamps in any common order. 03/04/2025 is read as the file's other dates say, and 03.04.2025 day first."""
    spelled = pl.col("text").str.replace(r"^([0-9][0-9]?)\.([0-9][0-9]?)\.([0-9]{4})", "$3-$2-$1")
    for pattern, replacement in _RESPELLINGS:
        spelled = spelled.str.replace_all(pattern, replacement)
    frame = text.to_frame("text").select(spelled)
    either = "%d %m" if day_first else "%m %d"
    dates = {
        r"^[0-9]{4} [A-Za-z]": "%Y %B %d {}",
        r"^[0-9]{4} ": "%Y %m %d {}",
        r"^[0-9]+ [0-9]+ [0-9]{4} ": either + " %Y {}",
        r"^(?:[0-9][0-9]? ){5}[0-9]": either + " %y {}",
        r"^(?:[0-9][0-9]? ){4}[0-9]": either + " {}",
        r"^[0-9]+ [A-Za-z]+ [0-9]{2} ": "%d %B %y {}",
        r"^[0-9]+ [A-Za-z]": "%d %B %Y {}",
        r"^[A-Za-z]+ [0-9]+ [0-9]{4} ": "%B %d %Y {}",
        r"^[A-Za-z].* [0-9]{4}$": "%B %d {} %Y",
        r"^[A-Za-z]": "%B %d {}",
    }
    stamp = pl.Series("stamp", dtype=TIME).clear(len(text))
    left = frame.with_row_index("row").drop_nulls()
    for shape, layout in dates.items():
        fits = left["text"].str.contains(shape)
        if fits.any():
            these, left = left.filter(fits), left.filter(~fits)
            stamp.scatter(these["row"], _first_fit(these["text"], [layout.format(clock) for clock in _CLOCKS]))
    return stamp


def _first_fit(text: pl.Series, layouts: Sequence[str]) -> pl.Series:
    """Try each layout in turn until every stamp is read."""
    if text.str.contains(",", literal=True).any():
        text = text.str.replace_all(",", ".", literal=True)
    stamp = pl.Series("stamp", dtype=TIME).clear(len(text))
    for layout in layouts:
        if stamp.null_count() == text.null_count():
            break
        # Python's spelling of a fraction is accepted too, as users know it best.
        chrono = layout.replace(",", ".").replace(".%f", "%.f")
        dated = text
        if not re.search("%[YyFs+]", layout):
            dated, chrono = f"{NO_YEAR} " + text, "%Y " + chrono
        read = dated.str.to_datetime(chrono, time_unit="us", strict=False, cache=False).dt.replace_time_zone(None)
        stamp = stamp.fill_null(read)
    # %Y takes any number of digits, and Python's datetime does not reach as far as a garbled year can.
    return stamp.set(~stamp.is_between(datetime(NO_YEAR, 1, 1), _FAR_FUTURE).fill_null(True), None)


def _epoch(text: pl.Expr) -> pl.Expr:
    """Seconds, milli-, micro- or nanoseconds since 1970: between 1973 and 2286 the size tells which."""
    number = text.cast(pl.Float64, strict=False)
    micros = (
        pl.when(number.is_between(1e8, 1e10))
        .then(number * 1e6)
        .when(number.is_between(1e11, 1e13))
        .then(number * 1e3)
        .when(number.is_between(1e14, 1e16))
        .then(number)
        .when(number.is_between(1e17, 1e19))
        .then(number / 1e3)
    )
    return micros.round().cast(pl.Int64).cast(TIME)
