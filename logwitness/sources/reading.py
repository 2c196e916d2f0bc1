"""Reading logs: `recognise` the files, cut them into `batches` of blocks, and `parse` each batch into records."""

from logwitness.sources.blocks import BLOCK_BYTES, batches, block_at, blocks
from logwitness.sources.lines import read_lines
from logwitness.sources.parsing import SCHEMA, Block, Source, parse
from logwitness.sources.recognition import ReadOptions, recognise
from logwitness.sources.values import LEVEL

__all__ = [
    "BLOCK_BYTES",
    "LEVEL",
    "SCHEMA",
    "Block",
    "ReadOptions",
    "Source",
    "batches",
    "block_at",
    "blocks",
    "parse",
    "read_lines",
    "recognise",
]
