"""What holds for each store, through its real client."""

import json
from collections import Counter
from contextlib import ExitStack

import pytest
from fetched import crowd, fetch
from store_mocks import CloudWatch, Docker, Elasticsearch, Loki, Moto, OpenSearch, Record, iso

from logwitness import diagnose
from logwitness.errors import InputError, UnavailableError
from logwitness.sources.inputs.stores import filing, loki, search
from logwitness.watch import stores
from logwitness.watch.following import open_feed

MOCKS = [Loki, Elasticsearch, OpenSearch, CloudWatch, Docker]
every_store = pytest.mark.parametrize("kind", [*MOCKS, Moto])
every_mock = pytest.mark.parametrize("kind", MOCKS)


@pytest.mark.parametrize("kind", [*MOCKS, pytest.param(Moto, marks=pytest.mark.slow)])
def test_each_record_arrives_once_and_in_order(kind, start, ago, monkeypatch):
    monkeypatch.setattr(filing, "_HELD_BYTES", 50_000)
    (store := start(kind)).add(records := crowd(ago))
    lines, problems, notes = fetch(store.query)
    assert lines == sorted(((one.service, one.text) for one in records), key=lambda line: line[0])
    assert (problems, notes) == ([], [])


@every_store
def test_the_window_takes_in_both_its_ends_and_no_more(kind, start, ago):
    (store := start(kind)).add([Record(ago(back), "web", f"at {back}") for back in (20.001, 20, 10, 9.999)])
    query = f"{store.query}{'&' if '?' in store.query else '?'}since={iso(ago(20))}&until={iso(ago(10))}"
    assert fetch(query)[0] == [("web", "at 20"), ("web", "at 10")]
    with pytest.raises(InputError, match="no records from"):
        fetch(query.replace(iso(ago(20)), iso(ago(15))).replace(iso(ago(10)), iso(ago(14))))


@pytest.mark.parametrize("kind", [Loki, OpenSearch, Docker, Moto])
def test_a_question_gets_a_baseline_and_citations_that_can_be_fetched_again(kind, start, shop, cli, tmp_path):
    (store := start(kind)).add(shop)
    saved = tmp_path / "report.json"
    assert cli("--current-logs", store.query, "--since", "30m", "--format", "json", "-o", saved)[0] == 0
    report = json.loads(saved.read_text())
    cited = next(item for item in report["evidence"] if item["id"] == report["findings"][0]["evidence"][0])
    assert cited["service"] == "db" and "No space left" in cited["text"]
    assert "card declined" in report["ruled_out"][0]["message"] and "a day earlier" in report["coverage"]["notes"][0]
    assert cli("verify", saved)[0] == 0
    for forged in ({"text": cited["text"] + "!"}, {"origin": cited["origin"] | {"id": "7"}}):
        saved.write_text(json.dumps(report | {"evidence": [cited | forged]}))
        assert f"{cited['id']:<4} FAILS" in cli("verify", saved)[1]


@pytest.fixture
def small_pages(monkeypatch):
    for place in (loki, search, CloudWatch):
        monkeypatch.setattr(place, "PAGE", 250)


@every_mock
@pytest.mark.usefixtures("small_pages")
def test_a_busy_store_is_asked_again_visibly_with_nothing_lost_or_doubled(kind, start, ago):
    (store := start(kind)).add(records := crowd(ago, 1200))
    store.refusals = {2: store.busy, 4: store.busy}
    lines, problems, notes = fetch(store.query)
    assert Counter(lines) == Counter((one.service, one.text) for one in records)
    assert problems == [] and notes and all("was busy, and was asked again" in note for note in notes)


@every_mock
@pytest.mark.usefixtures("small_pages")
def test_a_failure_on_the_way_is_a_gap_and_at_the_start_an_error(kind, start, ago):
    (store := start(kind)).add(crowd(ago, 1200))
    store.refusals = dict.fromkeys(range(2, 99), store.busy)
    lines, [problem], _ = fetch(store.query)
    assert 0 < len(lines) < 1200 and "still busy after 5 more tries" in problem
    with pytest.raises(UnavailableError, match="still busy"):
        fetch(store.query)


def test_the_cap_is_a_gap_in_the_report(start, ago, monkeypatch):
    (store := start(OpenSearch)).add([Record(ago(99 - n), "web", f"INFO served {n}") for n in range(50)])
    assert fetch(store.query, max_records=50)[1] == []
    monkeypatch.setenv("LOGWITNESS_MAX_RECORDS", "49")
    [gap] = [gap for gap in diagnose(current_logs=store.query).gaps if "limit of 49 records" in gap.reason]
    assert iso(ago(50))[:19] in gap.reason and store.scrolls == {}


@every_mock
def test_a_watch_gets_late_records_once_and_outlives_a_failure(kind, start, ago, monkeypatch):
    monkeypatch.setattr(stores, "ROUND_SECONDS", 0)
    monkeypatch.setattr("logwitness.watch.feed.POLL_SECONDS", 0)
    (store := start(kind)).add([Record(ago(2), "web", "before")])
    told = []

    def texts(chunks):
        return [line.partition(" » ")[2] for chunk in chunks for line in chunk.data.decode().splitlines()]

    with ExitStack() as resources:
        feed = open_feed([store.query], resources, tell=told.append)
        assert (texts(feed.history()), feed.poll()) == (["before"], [])
        store.add([Record(ago(3), "web", "late"), Record(ago(1), "web", "twice"), Record(ago(1), "web", "twice")])
        store.refusals = dict.fromkeys((store.asked + 1, store.asked + 2), (403, {"message": "denied"}))
        assert (feed.poll(), feed.poll(), len(told), len(feed.troubles.recent())) == ([], [], 1, 1)
        assert (texts(feed.poll()), feed.poll()) == (["late", "twice", "twice"], [])
