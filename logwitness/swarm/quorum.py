"""Weighted M-of-N voting. A vote that is not cast in time is a no."""

import asyncio
from collections.abc import Mapping

from logwitness.domain.action import Vote
from logwitness.swarm.messages import Ballot, Cast, ConsensusEvent, Role

# Shared by all agents of a role, so that adding one more of a kind does not make its opinion count for more.
ROLE_WEIGHTS: dict[Role, float] = {"patroller": 2.0, "hunter": 3.0, "healer": 2.0, "containment": 1.0}
# A track record moves a weight by at most this share, either way.
TRACK_SWAY = 0.2
# The ayes must exceed this share of the whole weight, and come from this many roles.
MAJORITY = 0.5
FEWEST_ROLES = 2


def weights_for(roles: Mapping[str, Role], track: Mapping[str, float]) -> dict[str, float]:
    """Each juror's weight. Relays and the reserve have no vote."""
    jurors = {agent: role for agent, role in roles.items() if role in ROLE_WEIGHTS}
    return {
        agent: round(role_weight(role, track) / list(jurors.values()).count(role), 3) for agent, role in jurors.items()
    }


def role_weight(role: Role, track: Mapping[str, float]) -> float:
    """The weight of a role, given the share of its past votes that were right."""
    return ROLE_WEIGHTS[role] * (1 + 2 * TRACK_SWAY * (track.get(role, 0.5) - 0.5))


class Count:
    """One open ballot. The bar is set by all the roles, so losing jurors never makes a yes easier."""

    def __init__(self, ballot: Ballot, roles: Mapping[str, Role], track: Mapping[str, float]) -> None:
        self.ballot, self._roles, self._weights = ballot, dict(roles), weights_for(roles, track)
        self._needed = round(MAJORITY * sum(role_weight(role, track) for role in ROLE_WEIGHTS), 3)
        self.casts: dict[str, Cast] = {}
        self.complete = asyncio.Event()

    def add(self, cast: Cast) -> bool:
        """Take a vote. False if this agent has already cast one."""
        if cast.agent in self.casts:
            return False
        if cast.agent in self._weights:
            self.casts[cast.agent] = cast
        if len(self.casts) == len(self._weights):
            self.complete.set()
        return True

    def result(self) -> ConsensusEvent:
        """The outcome, with whatever has been cast so far."""
        votes = []
        for agent, weight in self._weights.items():
            cast = self.casts.get(agent) or Cast(ballot=self.ballot.id, agent=agent, yes=False, reason="expired")
            votes.append(
                Vote(agent=agent, role=self._roles[agent], yes=cast.yes, weight=weight, reason=cast.reason[:200])
            )
        ayes = round(sum(vote.weight for vote in votes if vote.yes), 3)
        passed = ayes > self._needed and len({vote.role for vote in votes if vote.yes}) >= FEWEST_ROLES
        ballot = self.ballot
        return ConsensusEvent(
            ballot=ballot.id,
            topic=ballot.topic,
            subject=ballot.subject,
            passed=passed,
            ayes=ayes,
            needed=self._needed,
            votes=tuple(votes),
        )
