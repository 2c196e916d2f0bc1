"""The way from a plan to the report: straight for a question, and through the repair for `watch`."""

from typing import Literal

from langgraph.graph import StateGraph

from logwitness.graph.adding import add_nodes
from logwitness.nodes.acting.check import check
from logwitness.nodes.acting.execute import execute
from logwitness.nodes.acting.remember import remember
from logwitness.nodes.acting.review import review
from logwitness.nodes.state import Context, State


def add_acting(graph: StateGraph[State, Context, State, State]) -> None:
    """Join `plan` to `report`."""
    add_nodes(graph, review, execute, check, remember)
    graph.add_edge("review", "execute").add_edge("check", "remember")
    graph.add_conditional_edges("plan", after_plan)
    graph.add_conditional_edges("execute", after_execute)
    graph.add_edge("remember", "report")


def after_plan(state: State) -> Literal["review", "report"]:
    """A question has no plan, and a plan may have no action."""
    return "review" if "plan" in state and state["plan"].action else "report"


def after_execute(state: State) -> Literal["check", "report"]:
    """Only a change that was made has anything to check."""
    return "check" if state["outcome"].status == "applied" else "report"
