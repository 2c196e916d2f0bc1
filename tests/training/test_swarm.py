import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from logwitness.config import load_settings
from logwitness.domain.dossier import Dossier
from logwitness.swarm import promotions
from logwitness.swarm.jury import convene
from logwitness.swarm.messages import Case
from logwitness.swarm.policies import JURORS, Policy
from logwitness.swarm.records import Record
from logwitness.training.swarm import reinforcement
from logwitness.training.swarm.environment import JuryEnv

ATTACK = Record(Dossier(action="block_ip", subject="a", payload=True), True)
HARMLESS = Record(Dossier(action="block_ip", subject="b", in_baseline=1, announced=True), False)
GUARD = """
import pathlib, sys

def guard(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in (None, "localhost", "127.0.0.1", "::1"):
        pathlib.Path(__file__).with_name("strays").write_text(str(arguments))
        raise OSError("not loopback")

sys.addaudithook(guard)
"""


@pytest.mark.parametrize(
    ("record", "vote", "reward"), [(ATTACK, 1, 1.0), (HARMLESS, 1, -0.5), (HARMLESS, 0, 0.1), (ATTACK, 0, -1.0)]
)
def test_the_rewards(record, vote, reward):
    environment = JuryEnv({"records": [record]})
    seen, _ = environment.reset(seed=0)
    assert all(environment.observation_spaces[role].contains(seen[role]) for role in JURORS)
    assert environment.step(dict.fromkeys(JURORS, vote))[1] == dict.fromkeys(JURORS, reward)


def test_a_policy_is_promoted_only_if_it_is_better(home, monkeypatch):
    always_yes = Policy(networks={role: [([[0.0] * 4] * 2, [0.0, 1.0])] for role in JURORS})
    monkeypatch.setattr(reinforcement, "_fit", lambda *_: always_yes)
    assert reinforcement.train(home, [], [ATTACK, HARMLESS], 1, 0, print).promoted is None
    assert reinforcement.train(home, [], [Record(HARMLESS.dossier, True)], 1, 0, print).promoted == "trained-0001"
    assert promotions.current(home).networks == always_yes.networks


@pytest.mark.slow
def test_a_real_rllib_run_beats_a_random_policy_and_keeps_to_loopback(tmp_path):
    # Every Python process of the run loads this, so a stray call is written down and stopped.
    (tmp_path / "sitecustomize.py").write_text(GUARD)
    # Ray keeps settings for the life of a process, so the run gets one of its own.
    command = [sys.executable, "-m", "logwitness", "swarm", "train", "--episodes=6", "--iterations=10", "--format=json"]
    done = subprocess.run(command, capture_output=True, check=True, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    result = json.loads(done.stdout)
    assert result["trained"] > result["random"] + 0.3
    assert not (tmp_path / "strays").exists()


@pytest.mark.slow
def test_lora_lowers_the_held_out_loss_and_a_juror_votes_by_it(cli, tmp_path):
    flags = ["--model", "HuggingFaceTB/SmolLM2-135M-Instruct", "--episodes", 2, "--steps", 8, "--format", "json"]
    result = json.loads(cli("swarm", "finetune", "-o", tmp_path, *flags)[1])
    assert result["loss_after"] < result["loss_before"] and (tmp_path / "adapter_model.safetensors").exists()
    with convene(replace(load_settings(), jury_adapter=tmp_path), tmp_path / "audit", ["healer"]) as jury:
        case = Case(plan="1", dossier=Dossier(action="block_ip", subject="192.0.2.1", payload=True), time=0)
        (vote,) = jury.link.review(case).votes
    assert vote.reason.startswith(f"the adapter {tmp_path.name} gives")
