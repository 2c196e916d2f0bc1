"""Runs logwitness with one part switched off, to show what that part adds.

python benchmarks/without.py catalogue --current-logs app.log
python benchmarks/without.py question evaluate --corpus locked --llm none
"""

import sys

from logwitness.analysis import opening
from logwitness.analysis.question.subject import read_subject
from logwitness.cli.main import main
from logwitness.domain.request import DEFAULT_QUESTION
from logwitness.sources.catalogue import Catalogue

if __name__ == "__main__":
    part, *arguments = sys.argv[1:]
    if part == "catalogue":
        opening.load_catalogue = lambda _: Catalogue()
    elif part == "question":
        opening.read_subject = lambda _, *known: read_subject(DEFAULT_QUESTION, *known)
    else:
        sys.exit("the part must be catalogue or question")
    main(arguments)
