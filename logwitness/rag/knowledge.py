"""Finds the runbooks and papers that bear on a question."""

from collections.abc import Sequence
from dataclasses import dataclass

from logwitness.config import Settings
from logwitness.domain.report import Passage
from logwitness.errors import InputError
from logwitness.execution.embedding.embedder import Progress
from logwitness.rag import embedding, sources, store
from logwitness.rag.opening import open_search
from logwitness.rag.search import Hit, Search
from logwitness.rag.store import Entry, Source

PASSAGES = 3
# A passage far behind the best one is on another subject, and would only lead the reader away.
_MIN_SHARE_OF_BEST = 0.5
# A passage fits closely if it means much the same as the query, holds most of its words, or quotes it. A log line has
# words of its own beside the error that a runbook quotes, so a quote needs less of the rest.
_CLOSE_COSINE = 0.45
_CLOSE_COVERAGE = 0.6
_QUOTED_PAIRS, _QUOTED_COVERAGE = 2, 0.2
# How far down a ranking to look for a close fit.
_CANDIDATES = 50
WEAK = " (weak match)"


@dataclass(frozen=True)
class Found:
    """The best passages, as K1, K2 and so on, and how they were found."""

    passages: tuple[Passage, ...]
    searched: int
    by_meaning: bool
    notes: tuple[str, ...]
    weak: bool = False
    """Whether none fits closely."""


class Knowledge:
    """The knowledge index as its sources are now, or the shipped runbooks before one is built."""

    def __init__(self, settings: Settings, progress: Progress | None = None) -> None:
        current, stale = _current_sources(settings)
        self._entries = [entry for source in current for entry in source.entries]
        self._opened = open_search([entry.searched for entry in self._entries], "knowledge", settings, progress)
        self._notes = (*stale, *self._opened.notes)

    def find(self, query: str, limit: int = PASSAGES, *, strict: bool = False) -> Found:
        """The best passage of each of the best documents or sections.

        The title of a weak match says so. `strict`, for a query made of log lines, leaves those out.
        """
        search = self._opened.search
        hits = search.top(query, _CANDIDATES)
        close = {hit for hit in hits if _fits(search, query, hit, logged=strict)}
        hits = [hit for hit in hits if hit in close or not strict]
        best: dict[str, Hit] = {}
        for hit in hits:
            if len(best) == limit or hit.score < hits[0].score * _MIN_SHARE_OF_BEST:
                break
            best.setdefault(self._entries[hit.position].title, hit)
        chosen = [(self._entries[hit.position], "" if hit in close else WEAK) for hit in best.values()]
        passages = tuple(
            Passage(id=f"K{number}", title=entry.title + mark, source=entry.place, text=entry.text)
            for number, (entry, mark) in enumerate(chosen, 1)
        )
        return Found(
            passages,
            len(self._entries),
            self._opened.by_meaning,
            self._notes,
            bool(chosen) and all(mark for _, mark in chosen),
        )


def own_runbook(lines: Sequence[str], settings: Settings) -> tuple[Entry | None, list[str]]:
    """The passage of the user's own documents that closely fits the first of these lines to have one, and any notes.

    It goes by keyword, so that no diagnosis waits for a model to load.
    """
    current, notes = _current_sources(settings, vectors=False)
    own = [entry for source in current if source.kind == "documents" for entry in source.entries]
    if not own:
        return None, notes
    # The rest show which words are common, as two or three runbooks alone could not.
    rest = [entry for source in current if source.kind != "documents" for entry in source.entries]
    search = Search([entry.searched for entry in own + rest])
    for line in lines:
        hits = [hit for hit in search.top(line) if hit.position < len(own)][:_CANDIDATES]
        if fitting := next((hit for hit in hits if _fits(search, line, hit, logged=True)), None):
            return own[fitting.position], notes
    return None, notes


def _fits(search: Search, query: str, hit: Hit, *, logged: bool) -> bool:
    """A question may be one word. A `logged` line such as "Error:" would fit anything, so it must share a phrase."""
    pairs, coverage = search.keywords.quoted(query, hit.position), search.keywords.coverage(query, hit.position)
    if hit.cosine >= _CLOSE_COSINE or (pairs >= _QUOTED_PAIRS and coverage >= _QUOTED_COVERAGE):
        return True
    return coverage >= _CLOSE_COVERAGE and (pairs > 0 or not logged)


def _current_sources(settings: Settings, *, vectors: bool = True) -> tuple[Sequence[Source], list[str]]:
    """A stale passage would cite a line that no longer says it, so changed sources are read again, in memory."""
    folder = store.folder_of("knowledge", settings)
    index = store.load(folder)
    if index is None:
        return [sources.runbooks()], []
    current: list[Source] = []
    stale = []
    for source in index.sources:
        state = sources.state(source)
        if state == "current":
            current.append(source)
        elif state == "missing":
            stale.append(f"{source.name} is missing and was left out")
        else:
            try:
                current.append(sources.read_again(source))
                stale.append(f"{source.name} has changed and was read again")
            except InputError as error:
                stale.append(f"{error}, so it was left out")
    if (
        vectors
        and embedding.installed()
        and (index.model != settings.embedding_model or not store.intact(folder, index))
    ):
        stale.append("its vectors are missing, damaged or from another model")
    return current, [f"the knowledge index is stale: {'; '.join(stale)}; see logwitness index status"] if stale else []
