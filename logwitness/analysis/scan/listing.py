"""The templates of a log set, for showing to a person."""

from dataclasses import dataclass

import polars as pl

from logwitness.analysis.scan.logset import LogSet
from logwitness.analysis.scan.redacting import redacted
from logwitness.analysis.scan.templates import group


@dataclass(frozen=True)
class Template:
    """A kind of message. `lines` holds the first line of each of its records."""

    text: str
    count: int
    lines: list[int]


def list_templates(logs: LogSet, with_lines: bool) -> list[Template]:
    """The templates without their secrets, most frequent first."""
    kinds = redacted(logs.tables).shapes.group_by("shape").agg(pl.first("pattern"), pl.sum("count"))
    kinds = kinds.with_columns(text=pl.Series(group(kinds["pattern"].to_list()), dtype=pl.String))
    totals = kinds.group_by("text").agg(pl.sum("count")).sort("count", "text", descending=[True, False])
    lines: dict[str, list[int]] = {}
    if with_lines and (places := [records.select("shape", "line") for records in logs.stream()]):
        by_text = pl.concat(places).join(kinds.select("shape", "text"), on="shape").group_by("text")
        lines = dict(by_text.agg(pl.col("line").sort()).iter_rows())
    return [Template(text, count, lines.get(text, [])) for text, count in totals.iter_rows()]
