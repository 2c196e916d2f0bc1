import pytest
from incident_files import load_incidents

from logwitness import diagnose


@pytest.mark.parametrize("incident", list(load_incidents()), ids=lambda incident: incident.name)
def test_rules_give_the_labelled_answer(incident, tmp_path):
    inputs, causes = incident.lay_out(tmp_path)
    report = diagnose(incident.question, llm="none", classifier="none", **inputs)
    assert report.verdict == incident.verdict, report.summary
    if causes:
        first = next(item for item in report.evidence if item.id == report.findings[0].evidence[0])
        assert (first.path, first.line) in causes, first.text
    if incident.missing:
        assert any(word in gap.missing.lower() for gap in report.gaps[:3] for word in incident.missing)
