from datetime import datetime

import polars as pl
import pytest

from logwitness.sources.inputs.files import discover
from logwitness.sources.reading import BLOCK_BYTES, SCHEMA, ReadOptions, batches, parse, recognise


class Logs:
    """A folder of log files, and what reading it gives."""

    def __init__(self, folder):
        self.folder = folder
        self.problems = []
        self.sources = {}

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, size=BLOCK_BYTES, now=datetime(2025, 6, 1), **options):
        with discover([str(self.folder)]) as found:
            self.problems = list(found.problems)
            sources = recognise(found.files, ReadOptions(now=now, **options))
            self.sources = {source.file.path.removeprefix(f"{self.folder}/"): source for source in sources}
            frames = [parse(batch) for batch in batches(sources, self.problems, size)]
        records = pl.concat([SCHEMA.to_frame(), *frames]).drop("block")
        return records.with_columns(pl.col("file").str.strip_prefix(f"{self.folder}/"))

    def records(self, content, name="app.log", **options):
        self.write(name, content)
        return self.read(**options).to_dicts()

    @property
    def reasons(self):
        return " | ".join(problem.reason for problem in self.problems)


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "logs").mkdir()
    return Logs(tmp_path / "logs")
