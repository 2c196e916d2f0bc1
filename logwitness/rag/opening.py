"""Chooses how a question is searched, and says why whenever that is less than the best way."""

from collections.abc import Sequence
from dataclasses import dataclass

from logwitness.config import Settings
from logwitness.domain.report import Domain
from logwitness.errors import InputError, UnavailableError, missing_extra
from logwitness.execution.embedding.embedder import Progress
from logwitness.rag import embedding, store
from logwitness.rag.search import Search

# Embedding this many short texts takes about a quarter of a minute on two cores, which a question can bear.
MAX_NEW_TEXTS = 3000


@dataclass(frozen=True)
class Opened:
    """A search that is ready. `notes` are fallbacks, for the caller to show as steps."""

    search: Search
    by_meaning: bool
    notes: tuple[str, ...] = ()


def open_search(texts: Sequence[str], domain: Domain, settings: Settings, progress: Progress | None = None) -> Opened:
    """Search these texts in memory, reusing the vectors that the domain's index has. Nothing is written or downloaded.

    Loading the embedding model takes seconds, so it is used only once the user has built an index.
    """
    if not embedding.installed():
        return _keywords_only(texts, str(missing_extra("rag", "search by meaning")))
    if not any((settings.home / "indexes").glob("*/index.json")):
        return _keywords_only(texts, "run logwitness index to search by meaning too")
    folder, model = store.folder_of(domain, settings), settings.embedding_model
    try:
        known = store.known_vectors(folder, store.load(folder), model)
        if (new := len(set(texts) - known.keys())) > MAX_NEW_TEXTS:
            return _keywords_only(texts, f"{new:,} texts are in no index, over the {MAX_NEW_TEXTS:,} embedded at once")
        embedding.embed([""], model)
    except (InputError, UnavailableError) as error:
        return _keywords_only(texts, str(error))
    return Opened(Search(texts, model, known, progress), by_meaning=True)


def _keywords_only(texts: Sequence[str], reason: str) -> Opened:
    return Opened(Search(texts), by_meaning=False, notes=(f"searched by keyword only: {reason}",))
