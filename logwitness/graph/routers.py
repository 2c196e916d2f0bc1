"""The graph's forks. A router only reads the state; the node before it has put the reason in the trace."""

from typing import Literal

from logwitness.nodes.state import State


def after_classify(state: State) -> Literal["verify", "diagnose"]:
    """A settled question skips the investigation."""
    return "verify" if state["route"].decided_by == "fast_path" else "diagnose"
