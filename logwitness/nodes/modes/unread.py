"""The conclusion of a run that read no logs. Whatever was said, it diagnoses nothing."""

from logwitness.domain.draft import Draft
from logwitness.domain.report import Confidence, Step
from logwitness.domain.request import Request
from logwitness.nodes.state import State


def without_logs(node: str, request: Request, summary: str, steps: list[Step]) -> State:
    """Logs that were given all the same are said to be unread."""
    if request.compare or request.current_logs:
        flag = "--mode single" if request.mode == "single" else "--domain knowledge"
        detail = f"the logs were not read: {flag} reads none; --mode multi asks both the logs and the documents"
        steps = [*steps, Step(node=node, kind="fallback", detail=detail)]
    draft = Draft("insufficient_evidence", Confidence(level="low", reasons=("no logs were read",)))
    return {"draft": draft, "summary": summary, "steps": steps}
