import io
import json
from pathlib import Path

import pytest
from shop_logs import REQUEST

RULES = ("--llm", "none", "--classifier", "none")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_chat_answers_each_line_survives_a_mistake_and_hands_over(cli, shop, monkeypatch):
    said = ("how many 502s?", "/show E1", "/bogus", "", "per minute", "/csv rows.csv", "will it rain?", "/quit")
    typed = "\ufeff" + "\r\n".join((*said, "E1 is noise"))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(typed.encode())))
    status, out, err = cli("chat", "--compare", *shop, *RULES, "--output", "thread.jsonl")
    assert status == 0 and out.count("Diagnosed: postgresql") == 1 and "there is no /bogus" in err
    assert "20 requests with status 502" in out and "Read as: count requests with status 502" in out
    assert "> postgresql.log:5" in out and "I cannot answer that" in out
    assert Path("rows.csv").read_text().splitlines()[1].startswith("2026-03-02 10:10,4,")
    assert not Path("logwitness-feedback.toml").exists() and cli("verify", "thread.jsonl")[0] == 0
    note = cli("note", "thread.jsonl")[1]
    headings = [line for line in note.splitlines() if line.startswith("## ")]
    assert len(note.splitlines()) <= 60 and len(headings) == 7
    assert "20 requests with status 502" in note and "will it rain?" in note.partition("Open questions")[2]


def test_a_declined_question_never_shows_the_diagnosis_and_rows_come_as_csv(cli, shop):
    out = cli("--compare", *shop, *RULES, "-q", "What is the capital of Peru?")[1]
    assert out.startswith("I cannot answer that") and "Diagnosed" not in out and "No space" not in out
    out = cli("--compare", *shop, *RULES, "-q", "requests by status", "--format", "csv")[1]
    assert [row.split(",")[:2] for row in out.splitlines()] == [["status", "count"], ["200", "100"], ["502", "20"]]


def test_show_filters_and_opens_a_citation_of_a_saved_report(cli, shop):
    out = cli("show", shop[1], "--id", REQUEST, "--format", "json")[1]
    assert [json.loads(line)["service"] for line in out.splitlines()] == ["postgresql", "shop"]
    assert len(cli("show", shop[1], "--level", "error", "--since", "10:14", "--service", "shop")[1].splitlines()) == 4
    assert "The logs run from 2026-03-02 10:00:05" in cli("show", shop[1], "--since", "11:00")[2]
    cli("--compare", *shop, *RULES, "--format", "json", "-o", "report.json")
    lines = cli("show", "--report", "report.json", "--around", "E1", "--limit", "3")[1].splitlines()
    assert len(lines) == 3 and lines[1].startswith("> postgresql.log:5") and "No space left" in lines[1]
    for wrong in (("--around", "E1"), ("--status", "6"), ("--around", "none.log:1"), ("--text", " ")):
        status, _, err = cli("show", shop[1], *wrong)
        assert status == 2 and len(err.splitlines()) == 1, wrong


def test_show_hides_secrets_and_terminal_controls(cli):
    Path("a.log").write_text("2026-03-02T10:00:00Z ERROR login password=Zx81qPw7Lm \x1b]0;owned\x07 [red]x\n")
    for format in ("text", "json", "csv"):
        out = cli("show", "a.log", "--format", format)[1]
        assert "[red]x" in out and "Zx81" not in out and "\x1b" not in out and "u001b" not in out


def test_diff_gives_the_same_rows_in_each_view(cli, shop):
    rows = json.loads(cli("diff", *shop, "--format", "json", "--sort", "time")[1])["rows"]
    assert "automatic vacuum" in rows[0]["example"] and rows[-1]["change"] == "gone"
    assert len(cli("diff", *shop, "--format", "csv")[1].splitlines()) == len(rows) + 1
    assert f"{len(rows)} changed" in cli("diff", *shop)[1].replace("\n  ", " ")
    assert "No space left" in cli("diff", shop[1], "--at", "10:10")[1]
    assert cli("diff", shop[1])[0] == cli("diff", shop[1], "--at", "12:00")[0] == 2


def test_an_option_that_has_no_effect_gets_a_hint(cli, shop):
    Path("noise.txt").write_text("gremlins\n")
    assert "matched nothing" in cli("--compare", *shop, *RULES, "--ignore", "noise.txt")[1]
    Path("noise.txt").write_text("mailer is not installed\n")
    assert "matched nothing" not in cli("--compare", *shop, *RULES, "--ignore", "noise.txt")[1]
    assert "All 255 lines lie outside --since 2027-01-01" in cli("--compare", *shop, *RULES, "--since", "2027-01-01")[1]


def test_the_advice_to_prepare_the_classifier_is_given_once(cli, shop):
    first, second, whole = (cli("--compare", *shop, "--llm", "none", *more)[1] for more in ((), (), ("--verbose",)))
    assert "train --prepare" in first and "train --prepare" not in second and "train --prepare" in whole
