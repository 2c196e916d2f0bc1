from datetime import datetime, timedelta

import pytest
from scenes import compared, lay_out, saying

from logwitness.analysis.detect.onset import find_starts, logged_time
from logwitness.analysis.detect.peers import blamed_service, peers_in
from logwitness.domain.record import LogRecord
from logwitness.sources.catalogue import load_catalogue

ROUTINE = "*~10 ok {t} INFO order {100-999} placed\n"


def starts(seconds):
    times = [datetime(2026, 6, 2) + timedelta(seconds=second) for second in seconds]
    return find_starts(times, seconds, [1] * len(seconds), (0, 1000))


def record(text):
    return LogRecord("app.log", 1, 1, None, "error", "app", text, text)


def test_a_steady_message_has_no_rise_and_a_late_one_has():
    (steady,), (late,) = starts(range(0, 1000, 20)), starts(range(800, 1000, 4))
    assert (steady.rise, late.count) == (0, 50) and late.rise > 50


def test_a_surge_of_a_chronic_message_begins_where_it_rose():
    whole, surge = starts([*range(0, 700, 50), *range(700, 800, 2), *range(800, 1000, 50)])
    assert (whole.earlier, surge.earlier, surge.time.minute * 60 + surge.time.second) == (0, 14, 700)


def test_a_rare_message_is_a_candidate_each_time():
    assert [(one.earlier, one.count) for one in starts([10, 500, 900])] == [(0, 3), (1, 1), (2, 1)]


def test_a_hole_in_the_logs_is_not_calm_time():
    moments = [datetime(2026, 6, 1), *(datetime(2026, 6, 2, 0, minute) for minute in range(20))]
    assert logged_time(moments)[-1] < 30 * 60


@pytest.mark.parametrize(
    ("text", "peers"),
    [
        ('timed out, client: 203.0.113.9, upstream: "http://10.0.0.7:8000/a"', ["10.0.0.7:8000"]),
        ("dial tcp ledger.internal:7443: i/o timeout", ["ledger.internal:7443"]),
        ("connect() to unix:/run/app.sock failed", ["/run/app.sock"]),
        ("panic at main.go:44", []),
    ],
)
def test_whom_a_line_called(text, peers):
    assert peers_in(record(text)) == peers


@pytest.mark.parametrize(("port", "service"), [(6443, "kube-apiserver"), (64430, None)])
def test_a_port_points_to_a_service_only_if_it_is_whole(port, service):
    assert blamed_service(record(f"Failed to reach node7:{port}"), None, load_catalogue()) == service


@pytest.mark.parametrize(("healthy", "is_candidate"), [("<10:01:00", True), ("<*~8", False)])
def test_one_healthy_example_does_not_clear_a_template(tmp_path, healthy, is_candidate):
    failing = " symptom {t} ERROR order {100-999} failed\n"
    _, found = compared(lay_out(tmp_path, {"shop.log": f"{ROUTINE}{healthy}{failing}10:10:00-*~20{failing}"}, True))
    assert any("failed" in one.headline for one in found.candidates) == is_candidate != bool(found.dismissed)


def test_a_healthy_error_about_another_host_clears_nothing(tmp_path):
    entries = "*~60 noise {t} ERROR cannot reach host alpha\n10:20:00 symptom {t} ERROR cannot reach host beta"
    _, found = compared(lay_out(tmp_path, {"shop.log": ROUTINE + entries}, True))
    assert saying(found.candidates, "beta").course.healthy_siblings > 10


@pytest.mark.parametrize(("also_when_healthy", "is_found"), [("", True), ("=", False)])
def test_a_large_logs_steps_are_paired_if_fewer_finish_than_usual(tmp_path, monkeypatch, also_when_healthy, is_found):
    monkeypatch.setattr("logwitness.analysis.detect.sequences.MOST_RECORDS_SEARCHED", 0)
    sale = '[[sequence]]\nname = "a sale"\nservice = "till"\nstart = ["sale opened"]\nfinish = ["sale closed"]\n'
    (own := tmp_path / "till.toml").write_text(sale)
    entries = "=10:01:00 ok {t} INFO sale opened\n=10:01:05 ok {t} INFO sale closed\n"
    entries += f"{also_when_healthy}10:10:00 ok {{t}} INFO sale opened"
    _, found = compared(lay_out(tmp_path, {"till.log": ROUTINE + entries}, True) | {"definitions": (own,)})
    assert any(one.kind == "unfinished" for one in found.candidates) == is_found


def test_a_number_that_jumps_is_a_candidate_and_a_counter_is_not(tmp_path):
    entries = "*/30 ok {t} INFO batch {seq} done\n*-10:20:00/30 ok {t} INFO depth {10-19}\n"
    entries += "10:20:00-*/30 ok {t} INFO depth 900"
    _, found = compared(lay_out(tmp_path, {"queue.log": entries}))
    (jump,) = [one for one in found.candidates if one.kind == "value"]
    assert (jump.headline, f"{jump.time:%H:%M}") == ("depth 900", "10:20")


@pytest.mark.parametrize(
    ("question", "missed"),
    [
        ("down at 10:20", False),
        ("down at 5:30pm", True),
        ("down since 7am", False),
        ("down at 7am", True),
        ("down", False),
    ],
)
def test_whether_the_logs_cover_the_time_asked_about(tmp_path, question, missed):
    assert compared(lay_out(tmp_path, {"shop.log": ROUTINE}), question)[1].extent.misses_asked_time == missed


def test_a_time_may_be_given_as_the_logs_show_it(tmp_path):
    (tmp_path / "shop.log").write_text("2026-06-02T17:30:05+07:00 INFO up\n2026-06-02T17:40:05+07:00 ERROR down\n")
    extent = compared({"current_logs": (str(tmp_path),)}, "down at 17:35")[1].extent
    assert (extent.misses_asked_time, f"{extent.asked[0]:%H:%M}") == (False, "10:35")


@pytest.mark.parametrize(
    ("ending", "outcome", "steps"),
    [
        ("ERROR: Job failed: exit code 1", "failed", [range(4, 6)]),
        ("Running after_script\n$ ./report\nERROR: Job failed: exit code 1", "failed", [range(4, 6)]),
        ("Job succeeded", "passed", []),
        ("still testing", "unfinished", []),
        ("3 examples, 0 failures", "unfinished", []),
        ("3 examples, 0 failures\nCleaning up orphan processes", "passed", []),
    ],
)
def test_how_a_run_ended(tmp_path, ending, outcome, steps):
    lines = f"Running with gitlab-runner 17\n$ ./setup\nmake: *** [optional] Error 1\n$ ./test\ntesting\n{ending}\n"
    (tmp_path / "job.log").write_text(lines.replace("make: ***", "note:") if outcome == "unfinished" else lines)
    (run,) = compared({"current_logs": (str(tmp_path),)})[1].runs.values()
    assert (run.outcome, run.failed_steps) == (outcome, steps)
