"""What the loop lets a model add and take away, measured with two scripted models through the real graph.

The knowing model is told each label. It names a line only by the id that a prompt or a tool gave it, so every miss is
the product's. The random chooser is a small model that picks any of the choices on offer.

python benchmarks/oracle.py --every 12 [FOLDER_OF_CASES ...]
"""

import argparse
import json
import random
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from langchain_core.messages import BaseMessage

from logwitness.app import answer
from logwitness.config import load_settings
from logwitness.corpus.incident import RIGHT_TO_BLAME, Incident, Label
from logwitness.corpus.judging import judge
from logwitness.corpus.parts import read_part
from logwitness.domain.report import Report
from logwitness.domain.request import Request
from logwitness.execution.llm.ladder import Ladder
from logwitness.execution.llm.runtime import HOSTED_CONTEXT, ModelError, Reply, Runtime, Schema, prompt_tokens

Action = dict[str, Any]
# After a refusal it tries another of the labelled lines, up to this many.
MOST_TRIES = 3
MODELS = ("none", "knowing", "chooser")


class Knowing:
    """Reads the labelled cause and the last labelled symptom, and claims that the one led to the other."""

    name, context_tokens, capable = "knowing", HOSTED_CONTEXT, True

    def __init__(self, label: Label, logs: Path) -> None:
        self._label, self._logs = label, logs
        self._turns: Generator[Action, str] | None = None
        self.saw_cause_at_once: bool | None = None

    def complete(self, messages: Sequence[BaseMessage], schema: Schema, *, max_tokens: int, seconds: float) -> Reply:
        try:
            if self._turns is None:
                self._turns = self._script(messages[1].text)
                action = next(self._turns)
            else:
                action = self._turns.send(messages[-2].text)
        except StopIteration:
            raise ModelError("it has nothing more to claim") from None
        return Reply({"thought": "", "action": action}, prompt_tokens(messages))

    def _script(self, opening: str) -> Generator[Action, str]:
        label = self._label
        if label.verdict == "no_anomaly":
            yield {"tool": "nothing_wrong", "explanation": "These lines are harmless."}
        elif label.verdict == "insufficient_evidence":
            missing = [f"the logs that show {word}" for word in label.missing[:MOST_TRIES]]
            yield {"tool": "cannot_tell", "missing": missing, "explanation": "Only effects are logged."}
        effects = []
        for place in sorted(label.lines("symptom"), key=lambda place: place[::-1])[-1:]:
            effects = _ids((yield self._read(*place)))[:1]
        for place in sorted(label.lines(*RIGHT_TO_BLAME))[:MOST_TRIES]:
            for cause in _ids((yield self._read(*place)))[:1]:
                self.saw_cause_at_once = self.saw_cause_at_once or cause in _ids(opening)
                yield {"tool": "diagnose", "cause": cause, "effects": effects, "explanation": "This began it."}

    def _read(self, file: str, line: int) -> Action:
        return {"tool": "read", "file": str(self._logs / file).lstrip("/"), "line": line}

    def close(self) -> None:
        pass


class Chooser:
    """Takes any of the choices on offer."""

    name, context_tokens, capable = "chooser", 2048, False

    def __init__(self, chance: random.Random) -> None:
        self._chance = chance

    def complete(self, messages: Sequence[BaseMessage], schema: Schema, *, max_tokens: int, seconds: float) -> Reply:
        if "choice" not in schema["properties"]:
            raise ModelError("it can only choose")
        return Reply({"choice": self._chance.choice(schema["properties"]["choice"]["enum"])}, prompt_tokens(messages))

    def close(self) -> None:
        pass


def _ids(shown: str) -> list[str]:
    return re.findall(r"^(E\d+) ", shown, re.MULTILINE)


def read_cases(suite: Path) -> Iterator[Incident]:
    """Folders that hold `logs/`, perhaps `baseline/`, and a `case.json` with its `cause_lines`."""
    for path in sorted(suite.glob("*/case.json")):
        case, marks = json.loads(path.read_text(encoding="utf-8")), dict[str, dict[str, list[int]]]()
        for place in case.get("cause_lines", []) if case["verdict"] == "diagnosed" else []:
            marks.setdefault(place["file"], {"cause": []})["cause"].append(place["line"])
        given = {key: case[key] for key in ("question", "verdict", "missing") if key in case}
        label = Label.model_validate(
            given | {"name": path.parent.name, "kind": "written", "programs": (), "healthy": True, "marks": marks}
        )
        files = (one for one in path.parent.rglob("*") if one.is_file())
        yield Incident(label, {one.relative_to(path.parent).as_posix(): one.read_bytes() for one in files})


def score(incident: Incident, folder: Path, seed: int) -> Counter[str]:
    label, logs = incident.label, incident.lay_out(folder) / "logs"
    sides = str(folder / "baseline"), str(logs)
    inputs = (sides, ()) if label.healthy and incident.has_baseline else (None, sides[1:])
    counts = Counter(incidents=1)

    def ask(name: str, *models: Runtime) -> Report:
        return answer(Request(label.question, *inputs, llm=name), load_settings(), ladder=Ladder.of(*models))

    # A run in which no model was asked is the run of any weaker tier too.
    report = ask("knowing", knowing := Knowing(label, logs))
    chosen = ask("chooser", Chooser(random.Random(f"{seed} {label.name}"))) if report.route.tier else report
    for name, one in {
        "knowing": report,
        "chooser": chosen,
        "none": ask("none") if chosen.route.tier else chosen,
    }.items():
        judged = judge(one, label, logs)
        counts.update({f"{name} right": judged.is_right, f"{name} wrong blames": judged.is_wrong_blame})
        counts[f"{name} asked"] += bool(one.route.tier)
    if knowing.saw_cause_at_once is not None:
        counts.update({"causes sought": 1, "causes in the first prompt": knowing.saw_cause_at_once})
    if not counts["knowing right"]:
        why = [step.detail for step in report.steps if step.kind == "rejected"] or [report.route.decided_by]
        print(f"  missed {label.name} ({label.verdict}): {'; '.join(why)}", flush=True)
    return counts


def measure(title: str, incidents: Iterable[Incident], seed: int) -> None:
    counts = Counter[str]()
    for incident in incidents:
        with tempfile.TemporaryDirectory() as scratch:
            counts += score(incident, Path(scratch).resolve(), seed)
        so_far = ", ".join(f"{name} {counts[f'{name} right']}" for name in MODELS)
        print(f"{counts['incidents']} asked; right so far: {so_far}", file=sys.stderr, flush=True)
    print(f"{title}: {counts['incidents']} incidents")
    for name in MODELS:
        right, wrong, asked = (counts[f"{name} {what}"] for what in ("right", "wrong blames", "asked"))
        print(f"  {name:<8} {right} right ({right / counts['incidents']:.1%}), {wrong} wrong blames, asked in {asked}")
    at_once, sought = counts["causes in the first prompt"], counts["causes sought"]
    print(f"  the first prompt held the cause in {at_once} of {sought}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="*", type=Path, help="folders of labelled cases, besides the open corpus")
    parser.add_argument("--every", type=int, default=1, help="take every Nth incident of the open corpus; 0 takes none")
    parser.add_argument("--first", type=int, default=0, help="the incident of the corpus to begin at")
    parser.add_argument("--seed", type=int, default=0, help="the random chooser's")
    options = parser.parse_args()
    for suite in options.suites:
        measure(suite.name, read_cases(suite), options.seed)
    if options.every:
        measure("open corpus", islice(read_part("open"), options.first, None, options.every), options.seed)


if __name__ == "__main__":
    main()
