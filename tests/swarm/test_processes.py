"""The swarm on real sockets, with each agent in a process of its own."""

import asyncio
import json
import os
import signal
import stat
import sys
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
import zmq
from watching import agent, until, watched

from logwitness.config import Settings, load_settings
from logwitness.domain.dossier import Dossier
from logwitness.errors import InputError
from logwitness.swarm.audit import AuditLog
from logwitness.swarm.coordinator import EMERGENCY_FROM, Coordinator
from logwitness.swarm.jury import convene
from logwitness.swarm.messages import Case, Cast
from logwitness.swarm.policies import Policy
from logwitness.swarm.roster import DEFAULT_ROLES, python_module
from logwitness.swarm.wire import Sealer

INNOCENT = Dossier(action="block_ip", subject="198.51.100.7", in_baseline=1, announced=True, healthy_work=0.9)
GUILTY = Dossier(action="block_ip", subject="203.0.113.5", payload=True)


def entries(home, kind):
    return [entry["data"] for entry in AuditLog(home).entries() if entry["kind"] == kind]


def test_the_jury_lets_an_attack_be_blocked_and_holds_back_a_look_alike(home, cli):
    with convene(load_settings(), home) as jury:
        attacked, _ = watched("ssh-root-guessing", agent(jury=jury))
        spared, (report,) = watched("backup-with-old-password", agent(jury=jury))
        (swarm,) = json.loads(cli("swarm", "status", "--format", "json")[1])["swarms"]
    assert attacked.faults[0].cured and spared.deeds == []
    assert (report.decision.verdict, report.decision.by, len(report.decision.votes)) == ("pending", "jury", 6)
    assert [(one["role"], one["status"]) for one in swarm["agents"]] == [(role, "MONITOR") for role in DEFAULT_ROLES]
    assert [action["status"] for action in entries(home, "action")] == ["applied", "success", "skipped"]
    assert cli("audit", "verify")[0] == 0 and "No swarm" in cli("swarm", "status")[1]


def test_a_killed_agent_is_replaced_and_a_dead_swarm_holds_back_only_containments(home):
    with convene(load_settings(), home) as jury:
        victim = jury.link.status().agents[4]
        os.kill(victim.pid, signal.SIGKILL)
        until(lambda: (now := jury.link.status()).ready and victim.id not in [one.id for one in now.agents])
        agents = jury.link.status().agents
        assert sorted(one.role for one in agents) == sorted(DEFAULT_ROLES)
        jury.process.kill()
        jury.process.wait()
        assert watched("jvm-heap", agent(jury=jury))[0].faults[0].cured
        world, (report, *_) = watched("ssh-root-guessing", agent(jury=jury))
    assert (world.deeds, report.decision.verdict) == ([], "pending")
    assert any(step.kind == "fallback" and "swarm does not answer" in step.detail for step in report.steps)


def test_only_the_owner_reaches_the_sockets_and_a_forged_vote_is_refused(home):
    with convene(load_settings(), home) as jury, zmq.Context() as context, context.socket(zmq.DEALER) as stranger:
        folder = Path((home / f"swarm/running/{jury.process.pid}").read_text())
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        stranger.connect(f"ipc://{folder}/router")
        stranger.send(Sealer("healer-5", b"a guess").seal(Cast(ballot="any", agent="healer-5", yes=True, reason="")))
        assert "forged" in until(lambda: entries(home, "refused"))[0]["reason"]
    assert not folder.exists()


def with_coordinator(home, scene, roles=DEFAULT_ROLES, command=None):
    async def play():
        with tempfile.TemporaryDirectory() as folder:
            coordinator = Coordinator(Path(folder), AuditLog(home), Policy(), roles, command)
            running = asyncio.create_task(coordinator.run())
            try:
                await once(lambda: coordinator.status().ready)
                await scene(coordinator)
            finally:
                running.cancel()
                with suppress(asyncio.CancelledError):
                    await running

    asyncio.run(asyncio.wait_for(play(), 120))


async def once(condition):
    while not condition():
        await asyncio.sleep(0.01)


@pytest.mark.parametrize("kind", ["yes-man", "forger"])
def test_a_rogue_gets_no_action_through_and_is_voted_out(home, kind):
    async def scene(coordinator):
        assert not (await coordinator.review(Case(plan="1", dossier=INNOCENT, time=0))).passed
        await once(lambda: "healer-5" not in coordinator.roster.members and coordinator.status().ready)
        assert (await coordinator.review(Case(plan="2", dossier=GUILTY, time=0))).passed

    rogue = [sys.executable, str(Path(__file__).with_name("rogue_agent.py")), kind]
    with_coordinator(
        home, scene, command=lambda id: rogue if id == "healer-5" else python_module("logwitness.swarm.agent")
    )
    (removal,) = [ballot for ballot in entries(home, "ballot") if ballot["topic"] == "remove_agent"]
    assert removal["passed"] and "healer-5" not in [vote["agent"] for vote in removal["votes"]]


def test_a_run_of_containments_calls_up_the_reserve_and_then_stops_them(home):
    async def scene(coordinator):
        results = [
            await coordinator.review(Case(plan=f"{n}", dossier=GUILTY, time=n)) for n in range(EMERGENCY_FROM + 1)
        ]
        assert [result.passed for result in results] == [True] * EMERGENCY_FROM + [False]
        assert (coordinator.status().threat, coordinator.roster.members["idle-5"].role) == ("raised", "hunter")
        assert (await coordinator.review(Case(plan="later", dossier=GUILTY, time=5000))).passed

    with_coordinator(home, scene, ("patroller", "hunter", "healer", "containment", "idle", "relay"))
    assert {ballot["topic"] for ballot in entries(home, "ballot")} == {
        "contain",
        "raise_threat",
        "redistribute",
        "emergency",
    }


def test_the_settings_name_the_policy_and_refuse_what_is_no_adapter(home, tmp_path):
    policy = Path(__file__).parents[1] / "samples/policy-v1.json"
    with convene(replace(load_settings(), jury_policy=policy), home, ["patroller"]) as jury:
        (vote,) = jury.link.review(Case(plan="1", dossier=GUILTY, time=0)).votes
    assert (vote.yes, vote.reason) == (True, "by the policy policy-v1")
    with pytest.raises(InputError, match="holds no adapter"), convene(Settings(home, jury_adapter=tmp_path), home):
        pass


def test_the_smoke_test(cli):
    assert json.loads(cli("swarm", "check", "--format", "json")[1])["ok"]
