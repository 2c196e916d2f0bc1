"""Prometheus, and whatever has its HTTP API: Thanos, Mimir, VictoriaMetrics. It has no official client for queries."""

import math
from dataclasses import dataclass

from logwitness.config import Server
from logwitness.sources.inputs.stores.http import JsonApi
from logwitness.sources.inputs.stores.store import StoreError


@dataclass(frozen=True)
class Samples:
    """One series, with a value for each step, or None where it had none."""

    labels: dict[str, str]
    values: tuple[float | None, ...]


class Prometheus:
    """Close it after use."""

    def __init__(self, server: Server) -> None:
        self._api = JsonApi(server, "PROMETHEUS_URL", "--metric")
        self.url = self._api.url

    def series(self, query: str, start: int, step: int, steps: int) -> tuple[list[Samples], list[str]]:
        """What a query gives at each step from `start`, in seconds since 1970, and the server's warnings."""
        end = start + step * (steps - 1)
        data, warnings = self._api.get("/api/v1/query_range", query=query, start=start, end=end, step=step)
        if data.get("resultType") != "matrix":
            raise StoreError("the query gives no series")
        found = []
        for series in data["result"]:
            known = {round((time - start) / step): float(value) for time, value in series.get("values", ())}
            values = tuple(known[at] if math.isfinite(known.get(at, math.nan)) else None for at in range(steps))
            found.append(Samples(series["metric"], values))
        return found, warnings

    def close(self) -> None:
        self._api.close()
