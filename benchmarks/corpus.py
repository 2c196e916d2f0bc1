"""Scores any command that gives logwitness's report, such as another release, on the locked part of the corpus.

python benchmarks/corpus.py "python ../released/run.py --llm none"
"""

import shlex
import subprocess
import sys

from logwitness.corpus.parts import read_part
from logwitness.domain.report import Report
from logwitness.domain.request import Request
from logwitness.evaluation.corpus import judgements, summed


def ask(request: Request) -> Report:
    inputs = ["--compare", *request.compare] if request.compare else ["--current-logs", *request.current_logs]
    command = [*shlex.split(sys.argv[1]), *inputs, "--query", request.query, "--format", "json"]
    return Report.model_validate_json(subprocess.run(command, capture_output=True, check=True).stdout)


if __name__ == "__main__":
    incidents = list(read_part("locked"))
    print(summed(incidents, list(judgements(incidents, ask))))
