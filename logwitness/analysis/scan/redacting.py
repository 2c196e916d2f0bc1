"""Takes the secrets out of a profile before it is stored or listed."""

from dataclasses import replace

import polars as pl

from logwitness.analysis.redaction import CUT, redact
from logwitness.analysis.scan import masks
from logwitness.analysis.scan.profile import EXAMPLE_CHARS
from logwitness.analysis.scan.tables import Tables


def redacted(tables: Tables) -> Tables:
    """The tables with one clean example and pattern for each shape. Shapes keep their names, so they still match."""
    example = pl.col("example")
    # The cut may have gone through a secret and left a part that no rule knows.
    whole = pl.when(example.str.len_chars() == EXAMPLE_CHARS).then(example.str.replace(r"\S*$", CUT)).otherwise(example)
    kinds = tables.shapes.unique("shape", keep="first").select("shape", "pattern", example=whole)
    clean = _redact(kinds["example"])
    # A mask inside a secret can hide its form from the rules, so such a pattern is made again from the clean example.
    pattern = pl.when(example != clean).then(masks.mask(clean)).otherwise(_redact(kinds["pattern"]))
    kinds = kinds.select("shape", pattern=pattern, example=clean)
    shapes = tables.shapes.drop("pattern", "example").join(kinds, on="shape", maintain_order="left")
    starts = tables.starts.with_columns(start=_redact(tables.starts["start"]))
    return replace(tables, shapes=shapes.select(tables.shapes.columns), starts=starts)


def _redact(texts: pl.Series) -> pl.Series:
    return pl.Series([redact(text) for text in texts], dtype=pl.String)
