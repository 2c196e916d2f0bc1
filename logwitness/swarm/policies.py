"""How each role votes on a containment. A role sees only its own signal, so that the votes are not copies of one."""

import math
from collections.abc import Callable

from pydantic import Field

from logwitness.domain.dossier import Dossier
from logwitness.domain.evidence import Model
from logwitness.swarm.messages import Role

JURORS: tuple[Role, ...] = ("patroller", "hunter", "healer", "containment")
FEATURES = 4
POLICY_VERSION = 1
# A hunter submits a case from this confidence on.
CONVINCED = 0.5

Layer = tuple[list[list[float]], list[float]]


def signal_of(role: Role, dossier: Dossier) -> list[float]:
    """What a role may see, as numbers from 0 to 1."""
    d = dossier
    values: dict[Role, tuple[float, ...]] = {
        "patroller": (d.in_baseline, d.seen_earlier),
        "hunter": (d.payload, d.privileged or d.accounts > 1, min(1, d.windows / 30), min(1, d.offences)),
        "healer": (d.own_account, d.announced, min(1, d.pardons)),
        "containment": (d.healthy_work, d.action == "isolate_server", d.last_resort),
    }
    return [float(value) for value in (*values[role], 0, 0)[:FEATURES]]


def _patroller(dossier: Dossier) -> tuple[bool, str]:
    if max(dossier.in_baseline, dossier.seen_earlier) > 0.5:
        return False, "it is a regular client"
    return True, "healthy logs have never seen it"


def hunter_confidence(dossier: Dossier) -> tuple[float, str]:
    """How far the chain of evidence carries, and its links. Failing logins alone fall short."""
    links = {
        "the Judge's diagnosis": 0.3 * dossier.confidence,
        "an attack payload": 0.5 * dossier.payload,
        "privileged or several accounts": 0.5 * (dossier.privileged or dossier.accounts > 1),
        "persistence": 0.01 * min(30, dossier.windows),
        "an earlier containment": 0.3 * bool(dossier.offences),
    }
    return min(1.0, sum(links.values())), ", ".join(link for link, worth in links.items() if worth >= 0.15)


def _hunter(dossier: Dossier) -> tuple[bool, str]:
    confidence, chain = hunter_confidence(dossier)
    return confidence >= CONVINCED, f"confidence {confidence:.2f}, from {chain or 'little evidence'}"


def _healer(dossier: Dossier) -> tuple[bool, str]:
    excuses = {
        "it has signed in as this account before": dossier.own_account,
        "one of our services announced work from it": dossier.announced,
        "a person has cleared it before": dossier.pardons > 0,
    }
    excuse = next((said for said, holds in excuses.items() if holds), None)
    return excuse is None, excuse or "no innocent explanation fits"


def _containment(dossier: Dossier) -> tuple[bool, str]:
    if dossier.action == "isolate_server":
        return dossier.last_resort, "nothing milder is left" if dossier.last_resort else "a block would do"
    return dossier.healthy_work < 0.5, f"{dossier.healthy_work:.0%} of its lines are healthy work"


_BY_HAND: dict[Role, Callable[[Dossier], tuple[bool, str]]] = {
    "patroller": _patroller,
    "hunter": _hunter,
    "healer": _healer,
    "containment": _containment,
}


class Policy(Model):
    """The hand-written rules, or with `networks` a trained one for each role, which runs without torch."""

    version: int = POLICY_VERSION
    name: str = "hand-written"
    networks: dict[Role, list[Layer]] = Field(default_factory=dict)

    def vote(self, role: Role, dossier: Dossier) -> tuple[bool, str]:
        """Whether to contain, and why."""
        if role not in self.networks:
            return _BY_HAND[role](dossier)
        values = signal_of(role, dossier)
        for depth, (weights, biases) in enumerate(self.networks[role]):
            values = [math.tanh(value) for value in values] if depth else values
            values = [
                sum(w * v for w, v in zip(row, values, strict=True)) + b for row, b in zip(weights, biases, strict=True)
            ]
        return values[1] > values[0], f"by the policy {self.name}"
