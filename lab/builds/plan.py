"""Decides which incidents a project gives, and describes the job of each to the sandbox."""

import random
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

from lab.builds.framing import SYSTEMS, System
from lab.builds.index import ADDRESS
from lab.builds.project import HERE, Fault, Pipeline, Project

Ending = Literal["shown", "green", "cut", "redirected", "killed"]

_CHORES = tomllib.loads((HERE / "chores.toml").read_text())
_NAMES = ("ledger", "tally", "orbit", "quill", "harbor", "mosaic", "ferry", "lumen", "sprocket", "atlas", "pantry")
_ITEMS = ("order", "invoice", "parcel", "ticket", "sample", "booking", "reading", "voucher", "payment", "tile")
_COMMITS = (
    "Tidy up",
    "Address review comments",
    "Fix error handling",
    "Prepare the release",
    "Fix failing test",
    "wip",
)
_SHRUGS = (" || true", " || true", " || echo 'non-blocking, continuing'", " || :", ' || echo "ignored (exit $?)"')
_HIDDEN: tuple[Ending, ...] = ("redirected", "cut", "killed", "redirected")
_CASES_PER_JOB = 3
_FAULTS_PER_GREEN = 6


@dataclass(frozen=True)
class Case:
    """One incident to record. Cases with the same `job` differ only in their fault and their decoy."""

    project: Project
    pipeline: Pipeline
    name: str
    job: str
    fault: Fault | None
    ending: Ending
    healthy: bool = False
    is_baseline: bool = False

    @property
    def baseline(self) -> "Case":
        return replace(self, fault=None, is_baseline=True)

    @property
    def system(self) -> System:
        return random.Random(f"{self.job} system").choice(SYSTEMS)

    @property
    def output_file(self) -> str:
        return random.Random(self.job).choice(("build.log", "ci-output.log", "steps.out", "check.log"))

    def fill(self, text: str) -> str:
        dice = random.Random(f"{self.job} words")
        name, item = dice.choice(_NAMES), dice.choice(_ITEMS)
        return text.replace("@name@", name).replace("@item@", item).replace("@Item@", item.title())


def cases(project: Project) -> Iterator[Case]:
    """Every fault once; and for about every six, a green job and one whose cause is hidden."""
    for title, pipeline in project.pipelines.items():
        stem = f"builds-{project.name}-{title}"
        dice = random.Random(stem)
        faults = list(pipeline.faults.items())
        planned: list[tuple[str, int, Fault | None, Ending]] = [
            (name, place // _CASES_PER_JOB, fault, "shown") for place, (name, fault) in enumerate(faults)
        ]
        for place in range(max(1, round(len(faults) / _FAULTS_PER_GREEN))):
            ending = dice.choice(_HIDDEN)
            planned.append((f"green-{place + 1}", place, None, "green"))
            planned.append((f"{ending}-{place + 1}", place, None if ending == "killed" else faults[place][1], ending))
        for place, (name, job, fault, ending) in enumerate(planned, dice.randrange(2)):
            yield Case(project, pipeline, f"{stem}-{name}", f"{stem}-{job}", fault, ending, healthy=place % 2 == 0)


def describe(case: Case) -> dict[str, Any]:
    """What `sandbox.py` reads."""
    dice = random.Random(f"{case.job} machine")
    system = case.system
    home = f"/home/{system.user}"
    tools = ":".join(f"/opt/toolcache/{folder}" for folder in ("py/bin", "rust/bin", "node/node_modules/.bin"))
    env = {
        "CI": "true",
        "USER": system.user,
        "HOME": home,
        "LANG": dice.choice(("C.UTF-8", "C")),
        "PATH": f"{home}/virtualenv/bin:{tools}:/usr/bin:/bin",
        "TERM": "xterm" if system.pty else "dumb",
        "PAGER": "cat",
        "EMAIL": "dev@example.com",
        "GIT_AUTHOR_NAME": dice.choice(("Mina Osei", "Jon Varga", "Priya Nair")),
        "GIT_COMMITTER_NAME": "Merge Queue",
        "GOCACHE": "/opt/toolcache/cache/go",
        "GOPROXY": "off",
        "CARGO_NET_OFFLINE": "true",
        "PIP_INDEX_URL": f"{ADDRESS}/simple",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "npm_config_registry": f"{ADDRESS}/npm/",
        "npm_config_audit": "false",
        "npm_config_update_notifier": "false",
        dice.choice(("FAIL_FAST", "ERROR_REPORTING", "ALLOW_FAILURE", "ABORT_ON_ERROR")): "0",
    }
    return {
        "env": env | system.env,
        "host": f"{system.user}-{dice.getrandbits(24):06x}",
        "folder": case.fill(f"{home}/{system.folder}"),
        "origin": case.fill("/srv/git/acme/@name@"),
        "pty": system.pty,
        "carries_on": system.carries_on,
        "commits": _commits(case),
        "steps": _steps(case),
    }


def _commits(case: Case) -> list[dict[str, Any]]:
    _, *parts = re.split(r"(?m)^--- (\S+)\n", case.fill(case.project.files))
    files = dict(zip(parts[::2], parts[1::2], strict=True))
    changed = {"NEWS": "Unreleased\n"}
    if case.fault and case.fault.edit:
        path, old, new = map(case.fill, case.fault.edit)
        if old not in files[path]:
            raise ValueError(f"{case.name}: {path} does not hold {old!r}")
        changed[path] = files[path].replace(old, new, 1)
    message = random.Random(case.job if case.is_baseline else case.name).choice(_COMMITS)
    return [
        {"files": files, "command": "", "message": "Import the sources"},
        {"files": changed, "command": case.fill(case.fault.run) if case.fault else "", "message": message},
    ]


def _steps(case: Case) -> list[dict[str, Any]]:
    is_open = case.project.part == "open"
    dice = random.Random(f"{case.job} steps")

    def step(phase: str, command: str, **more: object) -> dict[str, Any]:
        command = re.sub("^retry ", f"{case.system.retry} ", case.fill(command))
        return {"phase": phase, "command": command, "decoy": False, "on_failure": False, "killed_after": 0} | more

    def chores(kind: str) -> list[str]:
        usable = [each for each in _CHORES[kind] if is_open or not re.search(r"\b(git |dpkg|perl|python)", each)]
        return dice.sample(usable, len(usable))

    mishaps, after = chores("mishaps"), chores("after")
    tolerated = [each + dice.choice(_SHRUGS) for each in case.pipeline.tolerated]
    dice.shuffle(tolerated)
    early = chores("dumps")[: dice.randint(2, 6)] + chores("lists")[: dice.choice((1, 1, 2, 3))]
    early += mishaps[: dice.randint(0, 3)]
    dice.shuffle(early)
    checkout = (
        "git clone --depth=50 --branch=main file:///srv/git/acme/@name@ ."
        if is_open
        else "cp -rv /srv/git/acme/@name@/* ."
    )
    setup = [step("setup", each) for each in (checkout, *early, *case.pipeline.setup)]
    redirect = f" >> /tmp/{case.output_file} 2>&1" if case.ending == "redirected" else ""
    script = [step("script", f"({each}){redirect}" if redirect else each) for each in case.pipeline.script]
    last = script[-1]
    if dice.random() < 0.4:
        script.insert(dice.randrange(len(script)), step("script", tolerated[0]))
    ending = [step("after", each, on_failure=True) for each in chores("on_failure")[: dice.randint(0, 2)]]
    ending += [step("after", each) for each in after[: dice.randint(0, 4)]]
    if not case.is_baseline:
        own = random.Random(f"{case.name} decoy")
        if case.ending == "killed":
            last["killed_after"] = 0.004
        for place in own.sample(("early", "close", "close", "late"), own.choice((1, 1, 2))):
            if place == "early":
                setup.insert(own.randint(1, len(setup)), step("setup", own.choice(mishaps[3:]), decoy=True))
            elif place == "late":
                ending.append(step("after", own.choice([*mishaps[3:6], *after[4:]]), decoy=True))
            elif len(tolerated) > 1:
                script.insert(own.randrange(min(2, len(script))), step("script", tolerated.pop(), decoy=True))
    return setup + script + ending
