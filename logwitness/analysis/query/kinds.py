"""The kinds of message in a case's logs, with all that a query asks of them, worked out once."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import PurePosixPath

import polars as pl

from logwitness.analysis.case import Case
from logwitness.analysis.roles.alarm import is_alarming, is_severe
from logwitness.analysis.scan.tables import GROUP_COLUMNS, name_of
from logwitness.analysis.scan.templates import group
from logwitness.domain.record import LogRecord

_KIND = ("template", "service", "level", "status")
# What people call a service by its place in the system.
_LAYERS = {"database": ("database", "db"), "proxy": ("proxy", "load balancer", "lb"), "queue": ("broker",)}


def readable(text: pl.Expr) -> pl.Expr:
    """A message as the vocabulary's patterns expect it."""
    text = text.str.replace(r"^message repeated \S+ times: \[ ?", "")
    text = text.str.replace_all(r"([a-z])([A-Z])", "$1 $2").str.replace_all(r"([A-Z]{2})([A-Z][a-z]{2})", "$1 $2")
    return text.str.replace_all("_", " ").str.to_lowercase()


@dataclass(frozen=True)
class Kinds:
    """A kind is one service's template at one level and status. Its id is the same in every run on the same logs."""

    case: Case

    @cached_property
    def rows(self) -> pl.DataFrame:
        """The profile's rows, with `template`, `kind`, the `text` to match words in, `alarming` and `severe`."""
        shapes = self.case.incident.shapes
        plain = shapes["pattern"].str.replace(r"^message repeated \S+ times: \[ ?(.*?)\]?$", "$1")
        rows = shapes.with_columns(template=pl.Series(group(plain.to_list()), dtype=pl.String))
        kinds = rows.unique(_KIND, keep="first").select(*_KIND, "example")
        judged = [
            (name_of(template, f"{service} {level} {status}"), *(test(level, status, example) for test in _TESTS))
            for template, service, level, status, example in kinds.iter_rows()
        ]
        columns = {"kind": pl.String, "alarming": pl.Boolean, "severe": pl.Boolean}
        kinds = kinds.drop("example").hstack(pl.DataFrame(judged, columns, orient="row"))
        rows = rows.join(kinds, on=_KIND, nulls_equal=True, maintain_order="left")
        return rows.with_columns(text=readable(pl.col("pattern")))

    @cached_property
    def span(self) -> tuple[datetime, datetime] | None:
        """The first and last time in the logs."""
        start, end = self.case.incident.shapes.select(pl.min("first_time"), pl.max("last_time")).row(0)
        return (start, end) if start else None

    @cached_property
    def names(self) -> dict[str, frozenset[str]]:
        """Each lower-case name by which a person may call services that are in these logs, with those services."""
        catalogue = self.case.catalogue
        exact: dict[str, set[str]] = {}
        loose: dict[str, set[str]] = {}
        for file, service in self.case.incident.shapes.select("file", "service").unique().iter_rows():
            family, own = catalogue.family(service), service.lower()
            exact.setdefault(own, set()).add(service)
            # `nova-api` is known as a name of `nova`, but does not stand for `nova-compute`.
            kin = [name for name, its in catalogue.names.items() if its == family and not name.startswith(f"{family}-")]
            if family in exact or family in catalogue.services:
                exact.setdefault(family, set()).add(service)
            for name in (*kin, *_starts(own), *_starts(PurePosixPath(file).name.lower())):
                loose.setdefault(name, set()).add(service)
            for name in _LAYERS.get(catalogue.layer(service), ()):
                loose.setdefault(name, set()).add(service)
        return {name: frozenset(services) for name, services in (loose | exact).items()}

    def of(self, records: pl.DataFrame, *columns: str) -> pl.DataFrame:
        """Records, or counts of them, with these columns of their kinds."""
        known = self.rows.select(*GROUP_COLUMNS, *columns)
        return records.join(known, on=GROUP_COLUMNS, how="left", nulls_equal=True, maintain_order="left")

    def ids_of(self, records: list[LogRecord]) -> list[str]:
        """The kind of each of these records."""
        found = self.of(self.case.incident.at([(record.file, record.line) for record in records]), "kind")
        kinds = {(file, line): kind for file, line, kind in found.select("file", "line", "kind").iter_rows()}
        return [kinds[record.file, record.line] for record in records]


_TESTS = (is_alarming, is_severe)


def _starts(name: str) -> list[str]:
    """`pricing` and `pricing-api` for `pricing-api-6c8f7.log`."""
    return [
        name[: cut.start()] for cut in re.finditer(r"[-_.@/]|(?<=[a-z]{3})\d+(?![a-z\d])", name) if name[:1].isalpha()
    ]
