"""`python -m logwitness.corpus FILE FOLDER` writes out the incidents of one corpus file, and counts them."""

import sys
from collections import Counter
from pathlib import Path

from logwitness.corpus.parts import read_file

if __name__ == "__main__":
    source, folder = map(Path, sys.argv[1:])
    kinds: Counter[str] = Counter()
    for incident in read_file(source):
        incident.lay_out(folder / incident.label.name)
        kinds.update((incident.label.verdict, "with healthy logs" if incident.label.healthy else "without"))
    print(dict(kinds))
