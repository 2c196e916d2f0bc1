"""Whether a report is the right answer to a labelled incident."""

from pathlib import Path
from typing import NamedTuple

from logwitness.corpus.incident import LONGEST_CITATION, RIGHT_TO_BLAME, Label
from logwitness.domain.report import Finding, Report


class Judgement(NamedTuple):
    """The last two are None where the report does not say "high", and where the incident has no logged cause."""

    is_right: bool
    is_wrong_blame: bool
    is_wrong_all_clear: bool
    high_is_right: bool | None
    in_first_three: bool | None


def judge(report: Report, label: Label, logs: Path) -> Judgement:
    """`logs` is the folder that the report was asked about."""
    evidence = {item.id: item for item in report.evidence}
    causes = {(str(logs / file), line) for file, line in label.lines(*RIGHT_TO_BLAME)}

    def shows_cause(finding: Finding) -> bool:
        first = next((evidence[id] for id in finding.evidence if evidence[id].line), None)
        if first is None or first.line is None:
            return False
        last = min(first.end_line or first.line, first.line + LONGEST_CITATION)
        return any((first.path, line) in causes for line in range(first.line, last + 1))

    shown, blames = [shows_cause(finding) for finding in report.findings[:3]], report.verdict == "diagnosed"
    wrong = blames and not any(shown[:1])
    gaps = " ".join(gap.missing for gap in report.gaps[:3]).lower()
    names_gap = (
        label.verdict != "insufficient_evidence" or not label.missing or any(word in gaps for word in label.missing)
    )
    return Judgement(
        is_right=report.verdict == label.verdict and not wrong and names_gap,
        is_wrong_blame=wrong,
        is_wrong_all_clear=report.verdict == "no_anomaly" != label.verdict,
        high_is_right=not wrong if blames and report.confidence.level == "high" else None,
        in_first_three=any(shown) if causes else None,
    )
