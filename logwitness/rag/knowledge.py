"""Finds the runbooks and papers that bear on a question."""

from collections.abc import Sequence
from dataclasses import dataclass

from logwitness.config import Settings
from logwitness.domain.report import Passage
from logwitness.errors import InputError
from logwitness.rag import sources, store
from logwitness.rag.embedding import Progress
from logwitness.rag.opening import open_search
from logwitness.rag.store import Entry

PASSAGES = 3
# A passage far behind the best one is on another subject, and would only lead the reader away.
_MIN_SHARE_OF_BEST = 0.5
# Beside a diagnosis, a runbook for another fault misleads. Below these scores a passage mostly shares stray words.
_CLOSE_BY_KEYWORD, _CLOSE_BY_BOTH = 0.0, 0.0


@dataclass(frozen=True)
class Found:
    """The best passages, as K1, K2 and so on, and how they were found."""

    passages: tuple[Passage, ...]
    searched: int
    by_meaning: bool
    notes: tuple[str, ...]


class Knowledge:
    """The knowledge index as its sources are now, or the shipped runbooks before one is built."""

    def __init__(self, settings: Settings, progress: Progress | None = None) -> None:
        self._entries, stale = _current_entries(settings)
        self._opened = open_search([entry.searched for entry in self._entries], "knowledge", settings, progress)
        self._notes = (*stale, *self._opened.notes)

    def find(self, query: str, limit: int = PASSAGES, *, strict: bool = False) -> Found:
        """The best passage of each of the best documents or sections. `strict` wants a close fit, or nothing."""
        close = (_CLOSE_BY_BOTH if self._opened.by_meaning else _CLOSE_BY_KEYWORD) if strict else 0
        hits = [hit for hit in self._opened.search.top(query) if hit.score >= close]
        best: dict[str, Entry] = {}
        for hit in hits:
            if len(best) == limit or hit.score < hits[0].score * _MIN_SHARE_OF_BEST:
                break
            best.setdefault(self._entries[hit.position].title, self._entries[hit.position])
        passages = tuple(
            Passage(id=f"K{number}", title=entry.title, source=entry.place, text=entry.text)
            for number, entry in enumerate(best.values(), 1)
        )
        return Found(passages, len(self._entries), self._opened.by_meaning, self._notes)


def _current_entries(settings: Settings) -> tuple[Sequence[Entry], list[str]]:
    """A stale passage would cite a line that no longer says it, so changed sources are read again, in memory."""
    folder = store.folder_of("knowledge", settings)
    index = store.load(folder)
    if index is None:
        return sources.runbooks().entries, []
    entries: list[Entry] = []
    stale = []
    for source in index.sources:
        state = sources.state(source)
        if state == "current":
            entries += source.entries
        elif state == "missing":
            stale.append(f"{source.name} is missing and was left out")
        else:
            try:
                entries += sources.read_again(source).entries
                stale.append(f"{source.name} has changed and was read again")
            except InputError as error:
                stale.append(f"{error}, so it was left out")
    if index.model != settings.embedding_model or not store.intact(folder, index):
        stale.append("its vectors are damaged or from another model")
    return entries, [f"the knowledge index is stale: {'; '.join(stale)}; see logwitness index status"] if stale else []
