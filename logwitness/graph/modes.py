"""The entry router, and the nodes that `--mode` and `--domain` add to the graph."""

from typing import Literal

from langgraph.graph import START, StateGraph

from logwitness.graph.adding import add_nodes
from logwitness.nodes.modes.bare import bare
from logwitness.nodes.modes.consult import consult, expound
from logwitness.nodes.modes.look_up import look_up
from logwitness.nodes.state import Context, State


def add_modes(graph: StateGraph[State, Context, State, State]) -> None:
    """`classify` leads to `look_up` for `rag`, and `verify` to `consult` for `multi`."""
    add_nodes(graph, bare, look_up, consult, expound)
    graph.add_edge("consult", "expound")
    graph.add_conditional_edges(START, enter)
    graph.add_edge("bare", "report")
    graph.add_edge("look_up", "verify")
    graph.add_conditional_edges("expound", after_expound)


def enter(state: State) -> Literal["bare", "consult", "diagnose", "monitor"]:
    """A follow-up brings its diagnosis along."""
    request = state["request"]
    if "draft" in state:
        return "diagnose"
    if request.reads_logs:
        return "monitor"
    return "bare" if request.mode == "single" else "consult"


def after_expound(state: State) -> Literal["explain", "report"]:
    """With no logs there is no conclusion to explain."""
    return "explain" if "case" in state else "report"
