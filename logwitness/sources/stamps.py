"""Time stamps as they are written. Putting them on one time line is the work of clocks.py."""

import re
from collections.abc import Sequence

import polars as pl

TIME = pl.Datetime("us")

# A stamp without a year is held in this one, a leap year that no log is from, until its file's clock is applied.
NO_YEAR = 1904

# Where an abbreviation has several meanings (CST, IST), it is left out and the zone counts as not given.
_ZONE_MINUTES = {
    **dict.fromkeys(("Z", "z", "UTC", "GMT", "WET"), 0),
    **{"BST": 60, "WEST": 60, "CET": 60, "CEST": 120, "EET": 120, "EEST": 180, "MSK": 180, "SGT": 480, "HKT": 480},
    **{"JST": 540, "KST": 540, "AEST": 600, "AEDT": 660, "NZST": 720, "NZDT": 780, "BRT": -180},
    **{"EST": -300, "EDT": -240, "CDT": -300, "MST": -420, "MDT": -360, "PST": -480, "PDT": -420},
}
_ZONE_AT_END = (
    r"^(.*?[0-9]:[0-9][0-9](?:[.,][0-9]+)?(?: ?[AaPp][Mm])?) ?(Z|z|[+-][0-9:]{2,5}|[A-Z]{3,4})?(?: [A-Z]{3,4})?$"
)

_ISO = ("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f")
_CLOCKS = ("%H:%M:%S%.f", "%I:%M:%S%.f %p", "%H:%M", "%I:%M %p")
_DATES = ("%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%b %d %Y", "%b %d. %Y", "%b %d. %Y @", "%b %d")
_OTHERS = ("%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M", "%d/%b/%Y:%H:%M:%S%.f", "%a %b %d %H:%M:%S%.f %Y", "%Y%m%dT%H:%M:%S")
# 03/04/2025 is read day first or month first, as the file's other dates allow.
EITHER_WAY = r"^[0-9][0-9]?[/-][0-9][0-9]?[/-](?:[0-9]{4}|[0-9]{2}),? "


def read_stamps(text: pl.Series, layouts: Sequence[str], day_first: bool) -> pl.DataFrame:
    """Columns `stamp`, as written, and `offset`, the minutes east of UTC if the text says. Without layouts, any."""
    if not layouts:
        return _any_spelling(text, day_first)
    if layouts[0] == "epoch":
        return text.to_frame("text").select(stamp=_epoch(pl.col("text")), offset=pl.lit(0, pl.Int16))
    zoned = any("z" in re.findall(r"%[:#]?(.)", layout) for layout in layouts)
    stamp = _first_fit(text, layouts)
    return stamp.to_frame("stamp").with_columns(offset=pl.lit(0 if zoned else None, pl.Int16))


def zone_minutes(zone: pl.Series) -> pl.Series:
    """Minutes east of UTC for `Z`, `+02:00`, `-0500`, `+09` or `CEST`. A file has few zones, so each is read once."""
    known: dict[str, int] = {}
    for text in zone.drop_nulls().unique():
        if numeric := re.fullmatch(r"([+-])([01]\d):?([0-5]\d)?", text):
            known[text] = int(numeric[1] + "1") * (int(numeric[2]) * 60 + int(numeric[3] or 0))
        elif text in _ZONE_MINUTES:
            known[text] = _ZONE_MINUTES[text]
    if not known:
        return pl.repeat(None, len(zone), dtype=pl.Int16, eager=True)
    return zone.replace_strict(known, default=None, return_dtype=pl.Int16)


def _any_spelling(text: pl.Series, day_first: bool) -> pl.DataFrame:
    parts = text.str.extract_groups(_ZONE_AT_END).struct.unnest()
    local, zone = parts.to_series(0).fill_null(text), parts.to_series(1)
    frame = pl.DataFrame({"text": text, "stamp": _first_fit(local, _ISO), "offset": zone_minutes(zone)})
    if frame["stamp"].null_count() > text.null_count():
        epoch = _epoch(pl.col("text"))
        frame = frame.with_columns(
            stamp=pl.coalesce("stamp", epoch), offset=pl.when(epoch.is_null()).then("offset").otherwise(0)
        )
    if frame["stamp"].null_count() > text.null_count():
        order = "%d/%m" if day_first else "%m/%d"
        dates = (f"{order}/%y", f"{order}/%Y", f"{order}/%Y.", f"{order.replace('/', '-')}-%Y", *_DATES)
        layouts = (*_OTHERS, *(f"{date} {clock}" for clock in _CLOCKS for date in dates))
        unread = local.zip_with(frame["stamp"].is_null(), pl.Series([None], dtype=pl.String))
        frame = frame.with_columns(pl.col("stamp").fill_null(_first_fit(unread, layouts)))
    return frame.select("stamp", "offset")


def _first_fit(text: pl.Series, layouts: Sequence[str]) -> pl.Series:
    """Try each layout in turn until every stamp is read."""
    text = text.str.replace_all(",", ".", literal=True)
    stamp = pl.repeat(None, len(text), dtype=TIME, eager=True)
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
    return stamp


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
