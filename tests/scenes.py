"""Incidents in the corpus's notation, taken as far through the analysis as a test needs."""

from contextlib import ExitStack
from dataclasses import replace

from logwitness import diagnose
from logwitness.analysis.detect.differences import compare
from logwitness.analysis.opening import open_case
from logwitness.config import load_settings
from logwitness.corpus.written import read_written
from logwitness.domain.request import Request

STAMP = "%Y-%m-%d %H:%M:%S.%3f"


def lay_out(folder, files, healthy=False, span="2026-06-02 10:00:00 10:30:00"):
    """Write `files` (name to entries), and return the arguments of `diagnose`."""
    body = "".join(f"--- {name} | {STAMP}\n{entries.strip()}\n" for name, entries in files.items())
    verdict = "diagnosed" if " cause " in body or " trigger " in body else "insufficient_evidence"
    folder.mkdir(parents=True, exist_ok=True)
    script = folder / "incident.txt"
    script.write_text(f"=== it\nquestion: why\nverdict: {verdict}\nprograms: it\nhealthy: no\nspan: {span}\n{body}")
    next(read_written(script)).lay_out(folder)
    sides = str(folder / "baseline"), str(folder / "logs")
    return {"compare": sides} if healthy else {"current_logs": sides[1:]}


def compared(inputs, question="what went wrong?"):
    """The case and its comparison."""
    with ExitStack() as resources:
        case = open_case(replace(Request(question), **inputs), load_settings(), resources)
        return case, compare(case)


def saying(candidates, words, kind=None):
    """The first candidate whose line has these words."""
    return next(one for one in candidates if words in one.headline and kind in (None, one.kind))


def ask(inputs, question="what went wrong?", **more):
    return diagnose(question, llm="none", classifier="none", **inputs, **more)


def first_citation(report):
    return next(item for item in report.evidence if item.id == report.findings[0].evidence[0])
