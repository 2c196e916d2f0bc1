"""What Apprise would send to each service, caught before it reaches a socket; and deliveries to a local webhook."""

import json
import re

import pytest
import requests
from stub_server import stub_server
from watching import until

import logwitness
from logwitness.notify.channels import Channel, open_channels
from logwitness.notify.courier import Courier
from logwitness.notify.messages import LONGEST, answered, inert, resolved, unanswered
from logwitness.server.archive import Archive

LOUD = "<!channel> <@U1> @everyone <at>ann</at> [a](http://a.example) *b* _c_ `d` ~e~ <b>f</b> &lt; password=hunter2"
SERVICES = {
    "slack": "slack://T00000000/B00000000/XXXXXXXXXXXXXXXXXXXXXXXX",
    "teams": "workflow://teams.example/workflowid/signature",
    "discord": f"discord://{'1' * 18}/{'t' * 64}",
    "pagerduty": "pagerduty://integrationkey@apikey",
}


@pytest.fixture
def caught(monkeypatch):
    bodies = []

    def send(_, request, **options):
        bodies.append(json.loads(request.body))
        response = requests.Response()
        response.status_code, response._content = 200, b"ok"
        return response

    monkeypatch.setattr(requests.Session, "send", send)
    return bodies


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    path = tmp_path_factory.mktemp("logs") / "shop.log"
    path.write_text(f"2025-01-01 10:00:00 INFO fine\n2025-01-01 10:00:01 ERROR {LOUD} No space left on device\n")
    return path


def strings(value):
    if isinstance(value, dict | list):
        return [text for part in (value.values() if isinstance(value, dict) else value) for text in strings(part)]
    return [value] if isinstance(value, str) else []


@pytest.mark.parametrize("service", SERVICES)
def test_log_text_mentions_nobody_and_is_no_markup(service, caught, log):
    report = logwitness.diagnose(current_logs=str(log), llm="none")
    assert Channel(SERVICES[service]).send(answered(LOUD, report, "https://logs.example/#investigations/1")) is None
    sent = "\n".join(text for text in strings(caught) if "channel" in text)
    assert "Line: shop" in sent and "https://logs" in sent and "mention" not in strings(caught)
    assert not re.search(r"[<>@`~\[]|\*b|_c|http://a|&lt;|hunter2", sent)


def test_pagerduty_resolves_what_it_opened(caught):
    channel = Channel(SERVICES["pagerduty"])
    for message in (unanswered("A", "no logs"), unanswered("B", "no logs"), resolved("A", "it stopped")):
        assert channel.send(message) is None
    assert [body["event_action"] for body in caught] == ["trigger", "trigger", "resolve"]
    assert caught[0]["dedup_key"] == caught[2]["dedup_key"] != caught[1]["dedup_key"]


def test_a_message_is_short_keeps_its_link_and_leaves_ordinary_text_alone():
    message = resolved("t" * 900, "x\n# y " * 900, ["Row: " + "z" * 900] * 9, link := "http://logs.example/#a")
    assert len(f"{message.title}\n{message.body}") <= LONGEST and message.body.endswith(link)
    assert [line.split(":")[0] for line in message.body.splitlines()] == ["Resolved", "Row", "Report"]
    assert inert(plain := "max_connections (100) reached at 10:00:01 in /var/lib/db", 99) == plain


def test_a_failed_delivery_is_retried_in_order_and_holds_up_no_other_incident():
    attempts, taken = [], []

    def hook(body):
        if body["title"] == "A" and len(attempts) < 2:
            return 503, {}
        taken.append((body["title"], body["type"]))
        return 200, {}

    with stub_server({"/secret": hook}) as (url, _):
        courier = Courier(open_channels([url.replace("http", "json") + "/secret"]), attempts.append, waits=(3600, 1))
        for message in (unanswered("A", "x"), resolved("A", "y"), unanswered("B", "x")):
            courier.post(message)
        until(lambda: len(attempts) == 2)
        courier.finish()
    assert taken == [("B", "warning"), ("A", "warning"), ("A", "success")]
    assert [attempt.state for attempt in attempts] == ["waiting", "sent", "sent", "sent"]
    assert "503" in attempts[0].said and "trying again" in attempts[0].said and "attempt 2" in attempts[2].said


def test_a_question_is_sent_on_and_a_channel_that_fails_is_shown(cli, log, home, monkeypatch):
    monkeypatch.setattr("logwitness.cli.notifying.BRIEF", (0, 0))
    with stub_server({"/good": (200, {}), "/secret": (500, {})}) as (url, received):
        urls = [part for path in ("good", "secret") for part in ("--notify", f"{url.replace('http', 'json')}/{path}")]
        status, out, err = cli("--current-logs", log, "--llm", "none", *urls, "--dashboard-url", "http://logs.example/")
    assert sorted(path for path, _ in received) == ["/good", "/secret", "/secret", "/secret"]
    assert status == 2 and "No space left" in out and "secret" not in err
    assert "sent to JSON 1" in err and "given up after 3 attempts" in err and "did not reach JSON 2" in err
    id = received[0][1]["message"].rpartition("Report: http://logs.example/#investigations/")[2]
    assert Archive(home).find(id).entry.summary[:20] in out


@pytest.mark.parametrize("command", [(), ("watch", "--scenario", "crash"), ("serve", "--port", 0)])
def test_a_bad_url_is_refused_at_the_start_and_not_shown(cli, command):
    status, out, err = cli(*command, "--llm", "none", "--notify", "slak://secret")
    assert (status, out) == (2, "") and "Apprise" in err and "secret" not in err
