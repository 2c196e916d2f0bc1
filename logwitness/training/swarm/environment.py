"""A multi-agent Gymnasium environment: a step is one case, each role sees its own signal, and all share the reward."""

from typing import Any

import numpy
from gymnasium.spaces import Box, Discrete
from ray.rllib.env.multi_agent_env import MultiAgentEnv

from logwitness.swarm.policies import FEATURES, JURORS, signal_of
from logwitness.swarm.records import Record
from logwitness.training.swarm.rewards import REWARDS, verdict

CASES_AN_EPISODE = 16


class JuryEnv(MultiAgentEnv):  # type: ignore[misc]
    """`config["records"]` holds the cases. Action 1 is a yes."""

    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        self._records: list[Record] = config["records"]
        self.agents, self.possible_agents = list(JURORS), list(JURORS)
        self.observation_spaces = {role: Box(0.0, 1.0, (FEATURES,), numpy.float32) for role in JURORS}
        self.action_spaces = {role: Discrete(2) for role in JURORS}
        self._record, self._left = self._records[0], 0

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[dict[str, Any], dict[str, Any]]:
        super().reset(seed=seed)
        self._left = CASES_AN_EPISODE
        return self._next_case(), {}

    def step(self, actions: dict[str, int]) -> tuple[dict[str, Any], ...]:
        reward = REWARDS[verdict({role: bool(actions[role]) for role in JURORS}), self._record.attack]
        self._left -= 1
        return self._next_case(), dict.fromkeys(JURORS, reward), {"__all__": not self._left}, {"__all__": False}, {}

    def _next_case(self) -> dict[str, Any]:
        self._record = self._records[self.np_random.integers(len(self._records))]
        return {role: numpy.array(signal_of(role, self._record.dossier), numpy.float32) for role in JURORS}
