"""The graph's forks. A router only reads the state; the node before it has put the reason in the trace."""

from typing import Literal

from logwitness.nodes.state import State


def after_classify(state: State) -> Literal["verify", "diagnose", "look_up"]:
    """A settled question skips the investigation, and `--mode rag` has one search in its place."""
    if state["request"].mode == "rag":
        return "look_up"
    return "verify" if state["route"].decided_by == "fast_path" else "diagnose"


def after_diagnose(state: State) -> Literal["diagnose", "tools", "verify"]:
    """A model's turn ends in a tool call or a claim. After a failure, the next tier takes a turn."""
    investigation = state.get("investigation")
    return investigation.needs if investigation else "verify"


def after_verify(state: State) -> Literal["diagnose", "consult", "explain", "report"]:
    """A rejected claim goes back with the reason, and an open question goes on to the next tier."""
    investigation = state.get("investigation")
    if investigation and investigation.needs == "diagnose":
        return "diagnose"
    if "summary" in state:
        return "report"  # A follow-up: its diagnosis was explained before.
    return "consult" if state["request"].mode == "multi" else "explain"
