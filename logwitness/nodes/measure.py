"""Adds what the metrics show to a conclusion that the logs gave."""

from dataclasses import replace

from langgraph.runtime import Runtime

from logwitness.analysis.metrics.queries import queries_for
from logwitness.analysis.redaction import safe
from logwitness.domain.report import Step
from logwitness.nodes.state import Context, State


def measure(state: State, runtime: Runtime[Context]) -> State:
    """Without a Prometheus, and for the bundled sample, nothing is asked."""
    server, case, queries = runtime.context.settings.prometheus, state["case"], queries_for(state["request"].metrics)
    if not queries or case.coverage.sample or (not server.url and all(query.meaning for query in queries)):
        return {}
    from logwitness.analysis.metrics.citing import times_to_look_at, with_metrics
    from logwitness.analysis.metrics.looking import look

    if (times := times_to_look_at(state["draft"], case)) is None:
        return {"steps": [Step(node="measure", kind="fallback", detail="no metrics were read: the logs have no times")]}
    looked = look(server, queries, times, case.incident.shapes["service"].unique().sort().to_list())
    draft, summary = with_metrics(state["draft"], state["summary"], looked.shifted, case)
    steps = [Step(node="measure", kind="fallback", detail=safe(wait)) for wait in looked.waits]
    if not looked.series and not looked.gaps:
        steps.append(Step(node="measure", kind="fallback", detail="Prometheus has none of the usual series for then"))
    steps.append(Step(node="measure", detail=f"{len(looked.shifted):,} of {looked.series:,} series shifted"))
    return {"draft": replace(draft, gaps=(*draft.gaps, *looked.gaps)), "summary": summary, "steps": steps}
