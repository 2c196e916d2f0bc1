"""Shows a job's steps as a CI system would."""

import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from logwitness.corpus.incident import Mark

_CLEAR = "\x1b[0K"


@dataclass
class Line:
    time: float
    text: str
    mark: Mark = "ok"


@dataclass
class Step:
    """A step that ran."""

    phase: str
    command: str
    decoy: bool
    started: float
    ended: float
    status: int
    lines: list[Line]

    @property
    def failed(self) -> bool:
        return bool(self.status) and self.phase != "after"

    def before(self, *texts: str) -> list[Line]:
        return [Line(self.started, text) for text in texts]

    def after(self, *texts: str, mark: Mark = "ok") -> list[Line]:
        return [Line(self.ended, text, mark) for text in texts]


@dataclass(frozen=True)
class Run:
    host: str
    folder: str
    steps: list[Step]

    @property
    def status(self) -> int:
        return next((step.status for step in self.steps if step.failed), 0)


@dataclass(frozen=True)
class System:
    name: str
    user: str
    folder: str
    file: str
    frame: Callable[[Run], Iterator[Line]]
    env: dict[str, str]
    pty: bool = False
    # Whether later script steps run after one has failed.
    carries_on: bool = False
    retry: str = "retry"
    # The format of each line's time, and how many digits of a second stand for `{}`.
    stamp: tuple[str, int] | None = None

    def show(self, run: Run) -> list[Line]:
        return [replace(line, text=self._stamp(line.time) + line.text) for line in self.frame(run)]

    def _stamp(self, time: float) -> str:
        if not self.stamp:
            return ""
        pattern, digits = self.stamp
        return datetime.fromtimestamp(time, UTC).strftime(pattern).format(f"{time % 1:.9f}"[2 : 2 + digits])


def _travis(run: Run) -> Iterator[Line]:
    yield from run.steps[0].before(
        f"travis_fold:start:worker_info\r{_CLEAR}\x1b[33;1mWorker information\x1b[0m",
        f"hostname: {run.host}",
        f"travis_fold:end:worker_info\r{_CLEAR}\r",
    )
    pending = ""
    for number, step in enumerate(run.steps, 1):
        timer = f"{random.Random(step.started).getrandbits(30):08x}"
        fold = {"setup": f"install.{number}", "after": f"after_script.{number}"}.get(step.phase)
        opening = f"travis_fold:start:{fold}\r{_CLEAR}" if fold else ""
        yield from step.before(f"{pending}{opening}travis_time:start:{timer}\r{_CLEAR}$ {step.command}\r")
        yield from step.lines
        start, finish = int(step.started * 1e9), int(step.ended * 1e9)
        pending = f"travis_time:end:{timer}:start={start},finish={finish},duration={finish - start}\r{_CLEAR}"
        if step.failed and fold:
            said = f'The command "{step.command}" failed and exited with {step.status} during .'
            yield from step.after(f"{pending}\r")
            yield from step.after(f"\x1b[31;1m{said}\x1b[0m\r", "\r", "Your build has been stopped.\r", mark="symptom")
            return
        if fold:
            pending += f"travis_fold:end:{fold}\r{_CLEAR}"
        else:
            said = f'\x1b[{31 if step.failed else 32};1mThe command "{step.command}" exited with {step.status}.\x1b[0m'
            yield from step.after(f"{pending}{said}\r", mark="symptom" if step.failed else "ok")
            yield from step.after("\r")
            pending = ""
    yield from run.steps[-1].after(f"{pending}\r")
    said = f"Done. Your build exited with {min(run.status, 1)}.\r"
    yield from run.steps[-1].after(said, mark="symptom" if run.status else "ok")


def _github(run: Run) -> Iterator[Line]:
    yield from run.steps[0].before(
        "Current runner version: '2.321.0'",
        f"Machine name: '{run.host}'",
        "##[group]GITHUB_TOKEN Permissions",
        "Contents: read",
        "Metadata: read",
        "##[endgroup]",
        "Prepare workflow directory",
        "Complete job name: build",
    )
    for step in run.steps:
        yield from step.before(
            f"##[group]Run {step.command}",
            f"\x1b[36;1m{step.command}\x1b[0m",
            "shell: /usr/bin/bash --noprofile --norc -e -o pipefail {0}",
            "##[endgroup]",
        )
        yield from step.lines
        if step.failed:
            yield from step.after(f"##[error]Process completed with exit code {step.status}.", mark="symptom")
    yield from run.steps[-1].after("Post job cleanup.", "Cleaning up orphan processes")


def _gitlab(run: Run) -> Iterator[Line]:
    yield from run.steps[0].before(f"{_CLEAR}Running with gitlab-runner 17.5.3\x1b[0;m", f"Running on {run.host}...")
    for section, title, is_after in (
        ("step_script", 'Executing "step_script" stage of the job script', False),
        ("after_script", "Running after_script", True),
    ):
        if steps := [step for step in run.steps if (step.phase == "after") == is_after]:
            opening = f"section_start:{int(steps[0].started)}:{section}\r{_CLEAR}"
            yield from steps[0].before(f"{opening}{_CLEAR}\x1b[36;1m{title}\x1b[0;m")
            for step in steps:
                yield from step.before(f"\x1b[32;1m$ {step.command}\x1b[0;m")
                yield from step.lines
            yield from steps[-1].after(f"section_end:{int(steps[-1].ended)}:{section}\r{_CLEAR}")
    last = run.steps[-1]
    yield from last.after(f"{_CLEAR}\x1b[36;1mCleaning up project directory and file based variables\x1b[0;m")
    if run.status:
        yield from last.after(f"\x1b[31;1mERROR: Job failed: exit status {run.status}\x1b[0;m", mark="symptom")
    else:
        yield from last.after("\x1b[32;1mJob succeeded\x1b[0;m")


def _jenkins(run: Run) -> Iterator[Line]:
    yield from run.steps[0].before(
        "Started by an SCM change", "[Pipeline] Start of Pipeline", f"Running on {run.host} in {run.folder}"
    )
    for phase, title in (("setup", "Prepare"), ("script", "Build"), ("after", "Declarative: Post Actions")):
        if steps := [step for step in run.steps if step.phase == phase]:
            yield from steps[0].before("[Pipeline] stage", f"[Pipeline] {{ ({title})")
            for step in steps:
                yield from step.before("[Pipeline] sh")
                yield from _traced(step)
            yield from steps[-1].after("[Pipeline] }", "[Pipeline] // stage")
    last = run.steps[-1]
    yield from last.after("[Pipeline] End of Pipeline")
    if run.status:
        yield from last.after(f"ERROR: script returned exit code {run.status}", "Finished: FAILURE", mark="symptom")
    else:
        yield from last.after("Finished: SUCCESS")


def _shell(run: Run) -> Iterator[Line]:
    for step in run.steps:
        yield from _traced(step)
        if step.failed:
            yield from step.after(f"+ status={step.status}", mark="symptom")
    yield from run.steps[-1].after(f"+ exit {run.status}", mark="symptom" if run.status else "ok")


def _traced(step: Step) -> list[Line]:
    """As under `set -x`, which shows the `true` of `command || true` after the command's output."""
    command, shrug = (
        match.groups() if (match := re.fullmatch(r"(.*) \|\| (true|:)", step.command)) else (step.command, "")
    )
    return [*step.before(f"+ {command}"), *step.lines, *(step.after(f"+ {shrug}") if shrug else ())]


_TRAVIS = System(
    "travis",
    "travis",
    "build/acme/@name@",
    "log.txt",
    _travis,
    {"TRAVIS": "true", "TRAVIS_ALLOW_FAILURE": "false"},
    pty=True,
    carries_on=True,
    retry="travis_retry",
)
_GITHUB = System(
    "github",
    "runner",
    "work/@name@/@name@",
    "0_build.txt",
    _github,
    {"GITHUB_ACTIONS": "true"},
    stamp=("%Y-%m-%dT%H:%M:%S.{}Z ", 7),
)
_GITLAB = System("gitlab", "gitlab-runner", "builds/acme/@name@", "job.log", _gitlab, {"GITLAB_CI": "true"})
_JENKINS = System("jenkins", "jenkins", "workspace/@name@", "consoleText.txt", _jenkins, {"BUILD_NUMBER": "412"})
_SHELL = System("shell", "ci", "src/@name@", "ci.log", _shell, {})
SYSTEMS = (
    *[_TRAVIS] * 5,
    *[_GITHUB] * 3,
    _GITLAB,
    replace(_GITLAB, pty=True),
    _JENKINS,
    replace(_JENKINS, stamp=("[%Y-%m-%dT%H:%M:%S.{}Z] ", 3)),
    _SHELL,
)
