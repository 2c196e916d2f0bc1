"""Scores the follow-up questions of `followups.jsonl`, with no LLM.

python benchmarks/followups.py [--verbose]

Each is asked right after its incident's own question. A reply is right if it has one text from each list of `expect`,
in any letter case. The reply is what the terminal shows, without how the question was read; for a number, only its
first line, since a number may stand anywhere in a quote.
"""

import argparse
import json
import re
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

from logwitness.config import Settings
from logwitness.corpus.incident import Incident
from logwitness.corpus.parts import FOLDER, read_file
from logwitness.domain.report import Report
from logwitness.domain.request import Request
from logwitness.investigation import Investigation
from logwitness.views.reply import reply_lines
from logwitness.views.text import as_text

QUESTIONS = Path(__file__).with_suffix(".jsonl")
_WIDTH = 400


@cache
def incidents(file: str) -> dict[str, Incident]:
    return {incident.label.name: incident for incident in read_file(FOLDER / "open" / "written" / file)}


def follow_up(incident: Incident, question: str, scratch: Path) -> Report:
    folder = scratch / incident.label.name
    logs = str(incident.lay_out(folder) / "logs")
    compare = (str(folder / "baseline"), logs) if incident.label.healthy else None
    request = Request(compare=compare, current_logs=() if compare else (logs,), llm="none", classifier="none")
    with Investigation(request, Settings(home=scratch, feedback=scratch / "feedback.toml")) as investigation:
        investigation.ask(incident.label.question)
        return investigation.ask(question)


def shown(report: Report) -> str:
    if report.answer is None:
        return as_text(report).plain
    return "\n".join(line.plain for line in reply_lines(report, _WIDTH)).partition("Read as: ")[0]


def outcome(report: Report, expect: list[list[str]]) -> str:
    if report.answer and report.answer.declined:
        return "declined"
    whole = shown(report).lower()
    lead = f" {report.answer.text.splitlines()[0].lower()} " if report.answer else whole

    def has(texts: list[str]) -> bool:
        said = lead if any(re.fullmatch(r"\W+\d+\W+", text) for text in texts) else whole
        return any(text.lower() in said for text in texts)

    return "right" if all(map(has, expect)) else "wrong"


def main(verbose: bool) -> None:
    outcomes = Counter(right=0, wrong=0, declined=0)
    with tempfile.TemporaryDirectory() as scratch:
        for line in QUESTIONS.read_text(encoding="utf-8").splitlines():
            case = json.loads(line)
            if case["incident"] not in incidents(case["file"]):
                outcomes["no longer in the open corpus"] += 1
                continue
            report = follow_up(incidents(case["file"])[case["incident"]], case["question"], Path(scratch))
            result = outcome(report, case["expect"])
            outcomes[result] += 1
            if verbose or result != "right":
                lead = (report.answer.text if report.answer else report.summary).splitlines()[0]
                print(f"{result:<8} {case['question']}\n         {lead[:200]}", flush=True)
    print(", ".join(f"{count} {name}" for name, count in outcomes.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--verbose", action="store_true", help="show the right replies too")
    main(parser.parse_args().verbose)
