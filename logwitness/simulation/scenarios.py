"""Which faults a scenario has, and when."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from random import Random

from logwitness.errors import InputError
from logwitness.simulation.script import Family, load_script

SCENARIOS = {
    "normal": (),
    "overload": ("overload",),
    "intrusion": ("intrusion",),
    "crash": ("crash",),
    "mixed": ("overload", "intrusion", "crash"),
    "lookalikes": ("intrusion", "lookalike"),
    "stubborn": ("stubborn",),
    "all": ("overload", "intrusion", "crash", "stubborn"),
}
# The calm before each fault, in seconds: long enough for the check of the last repair to have ended.
CALM_SECONDS = (70.0, 110.0)


@dataclass(frozen=True)
class Scheduled:
    """A fault that begins this long after the one before has ended."""

    family: Family
    after: float


def schedule(scenario: str, seed: int, most: int | None = None) -> Iterator[Scheduled]:
    """A scenario's faults, up to `most`. They depend on the seed alone, never on what the agent does."""
    if scenario not in SCENARIOS:
        raise InputError(f"--scenario must be one of {', '.join(SCENARIOS)}, not {scenario!r}")
    families = load_script().families
    kinds = [[family for family in families if family.kind == kind] for kind in SCENARIOS[scenario]]
    return islice(_draw(kinds, Random(f"faults {seed}")), most)


def recurring(name: str, times: int) -> list[Scheduled]:
    """One family of fault, again and again."""
    family = next(family for family in load_script().families if family.name == name)
    return [Scheduled(family, CALM_SECONDS[0] + 5)] * times


def _draw(kinds: Sequence[Sequence[Family]], random: Random) -> Iterator[Scheduled]:
    while kinds:
        yield Scheduled(random.choice(random.choice(kinds)), random.uniform(*CALM_SECONDS))
