"""Titles and abstracts of arXiv papers, from its API or from its metadata snapshot."""

import heapq
import http.client
import json
import re
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

from logwitness import __version__
from logwitness.analysis.redaction import safe
from logwitness.errors import InputError, UnavailableError
from logwitness.execution.embedding.embedder import Progress
from logwitness.rag.keywords import terms
from logwitness.rag.store import Entry, locked

API = "https://export.arxiv.org/api/query"
# arXiv's terms of use: one request every three seconds, on one connection. It asks for at most 1,000 results a query.
PAUSE_SECONDS = 3.0
MAX_PAPERS = 1000

_TIMEOUT_SECONDS = 60
_MAX_REPLY_BYTES = 20 << 20
_MAX_RECORD_BYTES = 4 << 20
_MAX_ABSTRACT = 2500
_ATOM = "{http://www.w3.org/2005/Atom}"
_FIELD = r"\b(?:ti|au|abs|co|jr|cat|rn|id|all|submittedDate):"
_OPERATOR = r"\b(?:AND|OR|ANDNOT)\b"
_CATEGORY = r"\bcat:([\w.-]+)"
# A word in the title says more of a paper's subject than one in its abstract.
_TITLE_WEIGHT = 3


def fetch(query: str, limit: int, folder: Path) -> list[Entry]:
    """The best matches, in one request. All terms must occur; a query with arXiv's own operators goes as it is."""
    if not re.search(_OPERATOR, query):
        parts = re.findall(rf'(?:{_FIELD})?(?:"[^"]+"|\[[^\]]+\]|\w[\w.*-]*)', query)
        query = " AND ".join(part if re.match(_FIELD, part) else f"all:{part}" for part in parts if terms(part))
    if not query:
        raise InputError("the arXiv query has no words to search for")
    url = f"{API}?{urllib.parse.urlencode({'search_query': query, 'max_results': limit, 'sortBy': 'relevance'})}"
    request = urllib.request.Request(url, headers={"User-Agent": f"logwitness/{__version__}"})
    try:
        with _turn(folder), urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS) as reply:
            body = reply.read(_MAX_REPLY_BYTES)
    except urllib.error.HTTPError as error:
        with error:
            if error.code == http.HTTPStatus.BAD_REQUEST:
                _papers(error.read(_MAX_REPLY_BYTES))
        raise UnavailableError(f"arXiv answered {error.code}: try again later, or use --snapshot") from error
    except (OSError, http.client.HTTPException) as error:
        reason = getattr(error, "reason", error)
        raise UnavailableError(f"arXiv cannot be reached ({reason}): check the network, or use --snapshot") from error
    return _papers(body)[:limit]


@contextmanager
def _turn(folder: Path) -> Iterator[None]:
    """Wait out the pause since the last request of any process that shares this folder."""
    last = folder / "last-request"
    with locked(folder):
        if last.exists():
            time.sleep(min(PAUSE_SECONDS, max(0.0, last.stat().st_mtime + PAUSE_SECONDS - time.time())))
        try:
            yield
        finally:
            last.touch()


def _papers(body: bytes) -> list[Entry]:
    try:
        feed = ElementTree.fromstring(body)
    except ElementTree.ParseError:
        feed = None
    if feed is None or feed.tag != f"{_ATOM}feed":
        raise UnavailableError("arXiv's reply is not an Atom feed: try again later, or use --snapshot")
    papers = []
    for entry in feed.iter(f"{_ATOM}entry"):
        address, title, abstract = (entry.findtext(_ATOM + tag, "") for tag in ("id", "title", "summary"))
        if "/api/errors" in address:
            raise InputError(f"arXiv refused the query: {safe(' '.join(abstract.split()), 200)}")
        if title.strip() and abstract.strip():
            papers.append(_paper(re.sub(r"v\d+$", "", address.strip().partition("/abs/")[2]), title, abstract))
    return papers


def search_snapshot(path: Path, query: str, limit: int, progress: Progress | None = None) -> list[Entry]:
    """The best matches in the snapshot, which has one JSON object a line. It is streamed, never held."""
    categories, plain = set(re.findall(_CATEGORY, query.lower())), re.sub(_CATEGORY, " ", query, flags=re.IGNORECASE)
    if re.search(rf"{_FIELD}|\b(?:OR|ANDNOT)\b", plain):
        raise InputError("a snapshot is searched by plain words and cat:NAME only")
    wanted = set(terms(plain))
    if not wanted and not categories:
        raise InputError("the arXiv query has no words to search for")
    try:
        best = heapq.nlargest(limit, _matches(path, wanted, categories, progress))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    return [_paper(number, title, abstract) for _, _, number, title, abstract in best]


def _matches(
    path: Path, wanted: set[str], categories: set[str], progress: Progress | None
) -> Iterator[tuple[int, int, str, str, str]]:
    # Most lines are dropped before they are parsed. A stem's last letter may differ from the word's: "policy".
    needles = [term.removesuffix("y").encode() for term in wanted | categories if term.isascii()]
    size, checked = path.stat().st_size, False
    with path.open("rb") as file:
        for at, line in enumerate(iter(lambda: file.readline(_MAX_RECORD_BYTES), b""), 1):
            if progress and at % 50_000 == 0:
                progress("Reading the snapshot", file.tell(), size)
            lowered = line.lower()
            if not line.strip() or (checked and not all(needle in lowered for needle in needles)):
                continue
            try:
                record = json.loads(line)
                number, title, abstract = str(record["id"]), str(record["title"]), str(record["abstract"])
            except (ValueError, KeyError, TypeError) as error:
                raise InputError(
                    f"{path}:{at} is not a line of arXiv's snapshot, a JSON object with id, title and abstract "
                    "(unpack a zipped snapshot first)"
                ) from error
            checked = True
            found = terms(title) * _TITLE_WEIGHT + terms(abstract)
            if wanted <= set(found) and categories <= set(str(record.get("categories", "")).lower().split()):
                yield sum(term in wanted for term in found), at, number, title, abstract


def _paper(number: str, title: str, abstract: str) -> Entry:
    return Entry(
        title=safe(" ".join(title.split()), 200),
        place=safe(f"https://arxiv.org/abs/{number}", 100),
        text=safe(" ".join(abstract.split()), _MAX_ABSTRACT),
    )
