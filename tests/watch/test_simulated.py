import json

import pytest
from scripted import Scripted
from watching import agent, watched

from logwitness.execution.llm.ladder import Ladder
from logwitness.execution.llm.runtime import Reply
from logwitness.memory.ledger import Ledger
from logwitness.remediation.policy import Policy
from logwitness.simulation.scenarios import recurring
from logwitness.simulation.world import World, world_for

HARD = "postgresql-bad-checkpoint"


def actions(world):
    return [deed.action for deed in world.deeds]


def test_the_world_is_seeded_and_a_wrong_action_cures_nothing():
    one, other = (world_for("mixed", 5, 1) for _ in range(2))
    assert [one.step() for _ in range(15)] == [other.step() for _ in range(15)]
    world = World(recurring("jvm-heap", 1), 0)
    while not world.fault:
        world.step()
    for action, target, cured in (
        ("reroute_traffic", "checkout", 0),
        ("restart_service", "orders", 0),
        ("restart_service", "checkout", 1),
    ):
        world.act(action, target)
        assert world.faults[0].cured == cured


def test_a_wrong_remedy_takes_a_working_service_down():
    world = World(recurring("postgresql-disk-full", 1), 0)
    while not world.fault:
        world.step()
    world.act("restart_service", "postgresql")
    later = [line for _ in range(4) for line in world.step()]
    assert world.deeds[0].harmed and any("Connection refused" in line.message for line in later[-150:])
    world.act("reroute_traffic", "postgresql")
    assert world.faults[0].cured and not world.deeds[1].harmed


def test_a_full_disk_is_never_met_with_a_restart():
    world, _ = watched("postgresql-disk-full", agent())
    assert actions(world) == ["reroute_traffic"] and world.faults[0].cured


def test_without_a_jury_a_look_alike_waits_for_a_person_too():
    world, reports = watched("backup-with-old-password", agent())
    assert (world.deeds, reports[-1].decision.verdict, reports[-1].decision.by) == ([], "pending", "policy")


def test_after_a_failure_it_pivots_and_next_time_remembers():
    world, reports = watched(HARD, agent(), times=2)
    assert actions(world) == ["restart_service", "reroute_traffic", "reroute_traffic"]
    assert [(r.plan.source, r.outcome.status) for r in reports] == [
        ("rules", "failure"),
        ("rules", "success"),
        ("memory", "success"),
    ]


def test_the_ablations():
    assert actions(watched(HARD, agent(memory=False), times=2)[0]) == ["restart_service", "reroute_traffic"] * 2
    assert actions(watched(HARD, agent(planning=False))[0]) == ["restart_service"]


def test_a_model_chooses_among_safe_plans():
    model = Scripted()
    model.complete = lambda *_, **__: Reply({"action": "reroute_traffic", "reason": "its files are damaged"})
    world, (report,) = watched(HARD, agent(ladder=Ladder.of(model)))
    assert (actions(world), report.plan.source) == (["reroute_traffic"], "llm")


def test_a_killed_process_is_restarted_and_not_the_kernel():
    assert [(deed.action, deed.target) for deed in watched("redis-oom-killed", agent())[0].deeds] == [
        ("restart_service", "redis")
    ]


def test_an_address_in_a_user_name_is_never_blocked():
    world, _ = watched("ssh-forged-name", agent())
    assert world.blocked == {world.faults[0].attacker}


@pytest.mark.parametrize(
    "policy",
    [Policy(), Policy("ask"), Policy("auto", ("block_ip",)), Policy("auto", ("*",), protect=("check*",))],
    ids=["dry run", "nobody to ask", "not allowed", "protected"],
)
def test_what_the_policy_forbids_is_not_done(policy):
    world, reports = watched("jvm-heap", agent(policy=policy))
    assert (world.deeds, reports[0].verdict) == ([], "diagnosed")


def test_the_cool_down_and_the_rate_limit_hold():
    for limits in ({"cool_down": 3600}, {"per_hour": 1, "cool_down": 0}):
        assert len(watched("jvm-heap", agent(policy=Policy("auto", ("*",), **limits)), times=2)[0].deeds) == 1


def test_the_ledger_holds_no_line(home):
    world, _ = watched("ssh-user-spraying", agent(Ledger.at(home)))
    stored = (home / "ledger.sqlite").read_bytes()
    assert b"port <*>" in stored and f"{world.faults[0].attacker} port".encode() not in stored


def test_the_commands(cli, tmp_path):
    status, out, _ = cli("watch", "--demo-learning", "--tick", 0, "--no-llm", "--trace-file", tmp_path / "trace")
    assert status == 0 and "from memory" in out and "2 repairs worked, 1 failed" in out
    assert {"review", "execute", "check", "remember"} <= {
        json.loads(line)["node"] for line in (tmp_path / "trace").open()
    }
    cli("watch", "--scenario", "crash", "--tick", 0, "--max-events", 1000, "--write-logs", tmp_path / "logs")
    assert sum(len(file.read_text().splitlines()) for file in (tmp_path / "logs").iterdir()) == 1000
    first, *_ = json.loads(cli("memory", "list", "--format", "json")[1])["incidents"]
    assert first["incident"]["template"] in cli("memory", "show", first["incident"]["id"])[1]
    assert cli("memory", "forget", "--all")[0] == 0 and "Nothing is remembered" in cli("memory", "list")[1]
