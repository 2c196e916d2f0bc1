"""Raw logs to weakly labelled JSON lines, a batch at a time."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from logwitness.analysis.redaction import safe
from logwitness.analysis.roles.keywords import KEYWORDS
from logwitness.analysis.scan.masks import mask
from logwitness.errors import InputError
from logwitness.sources.inputs.files import Problem, discover
from logwitness.sources.reading import batches, parse, recognise
from logwitness.training.dataset import DATASET_VERSION


@dataclass
class Conversion:
    """How many records were read, how many of each label were written, and what could not be read."""

    records: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    problems: list[Problem] = field(default_factory=list)


def convert(
    specs: Sequence[str], output: Path, per_template: int | None, progress: Callable[[str, int, int], None]
) -> Conversion:
    """Write a line for each record, or for the first few of each template. `output` appears only when it is whole."""
    with discover(specs) as found:
        done = Conversion(problems=found.problems)
        if output.exists() and (not output.is_file() or not _is_dataset(output)):
            raise InputError(f"{output} exists and is not training data: choose another --output")
        files = [file for file in found.files if Path(file.path).resolve() != output.resolve()]
        size, read = sum(file.size for file in files), 0
        seen: Counter[int] = Counter()
        try:
            with TemporaryDirectory(prefix=".unfinished-", dir=output.parent) as scratch:
                partial = Path(scratch) / output.name
                with partial.open("wb") as sink:
                    for batch in batches(recognise(files), done.problems):
                        records = parse(batch, ["level", "service", "heading", "message"])
                        done.records += records.height
                        rows = _rows(_first_few(_texts(records), per_template, seen))
                        rows.write_ndjson(sink)
                        done.labels.update(dict(rows["label"].value_counts().iter_rows()))
                        read += sum(len(block.data) for block in batch)
                        progress("Converting", read, max(size, read))
                if not done.labels:
                    raise InputError(f"{', '.join(specs)}: no log message to convert")
                partial.replace(output)
        except OSError as error:
            raise InputError(f"{output} cannot be written: {error.strerror or error}") from error
    return done


def _is_dataset(path: Path) -> bool:
    """Whether replacing a file would lose nothing but an earlier conversion."""
    with path.open("rb") as file:
        start = file.readline(200)
    return not start or (start.startswith(b'{"version":') and b'"label":' in start)


def _texts(records: pl.DataFrame) -> pl.DataFrame:
    heading, message = pl.col("heading"), pl.col("message").fill_null("")
    text = pl.when((heading != "") & (heading != message)).then(heading + ": " + message).otherwise(message)
    return records.select("level", "service", text=text).filter(pl.col("text").str.strip_chars() != "")


def _first_few(records: pl.DataFrame, limit: int | None, seen: Counter[int]) -> pl.DataFrame:
    if limit is None:
        return records
    keys = mask(records["text"]).hash()
    counts = dict(keys.value_counts().iter_rows())
    before = pl.col("key").replace_strict({key: seen[key] for key in counts}, return_dtype=pl.Int64)
    seen.update(counts)
    return records.with_columns(key=keys).filter(before + pl.int_range(pl.len()).over("key") < limit)


def _rows(records: pl.DataFrame) -> pl.DataFrame:
    texts = _safe(records["text"])
    lowered = pl.lit(texts.str.to_lowercase())
    rules = (pl.when(lowered.str.contains(pattern)).then(pl.lit(name)) for name, pattern in KEYWORDS.items())
    return records.select(
        version=pl.lit(DATASET_VERSION),
        label=pl.coalesce(*rules, pl.lit("normal")),
        level=pl.col("level").cast(pl.String),
        service=_safe(records["service"]),
        text=texts,
        template=mask(texts),
    )


def _safe(texts: pl.Series) -> pl.Series:
    distinct = texts.drop_nulls().unique()
    return texts.replace(distinct, pl.Series([safe(text) for text in distinct], dtype=pl.String))
