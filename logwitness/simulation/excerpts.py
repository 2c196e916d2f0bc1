"""A few dozen lines of the simulated shop, with incidents planted among routine lines, noise and red herrings."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random
from typing import cast, get_args

from logwitness.simulation.lines import Line, LineClass, fill
from logwitness.simulation.script import load_script
from logwitness.simulation.stories import Families as Families
from logwitness.simulation.stories import Story, load_stories, load_strays
from logwitness.simulation.world import START

WEB_STACK = ("nginx", "orders", "postgresql")
SOURCES = (*WEB_STACK, "sshd", "kernel")
_WINDOW = timedelta(minutes=30)
# How many lines of each class, from normal to security. No class holds much over a quarter of the reward.
_MIXES = ((4, 2, 2, 1, 1), (3, 3, 2, 1, 1), (4, 2, 1, 2, 1), (3, 2, 2, 1, 2), (4, 3, 1, 1, 1))
_BY_LEVEL = {"debug": "normal", "info": "normal", "warning": "warning", "error": "error", "critical": "critical"}


@dataclass(frozen=True)
class Planted:
    """An incident, and the indices of its lines."""

    story: Story
    lines: frozenset[int]


@dataclass(frozen=True)
class Excerpt:
    lines: tuple[Line, ...]
    incidents: tuple[Planted, ...]


def excerpt_for(size: int, incidents: int, seed: int, families: Families = "all") -> Excerpt:
    """With no incident the lines are from one source. With three, one is an injection that takes data."""
    random = Random(f"triage {size} {seed}")
    start = START + timedelta(days=random.randrange(365), minutes=random.randrange(1440))
    stories = _choose(incidents, families, random)
    lines = _planted(stories, start, random)
    texts = _strays(lines, size, incidents, families, random) if incidents else _one_source(families, random)
    lines += [_line(text, start + random.random() * _WINDOW, random, _stranger(random)) for text in texts]
    lines.sort(key=lambda line: line.time)
    own = (frozenset(at for at, line in enumerate(lines) if line.fault == number) for number in range(len(stories)))
    return Excerpt(tuple(lines), tuple(map(Planted, stories, own)))


def is_disguised(level: str, truth: str) -> bool:
    """Whether a line's level does not give its class away."""
    return _BY_LEVEL[level] != truth


def _choose(count: int, families: Families, random: Random) -> list[Story]:
    """Each of another type."""
    stories = [story for story in load_stories(families) if count > 2 or story.services <= {*WEB_STACK}]
    chosen = [random.choice([story for story in stories if story.exfiltration])] if count > 2 else []
    while len(chosen) < count:
        taken = {story.incident_type for story in chosen}
        chosen.append(random.choice([s for s in stories if s.incident_type not in taken and not s.exfiltration]))
    return chosen


def _planted(stories: Sequence[Story], start: datetime, random: Random) -> list[Line]:
    """Faults take their turns. An attack goes at its own pace, and may run across them."""
    lines, turns = [], random.sample(range(5), len(stories))
    for number, (story, turn) in enumerate(zip(stories, turns, strict=True)):
        attack, attacker = story.incident_type == "security_breach", _stranger(random)
        time = start + timedelta(minutes=random.uniform(1, 24) if attack else 5 * turn + random.uniform(1, 3))
        for text in story.lines:
            answers = attack and " nginx " not in text[:30] and " sshd " not in text[:30]
            time += timedelta(seconds=random.uniform(0.05, 0.9) if answers else random.uniform(1, 50 if attack else 14))
            lines.append(_line(text, time, random, attacker, number))
    return lines


def _strays(planted: Sequence[Line], size: int, incidents: int, families: Families, random: Random) -> list[str]:
    """Enough disguised ones to make a third of all lines so, then two plain red herrings, then routine."""
    sources = SOURCES if incidents > 2 else WEB_STACK
    strays = [text for text in load_strays(families) if text.split()[2] in sources and text.split()[0] != "critical"]
    random.shuffle(strays)
    disguised = [
        text for text in strays if is_disguised(text.split()[1], text.split()[0]) and text.split()[0] != "security"
    ]
    herrings = [text for text in strays if text.split()[0] == text.split()[1]]
    if incidents == 2:
        # So few lines are rich in errors already, and calling every line one must not pay.
        herrings = [text for text in herrings if not text.startswith("error ")]
    wanted = -(-size // 3) - sum(is_disguised(line.level, line.truth) for line in planted)
    texts = [*disguised[: max(0, wanted)], *herrings[:2]]
    heard = {line.service for line in planted} | {text.split()[2] for text in texts}
    silent = [source for source in sources if source not in heard]
    room = size - len(planted)
    routine = [*silent, *random.choices(sources, k=room)]
    texts = texts[: room - len(silent)]
    return [*texts, *(random.choice(_routine(source, families)) for source in routine)][:room]


def _one_source(families: Families, random: Random) -> list[str]:
    source = random.choice(WEB_STACK)
    pool = [*load_strays(families), *(text for story in load_stories(families) for text in story.lines)]
    # What shows its class only beside the rest of its incident is left out.
    own = [text for text in dict.fromkeys(pool) if text.split()[2] == source and not text.endswith(" *")]
    texts = []
    for truth, count in zip(get_args(LineClass), random.choice(_MIXES), strict=True):
        kind = [text for text in own if text.split()[0] == truth]
        kind += 2 * _routine(source, families) if truth == "normal" else []
        texts += random.sample(kind, count) if len(kind) >= count else random.choices(kind, k=count)
    return texts


def _routine(source: str, families: Families) -> list[str]:
    service = load_script().services.get(source)
    written = [text for text in load_strays(families) if text.split()[:3] == ["normal", "info", source]]
    return [*written, *(f"normal {text}" for text in (service.routine if service else ()))]


def _stranger(random: Random) -> str:
    """Attackers come from the same range as customers, so that an address tells nothing by itself."""
    return f"198.51.100.{random.randint(2, 250)}"


def _line(text: str, time: datetime, random: Random, attacker: str, fault: int | None = None) -> Line:
    truth, level, service, wordings = text.removesuffix(" *").split(" ", 3)
    message, _ = fill(random.choice(wordings.split(" || ")), random, attacker)
    services = load_script().services
    host = services[service].host if service in services else services["orders"].host
    return Line(time, level, service, host, message, fault=fault, truth=cast(LineClass, truth))
