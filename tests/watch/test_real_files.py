import json
import random
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from fake_host import attack, fake_host
from watching import LOGWITNESS, next_report, started

from logwitness.domain.action import Plan, Target
from logwitness.memory.ledger import Ledger
from logwitness.nodes.acting.check import judge
from logwitness.nodes.acting.controls import Activity, Observation
from logwitness.watch.following import open_feed

CRASHING = """
import logging, sys
logging.basicConfig(level="INFO", format="%(asctime)s %(levelname)s %(message)s")
for n in range(20):
    logging.info("order %d saved", n)
{"total": 1}["currency"]
"""


def test_a_real_process_is_seen_to_crash_and_ctrl_c_stops_cleanly(tmp_path, monkeypatch):
    changes, log = fake_host(tmp_path / "bin", monkeypatch), tmp_path / "shop.log"
    log.touch()
    with started("watch", log, "--format", "json") as (watch, _):
        with log.open("a") as file:
            assert subprocess.run([sys.executable, "-c", CRASHING], stderr=file).returncode == 1
        report = next_report(watch)
        watch.send_signal(signal.SIGINT)
        assert watch.wait(30) == 0 and "Traceback" not in watch.stderr.read().replace("Traceback (most", "")
    assert "KeyError: 'currency'" in report["summary"] and report["evidence"][0]["line"] == 21
    assert (report["plan"]["action"], report["outcome"]["status"], changes()) == ("restart_service", "dry_run", [])


@pytest.mark.parametrize("is_followed", [True, False])
def test_a_followed_log_with_nothing_new_is_not_missing(tmp_path, is_followed):
    for side in ("healthy", "live"):
        (tmp_path / side).mkdir()
    for name in ("shop", "mailer"):
        (tmp_path / "healthy" / f"{name}.log").write_text(f"2026-06-02 10:00:00,000 INFO {name} is ready\n")
    for name in ("shop", "mailer")[: 1 + is_followed]:
        (tmp_path / "live" / f"{name}.log").touch()
    with started("watch", tmp_path / "live", "--baseline", tmp_path / "healthy", "--format", "json") as (watch, _):
        with (tmp_path / "live" / "shop.log").open("a") as file:
            subprocess.run([sys.executable, "-c", CRASHING], stderr=file)
        missing = [gap["missing"] for gap in next_report(watch)["gaps"]]
    assert ("mailer logs" not in missing) == is_followed


def test_rotation_and_truncation_lose_and_repeat_nothing(tmp_path):
    log, seen = tmp_path / "app.log", []
    log.write_text("before\n")

    def read(count):
        while len(seen) < count:
            seen.extend(line for chunk in feed.poll() for line in chunk.data.decode().split())

    with ExitStack() as resources, log.open("a", buffering=1) as old:
        feed = open_feed([str(log)], resources)
        old.write("one\n")
        log.rename(tmp_path / "app.log.1")
        old.write("two\n")
        log.write_text("three\n")
        read(3)
        log.write_text("four-is-longer\n")
        read(4)
    assert seen == ["one", "two", "three", "four-is-longer"]


def test_a_waiting_plan_is_approved_once_and_undone(cli, tmp_path, monkeypatch):
    changes = fake_host(tmp_path / "bin", monkeypatch)
    done = subprocess.run(
        [*LOGWITNESS, "watch", "-", "--approve=ask", "--format=json"], input=attack(), text=True, capture_output=True
    )
    plan = json.loads(done.stdout)["plan"]["id"]
    assert f"logwitness approve {plan}" in done.stderr and changes() == []
    assert cli("approve", plan, "--protect", "10.0.0.0/8")[0] == 0 and "ip saddr 203.0.113.5 drop" in changes()[0]
    assert cli("approve", plan)[0] == 2
    assert "still in force" in cli("memory", "forget", "--all")[2]
    assert cli("undo", plan)[0] == 0 and "saddr" not in changes()[1] and "delete table" in changes()[1]
    assert "already been undone" in cli("undo", plan)[2]


def test_a_fault_on_another_machine_is_not_mended_on_this_one(tmp_path, monkeypatch):
    changes = fake_host(tmp_path / "bin", monkeypatch)
    command = [*LOGWITNESS, "watch", "-", "--approve=auto", "--allow=*"]
    assert (
        "only this machine"
        in subprocess.run(command, input=attack(host="far-away"), text=True, capture_output=True).stdout
    )
    assert changes() == []


def test_the_journal_is_followed(tmp_path, monkeypatch):
    fake_host(tmp_path / "bin", monkeypatch)
    entry = {
        "__REALTIME_TIMESTAMP": "1748858400000000",
        "PRIORITY": "3",
        "SYSLOG_IDENTIFIER": "shop",
        "MESSAGE": "No space left on device",
    }
    (tmp_path / "bin/journalctl").write_text(f"#!/bin/sh\necho '{json.dumps(entry)}'\nexec sleep 60\n")
    (tmp_path / "bin/journalctl").chmod(0o755)
    with started("watch", "journal:shop", "--format", "json") as (watch, _):
        assert next_report(watch)["findings"][0]["service"] == "shop"


@pytest.mark.parametrize(
    ("lines", "lingering", "status"), [(12, (), "success"), (0, (), "unknown"), (12, ("shop",), "failure")]
)
def test_success_needs_the_evidence_gone_and_activity_back(lines, lingering, status):
    plan = Plan(id="1", incident="1", action="restart_service", target=Target(kind="service", name="shop"), reason="")
    seen = Observation(True, 10, frozenset(), lingering, {"shop": Activity(lines, 12.0)})
    assert judge(plan, set(), [seen]).status == status


@pytest.mark.slow
def test_killed_at_any_moment_it_keeps_its_ledger_and_repeats_no_action(tmp_path, monkeypatch, home):
    changes, chance = fake_host(tmp_path / "bin", monkeypatch), random.Random(0)
    flags = ["--from-start", "--approve=auto", "--allow=block_ip", "--per-hour=1000", "--cool-down=0", "--format=json"]
    for turn in range(50):
        (log := tmp_path / "auth.log").write_text(attack(f"203.0.113.{turn + 1}", minute=turn))
        with started("watch", log, *flags) as (watch, _):
            time.sleep(chance.uniform(0.3, 1.0))
            watch.kill()
        subprocess.run([*LOGWITNESS, "watch", log, "--max-events=20", *flags], check=True, capture_output=True)
    ledger = Ledger.at(home)
    assert ledger._db.run("PRAGMA integrity_check")[0][0] == "ok"
    begun = [a.plan.target.name for one in ledger.incidents() for a in ledger.attempts(one.id) if a.started]
    assert len(changes()) == len(set(changes())) >= 45 and len(begun) == len(set(begun)) >= len(changes())
