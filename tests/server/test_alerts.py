import re
import shutil
import sqlite3
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

import httpx
import pytest
from fastapi.testclient import TestClient
from stub_server import stub_server
from watching import started, until

from logwitness.config import load_settings
from logwitness.domain.request import Request
from logwitness.server.alertmanager import as_of_now, read_alert
from logwitness.server.api import create_app
from logwitness.server.inbox import FILE_NAME, Inbox
from logwitness.server.schemas import Alert
from logwitness.server.service import Service, ServiceOptions

STORED = Path(__file__).parent.parent / "samples/alerts-v1.sqlite"
LOGS = {"logwitness_logs": "abnormal", "logwitness_baseline": "normal"}


def alert(name, status="firing", start="2026-03-10T09:28:00Z", **labels):
    end = "2026-03-10T09:40:00Z" if status == "resolved" else "0001-01-01T00:00:00Z"
    return {"status": status, "labels": {"alertname": name, **labels}, "startsAt": start, "endsAt": end}


def send(api, *alerts):
    return api.post("/api/alertmanager", json={"version": "4", "alerts": alerts})


def settled(api):
    """The list of alerts, once none waits for a diagnosis or a delivery."""

    def look():
        listed = api.get("/api/alerts").json()
        waits = any(one["status"] == "queued" or "waiting to be sent" in one["deliveries"] for one in listed)
        return not waits and listed

    return until(look, 180)


@contextmanager
def serving(**options):
    service = Service(load_settings(), ServiceOptions(request=Request(llm="none"), workers=1, **options))
    with TestClient(create_app(service), "http://localhost") as api:
        yield api


@pytest.fixture
def hook():
    """A webhook's Apprise URL, the messages that it took, and the status that it answers with."""
    taken, status = [], [200]

    def answer(body):
        if status == [200]:
            taken.append(body)
        return status[0], {}

    with stub_server({"/": answer}) as (url, _):
        yield url.replace("http", "json") + "/", taken, status


@pytest.mark.parametrize(
    ("labels", "subject"),
    [
        ({"job": "redis-exporter", "instance": "cache-1:9121"}, " for redis on cache-1"),
        ({"service": "mon-kube-state-metrics", "deployment": "checkout", "instance": "10.0.0.7:80"}, " for checkout"),
        ({"job": "node-exporter", "instance": "localhost:9100"}, ""),
    ],
)
def test_the_labels_set_the_subject_and_the_start_sets_the_time(labels, subject):
    given = Alert.model_validate(alert("Down", start="2026-03-10T10:28:07.123456789+01:00", **labels))
    question = read_alert(given, ("loki://?app=shop",), None).question
    assert question.query == f"Why is Down firing{subject} since 2026-03-10 09:28 UTC?"
    assert (question.since, question.until) == ("2026-03-10T08:28:07+00:00", "2026-03-10T09:58:07+00:00")
    fresh = read_alert(Alert.model_validate(alert("\ud800", start=datetime.now(UTC))), ("logs",), None).question
    assert as_of_now(question) == question and as_of_now(fresh).until is None and fresh.query.startswith("Why is ? ")


def test_no_alert_of_a_group_is_lost_and_an_incident_has_two_messages(hook):
    url, taken, _ = hook
    pods = [alert("ApiErrors", pod=f"api-{number}", **LOGS) for number in range(12)]
    others = [alert("NoLogs"), alert("Outside", logwitness_logs="/nowhere"), alert("Latency", **LOGS)]
    early = alert("Early", start="2026-03-10T03:28:00Z", **LOGS)
    with serving(notify=(url,)) as api:
        first, again = (send(api, *pods, *others, early) for _ in range(2))
        ids = [one["id"] for one in first.json()]
        assert first.status_code == 202 and ids == [one["id"] for one in again.json()]
        assert len(ids) == 16 and len(set(ids)) == 5
        listed = {one["name"]: one for one in settled(api)}
        assert listed["Latency"]["incident"] == ids[0] and listed["ApiErrors"]["firing"] == 12
        assert "names no logs" in api.get(f"/api/diagnoses/{ids[12]}").json()["error"]
        said = {body["title"].split()[0]: body["message"] for body in taken}
        assert len(taken) == 4 and "--root" in said["Outside"] and not said["Early"].startswith("Diagnosed")
        assert re.fullmatch(
            rf"Diagnosed: kernel.*\nLine: .*localhost/#investigations/{ids[0]}", said["ApiErrors"], re.S
        )

        send(api, *(pod | {"status": "resolved"} for pod in pods))
        assert settled(api) and len(taken) == 4
        for status in ("resolved", "resolved", "firing"):
            send(api, alert("Latency", status, **LOGS))
        settled(api)
    assert [(body["type"], body["title"]) for body in taken[4:]] == [("success", listed["ApiErrors"]["title"])]


def test_a_busy_server_stores_alerts_and_a_full_or_broken_one_asks_for_them_again(home, monkeypatch):
    monkeypatch.setattr("logwitness.server.dispatch.MOST_QUEUED", 200)
    monkeypatch.setattr("logwitness.memory.database.BUSY_SECONDS", 0.1)
    storm = [alert(f"Alert{number}", **LOGS) | {"annotations": {"runbook": "x" * 9000}} for number in range(200)]
    with serving() as api:
        accepted = send(api, *storm)
        assert accepted.status_code == 202 and len({one["id"] for one in accepted.json()}) == 200
        assert api.get(f"/api/diagnoses/{accepted.json()[-1]['id']}").json()["status"] == "queued"
        assert api.post("/api/diagnoses", json={"current_logs": ["abnormal"]}).status_code == 202
        assert send(api, *storm[:20]).status_code == 202
        assert send(api, *(alert(f"More{number}", **LOGS) for number in range(200))).status_code == 503
        with closing(sqlite3.connect(home / FILE_NAME)) as other:
            other.execute("BEGIN IMMEDIATE")
            assert send(api, storm[0]).status_code == 503


def test_an_alert_and_its_message_outlast_a_kill_and_a_restart(hook):
    url, taken, status = hook
    with started("serve", "--port", 0, "--llm", "none", "--workers", 1, "--notify", url) as (server, line):
        status[0] = 500
        with httpx.Client(base_url=re.search(r"http://\S+/", line)[0], trust_env=False, timeout=120) as api:
            (accepted,) = send(api, alert("ApiErrors", **LOGS)).json()
        server.kill()
    with serving(notify=(url,)) as api:
        (one,) = settled(api)
        assert one["id"] == accepted["id"] and "trying again" in one["deliveries"][0]
        assert 'logwitness_deliveries_total{state="waiting"}' in api.get("/metrics").text
    status[0] = 200
    with serving(notify=(url,)) as api:
        assert send(api, alert("ApiErrors", **LOGS)).json()[0]["verdict"] == "diagnosed"
        send(api, alert("ApiErrors", "resolved", **LOGS))
        until(lambda: len(taken) == 2)
    assert taken[0]["message"].startswith("Diagnosed: kernel") and "after 12 min" in taken[1]["message"]


def test_a_store_of_version_1_opens_whole_and_is_forgotten_in_time(home):
    shutil.copy(STORED, home / FILE_NAME)
    with closing(Inbox(home)) as inbox:
        waiting, done = inbox.latest(10)
        assert inbox.queued() == [waiting] and waiting.question.compare == ("normal", "abnormal")
        assert (done.title, done.alerts, done.firing) == ("ApiErrors for api since 2026-03-10 09:28 UTC", 2, 1)
        assert [(owed.message.kind, owed.message.title) for owed in inbox.owed()] == [("failure", done.title)]
        inbox.forget_old(datetime(2026, 6, 1, tzinfo=UTC))
        assert inbox.latest(10) == [waiting] and not inbox.owed()
