import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import logwitness
from logwitness.config import NAMES, load_settings
from logwitness.views.stored import load_report

ROOT = Path(__file__).parents[2]
SAMPLE = ("--compare", "normal", "abnormal")


@pytest.fixture
def copy(tmp_path, monkeypatch):
    """The sample as a user's own logs, in the working folder."""
    monkeypatch.chdir(tmp_path)
    for name, own in (("normal", "good"), ("abnormal", "bad")):
        shutil.copytree(ROOT / "data/sources" / name, own)
    return tmp_path


def as_json(cli, *arguments):
    status, out, err = cli(*arguments, "--format", "json")
    assert status == 0, err
    return json.loads(out)


def test_the_first_screen_answers_and_says_that_it_is_the_sample(cli):
    status, out, _ = cli("--query", "Why is OpenStack unstable?", *SAMPLE)
    lines = out.splitlines()
    assert status == 0 and len(lines) <= 40 and "bundled sample" in lines[0]
    assert "abnormal/syslog:" in out and "seen 20 times in the healthy logs too" in out


def test_the_question_steers_the_answer(cli, copy):
    (copy / "bad/cloud-init.log").unlink()
    report = as_json(cli, "--compare", "good", "bad", "--query", "What is wrong with my cloud-init?")
    assert report["verdict"] == "insufficient_evidence"
    assert "cloud-init" in report["gaps"][0]["missing"] and report["gaps"][0]["command"]


def test_a_withheld_cause_is_a_gap_and_no_diagnosis(cli, copy):
    for name in ("syslog", "rabbitmq.log"):
        (copy / "bad" / name).unlink()
    report = as_json(cli, "--compare", "good", "bad")
    assert (report["verdict"], report["gaps"][0]["missing"]) == ("insufficient_evidence", "rabbitmq logs")


def test_fail_on_anomaly(cli):
    assert cli(*SAMPLE, "--fail-on", "anomaly")[0] == 1
    assert cli("--compare", "normal", "normal", "--fail-on", "anomaly")[0] == 0


def test_the_same_input_gives_the_same_report():
    command = [sys.executable, ROOT / "run.py", *SAMPLE, "--format", "json"]
    reports = [json.loads(subprocess.run(command, capture_output=True, check=True).stdout) for _ in range(2)]
    for part in (part for report in reports for part in (report, *report["steps"])):
        del part["seconds"]
    assert reports[0] == reports[1]


def test_the_quick_way_out_keeps_the_status_the_output_and_the_exit_handlers(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    script = (
        "import atexit, sys; from logwitness.cli.main import main\n"
        "try: main()\n"
        "finally: atexit.register(print, 'tidied', end='')"
    )
    done = subprocess.run([sys.executable, "-c", script, *SAMPLE, "--fail-on=anomaly"], capture_output=True, text=True)
    assert done.returncode == 1 and "neutron" in done.stdout and done.stdout.endswith("\ntidied")


def test_piped_logs_are_read_and_cannot_be_rechecked(cli, tmp_path):
    log, saved = (ROOT / "data/sources/abnormal/syslog").read_bytes(), tmp_path / "report.json"
    subprocess.run([sys.executable, ROOT / "run.py", "--format=json", "-o", saved], input=log, check=True)
    assert load_report(saved).findings[0].service == "kernel"
    status, out, _ = cli("verify", saved)
    assert status == 1 and "cannot recheck" in out


def test_since_and_ignore_leave_lines_out(cli, copy):
    assert as_json(cli, "--compare", "good", "bad", "--until", "09:20")["verdict"] == "no_anomaly"
    (copy / "noise").write_text("# known\nOOM\n\nout of memory\n")
    report = as_json(cli, "--compare", "good", "bad", "--ignore", "noise")
    assert any("ignore file" in ruled["reason"] for ruled in report["ruled_out"])
    assert report["findings"][0]["service"] != "kernel"


def test_the_trace_has_every_step(cli, tmp_path):
    report = as_json(cli, *SAMPLE, "--trace-file", tmp_path / "trace")
    assert [json.loads(line) for line in (tmp_path / "trace").read_text().splitlines()] == report["steps"]
    nodes = ["monitor", "compare", "retrieve", "classify", "diagnose", "verify", "explain", "plan", "report"]
    assert list(dict.fromkeys(step["node"] for step in report["steps"])) == nodes


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--current-logs", "nowhere"], "no such file"),
        (["--current-logs", "empty"], "empty"),
        (["--current-logs", "image.png"], "binary"),
        (["--current-logs", "bad", "--since", "teatime"], "--since"),
        (["--current-logs", "bad", "--llm", "gpt9"], "gpt9"),
        (["--current-logs", "bad", "--llm", "openai"], "OPENAI_API_KEY"),
        (["--current-logs", "bad", "-o", "bad/syslog"], "overwritten"),
    ],
)
def test_bad_input_is_one_line(cli, copy, arguments, cause):
    (copy / "empty").mkdir()
    (copy / "image.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 20)
    status, out, err = cli(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1) and cause in err, err


def test_one_bad_file_among_many_is_a_gap(cli, copy):
    (copy / "bad/core").write_bytes(b"\x7fELF" + bytes(range(256)) * 20)
    report = as_json(cli, "--compare", "good", "bad")
    assert report["verdict"] == "diagnosed" and [gap["missing"] for gap in report["gaps"]] == ["bad/core"]


@pytest.mark.parametrize("format", ["text", "json", "markdown", "html"])
def test_secrets_and_escapes_reach_no_view(cli, tmp_path, format):
    secrets, escapes = "postgres://app:marmalade@db/shop token=quince123jelly", "\x1b]0;owned\x07\x1b[2J"
    line = f"ERROR save to {secrets} {escapes}: No space left on device"
    (tmp_path / "app.log").write_text(f"2025-01-01 10:00:00 {line}\n")
    _, out, _ = cli("--current-logs", tmp_path, "--format", format, "--verbose")
    assert "No space left" in out
    assert not [hidden for hidden in ("marmalade", "quince123jelly", "\x1b", "\\u001b") if hidden in out]


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [("syslog", "global_oom", "global_ok"), ("nova-api.log", "status: 500", "status: 200")],
    ids=["a quote", "a count"],
)
def test_verify_fails_once_the_files_differ(cli, copy, file, old, new):
    cli("--compare", "good", "bad", "--format", "json", "-o", "report.json")
    assert cli("verify", "report.json")[0] == 0
    before, _, after = (copy / "bad" / file).read_text().rpartition(old)
    (copy / "bad" / file).write_text(before + new + after)
    status, out, _ = cli("verify", "report.json")
    assert status == 1 and "FAILS" in out


def test_every_report_version_still_opens_and_holds(cli):
    for path in sorted((ROOT / "tests/samples").glob("report-v*.json")):
        assert load_report(path).model_dump(mode="json", exclude_unset=True) == json.loads(path.read_text())
        assert cli("verify", path, "--directory", path.parent)[0] == 0


def test_the_public_api_is_small():
    assert logwitness.__all__ == ["LogwitnessError", "Report", "__version__", "diagnose"]
    assert isinstance(logwitness.diagnose(llm="none"), logwitness.Report)


def test_a_question_leaves_no_ledger_and_imports_nothing_heavy(home):
    script = (
        "import sys, logwitness; logwitness.diagnose(); print(*{'torch', 'ray', 'zmq', 'fastapi'} & {*sys.modules})"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout == b"\n"
    assert not (home / "ledger.sqlite").exists()


def test_the_example_lists_every_setting_and_changes_none(copy):
    example = (ROOT / ".env.example").read_text()
    assert {line[:-1] for line in example.splitlines() if line.endswith("=")} == set(NAMES)
    before = load_settings()
    (copy / ".env").write_text(f"{example}\nopenai_model = other\n")
    assert load_settings() == type(before)(**vars(before) | {"openai_model": "other"})


def test_doctor_says_what_to_do(cli):
    checks = {check["name"]: check for check in as_json(cli, "doctor")["checks"]}
    assert not checks["openai"]["ready"] and "OPENAI_API_KEY" in checks["openai"]["detail"]
    assert not checks["classifier"]["ready"] and "train --prepare" in checks["classifier"]["detail"]
