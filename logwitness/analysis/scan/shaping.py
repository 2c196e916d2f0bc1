"""Gives each record its pattern, key, status and duration. Every step works on distinct texts only."""

import polars as pl

from logwitness.analysis.scan import masks, values


def key(pattern: pl.Expr, site: pl.Expr) -> pl.Expr:
    """A quick stand-in for a shape. It depends on the Polars version, so it is never stored."""
    return pattern.hash() ^ site.hash(1)


def shape_records(records: pl.DataFrame) -> pl.DataFrame:
    """The records with `pattern`, `site` and `key`, and with `status` and `duration` filled from the message."""
    message, heading = pl.col("message").fill_null(""), pl.col("heading")
    has_heading = heading.is_not_null() & (heading != "") & (heading != message)
    text = records.select(text=pl.when(has_heading).then(heading + ": " + message).otherwise(message)).to_series()
    texts, back = _distinct(text)
    read = _read(texts)[back]
    return records.with_columns(
        pattern=read["pattern"],
        site=_sites(records["detail"]),
        status=pl.coalesce(pl.col("status").cast(pl.Int16, strict=False), read["status"]),
        duration=pl.coalesce(pl.col("duration").cast(pl.Float64), read["duration"]),
    ).with_columns(key=key(pl.col("pattern"), pl.col("site")))


def _read(texts: pl.Series) -> pl.DataFrame:
    text = pl.col("text")
    skeletons, back = _distinct(texts.to_frame().select(masks.skeleton(text)).to_series())
    kinds = (
        skeletons.to_frame()
        .select(pattern=masks.pattern(text), coded=values.may_have_status(text), timed=values.may_have_duration(text))
        .with_columns(pattern=masks.shorten(pl.col("pattern")))
    )
    frame = kinds[back].with_columns(text=texts)
    frame = frame.select("pattern", coded=pl.when("coded").then(text), timed=pl.when("timed").then(text))
    return frame.select("pattern", status=values.status(pl.col("coded")), duration=values.durations(frame["timed"]))


def _sites(details: pl.Series) -> pl.Series:
    if details.null_count() == details.len():
        return pl.repeat("", details.len(), eager=True)
    distinct, back = _distinct(details)
    return distinct.to_frame().select(values.site(pl.col("detail")).fill_null("")).to_series().gather(back)


def _distinct(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The distinct texts, and for each text its place among them."""
    place = texts.hash().rank("dense") - 1
    firsts = place.arg_unique()
    return texts.gather(firsts.gather(place.gather(firsts).arg_sort())), place
