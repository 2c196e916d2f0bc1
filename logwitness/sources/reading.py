"""Reading logs: `recognise` the files, cut them into `batches` of blocks, and `parse` each batch into records."""

from logwitness.sources.inputs.lines import read_lines
from logwitness.sources.parse.blocks import BLOCK_BYTES, batches, block_at, blocks, gathered
from logwitness.sources.parse.parsing import SCHEMA, Block, Source, parse
from logwitness.sources.parse.recognition import ReadOptions, recognise
from logwitness.sources.parse.values import LEVEL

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
    "gathered",
    "parse",
    "read_lines",
    "recognise",
]
