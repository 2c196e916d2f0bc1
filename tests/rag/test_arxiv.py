import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlparse

import pytest
from typer.testing import CliRunner

from logwitness.cli.index import app
from logwitness.errors import InputError, UnavailableError
from logwitness.rag import arxiv
from logwitness.rag.knowledge import Knowledge


def feed(address, title, summary):
    entry = f"<entry><id>{address}</id><title>{title}</title><summary>{summary}</summary></entry>"
    return f'<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom">{entry}</feed>'


PAPER = feed(
    "http://arxiv.org/abs/0000.00001v2", "Retry storms\n  in services", " Clients that retry keep an overload alive.\n"
)


@pytest.fixture
def server(monkeypatch):
    """A stand-in for arXiv on loopback. Pauses are recorded in place of being waited for."""
    mock = SimpleNamespace(status=200, body=PAPER, events=[], queries=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            mock.events.append("request")
            mock.queries.append(parse_qs(urlparse(self.path).query))
            self.send_response(mock.status)
            self.end_headers()
            self.wfile.write(mock.body.encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(arxiv, "API", f"http://127.0.0.1:{listener.server_port}/api/query")
        mock.clock = SimpleNamespace(sleep=mock.events.append)
        monkeypatch.setattr(arxiv, "time", mock.clock)
        mock.stop = lambda: (listener.shutdown(), listener.server_close())
        yield mock
        listener.shutdown()


@pytest.mark.parametrize(
    ("query", "sent"),
    [
        ("the retry storms", "all:retry AND all:storms"),
        ('"root cause" logs cat:cs.SE', 'all:"root cause" AND all:logs AND cat:cs.SE'),
        ("ti:logs OR ti:traces", "ti:logs OR ti:traces"),
    ],
)
def test_a_query_is_one_request(server, tmp_path, query, sent):
    [paper] = arxiv.fetch(query, 7, tmp_path)
    assert server.queries == [{"search_query": [sent], "max_results": ["7"], "sortBy": ["relevance"]}]
    assert (paper.title, paper.place) == ("Retry storms in services", "https://arxiv.org/abs/0000.00001")


def test_the_next_request_waits_out_three_seconds_even_after_a_failure(server, tmp_path):
    server.status = 429
    with pytest.raises(UnavailableError, match="answered 429"):
        arxiv.fetch("logs", 1, tmp_path)
    server.status = 200
    server.clock.time = lambda: (tmp_path / "last-request").stat().st_mtime + 1
    arxiv.fetch("logs", 1, tmp_path)
    assert server.events == ["request", pytest.approx(2), "request"]


@pytest.mark.parametrize(
    ("status", "body", "error", "words"),
    [
        (400, feed("http://arxiv.org/api/errors#x", "Error", "unknown field"), InputError, "unknown field"),
        (200, "<html>Sign in to this network</html>", UnavailableError, "not an Atom feed"),
        (200, PAPER[:-20], UnavailableError, "not an Atom feed"),
        (503, "", UnavailableError, "answered 503"),
    ],
)
def test_a_bad_reply_is_an_error_and_is_not_retried(server, tmp_path, status, body, error, words):
    server.status, server.body = status, body
    with pytest.raises(error, match=words):
        arxiv.fetch("logs", 1, tmp_path)
    assert server.events == ["request"]


def test_a_server_that_is_down_points_to_the_snapshot(server, tmp_path):
    server.stop()
    with pytest.raises(UnavailableError, match=r"cannot be reached.*--snapshot"):
        arxiv.fetch("logs", 1, tmp_path)


def test_a_fetched_paper_answers_a_question(server, indexed):
    result = CliRunner().invoke(app, ["arxiv", "retry", "storms"], catch_exceptions=False)
    assert "1 newly embedded" in result.output
    found = Knowledge(indexed).find("why does overload persist when callers keep trying again?")
    assert found.passages[0].source == "https://arxiv.org/abs/0000.00001"


def test_the_snapshot_is_searched_by_words_and_category(tmp_path):
    records = [
        {"id": "1", "title": "Tides", "abstract": "A log of one anomaly at sea.", "categories": "physics.ao-ph"},
        {"id": "2", "title": "Log anomalies", "abstract": "Parsing logs.", "categories": "cs.LG cs.SE"},
        {"id": "3", "title": "Topology", "abstract": "An anomaly in logic.", "categories": "cs.SE"},
    ]
    path = tmp_path / "snapshot.json"
    path.write_text("\ufeff" + "\r\n\r\n".join(map(json.dumps, records)))

    def found(query, limit=5):
        return [paper.title for paper in arxiv.search_snapshot(path, query, limit)]

    assert found("Log Anomaly") == ["Log anomalies", "Tides"]
    assert found("log anomaly", 1) == found("logs cat:cs.se") == ["Log anomalies"]
    with pytest.raises(InputError, match="plain words"):
        found("ti:logs")
    path.write_bytes(b"PK\x03\x04\xff")
    with pytest.raises(InputError, match="unpack"):
        found("logs")
