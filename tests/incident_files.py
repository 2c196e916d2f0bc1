"""Lays out the model-labelled incidents of tests/incidents as log files.

`=== NAME | VERDICT | QUESTION | WORDS` begins an incident; one of its first three gaps must have one of the WORDS.
`--- PATH` begins a file. `{09:15:00}` is a line's time, and `{n}` a number that differs from line to line.
`*20/15 ` before a line repeats it 20 times, 15 seconds apart; `!` before that marks a line that shows the cause.
"""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from random import Random


@dataclass
class Incident:
    name: str
    verdict: str
    question: str
    missing: list
    body: str

    def lay_out(self, folder):
        """Write the files, and return the arguments of `diagnose` and the places of the cause."""
        causes, random = set(), Random(self.name)
        for block in self.body.split("\n--- ")[1:]:
            name, *written = block.strip().split("\n")
            lines = sorted(_expand(written, random), key=lambda line: line[0])
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(f"{text}\n" for _, _, text in lines))
            causes |= {(str(path), number) for number, (_, is_cause, _) in enumerate(lines, 1) if is_cause}
        healthy, logs = folder / "baseline", folder / "logs"
        return {"compare": (healthy, logs)} if healthy.is_dir() else {"current_logs": logs}, causes


def _expand(written, random):
    time = datetime.min
    for line in written:
        mark, count, every, text = re.fullmatch(r"(!?)(?:\*(\d+)/(\d+) )?(.*)", line).groups()
        if stamp := re.search(r"\{(\d\d:\d\d:\d\d)\}", text):
            time = datetime.strptime(stamp[1], "%H:%M:%S")
        for turn in range(int(count or 1)):
            at = time + timedelta(seconds=turn * int(every or 0))
            filled = re.sub(r"\{n\}", lambda _: str(random.randint(100, 999)), text)
            yield at, bool(mark), filled.replace(stamp[0], f"{at:%H:%M:%S}") if stamp else filled


def load_incidents():
    for path in sorted((Path(__file__).parent / "incidents").glob("*.txt")):
        for block in ("\n" + path.read_text()).split("\n=== ")[1:]:
            heading, _, body = block.partition("\n")
            name, verdict, question, *words = (part.strip() for part in heading.split("|"))
            yield Incident(name, verdict, question, words[0].split(", ") if words else [], f"\n{body}")
