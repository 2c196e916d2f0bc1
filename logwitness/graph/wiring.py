"""The nodes and edges, in the order of the picture in docs/architecture.md."""

from functools import cache

from langgraph.graph import END, StateGraph
from langgraph.graph.state import CompiledStateGraph

from logwitness.graph.acting import add_acting
from logwitness.graph.modes import add_modes
from logwitness.graph.routers import after_classify, after_diagnose, after_verify
from logwitness.nodes.classify import classify
from logwitness.nodes.compare import compare
from logwitness.nodes.diagnose import diagnose
from logwitness.nodes.explain import explain
from logwitness.nodes.monitor import monitor
from logwitness.nodes.plan import plan
from logwitness.nodes.report import report
from logwitness.nodes.retrieve import retrieve
from logwitness.nodes.state import Context, State
from logwitness.nodes.tools import tools
from logwitness.nodes.verify import verify


@cache
def build_graph() -> CompiledStateGraph[State, Context, State, State]:
    """Compile the graph. It has no checkpointer, which would store current logs."""
    graph = StateGraph(State, context_schema=Context)
    graph.add_sequence([monitor, compare, retrieve, classify])
    graph.add_sequence([tools, diagnose])
    graph.add_node(verify)
    graph.add_sequence([explain, plan])
    add_acting(graph)
    graph.add_node(report)
    add_modes(graph)
    graph.add_conditional_edges("classify", after_classify)
    graph.add_conditional_edges("diagnose", after_diagnose)
    graph.add_conditional_edges("verify", after_verify)
    graph.add_edge("report", END)
    return graph.compile()
