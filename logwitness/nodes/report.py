"""Gathers the state into the one `Report`."""

from logwitness.analysis.explain.activity import timeline_of
from logwitness.analysis.phrases import clock, listed
from logwitness.analysis.redaction import safe
from logwitness.analysis.verify.sentences import check_sentences
from logwitness.domain.report import Coverage, Report, Route, Step
from logwitness.nodes.state import State


def report(state: State) -> State:
    """Build the report, with only the evidence that something in it cites. The caller adds the timed steps."""
    request, draft, case = state["request"], state["draft"], state.get("case")
    ruled_out = state.get("ruled_out", ())
    cited = [*(draft.answer.evidence if draft.answer else ()), *(id for part in draft.findings for id in part.evidence)]
    cited += [link.evidence for link in draft.chain] + [id for part in ruled_out for id in part.evidence]
    incidents = state.get("incidents", ())
    evidence = case.ledger.publish([*cited, *(id for one in incidents for id in one.evidence)]) if case else ()
    causes = [item.time.replace(tzinfo=None) for item in evidence[:1] if item.time]
    blamed = [part.service for part in draft.findings if part.role in ("cause", "rival")]
    built = Report(
        question=safe(request.query),
        mode=request.mode,
        verdict=draft.verdict,
        summary=state["summary"],
        answer=draft.answer,
        confidence=draft.confidence,
        severity=incidents[0].severity if incidents else None,
        incident_type=incidents[0].incident_type if incidents else None,
        findings=draft.findings,
        incidents=incidents,
        timeline=timeline_of(case, causes, blamed) if case else None,
        chain=draft.chain,
        ruled_out=ruled_out,
        gaps=draft.gaps,
        next_steps=state.get("next_steps", ()),
        plan=state.get("plan"),
        decision=state.get("decision"),
        outcome=state.get("outcome"),
        evidence=evidence,
        background=state.get("background"),
        coverage=_coverage(state) if case else Coverage(),
        route=state.get("route") or Route(),
    )
    built, untrue = check_sentences(built, case.catalogue.names) if case and "ranking" in state else (built, [])
    dropped = [Step(node="verify", kind="rejected", detail=safe(reason)) for reason in untrue]
    return {
        "report": built,
        "steps": [*dropped, Step(node="report", detail=f"{len(built.evidence)} pieces of evidence")],
    }


def _coverage(state: State) -> Coverage:
    coverage, comparison = state["case"].coverage, state.get("comparison")
    if comparison is None:
        return coverage
    kind, said = coverage.baseline_kind, []
    uncovered = sorted({safe(event.service, 80) for event in comparison.events if not event.covered})
    onset = state["ranking"].trouble.onset if state["ranking"].trouble.members else None
    if kind == "none" and onset and onset.time and comparison.extent.start and onset.time > comparison.extent.start:
        kind = "earlier"
        said.append(f"With no baseline, the logs' own time before {clock(onset.time)} was used as one.")
    elif kind != "none" and uncovered:
        said.append(f"The baseline does not cover {listed(uncovered)}, so those lines were judged alone.")
    return coverage.model_copy(update={"baseline_kind": kind, "assumptions": (*said, *coverage.assumptions)})
