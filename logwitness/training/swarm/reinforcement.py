"""Trains a policy for each role with RLlib's PPO, and promotes the result only if it beats the one in use."""

import warnings
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from random import Random

from logwitness.domain.evidence import Model
from logwitness.errors import InputError, missing_extra
from logwitness.swarm import promotions
from logwitness.swarm.policies import JURORS, Layer, Policy
from logwitness.swarm.records import Record
from logwitness.training.swarm.private_ray import private_ray
from logwitness.training.swarm.rewards import mean_reward, reward_of

_RANDOM_REPEATS = 20


class Trained(Model):
    """The mean reward of each policy on the held-out cases."""

    cases: int
    held_out: int
    random: float
    hand_written: float
    current: float
    trained: float
    promoted: str | None


def require_extra() -> None:
    """Fail before any case is simulated."""
    if not all(map(find_spec, ("ray", "gymnasium", "torch", "peft"))):
        raise missing_extra("learn", "Training the swarm")


def train(
    home: Path,
    training: Sequence[Record],
    held_out: Sequence[Record],
    iterations: int,
    seed: int,
    progress: Callable[[str, int, int], None],
    output: Path | None = None,
) -> Trained:
    """Train, compare, and promote if it is better. `output` gets the policy either way."""
    policy, coin = _fit(training, iterations, seed, progress), Random(seed)
    try:
        if output:
            output.write_text(policy.model_dump_json())
    except OSError as error:
        raise InputError(f"--output {output}: {error.strerror}") from error
    trained, current = reward_of(policy, held_out), reward_of(promotions.current(home), held_out)
    return Trained(
        cases=len(training),
        held_out=len(held_out),
        random=mean_reward(lambda *_: coin.random() < 0.5, [*held_out] * _RANDOM_REPEATS),
        hand_written=reward_of(Policy(), held_out),
        current=current,
        trained=trained,
        promoted=promotions.promote(home, policy).name if trained > current else None,
    )


def _fit(records: Sequence[Record], iterations: int, seed: int, progress: Callable[[str, int, int], None]) -> Policy:
    with warnings.catch_warnings(action="ignore"), private_ray():
        return _ppo(records, iterations, seed, progress)


def _ppo(records: Sequence[Record], iterations: int, seed: int, progress: Callable[[str, int, int], None]) -> Policy:
    import torch
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig

    from logwitness.training.swarm.environment import JuryEnv

    config = (
        PPOConfig()
        .environment(JuryEnv, env_config={"records": list(records)})
        .env_runners(num_env_runners=0)
        .multi_agent(policies=set(JURORS), policy_mapping_fn=lambda role, *_, **__: role)
        .rl_module(model_config=DefaultModelConfig(fcnet_hiddens=[16], fcnet_activation="tanh", vf_share_layers=False))
        # A case has no bearing on the next, so nothing is to be gained by looking ahead.
        .training(gamma=0.0, lr=0.01, train_batch_size_per_learner=512, minibatch_size=128, num_epochs=4)
        .debugging(seed=seed, log_level="ERROR")
    )
    algorithm = config.build_algo()
    for done in range(iterations):
        algorithm.train()
        progress("Training", done + 1, iterations)
    networks: dict[str, list[Layer]] = {}
    for role in JURORS:
        module = algorithm.get_module(role)
        layers = [*module.encoder.actor_encoder.modules(), *module.pi.modules()]
        networks[role] = [(x.weight.tolist(), x.bias.tolist()) for x in layers if isinstance(x, torch.nn.Linear)]
    algorithm.stop()
    return Policy.model_validate({"name": "candidate", "networks": networks})
