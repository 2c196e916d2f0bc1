"""Cut files into blocks of whole records, so that memory does not grow with the input."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import replace

import polars as pl

from logwitness.errors import InputError
from logwitness.sources import limits
from logwitness.sources.inputs.logfile import READ_ERRORS, Problem, describe, open_bytes
from logwitness.sources.parse.parsing import Block, Source, read_records

# Large enough that the fixed cost of a parse is a small share, and small enough for one in flight on each core.
BLOCK_BYTES = 8 << 20

# How much of a block's end is parsed to find a boundary. It doubles until one is found.
_WINDOW_BYTES = 32 << 10

# Decompressors lose what they were asked for when they meet damage, so they are asked for little at a time.
_STEP_BYTES = 64 << 10


def blocks(source: Source, problems: list[Problem], size: int = BLOCK_BYTES) -> Iterator[Block]:
    """The file's blocks, in order. What could not be read is added to `problems`."""
    path = source.file.path
    block = Block(source, 0, 1, b"")
    seen: set[str] = set()

    def note(kind: str, reason: str) -> None:
        if kind not in seen:
            seen.add(kind)
            problems.append(Problem(path, reason))

    def inspected(block: Block) -> Block:
        if (place := block.data.find(b"\0")) >= 0:
            line = block.first_line + block.data.count(b"\n", 0, place)
            note("nul", f"NUL bytes, as a crash leaves, were skipped at line {line}: what was written there is lost")
        if (place := _long_line(block.data)) >= 0:
            line = block.first_line + block.data.count(b"\n", 0, place)
            note("long", f"line {line} is over {limits.LINE_BYTES >> 20} MiB, the limit: only its start was read")
        if block.offset == 0 and block.lines == 1 and b"\r" in block.data.rstrip():
            note("cr", r"its lines end in a carriage return alone, and were read as one; use: tr '\r' '\n'")
        return block

    skipping, skipped = False, 0
    for chunk in _chunks(source, size, problems):
        if skipping:
            end = chunk.find(b"\n")
            skipped += len(chunk) if end < 0 else end + 1
            if end < 0:
                continue
            block = replace(block, offset=block.offset + skipped)
            chunk, skipping, skipped = chunk[end + 1 :], False, 0
        data = block.data + chunk
        if len(data) >= size:
            whole = data.rfind(b"\n") + 1
            tail = data[whole:]
            if len(tail) > limits.LINE_BYTES and len(tail) - tail.count(0) > limits.LINE_BYTES:
                cut, skipping = len(data), True
            else:
                cut = _boundary(source, data, whole, give_up=len(data) >= max(2 * size, BLOCK_BYTES))
            if cut:
                done = inspected(replace(block, data=data[:cut]))
                yield done
                block, data = Block(source, block.offset + cut, block.first_line + done.lines, b""), data[cut:]
        block = replace(block, data=data)
    if block.data:
        yield inspected(block)


def batches(sources: Iterable[Source], problems: list[Problem], size: int = BLOCK_BYTES) -> Iterator[list[Block]]:
    """The blocks of all the files, in order, with small ones gathered so that one `parse` reads many."""
    batch: list[Block] = []
    held = 0
    for source in sources:
        for block in blocks(source, problems, size):
            if batch and held + len(block.data) > size:
                yield batch
                batch, held = [], 0
            batch.append(block)
            held += len(block.data)
    if batch:
        yield batch


def block_at(source: Source, offset: int, first_line: int, length: int) -> Block:
    """Read a block again. A compressed file has to be expanded up to it."""
    try:
        with open_bytes(source.file) as stream:
            if source.file.compression is None:
                stream.seek(offset)
            else:
                for start in range(0, offset, BLOCK_BYTES):
                    stream.read(min(BLOCK_BYTES, offset - start))
            return Block(source, offset, first_line, stream.read(length))
    except READ_ERRORS as error:
        raise InputError(f"{source.file.path}: cannot be read again: {describe(error)}") from error


def _chunks(source: Source, size: int, problems: list[Problem]) -> Iterator[bytes]:
    file = source.file
    held = io.BytesIO()
    try:
        with open_bytes(file) as stream:
            if file.compression is None:
                yield from iter(lambda: stream.read(size), b"")
                return
            allowed = limits.most_expanded(file.size)
            while step := stream.read1(min(size, _STEP_BYTES)):
                allowed -= held.write(step)
                if allowed < 0:
                    reason = f"it expands to over {limits.EXPANSION} times its size, the limit: the rest was not read"
                    problems.append(Problem(file.path, reason))
                    break
                if held.tell() >= size:
                    yield held.getvalue()
                    held = io.BytesIO()
    except READ_ERRORS as error:
        problems.append(Problem(file.path, f"not read to its end: {describe(error)}"))
    yield held.getvalue()


def _boundary(source: Source, data: bytes, end: int, give_up: bool) -> int:
    """The start of a line near `end` that no record spans, found by the parser itself; 0 if more data is needed."""
    window = _WINDOW_BYTES
    while True:
        start = data.rfind(b"\n", 0, max(0, end - window)) + 1
        tail = Block(source, 1, 0, data[start:end])
        records = read_records([tail])
        if records is not None:
            line = pl.col("line")
            # The lines at either edge of the window may belong to records that it does not show whole.
            inside = line.is_between(tail.lines // 3 + 1, tail.lines * 2 // 3)
            free = records.filter(inside & (pl.col("end_line").cum_max().shift(1) < line))
            # A record without a stamp takes its time from the one before, so it should not open a block.
            if records["stamp"].null_count() < records.height:
                free = free.drop_nulls("stamp")
            if not free.is_empty():
                return end - len(tail.data.split(b"\n", free["line"][-1])[-1])
        if start == 0 or window >= limits.LINE_BYTES:
            return end if give_up else 0
        window *= 2


def _long_line(data: bytes) -> int:
    """The start of the first line that is over the limit, or -1. Each step leaps as far as the limit allows."""
    start = 0
    while start + limits.LINE_BYTES < len(data):
        end = data.rfind(b"\n", start, start + limits.LINE_BYTES + 1)
        if end < 0:
            if data.find(b"\0", start, start + limits.LINE_BYTES) < 0:
                return start
            end = start + limits.LINE_BYTES
        start = end + 1
    return -1
