"""Grouping accuracy on the programs of the written incidents: python benchmarks/grouping.py

It is the share of a file's records whose template holds exactly the records of their event, averaged over the files.
An event is a line of a script. That is strict: a script may write `{Fetching|Using}` as one line, or the same access
line twice with two paths, and both count against us.
"""

import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

import polars as pl

from logwitness import corpus
from logwitness.analysis.scan.logset import scan
from logwitness.analysis.scan.templates import group
from logwitness.corpus.written import read_events

WRITTEN = Path(corpus.__file__).with_name("open") / "written"
FEWEST_RECORDS = 10


def accuracy(events: list[str], patterns: list[str]) -> float:
    rows = pl.DataFrame({"event": events, "template": group(patterns)})
    alone = (pl.col("event").n_unique().over("template") == 1) & (pl.col("template").n_unique().over("event") == 1)
    return rows.select(alone.mean()).item()


def main() -> None:
    scores: dict[str, list[float]] = defaultdict(list)
    for script in sorted(WRITTEN.glob("*.txt")):
        with tempfile.TemporaryDirectory() as scratch:
            events = {}
            for name, lines in read_events(script):
                path = Path(scratch, name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text("".join(f"{text}\n" for _, text in lines), encoding="utf-8")
                events[str(path)] = [event for event, _ in lines]
            with scan([scratch]) as logs:
                records = pl.concat(logs.stream()).join(logs.shapes.select("shape", "pattern").unique(), on="shape")
        for (file,), part in records.partition_by("file", as_dict=True).items():
            rows = [(events[file][line - 1], pattern) for line, pattern in part.select("line", "pattern").iter_rows()]
            if len(rows := [row for row in rows if row[0]]) >= FEWEST_RECORDS:
                scores[script.stem.rpartition("-")[0]].append(accuracy(*map(list, zip(*rows, strict=True))))
    scores["all"] = [score for some in scores.values() for score in some]
    for family, some in scores.items():
        print(f"{family:<12}{statistics.mean(some):.3f} over {len(some)} files")


if __name__ == "__main__":
    main()
