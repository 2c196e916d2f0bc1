"""Runs a case's job and its healthy twin, and makes an incident of the two logs."""

import hashlib
import json
import platform
import random
import re
import subprocess
import threading
from collections import defaultdict
from datetime import UTC, datetime

from lab.builds import tools
from lab.builds.framing import Line, Run, Step
from lab.builds.marks import mark, plain
from lab.builds.plan import Case, describe
from lab.builds.project import HERE
from logwitness.corpus.incident import Incident, Label, Mark

_UNSHARE = "nice -n 10 unshare --mount --net --uts --pid --fork --kill-child --mount-proc"
# The one place where a log is altered: what is left of this machine gives way to neutral values.
_NEUTRAL = {
    re.escape(str(tools.RIGS)): "/opt/toolcache",
    r"/root\b": "/home/admin",
    r"(?:registry\.npmjs\.org|repo\.maven\.apache\.org|(?:index\.)?crates\.io|pypi\.org)": "registry.example.com",
    re.escape(platform.release()): "6.1.0",
    r"(?<=credential\.https://)[\w.-]+(?=\.helper=)": "git.example.com",
}
_EITHER = (
    "anything wrong with this build?",
    "can you look at the @name@ ci log",
    "what happened in this ci run",
    "is main broken? if so why",
    "got a ci mail for @name@, whats the problem",
    "errors in the build log, what's up",
)
_RED = (
    "why did the build fail?",
    "ci is red on main, why",
    "what broke the @name@ pipeline",
    "my PR wont go green, why??",
    "job failed, what do i need to fix",
    "Why is CI failing?",
    "release is blocked by this job. root cause?",
    "@name@ build was fine yesterday and now it fails",
    "build broken again, what is it this time",
)
_GREEN = ("lots of red text in this job, did something break?", "ok to release from this build or did something fail")
_running: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


class MisfireError(Exception):
    """A job did not go as its project declares."""

    def __init__(self, case: Case, what: str, run: Run) -> None:
        step = next((step for step in run.steps if step.failed), run.steps[-1])
        tail = [f"    {plain(line.text)}" for line in step.lines[-30:]]
        super().__init__("\n".join([f"{case.name}: {what}", f"  $ {step.command}", *tail]))


def record(case: Case) -> Incident:
    healthy = _run(case.baseline)
    if healthy.status:
        raise MisfireError(case, "the healthy job failed", healthy)
    run = _run(case)
    if bool(run.status) == (case.ending == "green"):
        raise MisfireError(case, f"the job ended with status {run.status}", run)
    cause = case.project.causes[case.fault.cause] if case.fault else None
    mark(run, healthy, [case.fill(pattern) for pattern in cause.patterns] if cause else [])
    lines = case.system.show(run)
    if any(line.mark == "cause" for line in lines) != (case.ending in ("shown", "cut")):
        raise MisfireError(case, "the cause's patterns do not fit the log", run)
    if case.ending == "cut":
        lines = lines[: next(place for place, line in enumerate(lines) if line.mark in ("cause", "symptom"))][:-1]
    marks: dict[Mark, list[int]] = defaultdict(list)
    for number, line in enumerate(lines, 1):
        if line.mark != "ok":
            marks[line.mark].append(number)
    file, programs = case.system.file, case.pipeline.programs
    label = Label(
        name=case.name,
        kind="recorded",
        programs=programs,
        question=_question(case, lines[-1].time),
        verdict="diagnosed"
        if case.ending == "shown"
        else "no_anomaly"
        if case.ending == "green"
        else "insufficient_evidence",
        healthy=case.healthy,
        service=cause.program if cause else programs[0] if run.status else "",
        fault_class=(case.fault.kind or cause.kind) if case.fault and cause else "crash" if run.status else "normal",
        missing=_missing(case),
        marks={file: {each: tuple(numbers) for each, numbers in marks.items()}},
    )
    return Incident(label, {f"logs/{file}": _text(lines), f"baseline/{file}": _text(case.system.show(healthy))})


def review(incident: Incident) -> str:
    """The cause and symptom lines, for a reader to check."""
    label = incident.label
    (file,) = label.marks
    texts = incident.files[f"logs/{file}"].decode().split("\n")
    marked = sorted((line, each) for each in ("cause", "symptom") for _, line in label.lines(each))
    rows = [f"{each[0].upper()} {line} {plain(texts[line - 1])}" for line, each in marked]
    return "\n".join([f"=== {label.name} ({file}, {len(texts)} lines)", *rows])


def _run(case: Case) -> Run:
    job = describe(case)
    kept = tools.RIGS / "runs" / hashlib.sha256(json.dumps(job).encode()).hexdigest()
    with _running[kept.name]:
        if not kept.exists():
            command = [*_UNSHARE.split(), tools.SYSTEM_PYTHON, "-I", str(HERE / "sandbox.py")]
            described = json.dumps(job | {"mounts": tools.mounts()}).encode()
            kept.write_bytes(subprocess.run(command, input=described, stdout=subprocess.PIPE, check=True).stdout)
    steps = [
        Step(
            **{key: step[key] for key in ("phase", "command", "decoy", "started", "ended", "status")},
            lines=[Line(*line) for line in step["lines"]],
        )
        for step in json.loads(kept.read_bytes())
    ]
    return Run(job["host"], job["folder"], steps)


def _text(lines: list[Line]) -> bytes:
    text = "".join(f"{line.text}\n" for line in lines)
    for pattern, neutral in _NEUTRAL.items():
        text = re.sub(pattern, neutral, text)
    return text.encode()


def _question(case: Case, ended: float) -> str:
    dice = random.Random(f"{case.name} question")
    question = case.fill(dice.choice(_EITHER + (_GREEN if case.ending == "green" else _RED * 2)))
    if case.system.stamp and dice.random() < 0.5:
        question += datetime.fromtimestamp(ended, UTC).strftime(
            dice.choice((" (ran around %H:%M)", " - the %H:%M run"))
        )
    return question


def _missing(case: Case) -> tuple[str, ...]:
    words = {
        "redirected": (case.output_file, "redirect", "output"),
        "cut": ("truncated", "cut off", "rest of", "end of", "output"),
        "killed": ("kernel", "dmesg", "oom", "runner", "agent", "137"),
    }.get(case.ending)
    return (*words, *case.pipeline.programs) if words else ()
