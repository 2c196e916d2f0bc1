from pathlib import Path

import pytest
from scripted import Scripted
from shop_logs import REQUEST

from logwitness import diagnose
from logwitness.analysis.question.forms import asks_why
from logwitness.analysis.verify.recheck import recheck
from logwitness.domain.query import Filter, Query
from logwitness.domain.request import Request
from logwitness.errors import InputError
from logwitness.execution.llm.ladder import Ladder
from logwitness.investigation import Investigation

# Each thread: a question, how its answer begins, and what else it has.
THREADS = {
    "references": [
        ("what did postgres log just before that?", "10 s before", "automatic vacuum"),
        ("how many 502s?", "20 requests", "10:10:05"),
        ("out of how many?", "16.7%", "120 requests"),
        ("from how many different IPs?", "4 addresses", ""),
        ("when was the last one?", "At 2026-03-02 10:14:45", ""),
        ("what about 200s?", "At 2026-03-02 10:19:55", ""),
        ("how many times was E1 logged?", "1 record", "No space left"),
        ("when was the first timeout?", "At 2026-03-02 10:10:05", ""),
        ("show me that request", "2 records", "postgresql (1) → shop (1)"),
    ],
    "course": [
        ("has it recovered?", "Yes", "10:15:01"),
        ("are the cron errors still happening?", "Yes", "still goes on"),
        ("how long did the 502s last?", "4 min 40 s", ""),
        ("how many users were hit?", "5 users", ""),
        ("was /home affected?", "No", ""),
        ("how long after the disk filled up did the first 502 appear?", "5 s", ""),
        ("did the 502s start before the vacuum?", "No", "15 s"),
    ],
    "measures": [
        ("what is the error rate for /checkout?", "25%", "of 80"),
        ("errors per hour in the shop log", "20 records", "10:00 (20)"),
        ("which minute had the most 502s?", "Most frequent: 2026-03-02 10:10 (4)", ""),
        ("p95 latency", "3.079 s", ""),
        ("slowest requests", "3.088 s", "10:14:45"),
        ("how many orders took longer than 3 seconds?", "20 records", ""),
        ("top 2 paths", "Most frequent: /checkout (80)", "/home (40)"),
        ("how many shop errors other than timeouts?", "There are no", ""),
        ("how many requests between 10:05 and 10:06?", "6 requests", ""),
        ("did postgres log a deadlock?", "No.", ""),
        ("what did redis log?", "The logs cannot tell", "none of them is from redis"),
        ("what is new?", "6 kinds", "No space left"),
        ("what stopped appearing?", "1 kind", "archived segment"),
    ],
    "suspects": [
        ("why not the cron errors?", "No, it is ruled out", "healthy logs"),
        ("could it be DNS?", "No line points at DNS", "No space left"),
        ("is it the disk?", "That is what the diagnosis blames", ""),
        ("why not the vacuum?", "The diagnosis does not blame it", "10 s before"),
        ("are the mailer errors new?", "No", "6 in the healthy logs"),
        ("why did the vacuum happen?", "1 record", "I can only quote"),
    ],
}


@pytest.mark.parametrize("name", THREADS)
def test_each_follow_up_is_answered_exactly_and_its_evidence_holds(investigation, settings, name):
    for question, start, part in THREADS[name]:
        answer = investigation.ask(question).answer
        assert answer.text.startswith(start) and part in answer.text, (question, answer.text, answer.reading)
        assert answer.evidence and answer.reading, question
    evidence = {item.id: item for report in investigation.thread for item in report.evidence}
    for report in investigation.thread:
        assert all(item == evidence[item.id] for item in report.evidence)
    everything = investigation.thread[-1].model_copy(update={"evidence": tuple(evidence.values())})
    assert {result.outcome for result in recheck(everything, settings.home, Path())} == {"holds"}


def test_what_cannot_be_handled_is_declined_and_leaves_the_thread_as_it_was(investigation):
    investigation.ask("how many 502s?")
    for question in (
        "will it happen again?",
        "how much money did we lose?",
        "restart nginx",
        "how many 502s on tuesday?",
        "what happened before the invoice run?",
        "what is E999?",
        "how many errors at 27:61?",
        "?",
    ):
        answer = investigation.ask(question).answer
        assert answer.declined and not answer.evidence, (question, answer.text)
    assert investigation.ask("when was the first one?").answer.text.startswith("At 2026-03-02 10:10:05")


def test_a_first_question_is_a_query_or_declined_and_a_report_of_trouble_is_diagnosed(shop):
    def ask(question):
        return diagnose(question, compare=shop, llm="none", classifier="none").answer

    recovered = ask("Has it recovered?")
    assert recovered.text.startswith("Yes") and recovered.table.columns[:3] == ("service", "template", "count")
    assert ask(f"trace {REQUEST}").query.filter.ids == (REQUEST,)
    assert ask("What is the capital of Peru?").declined
    assert ask("checkout hangs since 10:10. who did that?") is None


@pytest.mark.parametrize(
    ("question", "why"),
    [
        ("what killed the job?", True),
        ("is anything wrong?", True),
        ("did we lose any orders?", True),
        ("which service failed?", True),
        ("the shop is slow", True),
        ("what happened before the restart?", False),
        ("which services failed?", False),
        ("errors per hour", False),
        ("the shop is slow. since when?", False),
        ('how many lines say "why"?', False),
    ],
)
def test_a_question_has_one_form(question, why):
    assert asks_why(question) == why


def test_ignoring_holds_for_the_diagnosis_and_the_counts_and_stores_nothing(investigation, settings):
    assert investigation.ask("how many errors?").answer.text.startswith("47 ")
    again = investigation.ask("ignore the cron errors")
    assert again.answer is None and "mailer is not installed" in again.coverage.notes[0]
    assert investigation.ask("how many errors?").answer.text.startswith("41 ")
    assert investigation.ask("ignore the gremlins").answer.declined
    investigation.ask("stop ignoring")
    assert investigation.ask("how many errors?").answer.text.startswith("47 ")
    assert not settings.feedback.exists()


def test_added_logs_settle_the_diagnosis_and_earlier_ids_keep_their_meaning(shop, settings):
    request = Request(current_logs=(f"{shop[1]}/shop.log",), llm="none", classifier="none")
    with Investigation(request, settings, admit=str) as investigation:
        first = investigation.ask("why do orders fail?")
        with pytest.raises(InputError, match="nowhere"):
            investigation.ask("add /nowhere/at/all.log")
        added = investigation.ask(f"add these logs: {shop[1]}/postgresql.log")
        assert added.verdict == "diagnosed" and added.findings[0].service == "postgresql"
        assert investigation.ask("show E1").evidence[0].text == first.evidence[0].text


def test_words_cannot_read_files_or_write_feedback_unless_the_caller_allows_it(shop, settings):
    with Investigation(Request(current_logs=(f"{shop[1]}/shop.log",), llm="none"), settings) as investigation:
        investigation.ask("what went wrong?")
        refused = [investigation.ask(said) for said in (f"add {shop[1]}/syslog", "E1 is noise")]
    assert all(report.answer.declined and len(report.coverage.files) == 1 for report in refused)
    assert not settings.feedback.exists()
    with pytest.raises(InputError, match="closed"):
        investigation.page()


def test_a_model_takes_what_the_parser_declines_and_fills_the_same_query(shop, settings):
    blank = dict.fromkeys(("of", "order", "since", "until"), "")
    model = Scripted(
        {"tool": "query", "where": "502", "measure": "count", "group": "path", **blank},
        {
            "tool": "answer",
            "evidence": ["@1 path"],
            "explanation": "All 20 requests with status 502 were for /checkout.",
        },
    )
    with Investigation(Request(compare=shop, llm="none"), settings, ladder=Ladder.of(model)) as investigation:
        investigation.ask("how many 502s?")
        reply = investigation.ask("where did the pain land?")
        unanswered = investigation.ask("who is on call tomorrow?")
    assert "The last answer: 20 requests" in model.prompts[0] and reply.route.decided_by == "llm"
    assert reply.answer.query == Query(filter=Filter(statuses=("502",)), group=("path",))
    assert reply.answer.table.rows[0][:2] == ("/checkout", 20) and unanswered.answer.declined
