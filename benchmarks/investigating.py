"""How long a follow-up and a page of the explorer take on open logs, beside grep on the same files.

python benchmarks/investigating.py --megabytes 100
"""

import argparse
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path

from generate import generate

from logwitness.config import Settings
from logwitness.domain.query import Filter
from logwitness.domain.request import Request
from logwitness.investigation import Investigation

QUESTIONS = (
    "what did nova-api log just before that?",
    "has it recovered?",
    "how long did it last?",
    "how many instances were hit?",
    "why not the network?",
    "how many errors?",
    "lines per minute",
    "p95 latency",
    "slowest requests",
    "top 5 IPs",
    "how many distinct request ids?",
    "how many lines mention 'waited 0.5'?",
    "how many locks were acquired?",
    "were there any deadlocks?",
    "what is new?",
)
FOLLOW_UP_SECONDS, PAGE_SECONDS = 1.0, 0.2


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds by the clock, and of processor time in all threads and children."""

    def used() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    wall, before = time.perf_counter(), used()
    work()
    return time.perf_counter() - wall, used() - before


def pages(investigation: Investigation, request_id: str) -> dict[str, Callable[[], object]]:
    """Each is asked once, so that no filter's records have been found before."""
    cause, middle = investigation.thread[0].evidence[0], investigation.page(offset=0).total // 2
    assert cause.time is not None
    return {
        "the first page": investigation.page,
        "a page in the middle": partial(investigation.page, offset=middle),
        "around a citation": partial(investigation.around, cause.id),
        "one service": partial(investigation.page, Filter(services=("nova-api",))),
        "one level": partial(investigation.page, Filter(levels=("info",))),
        "five minutes": partial(investigation.page, Filter(since=cause.time - timedelta(minutes=5))),
        "a text": partial(investigation.page, Filter(text=("acquired by",))),
        "its next page": partial(investigation.page, Filter(text=("acquired by",)), 100),
        "one id": partial(investigation.page, Filter(ids=(request_id,))),
        "the histogram": investigation.histogram,
    }


def main(healthy: Path, incident: Path, home: Path) -> None:
    request = Request(compare=(str(healthy), str(incident)), llm="none", classifier="none")
    started = time.perf_counter()
    with Investigation(request, Settings(home=home, feedback=home / "feedback.toml")) as investigation:
        investigation.ask("what went wrong?")
        records = investigation.page().total
        print(f"{records:,} records read and diagnosed in {time.perf_counter() - started:.1f} s")
        request_id = investigation.page(offset=records // 3).lines[0].text.partition("[")[2].split()[0]

        def ask(question: str) -> None:
            answer = investigation.ask(question).answer
            assert answer and not answer.declined, question

        asked = {question: partial(ask, question) for question in (*QUESTIONS, f"trace {request_id}")}
        grep = partial(subprocess.run, ["grep", "-ric", request_id, incident], check=True, capture_output=True)
        for title, most, works in (
            ("Follow-up", FOLLOW_UP_SECONDS, asked),
            ("Page", PAGE_SECONDS, pages(investigation, request_id)),
            ("Peer", None, {"grep -ric for the same id": grep}),
        ):
            print(f"\n| {title} | clock (ms) | processor (ms) |\n| --- | ---: | ---: |")
            results = {name: timed(work) for name, work in works.items()}
            for name, (wall, used) in results.items():
                print(f"| {name[:45]} | {wall * 1000:.0f} | {used * 1000:.0f} |")
            for label, of in (("median", statistics.median), ("worst", max)) if most else ():
                wall, used = (of(column) * 1000 for column in zip(*results.values(), strict=True))
                print(f"| **{label}** (the aim is {most * 1000:.0f}) | {wall:.0f} | {used:.0f} |")
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=100, help="of the incident; the healthy logs have as many")
    parser.add_argument("--logs", type=Path, help="a folder that generate.py wrote, in place of a new one")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.logs is None:
            generate(Path(scratch), int(2e6 * options.megabytes), "openstack")
        folder = options.logs or Path(scratch)
        main(folder / "healthy", folder / "incident", Path(scratch))
