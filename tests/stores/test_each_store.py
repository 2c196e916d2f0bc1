"""What is particular to one store."""

import os
import struct
from contextlib import closing
from email.utils import formatdate

import pytest
from fetched import fetch
from store_mocks import CloudWatch, Docker, Elasticsearch, Loki, OpenSearch, Record, iso

from logwitness import diagnose
from logwitness.config import load_settings
from logwitness.errors import InputError, UnavailableError
from logwitness.sources.inputs.stores import filing, paging
from logwitness.sources.inputs.stores.address import read_address
from logwitness.sources.inputs.stores.documents import Layout
from logwitness.watch import stores
from logwitness.watch.feed import Troubles

TRACE = "Traceback (most recent call last):\n  File \"cart.py\", line 3, in add\n    prices[item]\nKeyError: 'tea'"


@pytest.mark.parametrize("kind", [Loki, Docker])
def test_a_stack_trace_is_one_record_whether_it_was_shipped_whole_or_by_line(kind, start, ago):
    (store := start(kind)).add([Record(ago(99 - n), "web", "INFO served") for n in range(40)])
    store.add([Record(ago(50), "web", TRACE), Record(ago(50), "db", "INFO checkpoint")])
    cited = diagnose(current_logs=store.query).evidence[0]
    assert "KeyError: 'tea'" in cited.summary and (cited.line, cited.end_line) == (41, 44)


def test_loki_with_a_low_limit_and_an_instant_that_is_over_it(start, ago):
    (loki := start(Loki)).limit = 100
    loki.add([Record(ago(9), "web", f"crowded {n}") for n in range(130)] + [Record(ago(8), "web", "after")])
    lines, [problem], _ = fetch(loki.query)
    assert len(set(lines)) == len(lines) == 101 and "at most 100 of the lines" in problem


@pytest.mark.parametrize(
    ("name", "logql"),
    [
        ('loki://{app="a"} |~ "colou?r=red"', '{app="a"} |~ "colou?r=red"'),
        ('LOKI://{app="a"}?since=2h', '{app="a"}'),
        ('loki://?app=a"} or {b="c&pod=x.1&pod=y', r'{app="a\"} or {b=\"c",pod=~"x\\.1|y"}'),
    ],
)
def test_what_loki_is_asked(name, logql, start, ago):
    (loki := start(Loki)).add([Record(ago(9), "web", "ready")])
    fetch(name)
    assert loki.logql == logql


def test_a_wait_is_as_long_as_the_store_asks_and_shows_in_the_report(start, shop, monkeypatch):
    monkeypatch.setattr(paging, "time", type("Clock", (), {"sleep": (slept := []).append}))
    (loki := start(Loki)).add(shop)
    loki.refusals = {1: (429, b"slow down", {"Retry-After": "7"}), 2: (503, b"", {"Retry-After": formatdate(0)})}
    assert "asked again after 7 s: slow down" in " ".join(diagnose(current_logs=loki.query).coverage.notes)
    assert slept == [7, 0]
    loki.refusals = {loki.asked + 1: (429, b"", {"Retry-After": "3600"})}
    with pytest.raises(UnavailableError, match="asks for a wait of 3600 s"):
        fetch(loki.query)


@pytest.mark.parametrize(
    ("kind", "setting", "secret", "sent"),
    [
        (Loki, "LOKI_BEARER_TOKEN", "opaque", "Bearer opaque"),
        (Elasticsearch, "ELASTICSEARCH_API_KEY", "opaque", "ApiKey opaque"),
        (OpenSearch, "OPENSEARCH_URL", "me:opaque@", "Basic bWU6b3BhcXVl"),
    ],
)
def test_credentials_reach_the_store_and_no_report(kind, setting, secret, sent, start, shop, monkeypatch):
    (store := start(kind)).add(shop)
    monkeypatch.setenv(setting, os.environ[setting].replace("://", f"://{secret}") if "URL" in setting else secret)
    report = diagnose(current_logs=store.query, baseline_offset="none")
    assert store.headers["Authorization"] == sent and "opaque" not in report.model_dump_json()
    assert report.evidence[0].origin.link.startswith("http://127.0.0.1:")
    store.refusals = {store.asked + 1: (401, {"error": f"{sent} is not known"})}
    with pytest.raises(UnavailableError, match=r"missing or wrong \(HTTP 401\)$"):
        fetch(store.query)


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ({"timed_out": True}, "timed out"),
        ({"_shards": {"total": 2, "successful": 1, "failed": 1}}, "1 of 2 shards failed"),
        ({"_clusters": {"skipped": 1}}, "remote clusters"),
    ],
)
def test_a_search_that_fails_in_part_is_a_gap(answer, said, start, ago):
    (store := start(Elasticsearch)).add([Record(ago(9), "web", "ready")])
    store.extra = answer
    assert said in fetch(store.query)[1][0] and store.scrolls == {}


@pytest.mark.parametrize(
    ("document", "read"),
    [
        (
            {"log": "E1 boom\n", "stream": "stderr", "kubernetes": {"container_name": "web", "pod_name": "web-1"}},
            ("web", "web-1", "E1 boom\n"),
        ),
        (
            {
                "message": "up",
                "env": "prod",
                "host": {"name": "a"},
                "log": {"file": {"path": "/log/nginx/error.log.1"}},
            },
            ("nginx", "a/error.log", "up"),
        ),
        (
            {"@timestamp": 1, "msg": "paid", "level": "warn", "user": 7, "agent": {"id": "x"}},
            ("logs-shop", "", '{"message": "paid", "level": "warn", "user": 7}'),
        ),
    ],
)
def test_documents_as_shippers_lay_them_out(document, read):
    assert Layout("@timestamp", None, None).read(".ds-logs-shop-2025.03.01-000002", document) == read


@pytest.mark.parametrize("tty", [False, True])
def test_a_container_that_was_killed_for_memory(tty, start, ago):
    (docker := start(Docker)).add([Record(ago(99 - n), "web", f"INFO served {n}") for n in range(40)])
    docker.tty, docker.state = tty, {"ExitCode": 137, "OOMKilled": True, "FinishedAt": iso(ago(50))}
    report = diagnose(current_logs="docker://shop-w*")
    assert report.findings[0].service == "web" and "OOMKilled, exit code 137" in report.evidence[0].text


def test_dockers_long_lines_are_joined_and_its_failures_are_gaps(start, ago):
    (docker := start(Docker)).add([Record(ago(9), "web", long := "é" * 20_000), Record(ago(9), "db", "other")])
    for frame, said in ((struct.pack(">BxxxL", 3, 7) + b"damaged", "damaged"), (b"\1\0\0", "ends early")):
        docker.last_frame = frame
        lines, [problem], _ = fetch("compose://shop?service=web")
        assert lines == [("web", long)] and said in problem


def test_too_many_writers_share_files_and_lose_nothing(start, ago, monkeypatch):
    monkeypatch.setattr(filing, "MOST_WRITERS", 2)
    monkeypatch.setattr(filing, "MOST_FILES", 3)
    (store := start(CloudWatch)).add([Record(ago(9), name, name) for name in "abcde"])
    assert fetch(store.query)[0] == [("a", "a"), ("b", "b"), ("c", "c"), ("others", "d"), ("others", "e")]


@pytest.mark.parametrize(
    ("name", "error", "cause"),
    [
        ("loki://shop", InputError, "write it as"),
        ("loki://?app", InputError, "KEY=VALUE"),
        ("loki://?app=shop", UnavailableError, "set LOKI_ADDR"),
        ("loki://?app=shop&since=1h&until=2h", InputError, "after its end"),
        ("opensearch://", InputError, "name an index"),
        ("opensearch://search:9200/logs", InputError, "name an index"),
        ("docker://web?name=x", InputError, "it has no name="),
        ("docker://nothing", UnavailableError, "no container matches"),
    ],
)
def test_mistakes_name_their_cause(name, error, cause, start):
    start(Docker)
    with pytest.raises(error, match=cause):
        fetch(name)


def test_a_watch_catches_up_in_rounds_but_not_on_the_rest_of_a_long_past(start, ago, monkeypatch):
    monkeypatch.setattr(stores, "ROUND_SECONDS", 0)
    monkeypatch.setattr(stores, "MOST_IN_A_ROUND", 4)
    (loki := start(Loki)).add([Record(ago(200 - n // 3), "web", f"served {n}") for n in range(10)])
    for from_start, rounds in ((True, [8, 2, 0]), (False, [0, 0, 0])):
        with closing(
            stores.Records(read_address(loki.query), load_settings(), Troubles(print), from_start)
        ) as follower:
            assert [sum(chunk.lines for chunk in follower.read()) for _ in rounds] == rounds
