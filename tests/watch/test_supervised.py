"""A supervisor's word as evidence, on a clock that the test drives."""

from datetime import UTC, datetime, timedelta

import pytest
from watching import Recorder, agent

from logwitness.analysis.scan.logset import scan
from logwitness.domain.program import Program
from logwitness.evaluation.restarts import Restarter
from logwitness.remediation.executor import ExecutionError, RefusedError
from logwitness.sources.inputs.logfile import LogFile
from logwitness.watch.events import Over, Raised, Reported
from logwitness.watch.feed import Cutter
from logwitness.watch.loop import Watch, WatchOptions
from logwitness.watch.roster import Roster

START = datetime(2025, 6, 2, 10, tzinfo=UTC)
DETAILS = {
    "running": "is running",
    "finished": "has finished",
    "exited": "is not running: supervisord saw it die of a signal",
    "failing": "cannot be started by supervisord: Exited too quickly",
}
NO_FILES = "ERROR accept failed: Too many open files"
NO_SLOTS = "ERROR query failed: no more connections allowed (max_client_conn)"


class Site(Recorder):
    """A feed, a supervisor and an executor. `web` writes app.log, and a restart makes a program run."""

    def __init__(self, changes=(), lines=(), seconds=30, **conditions):
        super().__init__()
        self._changes, self._lines, self._seconds = changes, lines, seconds
        self._states = {name: (state, START) for name, state in ({"web": "running"} | conditions).items()}
        self._second, self._cutters = 0, {}

    def now(self):
        return START + timedelta(seconds=self._second)

    def poll(self):
        self._second += 1
        self._states |= {name: (state, self.now()) for second, name, state in self._changes if second == self._second}
        lines = [("app", "INFO page served")] + [line[1:] for line in self._lines if self._second in line[0]]
        chunks = []
        for name, text in lines:
            cutter = self._cutters.setdefault(name, Cutter(LogFile(f"{name}.log", name, name, 0, recheckable=False)))
            chunks += cutter.cut(f"{self.now().isoformat()} {text}\n".encode())
        return chunks if self._second < self._seconds else None

    def programs(self):
        return [
            Program(name, state, DETAILS[state], since, name, frozenset(["app"] if name == "web" else []))
            for name, (state, since) in self._states.items()
        ]

    def prepare(self, action, target):
        if action != "restart_service":
            raise RefusedError("it only restarts")
        return super().prepare(action, target)

    def apply(self, change):
        super().apply(change)
        self._states[change.target] = "running", self.now()

    def watch(self):
        events, short = [], timedelta(seconds=3)
        options = WatchOptions(roster=Roster(self.programs, print, START), settle=short, check=short)
        Watch(self, self, agent(memory=False), options, events.append).run()
        self.alerts = [event for event in events if isinstance(event, Raised)]
        self.over = [event for event in events if isinstance(event, Over)]
        return [event.report for event in events if isinstance(event, Reported)]


def test_a_program_that_dies_in_silence_is_blamed_and_not_its_caller():
    site = Site([(5, "cache", "exited")], [(range(5, 9), "app", "ERROR connection refused")], cache="running")
    (report,) = site.watch()
    assert report.summary == "cache is not running: supervisord saw it die of a signal."
    assert site.applied == ["restart_service cache"] and report.outcome.status == "success" and len(site.over) == 1


@pytest.mark.parametrize(("asks", "restarted"), [(False, "app"), (True, "cache")])
def test_the_baseline_restarts_the_caller_unless_it_asks_what_is_down(tmp_path, asks, restarted):
    site = Site([(5, "cache", "exited")], [(range(5, 9), "app", "ERROR connection refused")], cache="running")
    (healthy := tmp_path / "app.log").write_text(f"{START.isoformat()} INFO page served\n")
    with scan([str(healthy)]) as logs:
        roster = Roster(site.programs, print, START) if asks else None
        Restarter(logs, site, timedelta(seconds=7)).run(site, lambda: None, roster)
    assert site.applied == [f"restart_service {restarted}"]


def test_two_programs_that_die_together_are_both_restarted():
    site = Site([(5, "cache", "exited"), (5, "db", "exited")], cache="running", db="running")
    site.watch()
    assert sorted(site.applied) == ["restart_service cache", "restart_service db"]
    assert len(site.alerts) == len(site.over) == 1


def test_last_words_give_the_reason_and_can_rule_out_a_restart():
    site = Site([(6, "db", "exited")], [([5], "db", "ERROR cannot write: No space left on device")], db="running")
    (report,) = site.watch()
    assert [item.path for item in report.evidence if item.path][:2] == ["db.log", "supervisor:db"]
    assert site.applied == [] and "frees no disk space" in report.plan.reason


@pytest.mark.parametrize(
    "changes", [[(5, "job", "finished")], [(5, "job", "exited"), (6, "job", "running")]], ids=["done", "autorestart"]
)
def test_a_finished_job_a_prompt_restart_and_an_old_failure_raise_no_alert(changes):
    site = Site(changes, seconds=12, job="running", old="failing")
    assert site.watch() == [] and site.alerts == []


@pytest.mark.parametrize(
    ("seconds", "line", "applied"),
    [
        (range(5, 25), NO_FILES, ["restart_service web"]),
        (range(5, 7), NO_FILES, []),
        (
            range(5, 25),
            NO_SLOTS,
            ["restart_service pgbouncer"],
        ),
        (range(5, 25), "ERROR OOM command not allowed when used memory > 'maxmemory'", []),
        (range(5, 25), "ERROR Unhandled exception: java.lang.NullPointerException", []),
    ],
    ids=["lasting", "brief", "another's", "not freed", "a bug"],
)
def test_a_running_program_is_restarted_only_for_a_lasting_shortage_that_this_frees(seconds, line, applied):
    site = Site(lines=[(seconds, "app", line)], pgbouncer="running")
    assert site.watch()[-1].verdict == "diagnosed" and site.applied == applied


def test_a_supervisor_that_stops_answering_is_a_gap_and_no_fault():
    answers, troubles = [[Program("web", "running", "", START)]], []

    def ask():
        if not answers:
            raise ExecutionError("it does not answer")
        return answers.pop()

    assert Roster(ask, troubles.append, START).poll(START + timedelta(seconds=5)) == []
    assert [problem.reason for problem in troubles] == ["it does not answer"]
