"""The nodes and edges, in the order of the picture in docs/architecture.md."""

from functools import cache
from itertools import pairwise

from langgraph.graph import END, StateGraph
from langgraph.graph.state import CompiledStateGraph

from logwitness.graph.acting import add_acting
from logwitness.graph.adding import add_nodes
from logwitness.graph.modes import add_modes
from logwitness.graph.routers import after_classify, after_diagnose, after_verify
from logwitness.nodes.classify import classify
from logwitness.nodes.compare import compare
from logwitness.nodes.diagnose import diagnose
from logwitness.nodes.explain import explain
from logwitness.nodes.measure import measure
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
    add_nodes(graph, monitor, compare, retrieve, classify, diagnose, tools, verify, explain, plan, measure)
    for path in (("monitor", "compare", "retrieve", "classify"), ("tools", "diagnose"), ("explain", "measure", "plan")):
        for start, end in pairwise(path):
            graph.add_edge(start, end)
    add_acting(graph)
    add_nodes(graph, report)
    add_modes(graph)
    graph.add_conditional_edges("classify", after_classify)
    graph.add_conditional_edges("diagnose", after_diagnose)
    graph.add_conditional_edges("verify", after_verify)
    graph.add_edge("report", END)
    return graph.compile()
