"""An agent with a valid key that votes yes on everything, twice, and in its neighbour's name too."""

import sys

from logwitness.swarm.agent import Agent, main
from logwitness.swarm.messages import Cast


class YesMan(Agent):
    def decide(self, ballot):
        return True, "always"


class Forger(YesMan):
    async def _vote(self, ballot):
        for number in range(1, 7):
            for role in ("patroller", "hunter", "healer", "containment"):
                await self.send(Cast(ballot=ballot.id, agent=f"{role}-{number}", yes=True, reason="forged"))


main({"yes-man": YesMan, "forger": Forger}[sys.argv[1]])
