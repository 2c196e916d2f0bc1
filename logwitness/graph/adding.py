"""Adds functions to the graph as nodes."""

from collections.abc import Callable
from functools import partial

from langgraph.graph import StateGraph

from logwitness.nodes.state import Context, State


def add_nodes(graph: StateGraph[State, Context, State, State], *nodes: Callable[..., State]) -> None:
    """Each under its own name. LangGraph would search a bare function's code for subgraphs, and there are none."""
    for node in nodes:
        graph.add_node(node.__name__, partial(node))
