"""How often a paraphrased fault finds its runbook: by keyword, by meaning, and by both as logwitness joins them.

python benchmarks/runbooks.py
"""

import csv
import dataclasses
import tempfile
from pathlib import Path

from logwitness.config import load_settings
from logwitness.rag import indexing, sources
from logwitness.rag.embedding import embed
from logwitness.rag.knowledge import Knowledge
from logwitness.rag.vectors import Vectors

PARAPHRASES = Path(__file__).parent.parent / "tests/rag/paraphrases.tsv"


def main() -> None:
    cases = list(csv.reader(PARAPHRASES.read_text(encoding="utf-8").splitlines(), delimiter="\t"))
    with tempfile.TemporaryDirectory() as home:
        settings = dataclasses.replace(load_settings(), home=Path(home))
        keywords = Knowledge(settings)
        indexing.update("knowledge", settings)
        both = Knowledge(settings)
    entries = sources.runbooks().entries
    vectors = Vectors.of(embed([entry.searched for entry in entries], settings.embedding_model))

    def by_meaning(query: str) -> list[str]:
        cosines = vectors.cosines(embed([query], settings.embedding_model)[0])
        return [entries[at].place for at in sorted(cosines, key=cosines.__getitem__, reverse=True)[:3]]

    ways = {
        "keywords": lambda query: [passage.source for passage in keywords.find(query).passages],
        "meaning": by_meaning,
        "both": lambda query: [passage.source for passage in both.find(query).passages],
    }
    for name, find in ways.items():
        ranks = [[f"/{runbook}.md" in place for place in find(query)] for runbook, query in cases]
        first, three = sum(any(rank[:1]) for rank in ranks), sum(any(rank) for rank in ranks)
        print(f"{name:9} first {first}/{len(cases)}  top three {three}/{len(cases)}")


if __name__ == "__main__":
    main()
