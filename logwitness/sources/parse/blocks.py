"""Cut files into blocks of whole records, so that memory does not grow with the input."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from logwitness.errors import InputError
from logwitness.sources import limits
from logwitness.sources.inputs.logfile import READ_ERRORS, Problem, describe, open_bytes
from logwitness.sources.parse.boundaries import boundary, planned
from logwitness.sources.parse.parsing import Block, Source

# Large enough that the fixed cost of a parse is a small share, and small enough for one in flight on each core.
BLOCK_BYTES = 8 << 20

# Decompressors lose what they were asked for when they meet damage, so they are asked for little at a time.
_STEP_BYTES = 64 << 10


def blocks(
    source: Source, problems: list[Problem], size: int = BLOCK_BYTES, cuts: Sequence[int] = ()
) -> Iterator[Block]:
    """The file's blocks, in order. What could not be read is added to `problems`. `cuts` are known boundaries."""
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

    skipping, skipped, known = False, 0, set(cuts)
    for chunk in _chunks(source, size, cuts, problems):
        if skipping:
            end = chunk.find(b"\n")
            skipped += len(chunk) if end < 0 else end + 1
            if end < 0:
                continue
            block = replace(block, offset=block.offset + skipped)
            chunk, skipping, skipped = chunk[end + 1 :], False, 0
        data = block.data + chunk
        cut = len(data) if block.offset + len(data) in known and data.endswith(b"\n") else 0
        if not cut and len(data) >= size:
            whole = data.rfind(b"\n") + 1
            tail = data[whole:]
            if len(tail) > limits.LINE_BYTES and len(tail) - tail.count(0) > limits.LINE_BYTES:
                cut, skipping = len(data), True
            elif not (cut := boundary(source, data, whole)) and len(data) >= max(2 * size, BLOCK_BYTES):
                cut = whole
        if cut:
            done = inspected(replace(block, data=data[:cut]))
            yield done
            block, data = Block(source, block.offset + cut, block.first_line + done.lines, b""), data[cut:]
        block = replace(block, data=data)
    if block.data:
        yield inspected(block)


def batches(sources: Sequence[Source], problems: list[Problem], size: int = BLOCK_BYTES) -> Iterator[list[Block]]:
    """The blocks of all the files, in order, with small ones gathered so that one `parse` reads many."""
    cuts = planned(sources, size)
    every = (block for each in sources for block in blocks(each, problems, size, cuts.get(each.file.path, ())))
    return gathered(every, size)


def gathered(blocks: Iterable[Block], size: int = BLOCK_BYTES) -> Iterator[list[Block]]:
    """The blocks in order, in batches of up to `size` bytes. A larger block is a batch of its own."""
    batch: list[Block] = []
    held = 0
    for block in blocks:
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


def _chunks(source: Source, size: int, cuts: Sequence[int], problems: list[Problem]) -> Iterator[bytes]:
    file = source.file
    held = io.BytesIO()
    try:
        with open_bytes(file) as stream:
            if file.compression is None:
                for cut in cuts:
                    while (left := cut - stream.tell()) > 0 and (
                        chunk := stream.read(size if left > 1.5 * size else left)
                    ):
                        yield chunk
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
