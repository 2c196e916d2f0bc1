"""Files and the journal of another host, from a real sshd."""

import gzip
import json
import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from fetched import fetch
from store_mocks import iso
from store_rigs import sshd
from watching import until

from logwitness import diagnose
from logwitness.errors import InputError, UnavailableError
from logwitness.watch.following import open_feed


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with sshd(tmp_path_factory.mktemp("sshd")) as config:
        yield config


@pytest.fixture(autouse=True)
def host(running, monkeypatch):
    monkeypatch.setenv("LOGWITNESS_SSH_CONFIG", str(running))
    return running.parent


def test_rotated_files_give_their_own_baseline_and_are_fetched_again(shop, ago, tmp_path, cli):
    (logs := tmp_path / "it's $HOME; logs").mkdir()
    for service in ("web", "db"):
        lines = [(one.time, f"{iso(one.time)} {one.text}\n") for one in sorted(shop) if one.service == service]
        (logs / f"{service}.log").write_text("".join(line for time, line in lines if time > ago(9000)))
        earlier = "".join(line for time, line in lines if time < ago(9000))
        (logs / f"{service}.log.1.gz").write_bytes(gzip.compress(earlier.encode()))
    report = diagnose(current_logs=f"ssh://lab{logs}/*.log*", since="30m")
    assert report.evidence[0].path == f"ssh://lab{logs}/db.log" and "card declined" in report.ruled_out[0].message
    assert report.coverage.baseline_since and report.findings[0].service == "db"
    (saved := tmp_path / "report.json").write_text(report.model_dump_json())
    assert cli("verify", saved)[0] == 0
    (logs / "db.log").write_text((logs / "db.log").read_text().replace("No space", "Some space"))
    assert "now reads" in cli("verify", saved)[1]


def test_the_journal_is_asked_for_the_window_and_cited_by_its_cursor(host, ago):
    entries = [
        {"__CURSOR": f"s=1;i={back}", "__REALTIME_TIMESTAMP": str(ago(back) // 1000), "SYSLOG_IDENTIFIER": "shop"}
        | {"PRIORITY": "3", "MESSAGE": "cannot save: No space left on device"}
        for back in (9000, 60, 50, 40)
    ]
    (host / "bin").mkdir()
    (host / "entries").write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    (host / "bin/journalctl").write_text(f'#!/bin/sh\necho "$@" > {host}/asked\ncat {host}/entries\n')
    (host / "bin/journalctl").chmod(0o755)
    report = diagnose(current_logs="ssh://lab?unit=shop", baseline_offset="none")
    assert (report.evidence[0].service, report.evidence[0].origin.id) == ("shop", "s=1;i=60")
    assert "--unit=shop" in (asked := (host / "asked").read_text()) and "--since=@" in asked


@pytest.mark.parametrize(
    ("name", "error", "cause"),
    [
        ("ssh://lab/no/such/place", UnavailableError, "No such file"),
        ("ssh://stranger/no/such/place", UnavailableError, "Host key verification failed"),
        ("ssh://-v/logs", InputError, "write it as"),
        ("ssh://lab?unit=a b", InputError, "write it as"),
        ("ssh://me:hunter2@lab/logs", InputError, "^ssh://…: a password does not belong"),
    ],
)
def test_refusals_name_the_cause(name, error, cause):
    with pytest.raises(error, match=cause):
        fetch(name)


def test_a_watch_follows_new_lines_and_leaves_nothing_running(tmp_path):
    (log := tmp_path / "app.log").write_text("one\ntwo\n")
    (tmp_path / "app.log.1").write_text("old\n")

    def tails():
        commands = (Path("/proc", pid, "cmdline") for pid in os.listdir("/proc") if pid.isdecimal())  # noqa: PTH208
        return [command for command in commands if command.exists() and str(log).encode() in command.read_bytes()]

    with ExitStack() as resources:
        feed = open_feed([f"ssh://lab{tmp_path}"], resources)
        assert feed.followed() == {"app"}
        with log.open("a") as file:
            file.write("three\n")
        [chunk] = until(feed.poll)
        assert (chunk.file.path, chunk.first_line, chunk.data) == (f"ssh://lab{log}", 3, b"three\n") and tails()
    until(lambda: not tails())
