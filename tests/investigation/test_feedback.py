from pathlib import Path

import pytest

from logwitness.analysis.feedback.file import read_lessons
from logwitness.app import answer
from logwitness.corpus.recorded import read_recorded
from logwitness.domain.request import Request
from logwitness.errors import InputError

SAMPLE = Path(__file__).parent.parent / "samples" / "feedback-v1.toml"


def blamed(report):
    cited = report.findings[0].evidence[0] if report.verdict == "diagnosed" else None
    return next((item.text for item in report.evidence if item.id == cited), "")


def test_noise_is_stored_and_a_later_answer_uses_it_and_says_so(investigation, shop, settings):
    assert "No space left" in blamed(investigation.thread[0])
    investigation.ask("that is noise: the scratch volume is always full")
    later = answer(Request(compare=shop, llm="none", classifier="none"), settings)
    assert "No space left" not in blamed(later)
    assert "is noise" in later.coverage.notes[0] and "scratch volume" in later.coverage.notes[0]
    healthy = answer(Request(current_logs=shop[:1], llm="none", classifier="none"), settings)
    assert not healthy.coverage.notes


def test_the_line_that_a_user_calls_the_cause_is_blamed_from_then_on(investigation):
    assert "No space left" not in blamed(investigation.ask("wrong"))
    assert "automatic vacuum" in blamed(investigation.ask("the automatic vacuum was the cause"))


def test_feedback_on_a_saved_report_is_exported_as_a_labelled_incident(cli, shop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("--compare", *shop, "--llm", "none", "--format", "json", "-o", "report.json", "-q", "why the 502s?")
    assert cli("feedback", "export", "ours.tar.xz")[0] == 2
    assert (
        cli("feedback", "cause", "report.json", "E1")[0] == cli("feedback", "noise", "report.json", "syslog:2")[0] == 0
    )
    assert "mailer is not installed" in cli("feedback", "list")[1]
    assert cli("feedback", "export", "ours.tar.xz")[0] == 0
    (incident,) = read_recorded(Path("ours.tar.xz"))
    label = incident.label
    assert (label.question, label.service, label.healthy) == ("why the 502s?", "postgresql", True)
    assert label.marks == {"postgresql.log": {"cause": (5,)}, "syslog": {"noise": (1, 2, 3, 4, 5, 6)}}
    assert incident.files["logs/shop.log"] == Path(shop[1], "shop.log").read_bytes()


def test_a_file_of_the_first_version_opens_whole():
    noise, cause = read_lessons(SAMPLE)
    assert (noise.kind, noise.phrase, noise.logs) == ("noise", "mailer is not installed", ())
    assert (cause.kind, cause.line, cause.baseline, f"{cause.said:%F}") == ("cause", 5, ("healthy",), "2026-03-02")


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("version = 2", "format 2"),
        ('[[lesson]]\nkind = "noise"\nphrase = "*"', "lesson 1, phrase: it would match every message"),
        ('[[lesson]]\nkind = "fine"\nphrase = "x"', "lesson 1, kind"),
        ("[lesson]", r"\[\[lesson\]\]"),
        ("<<<<<<< HEAD", "line 1"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_left_as_it_is(investigation, settings, written, said):
    settings.feedback.write_text(written)
    with pytest.raises(InputError, match=said):
        investigation.mark("noise", "E1")
    assert settings.feedback.read_text() == written
