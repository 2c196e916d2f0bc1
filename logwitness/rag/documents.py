"""Cuts Markdown and PDF documents into redacted passages, each with its line or page."""

import logging
import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from logwitness.analysis.redaction import safe
from logwitness.errors import InputError, missing_extra
from logwitness.rag.store import Entry

SUFFIXES = (".md", ".markdown", ".pdf")

# The default embedding model reads 256 tokens, which is about this many characters.
_PASSAGE = 1000
# A new passage starts only once the last has enough text to be found by.
_SHORTEST_PASSAGE = 120
_MAX_BYTES = 50 << 20
_FRONT_MATTER = r"\A\s*---[ \t]*\n((?:[\w-]+:.*\n)(?:.*\n)*?)---[ \t]*\n"


@dataclass(frozen=True)
class _Line:
    number: int
    text: str
    heading: str = ""


def read_document(path: Path, shown: str) -> list[Entry]:
    """The passages of one file, whose places start with `shown`."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path} is not Markdown (.md) or PDF")
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f"{path} is over the limit of {_MAX_BYTES >> 20} MiB for a document")
        entries = _pdf(path, shown) if path.suffix.lower() == ".pdf" else _markdown(path, shown)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8") from error
    if not entries:
        raise InputError(f"{path} holds no text" + (" (a scan needs OCR first)" * (path.suffix.lower() == ".pdf")))
    return entries


def _markdown(path: Path, shown: str) -> list[Entry]:
    from markdown_it import MarkdownIt

    text, title = path.read_text(encoding="utf-8-sig"), ""
    if front := re.match(_FRONT_MATTER, text):
        named = re.search(r"(?im)^title:[ \t]*(.+)", front[1])
        title = named[1].strip("\"' ") if named else ""
        text = "\n" * front[0].count("\n") + text[front.end() :]
    rows = text.split("\n")
    headings: dict[int, str] = {}
    for token, inline in pairwise(MarkdownIt().parse(text)):
        if token.type == "heading_open" and token.map:
            start, end = token.map
            if not title and not headings:
                title = inline.content
                rows[start:end] = [""] * (end - start)
            else:
                headings[start] = inline.content
    lines = [_Line(at + 1, row, headings.get(at, "")) for at, row in enumerate(rows)]
    title = title or path.stem
    return [
        Entry(title=safe(f"{title}: {heading}" if heading else title, 200), place=safe(f"{shown}:{line}"), text=passage)
        for heading, line, passage in _passages(lines, by_heading=len(text.strip()) > _PASSAGE)
    ]


def _pdf(path: Path, shown: str) -> list[Entry]:
    try:
        import pypdf
    except ImportError as error:
        raise missing_extra("rag", "Reading a PDF") from error

    # It warns of every flaw that it works around, on standard error.
    logging.getLogger("pypdf").setLevel(logging.ERROR)
    try:
        reader = pypdf.PdfReader(path)
        title = str((reader.metadata and reader.metadata.title) or "").strip() or path.stem
        pages = [page.extract_text() for page in reader.pages]
    except pypdf.errors.FileNotDecryptedError as error:
        raise InputError(f"{path} needs a password: save a copy without one") from error
    except (pypdf.errors.PyPdfError, pypdf.errors.DependencyError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path} cannot be read as a PDF: {safe(str(error), 200)}") from error
    return [
        Entry(title=safe(title, 200), place=safe(f"{shown}#page={number}"), text=passage)
        for number, page in enumerate(pages, 1)
        for _, _, passage in _passages([_Line(number, row) for row in page.splitlines()], by_heading=False)
    ]


def _passages(lines: Iterable[_Line], *, by_heading: bool) -> Iterator[tuple[str, int, str]]:
    """Each passage with the heading that it starts under and its first line."""
    held: list[str] = []
    heading, first_heading, first, size = "", "", 0, 0
    for line in lines:
        if by_heading and line.heading:
            heading = line.heading
        # Redact before cutting, or a secret could be parted from the name that gives it away.
        clean = safe(line.text.rstrip(), len(line.text) + _PASSAGE)
        for piece in textwrap.wrap(clean, _PASSAGE) if len(clean) > _PASSAGE else [clean]:
            new_section = by_heading and bool(line.heading) and size >= _SHORTEST_PASSAGE
            if new_section or (size >= _SHORTEST_PASSAGE and size + len(piece) > _PASSAGE):
                yield first_heading, first, "\n".join(held).strip()
                held, size = [], 0
            if not held:
                first_heading, first = heading, line.number
            if piece or (held and held[-1]):
                held.append(piece)
                size += len(piece) + 1
    if held:
        yield first_heading, first, "\n".join(held).strip()
