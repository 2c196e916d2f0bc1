"""Turns a recording into an incident: chooses the logs to hand over, and labels them."""

import random
import re
from collections.abc import Iterable, Mapping, Sequence

from lab.servers.load import CLIENT_LOG
from lab.servers.marking import lines_of, mark, stumbled
from lab.servers.model import LabError
from lab.servers.questions import ask
from lab.servers.recording import Recording, Take
from logwitness.corpus.incident import RIGHT_TO_BLAME, Incident, Label, Mark

_MOST_BYTES = 320_000
_MACHINE_PATH = re.compile(rb"/work/|/root\b|\.venv|pyenv")


def label(take: Take, recording: Recording, others: Iterable[Recording], healthy: bool) -> Incident:
    """The healthy logs are the take's own first stretch, or that of an earlier take; then its start-up is kept."""
    chance = random.Random(take.name)
    question = ask(take, recording.times["fault"], chance)
    earlier = [other for other in others if other.times["end"] < recording.times["up"]]
    baseline = (
        chance.choice(earlier) if earlier and chance.random() < 0.5 and not stumbled(take, recording) else recording
    )
    unfit = baseline.lengths["up"] if stumbled(take, baseline) else {}
    skipped = recording.lengths["calm"] if baseline is recording else {}
    logs = [log for log in (*take.stack.logs, CLIENT_LOG) if take.keeps(log) and log in recording.logs]
    marks = {log: mark(take, recording, log)[skipped.get(log, 0) :] for log in logs}
    marks = _choose(take, {log: found for log, found in marks.items() if found}, chance)
    flat = chance.random() < 0.5
    paths = {log: _flatten(log) if flat else log for log in marks}
    files = {}
    for log, path in paths.items():
        files[f"logs/{path}"] = _join(lines_of(recording.logs[log])[skipped.get(log, 0) :])
        if calm := lines_of(baseline.logs.get(log, ""))[unfit.get(log, 0) : baseline.lengths["calm"].get(log, 0)]:
            files[f"baseline/{path}"] = _join(calm)
    _check_files(files)
    _check_marks(take, marks)
    fault = take.fault
    lacking = take.verdict == "insufficient_evidence"
    return Incident(
        Label(
            name=take.name,
            kind="recorded",
            programs=_programs(take, marks),
            question=question,
            verdict=take.verdict,
            healthy=healthy,
            service=fault.service if fault else "",
            fault_class=fault.fault_class if fault else "normal",
            missing=tuple(take.stack.aliases[fault.service].split()) if fault and lacking else (),
            marks={paths[log]: _numbers(found) for log, found in marks.items()},
        ),
        files,
    )


def _choose(take: Take, marks: dict[str, list[Mark]], chance: random.Random) -> dict[str, list[Mark]]:
    """Mostly leave out the client's log, and sometimes an innocent program's."""

    def dispensable(log: str) -> bool:
        rest = {found for other in marks if other != log for found in marks[other]}
        return not set(marks[log]) & set(RIGHT_TO_BLAME) and set(marks[log]) & {"symptom", "decoy", "noise"} <= rest

    if CLIENT_LOG in marks and chance.random() < 0.8 and dispensable(CLIENT_LOG):
        del marks[CLIENT_LOG]
    if take.fault and not take.withheld and chance.random() < 0.35:
        innocent = [log for log in marks if take.fault.service not in log and dispensable(log)]
        if innocent and len(marks) > 2:
            del marks[chance.choice(innocent)]
    return marks


def _check_marks(take: Take, marks: Mapping[str, Sequence[Mark]]) -> None:
    found = {each for log in marks.values() for each in log}
    explained = take.verdict == "diagnosed"
    if explained != bool(found & set(RIGHT_TO_BLAME)):
        raise LabError("no line shows the cause" if explained else "a log that was kept shows the cause")
    if explained and take.fault.cause and "cause" not in found:
        raise LabError("the trigger shows, but not the declared cause")
    if take.verdict == "insufficient_evidence" and "symptom" not in found:
        raise LabError("no line shows that anything is wrong")


def _programs(take: Take, marks: Mapping[str, Sequence[Mark]]) -> tuple[str, ...]:
    def weight(log: str) -> tuple[bool, bool, int, int]:
        found = marks[log]
        return "cause" in found, bool(take.fault and take.fault.service in log), found.count("symptom"), len(found)

    logs = sorted((log for log in marks if take.stack.logs.get(log)), key=weight, reverse=True)
    return tuple(dict.fromkeys(take.stack.logs[log] for log in logs))


def _numbers(marks: Sequence[Mark]) -> dict[Mark, tuple[int, ...]]:
    return {
        name: tuple(number for number, found in enumerate(marks, 1) if found == name)
        for name in sorted(set(marks) - {"ok"})
    }


def _flatten(log: str) -> str:
    folder, _, name = log.rpartition("/")
    return name if folder[:4] in name else f"{folder}-{name}"


def _join(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _check_files(files: Mapping[str, bytes]) -> None:
    if (size := sum(map(len, files.values()))) > _MOST_BYTES:
        raise LabError(f"too large: {size} bytes")
    for path, contents in files.items():
        if _MACHINE_PATH.search(contents):
            raise LabError(f"{path} holds a path of this machine")
