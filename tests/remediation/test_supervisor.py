"""supervisord: finding it, naming its programs, and repairs on real servers."""

import signal
import socket
import threading
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta

import pytest
from watching import agent, until

from lab.demo.shop import open_shop
from logwitness.analysis.decide.programs import programs_of
from logwitness.domain.program import Program
from logwitness.errors import InputError
from logwitness.remediation.executor import ExecutionError, RefusedError
from logwitness.remediation.policy import Policy
from logwitness.remediation.safety import objection_to_change
from logwitness.remediation.systems import open_system, reopen
from logwitness.sources.catalogue import load_catalogue
from logwitness.watch.events import Over, Reported
from logwitness.watch.following import open_feed
from logwitness.watch.loop import Watch, WatchOptions
from logwitness.watch.roster import Roster


def program(name, group="", logs=(), commands=()):
    return Program(name, "running", "", datetime.now(UTC), group or name, frozenset(logs), frozenset(commands))


@pytest.mark.parametrize(
    ("service", "found"),
    [
        ("Web", ["web"]),
        ("django", ["web"]),
        ("postgresql", ["db"]),
        ("cache", ["cache"]),
        ("worker", ["worker_0", "worker_1"]),
        ("nova-api", []),
    ],
)
def test_a_service_is_matched_to_its_program_by_the_surest_fact(service, found):
    programs = [
        program("web", logs=["django", "cache"]),
        program("db", commands=["postgres"]),
        program("cache"),
        program("worker_0", "worker"),
        program("worker_1", "worker"),
        program("nova-compute"),
    ]
    assert [one.name for one in programs_of(service, programs, load_catalogue())] == found


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (None, "no such file"),
        ("not a section", "neither a socket nor"),
        ("[supervisord]\n", "no serverurl"),
        ("[supervisorctl]\nserverurl = unix://%(ENV_RUN)s/s.sock\n", "spells it out"),
        ("[supervisorctl]\nserverurl = /run/s.sock\n", "must be unix://PATH"),
    ],
)
def test_a_configuration_that_cannot_be_used_is_explained(tmp_path, text, said):
    if text:
        (tmp_path / "s.conf").write_text(text)
    with pytest.raises(InputError, match=said):
        open_system(f"supervisor:{tmp_path}/s.conf", Policy())


def test_a_configuration_saved_on_windows_is_read_and_its_system_is_opened_again(tmp_path):
    text = "\ufeff[supervisorctl]\r\nserverurl=unix://%(here)s/s.sock ; use a unix:// URL\r\n"
    (config := tmp_path / "shop@2.conf").write_bytes(text.encode())
    executor = open_system(f"supervisor:{config}", Policy())
    assert reopen(executor.scope, Policy()).scope == f"supervisor:{config}@{socket.gethostname()}"
    with pytest.raises(ExecutionError, match=f"does not answer at unix://{tmp_path}/s.sock: "):
        executor.prepare("restart_service", "web")


@contextmanager
def watching(shop, executor):
    """The events of a watch that may restart anything, and checks for two seconds."""
    events = []
    with ExitStack() as resources:
        feed = open_feed([str(shop.logs)], resources)
        roster = Roster(executor.programs, feed.troubles.add, feed.now())
        options = WatchOptions(roster=roster, settle=timedelta(seconds=2), check=timedelta(seconds=2))
        watcher = agent(policy=Policy("auto", ("restart_service",)), memory=False)
        watch = Watch(feed, executor, watcher, options, events.append)
        (thread := threading.Thread(target=watch.run)).start()
        try:
            yield events
        finally:
            watch.stop()
            thread.join()


@pytest.mark.rigs
def test_watch_restarts_a_killed_server_and_hands_over_a_bad_setting():
    with open_shop() as shop:
        executor, web = open_system(f"supervisor:{shop.config}", Policy()), shop.control("pid", "web")
        with watching(shop, executor) as events:

            def reports():
                return [event.report for event in events if isinstance(event, Reported)]

            shop.send("stock", signal.SIGKILL)
            until(lambda: any(isinstance(event, Over) and event.repaired for event in events))
            assert shop.serves() and False in shop.outcomes and shop.control("pid", "web") == web
            assert reports()[-1].evidence[0].path == "supervisor:stock"
            shop.deploy_typo()
            until(lambda: "Invalid value for workers" in reports()[-1].summary)
        assert [report.plan.title for report in reports() if report.plan.action] == ["restart_service stock"]
        with pytest.raises(RefusedError, match=r"as soon as it is started|being started"):
            executor.prepare("restart_service", "web")


@pytest.mark.rigs
def test_a_frozen_server_is_woken_with_its_workers_and_a_stopped_one_is_left_alone():
    with open_shop() as shop:
        executor = open_system(f"supervisor:{shop.config.with_name('supervisor.sock')}", Policy())
        shop.send("web", signal.SIGSTOP)
        until(lambda: [one.condition for one in executor.programs()] == ["running", "suspended"])
        change = executor.prepare("restart_service", "web")
        assert objection_to_change(change, Policy(protect=("python*",)))
        executor.apply(change)
        until(shop.serves)
        shop.control("stop", "stock")
        with pytest.raises(RefusedError, match="stopped on purpose"):
            executor.prepare("restart_service", "stock")
        with pytest.raises(RefusedError, match="no program"):
            executor.prepare("restart_service", "nginx")
