"""Summarises many batches at once, parsing only the lines that cannot be told from their stencils."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from logwitness.analysis.scan.batch import Job, Summary, summarise
from logwitness.analysis.scan.pages import paginate
from logwitness.analysis.scan.profile import profile
from logwitness.analysis.scan.skim.deriving import Part, all_records, with_examples
from logwitness.analysis.scan.skim.lines import Lines
from logwitness.analysis.scan.skim.memory import Memory
from logwitness.analysis.scan.skim.sorting import sort_lines
from logwitness.sources.parse.headers import Dialect
from logwitness.sources.reading import Block, gathered

# With fewer lines of a dialect in a job, parsing them all is quicker.
_MIN_LINES = 1000
# After jobs that could not be skimmed, this many at most go straight to the parser before the next try.
_LONGEST_PAUSE = 16


@dataclass
class _Pause:
    length: int = 0
    left: int = 0


@dataclass
class Skimmer:
    """Holds what one scan has learned. Threads may share it."""

    memories: dict[Dialect, Memory] = field(default_factory=dict)
    """These hold nothing about a file, so the scans of both sides of a comparison can share them."""
    _pauses: dict[Dialect, _Pause] = field(default_factory=lambda: defaultdict(_Pause))
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def summarise(self, job: Job) -> list[Summary]:
        """One summary of the blocks that can be skimmed, and one of each batch of the others."""
        alike: dict[Dialect, list[Block]] = defaultdict(list)
        for block in filter(_can_skim, job.blocks):
            alike[block.source.dialect].append(block)
        parts = [part for dialect, blocks in alike.items() if (part := self._sorted(blocks, dialect))]
        summaries = _skim(parts, job) if parts else []
        done = {id(block) for part in parts for block in part.blocks} if summaries else set()
        others = gathered(block for block in job.blocks if id(block) not in done)
        return summaries + [summarise(replace(job, blocks=batch)) for batch in others]

    def _sorted(self, blocks: Sequence[Block], dialect: Dialect) -> Part | None:
        if sum(block.lines for block in blocks) < _MIN_LINES:
            return None
        with self._lock:
            memory, pause = self.memories.setdefault(dialect, Memory(dialect)), self._pauses[dialect]
            if pause.left:
                pause.left -= 1
                return None
        lines = Lines.of(blocks)
        if (skimmed := sort_lines(lines, memory)) is None:
            pause.left, pause.length = pause.length, min(2 * pause.length + 1, _LONGEST_PAUSE)
            return None
        pause.length = 0
        return Part(blocks, lines, memory, skimmed)


def _can_skim(block: Block) -> bool:
    """Tables and exports have records that are not lines, and a NUL would pass for a blank."""
    source = block.source
    return bool(block.data) and not (source.dialect.table or source.file.marked or b"\0" in block.data)


def _skim(parts: Sequence[Part], job: Job) -> list[Summary]:
    """None at all, if the parser read some line in another way than its stencil foretold."""
    if (found := all_records(parts)) is None:
        return []
    records, parsed = found
    blocks = [block for part in parts for block in part.blocks]
    pages = paginate(blocks, records, job.window.of_scan(), job.page_bytes)
    if job.window.since or job.window.until:
        records, parsed = with_examples(records.filter(job.window.of_scan()), parsed, blocks)
    return [Summary(profile(records, parsed), pages, None)]
