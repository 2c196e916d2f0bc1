"""What a vote earns, and what a policy earns over a set of cases."""

from collections.abc import Callable, Sequence
from statistics import fmean

from logwitness.domain.dossier import Dossier
from logwitness.swarm.messages import Role
from logwitness.swarm.policies import JURORS, Policy
from logwitness.swarm.quorum import FEWEST_ROLES, MAJORITY, ROLE_WEIGHTS
from logwitness.swarm.records import Record

# By (contained, was an attack): a true positive, a false positive, a true negative and a miss.
REWARDS = {(True, True): 1.0, (True, False): -0.5, (False, False): 0.1, (False, True): -1.0}


def verdict(votes: dict[Role, bool]) -> bool:
    """What the quorum makes of one vote from each role."""
    ayes = [ROLE_WEIGHTS[role] for role, yes in votes.items() if yes]
    return len(ayes) >= FEWEST_ROLES and sum(ayes) > MAJORITY * sum(ROLE_WEIGHTS.values())


def mean_reward(vote: Callable[[Role, Dossier], bool], records: Sequence[Record]) -> float:
    """The mean reward of the jury's verdicts, when each role votes like this."""
    verdicts = (verdict({role: vote(role, record.dossier) for role in JURORS}) for record in records)
    return round(fmean(REWARDS[said, record.attack] for said, record in zip(verdicts, records, strict=True)), 3)


def reward_of(policy: Policy, records: Sequence[Record]) -> float:
    """The mean reward of a jury that follows this policy."""
    return mean_reward(lambda role, dossier: policy.vote(role, dossier)[0], records)
