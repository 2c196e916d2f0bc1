"""A watch says when an incident is over, and sends one message for it and one for its end."""

from datetime import UTC, datetime, timedelta

from stub_server import stub_server
from watching import Recorder, agent

from logwitness.notify.watching import Announcer
from logwitness.remediation.policy import Policy
from logwitness.sources.inputs.logfile import LogFile
from logwitness.watch.events import Over, Raised
from logwitness.watch.feed import Cutter
from logwitness.watch.loop import Watch, WatchOptions

START, STEP = datetime(2026, 3, 10, 9, tzinfo=UTC), timedelta(seconds=10)
FINE, FULL, NOTHING = "INFO order saved", "ERROR cannot save the order: No space left on device", None


class Script:
    """A feed with one line, or none, every ten seconds."""

    def __init__(self, lines):
        self._lines, self._polls = lines, 0
        self._cutter = Cutter(LogFile("shop.log", "shop.log", "shop", 0, recheckable=False))

    def now(self):
        return START + self._polls * STEP

    def poll(self):
        if self._polls == len(self._lines):
            return None
        line, self._polls = self._lines[self._polls], self._polls + 1
        return self._cutter.cut(f"{self.now():%F %T} {line}\n".encode()) if line else []


def follow(lines):
    events, messages = [], []
    announcer = Announcer(messages.append, lambda report: None)

    def tell(event):
        events.append(event)
        announcer.tell(event)

    Watch(Script(lines), Recorder(), agent(policy=Policy()), WatchOptions(), tell).run()
    announcer.flush()
    return [event for event in events if isinstance(event, Raised | Over)], messages


def test_an_incident_that_passes_is_over_and_its_return_is_another():
    events, messages = follow([FINE] * 3 + [FULL, FINE] + [FULL] * 15 + [FINE] * 8 + [FULL] * 4)
    assert [(type(event), event.alert.number) for event in events] == [(Raised, 1), (Over, 1), (Raised, 2)]
    assert (events[1].since, events[1].time) == (START + 20 * STEP, START + 26 * STEP)
    assert [message.kind == "success" for message in messages] == [False, True, False]
    assert messages[0].title == messages[1].title != messages[2].title and "09:03:20" in messages[1].body


def test_a_service_that_stays_silent_has_not_recovered():
    events, messages = follow([FINE] * 3 + [FULL] + [NOTHING] * 20)
    assert [type(event) for event in events] == [Raised] and len(messages) == 1


def test_an_incident_with_two_repairs_has_two_messages(cli):
    with stub_server({"/": (200, {})}) as (url, received):
        status, out, _ = cli("watch", "--demo-learning", "--tick", 0, "--no-llm", "--notify", f"json{url[4:]}/")
    assert status == 0 and "1 failed" in out and "Alert 1 is over" in out and out.count("sent to JSON") == 4
    first = [body for _, body in received if body["title"].startswith("Alert 1 ")]
    assert [body["type"] for body in first] == ["failure", "success"] and "Repair: " in first[1]["message"]


def test_the_setting_is_for_real_logs_and_not_for_the_simulator(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("LOGWITNESS_NOTIFY_URL", "slak://secret")
    assert cli("watch", "--scenario", "normal", "--max-events", 1, "--tick", 0, "--no-llm")[0] == 0
    status, _, err = cli("watch", tmp_path, "--no-llm")
    assert status == 2 and "Apprise" in err
