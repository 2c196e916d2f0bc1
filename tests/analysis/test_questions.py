import pytest
from incident_files import Incident

from logwitness import diagnose

LOGS = """
--- logs/auth.log
*7/10 2025-05-05T{10:01:00}+00:00 gw sshd[{n}]: Failed password for root from 203.0.113.5 port 4{n} ssh2
*3/10 2025-05-05T{10:20:00}+00:00 gw sshd[{n}]: Failed password for deploy from 203.0.113.50 port 4{n} ssh2
*2/600 2025-05-05T{10:05:00}+00:00 gw sshd[{n}]: Accepted publickey for ops from 192.0.2.9 port 4{n} ssh2
--- logs/nginx-access.log
*40/30 198.51.100.7 - - [05/May/2025:{10:00:00} +0000] "GET /home HTTP/1.1" 200 {n} "-" "curl/8"
*11/5 198.51.100.8 - - [05/May/2025:{10:12:30} +0000] "GET /cart HTTP/1.1" 502 157 "-" "curl/8"
*4/5 198.51.100.9 - - [05/May/2025:{10:03:00} +0000] "GET /old HTTP/1.1" 404 153 "-" "curl/8"
--- logs/nova-compute.log
*6/100 2025-05-05 {10:00:00}.000 7 INFO nova.compute.manager [-] Running periodic task {n}
*5/60 2025-05-05 {10:02:00}.000 7 WARNING nova.compute.manager [-] Image cache is stale
2025-05-05 {10:07:07}.000 7 ERROR nova.compute.manager [-] [instance: 11111111-aaaa-4aaa-8aaa-111111111111] Instance failed to spawn
2025-05-05 {10:09:09}.000 7 ERROR nova.compute.manager [-] [instance: 22222222-bbbb-4bbb-8bbb-222222222222] Instance failed to spawn
2025-05-05 {10:10:00}.000 7 INFO nova.compute.manager [-] [instance: 33333333-cccc-4ccc-8ccc-333333333333] Instance spawned successfully.
"""  # noqa: E501 (log lines as they are written)
# The question, how its answer begins, and what else it has.
ANSWERS = [
    ("How many logins failed, and from where?", "10 ", ["203.0.113.5 (7)", "203.0.113.50 (3)"]),
    ("How many logins failed for root?", "7 ", []),
    ("How many failed logins came from 203.0.113.5?", "7 ", []),
    ("How many logins succeeded?", "2 ", []),
    ("How many 502s were there?", "11 ", []),
    ("How many 404 responses?", "4 ", []),
    ("How many 5xx responses were there?", "11 ", []),
    ("How many 503s were there?", "There are no ", []),
    ("How many warnings did nova-compute log?", "5 ", []),
    ("How many errors did nova-compute log?", "2 ", []),
    ("How many logins failed after 10:15?", "3 ", []),
    ("Count the 502s", "11 ", []),
    ("When did the 502s start?", "At 2025-05-05 10:12:30", []),
    ("When was the last 502?", "At 2025-05-05 10:13:20", []),
    ("When was the first failed login?", "At 2025-05-05 10:01:00", []),
    ("When was the first error in nova-compute?", "At 2025-05-05 10:07:07", []),
    ("When did the 404s stop?", "At 2025-05-05 10:03:15", []),
    ("Which instances failed to spawn?", "2 ", ["11111111-aaaa", "22222222-bbbb"]),
    ("Which users failed to log in?", "2 ", ["root (7)", "deploy (3)"]),
    ("Who logged in?", "1 ", ["ops (2)"]),
    ("Which addresses got 502s?", "1 ", ["198.51.100.8 (11)"]),
]


@pytest.mark.parametrize(("question", "start", "has"), ANSWERS, ids=[row[0] for row in ANSWERS])
def test_a_common_question_is_answered_exactly_with_no_model(tmp_path, question, start, has):
    inputs, _ = Incident("questions", "", "", [], LOGS).lay_out(tmp_path)
    report = diagnose(question, llm="none", **inputs)
    assert report.answer.text.startswith(start) and all(part in report.answer.text for part in has), report.answer.text
    assert "33333333" not in report.answer.text
    assert report.answer.evidence and set(report.answer.evidence) <= {item.id for item in report.evidence}
