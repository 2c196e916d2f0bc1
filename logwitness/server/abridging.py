"""A report cut to fit a model's context. What is left is still a report, and passes `verify`."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args

from pydantic import BaseModel

from logwitness.analysis.verify.sentences import check_sentences, unsupported
from logwitness.domain.report import Finding, IncidentSummary, Report, RuledOut
from logwitness.sources.catalogue import load_catalogue

Part = Literal["findings", "incidents", "chain", "ruled_out", "gaps", "evidence", "rows", "files", "assumptions"]
Json = dict[str, Any]

# Characters of indented JSON, which is how a client gets it: about 3,000 tokens.
BUDGET = 12_000
# What an agent has no use for, and would pay tokens to read.
BULK = {"timeline", "steps"}
_Citing = TypeVar("_Citing", Finding, IncidentSummary)


def abridged(report: Report) -> Json:
    """The longest cut that fits. `more` says how many of each part there are in all, where some are left out."""
    systems = load_catalogue(tuple(map(Path, report.coverage.definitions))).names
    for most, cited in ((12, 3), (5, 2), (3, 2), (3, 1), (2, 1), (1, 1)):
        short, _ = check_sentences(_cut(report, most, cited, systems), systems)
        more = {part: n for part in get_args(Part) if (n := len(items(report, part))) > len(items(short, part))}
        written = short.model_dump(mode="json", exclude=BULK) | {"more": more}
        for item in written["evidence"]:
            for tally in item["tallies"]:
                tally["selector"] = {key: value for key, value in tally["selector"].items() if value not in ([], None)}
        if size(written) <= BUDGET:
            break
    return written


def items(report: Report, part: Part) -> Sequence[object]:
    """One of a report's lists."""
    if part == "rows":
        return report.answer.table.rows if report.answer and report.answer.table else ()
    found: Sequence[object] = getattr(report.coverage if part in ("files", "assumptions") else report, part)
    return found


def page_of(every: Sequence[object], offset: int) -> Json:
    """As many from `offset` on as fit, and at least one. `next` is the offset to go on from, or None at the end."""
    taken: list[object] = []
    for item in every[offset:]:
        written = item.model_dump(mode="json", exclude_defaults=True) if isinstance(item, BaseModel) else item
        if taken and size({"items": [*taken, written]}) > BUDGET * 0.9:
            break
        taken.append(written)
    end = offset + len(taken)
    return {"items": taken, "total": len(every), "next": end if end < len(every) else None}


def size(value: object) -> int:
    return len(json.dumps(value, indent=2, ensure_ascii=False))


def _cut(report: Report, most: int, cited: int, systems: Collection[str]) -> Report:
    def first(parts: Sequence[_Citing], count: int) -> tuple[_Citing, ...]:
        return tuple(part.model_copy(update={"evidence": part.evidence[:cited]}) for part in parts[:count])

    # After a question other than "why", its answer comes first, and of the diagnosis only the cause stays.
    answer, rest = report.answer, 0 if report.answer else most
    if answer:
        table = answer.table and answer.table.model_copy(update={"rows": answer.table.rows[: 5 * most]})
        answer = answer.model_copy(update={"evidence": answer.evidence[:most], "table": table})
    findings, incidents = first(report.findings, max(1, rest)), first(report.incidents, rest)
    ruled_out, chain = report.ruled_out[:rest], report.chain[:rest]
    citing: tuple[Finding | IncidentSummary | RuledOut, ...] = (*findings, *incidents, *ruled_out)
    ids = [*(answer.evidence if answer else ()), *(id for part in citing for id in part.evidence)]
    ids += [link.evidence for link in chain]
    evidence = [
        item if item.id == ids[0] else item.model_copy(update={"context": ()})
        for item in report.evidence
        if item.id in ids
    ]
    # The summary keeps the evidence for each name and number in it.
    for item in report.evidence:
        lacking = unsupported(report.summary, evidence, systems)
        if len(unsupported(report.summary, [*evidence, item], systems)) < len(lacking):
            evidence = [*(other for other in evidence if other.id != item.id), item]
    # To check a count again, `verify` needs to know which files were streams, and which were the earlier baseline.
    coverage = report.coverage
    files = [
        file
        for at, file in enumerate(coverage.files)
        if at < most or not file.recheckable or (file.side == "baseline" and coverage.baseline_since)
    ]
    return report.model_copy(
        update={
            "answer": answer,
            "findings": findings,
            "incidents": incidents,
            "ruled_out": ruled_out,
            "chain": chain,
            "evidence": tuple(evidence),
            "coverage": coverage.model_copy(update={"files": tuple(files), "assumptions": coverage.assumptions[:most]}),
        }
    )
