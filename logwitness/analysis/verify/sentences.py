"""Holds a report's own sentences against its evidence: every name and number in them must come from there."""

import re
from collections.abc import Collection, Iterable

from logwitness.analysis.redaction import CUT
from logwitness.domain.evidence import Evidence
from logwitness.domain.report import Report, RuledOut

_TOKEN = re.compile(r"\w(?:[\w./@:-]*\w)?")
# A delay is worked out from two times, and so stands in no line.
_DELAY = re.compile(r"[\d.]+ (?:ms|s|min|h) after the cause")
_STAMP = re.compile(r"\b\d{4}-\d\d-\d\d|(?<![\d.:])\d\d:\d\d:\d\d")
_PLAIN = {
    "diagnosed": "The first finding shows the cause.",
    "insufficient_evidence": "The logs cannot tell.",
    "no_anomaly": "Nothing new is wrong in these logs.",
}


def unsupported(sentence: str, evidence: Iterable[Evidence], systems: Collection[str], also: str = "") -> list[str]:
    """The numbers, hosts, files and known `systems` that the sentence names and neither the evidence nor `also` has."""
    shown = " ".join([also, *map(_all_of, evidence)]).lower()
    whole = re.sub(rf"\S*{CUT}", "", _DELAY.sub("", sentence)).lower()
    named = (token for token in _TOKEN.findall(whole) if not token.isalpha() or token in systems)
    return [token for token in dict.fromkeys(named) if not _stands(token, shown)]


def check_sentences(report: Report, systems: Collection[str]) -> tuple[Report, list[str]]:
    """The report without what its evidence does not carry in the summary, chain and ruled-out list, and the reasons."""
    held, reasons = {item.id: item for item in report.evidence}, []

    def holds(part: str, sentence: str, ids: Iterable[str], also: str = "") -> bool:
        if lacking := unsupported(sentence, (held[id] for id in ids if id in held), systems, also):
            reasons.append(f"{part} names {', '.join(lacking[:5])}, which its evidence lacks")
        return not lacking

    def is_ruled_out(item: RuledOut) -> bool:
        tallies = [tally for id in item.evidence if id in held for tally in held[id].tallies]
        if "healthy logs too" in item.reason and not any(tally.count for tally in tallies if tally.side == "baseline"):
            reasons.append("a ruled-out line is said to be in the healthy logs, and is not")
            return False
        return holds("a ruled-out line", f"{item.service} {item.message} {item.reason}", item.evidence)

    chain = tuple(
        step
        for at, step in enumerate(report.chain, 1)
        if holds("the chain", f"{step.service} {step.summary}", [step.evidence])
        and holds("the chain", step.tie, (earlier.evidence for earlier in report.chain[:at]))
    )
    asked = " ".join([report.question, *(gap.missing for gap in report.gaps)])
    summary = report.summary if holds("the summary", report.summary, held, asked) else _PLAIN[report.verdict]
    kept = {"summary": summary, "chain": chain, "ruled_out": tuple(filter(is_ruled_out, report.ruled_out))}
    return report.model_copy(update=kept), reasons


def _stands(token: str, shown: str) -> bool:
    """As a whole: 5 is not in 1500, nor 15 in 02:15:00. "500s" stands for 500."""
    shown = _STAMP.sub(" ", shown) if token.isdigit() else shown
    core = re.escape(re.sub(r"(?<=\d)s$", "", token))
    return re.search(rf"(?<!\d){core}(?!\d)" if token[0].isdigit() else core, shown) is not None


def _all_of(item: Evidence) -> str:
    counts = (f"{tally.count} {tally.count:,} {' '.join(map(str, tally.selector.statuses))}" for tally in item.tallies)
    when = f"{item.time:%Y-%m-%d %H:%M:%S}" if item.time else ""
    return " ".join(
        [item.summary, item.service or "", item.text or "", when, *counts, *(near.text for near in item.context)]
    )
