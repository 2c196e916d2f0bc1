"""The whole analysis, on incidents that the ranker was not trained on."""

import re

import pytest
from scenes import ask, first_citation, lay_out

from logwitness.analysis.verify.sentences import check_sentences
from logwitness.sources.catalogue import load_catalogue

ROUTINE = "*~10 ok {t} INFO order {100-999} placed\n"
FULL = "10:20:00-*~30 cause {t} ERROR cannot write /srv/till/orders.db: No space left on device\n"
NOISE = "*~40 noise {t} WARNING the old metrics endpoint has an expired certificate: connection refused\n"
OUTAGE = {
    "till.log": ROUTINE + FULL,
    "front.log": ROUTINE + "10:20:05-*~9 symptom {t} ERROR call to till at box7:8100 failed with status 503",
}


@pytest.mark.parametrize("first", [0, 1])
def test_many_new_errors_are_never_an_all_clear(tmp_path, first):
    errors = "".join(f"10:29:{second:02} symptom {{t}} ERROR order {first + second} failed\n" for second in range(40))
    report = ask(lay_out(tmp_path, {"shop.log": ROUTINE + errors}, True), "What is wrong?")
    assert report.verdict != "no_anomaly" and first_citation(report).text.endswith(f"order {first} failed")


@pytest.mark.parametrize("routine", ["10:19:00 ok {t} INFO order 1 paid\n10:21:00 ok {t} INFO order 2 paid\n", ROUTINE])
def test_one_plain_fault_is_never_an_all_clear(tmp_path, routine):
    report = ask(lay_out(tmp_path, {"till.log": routine + FULL.replace("-*~30", "")}))
    assert report.verdict != "no_anomaly" and "No space" in first_citation(report).text


def test_a_run_with_no_end_says_so(tmp_path, cli):
    (tmp_path / "tests.log").write_text("==== test session starts ====\n" + "tests/test_a.py::test_one PASSED\n" * 9)
    report = ask({"current_logs": tmp_path})
    assert report.verdict == "insufficient_evidence" and "rest of the job's log" in report.gaps[0].missing
    assert cli("--current-logs", tmp_path, "--llm", "none", "--fail-on", "anomaly")[0] == 1


def test_logs_that_miss_the_time_asked_about_cannot_tell(tmp_path):
    inputs = lay_out(tmp_path, OUTAGE)
    report = ask(inputs, "Why did the till go down at 17:30?")
    assert (report.verdict, report.gaps[0].missing) == ("insufficient_evidence", "logs from around 17:30 UTC")
    assert ask(inputs, "Why did the till go down at 10:20?").verdict == "diagnosed"


def test_with_no_healthy_logs_what_runs_all_along_is_ruled_out(tmp_path):
    report = ask(lay_out(tmp_path, {"till.log": ROUTINE + NOISE + FULL}))
    assert report.summary == "till found no space left for /srv/till/orders.db at 10:20."
    assert "expired certificate" in report.ruled_out[0].message and report.coverage.baseline_kind == "earlier"
    assert report.confidence.probability == report.findings[0].probability >= 0.5


def test_chronic_errors_are_nothing_new_which_is_not_nothing_wrong(tmp_path):
    report = ask(lay_out(tmp_path, {"till.log": ROUTINE + NOISE}, True), "Is anything wrong?")
    assert report.verdict == "no_anomaly" and report.summary.startswith("Nothing new is wrong")


def test_quiet_logs_do_not_overrule_someone_who_saw_a_failure(tmp_path):
    assert (
        ask(lay_out(tmp_path, {"till.log": ROUTINE}, True), "The till hangs. Why?").verdict == "insufficient_evidence"
    )


def test_a_caller_alone_gives_suspects_and_a_command_that_runs(tmp_path):
    report = ask(lay_out(tmp_path, {"front.log": OUTAGE["front.log"]}))
    assert (report.verdict, report.gaps[0].missing) == ("insufficient_evidence", "the logs of box7:8100")
    assert report.gaps[0].command == "journalctl --since '2026-06-02 09:50:05 UTC'"
    assert report.findings[0].probability < 0.5


def test_a_build_is_blamed_on_its_failed_step_and_the_whole_message_is_cited(tmp_path):
    lines = ["Worker information", "$ ./setup", "error: cannot find optional module lint, going on"]
    lines += ['The command "./setup" exited with 0.', "$ make", "cc -c loom.c", "loom.c:9:5: error: 'weft' undeclared"]
    lines += ["    9 |     weft++;", "make: *** [loom.o] Error 1", 'The command "make" exited with 2.']
    (tmp_path / "build.log").write_text("\n".join([*lines, "Done. Your build exited with 1.\n"]))
    report = ask({"current_logs": tmp_path}, "Why did the build fail?")
    assert (report.verdict, first_citation(report).line, first_citation(report).end_line) == ("diagnosed", 7, 8)


@pytest.mark.parametrize(
    ("old", "new", "part"),
    [
        ("till found", "kube-apiserver found", "summary"),
        ("at 10:20;", "at 10:47;", "summary"),
        ('"summary":"call to till at box7', '"summary":"call to till at box9', "chain"),
        ('times in the healthy logs too"', 'times in the healthy logs too, like db-3"', "ruled-out"),
    ],
)
def test_a_sentence_that_its_evidence_does_not_carry_fails(tmp_path, cli, old, new, part):
    report = ask(lay_out(tmp_path, OUTAGE | {"other.log": ROUTINE + NOISE}, True))
    assert not check_sentences(report, load_catalogue().names)[1]
    (tmp_path / "report.json").write_text(report.model_dump_json().replace(old, new, 1))
    status, out, _ = cli("verify", tmp_path / "report.json")
    assert status == 1 and f"{part} " in out


def renamed(files):
    names = {"till": "weigher", "front": "porch", "box7": "crate12"}
    return {
        re.sub("|".join(names), lambda m: names[m[0]], name): re.sub("|".join(names), lambda m: names[m[0]], text)
        for name, text in files.items()
    }


CHANGES = {
    "renamed": lambda files: (renamed(files), "2026-06-02 10:00:00 10:30:00"),
    "shifted": lambda files: (
        {n: text.replace("10:2", "23:2") for n, text in files.items()},
        "2031-12-31 23:00:00 23:30:00",
    ),
    "noisy": lambda files: (files | {"other.log": ROUTINE + NOISE}, "2026-06-02 10:00:00 10:30:00"),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
@pytest.mark.parametrize(
    "files",
    [OUTAGE, {"front.log": OUTAGE["front.log"]}, {"till.log": ROUTINE + NOISE}],
    ids=["cause", "caller", "calm"],
)
def test_names_times_and_shared_noise_change_no_answer(tmp_path, files, change):
    def answer(report):
        return report.verdict, report.verdict == "diagnosed" and first_citation(report).summary.rpartition(":")[2]

    changed, span = change(files)
    assert answer(ask(lay_out(tmp_path / "a", files, True))) == answer(
        ask(lay_out(tmp_path / "b", changed, True, span))
    )


@pytest.mark.parametrize(("header", "end"), [("time,level", ""), ("time,level,message", ",")])
def test_an_export_with_no_messages_gets_no_all_clear(tmp_path, header, end):
    rows = [f"2026-03-10T09:2{minute}:00Z,{'ERROR' if minute > 5 else 'INFO'}{end}" for minute in range(9)]
    (export := tmp_path / "shop.csv").write_text("\n".join([header, *rows]))
    report = ask({"current_logs": (str(export),)})
    assert report.verdict == "insufficient_evidence" and "no record has a message" in report.summary
