import random
import string

import pytest
from incident_files import Incident, load_incidents
from scenes import first_citation

from logwitness import diagnose


def test_plain_incidents_outside_the_corpus_are_mostly_right_and_hardly_ever_blamed_wrongly(tmp_path):
    right, wrong, incidents = [], [], list(load_incidents())
    for incident in incidents:
        inputs, causes = incident.lay_out(tmp_path / incident.name)
        report = diagnose(incident.question, llm="none", classifier="none", **inputs)
        first = first_citation(report) if report.verdict == "diagnosed" else None
        if first and not any(
            (first.path, line) in causes for line in range(first.line, (first.end_line or first.line) + 1)
        ):
            wrong.append(incident.name)
        elif report.verdict == incident.verdict:
            right.append(incident.name)
    assert len(right) >= 0.7 * len(incidents) and len(wrong) <= 1, (right, wrong)


def test_two_incidents_are_kept_apart_each_with_its_type_and_severity(tmp_path):
    body = """
--- logs/postgresql.log
*9/300 2025-06-02 {02:00:10}.100 UTC [88] LOG:  checkpoint complete: wrote {n} buffers
2025-06-02 {02:10:00}.100 UTC [412] PANIC:  could not write to file "pg_wal/xlogtemp.412": No space left on device
--- logs/api.log
*4/5 2025-06-02 {02:10:02} ERROR connection to server at "db", port 5432 failed: Connection refused
--- logs/auth.log
*30/2 2025-06-02T{02:35:00}+00:00 gw sshd[{n}]: Failed password for root from 203.0.113.5 port 4{n} ssh2
"""
    report = diagnose(llm="none", **Incident("two", "", "", [], body).lay_out(tmp_path)[0])
    found = {(one.service, one.incident_type, one.severity) for one in report.incidents}
    assert found == {("postgresql", "resource_exhaustion", "P1"), ("sshd", "security_breach", "P3")}
    assert (report.severity, report.incident_type) == (report.incidents[0].severity, report.incidents[0].incident_type)


def test_one_cause_with_many_symptoms_is_one_incident():
    assert [one.service for one in diagnose(llm="none").incidents] == ["kernel"]


@pytest.mark.parametrize(("healthy_errors", "is_clear"), [(150, True), (0, False)])
def test_new_errors_say_nothing_where_healthy_logs_have_as_many(tmp_path, healthy_errors, is_clear):
    letters = random.Random(1)
    for name, errors in (("healthy", healthy_errors), ("now", 150)):
        lines = []
        for second in range(300):
            said = " ".join("".join(letters.choices(string.ascii_lowercase, k=6)) for _ in range(5))
            text = f"ERROR {said}" if second % 2 and errors else "INFO order saved"
            lines.append(f"2025-06-02 02:{second // 60:02}:{second % 60:02} {text}\n")
        (tmp_path / name).mkdir()
        (tmp_path / name / "shop.log").write_text("".join(lines))
    report = diagnose(compare=(tmp_path / "healthy", tmp_path / "now"), llm="none", classifier="none")
    assert (report.verdict == "no_anomaly") == is_clear


@pytest.mark.parametrize("finishes", [False, True])
def test_a_boot_is_unfinished_only_if_its_last_line_never_came(tmp_path, finishes):
    body = """
--- logs/syslog
2025-06-02T{02:00:10}+00:00 vm1 cloud-init[640]: Cloud-init v. 24.1 running 'init' at Mon. Up 6.02 seconds.
*30/60 2025-06-02T{02:01:00}+00:00 vm1 chronyd[700]: Selected source 192.0.2.{n}
"""
    body += "2025-06-02T{02:00:40}+00:00 vm1 cloud-init[640]: Cloud-init v. 24.1 finished at Mon." * finishes
    inputs, _ = Incident("boot", "", "", [], body).lay_out(tmp_path)
    report = diagnose("What happened to cloud-init?", llm="none", classifier="none", **inputs)
    assert any("never finished" in finding.claim for finding in report.findings) != finishes
    assert not [step.detail for step in report.steps if step.kind == "rejected"]
