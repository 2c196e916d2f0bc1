"""Draws an evaluation: its shares with their intervals, and the time to recovery as the ledger grows."""

from importlib.util import find_spec
from pathlib import Path

from logwitness.errors import InputError, missing_extra
from logwitness.evaluation.scores import Scores

_KINDS = (".png", ".svg", ".pdf")


def check_target(path: Path) -> None:
    """Fail before the episodes are played, and not after."""
    if not find_spec("matplotlib"):
        raise missing_extra("plot", "--plot")
    if path.suffix.lower() not in _KINDS:
        raise InputError(f"--plot {path}: the name must end in one of {', '.join(_KINDS)}")
    if not path.parent.is_dir():
        raise InputError(f"--plot {path}: its folder does not exist")


def draw(scores: Scores, path: Path) -> None:
    """Write the picture."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3.8), layout="constrained")
    figure.suptitle(f"{scores.scenario}: {scores.incidents} incidents, {scores.false_alarms} false alarms")
    shares, times = figure.subplots(1, 2, width_ratios=(1, 2))
    for label, name in (("Recovered", "success_rate"), ("Right action first", "tool_accuracy")):
        value = getattr(scores, name)
        low, high = scores.intervals[name] or (value, value)
        shares.bar(label, value, yerr=[[max(0, value - low)], [max(0, high - value)]], capsize=5, color="tab:blue")
    shares.set(ylim=(0, 1.05), title="Shares, with 95% intervals")
    for obvious, label in ((True, "obvious remedy"), (False, "another remedy")):
        points = [(n, fault.seconds) for n, fault in enumerate(scores.faults, 1) if fault.obvious == obvious]
        times.scatter([n for n, _ in points], [seconds for _, seconds in points], s=16, label=label)
    if scores.mttr is not None:
        times.axhline(scores.mttr, color="grey", label=f"MTTR, {scores.mttr:.0f} s")
        times.axhspan(*(scores.intervals["mttr"] or (scores.mttr, scores.mttr)), color="grey", alpha=0.2)
    times.set(xlabel="Incident", ylabel="Simulated seconds", title="Time to recovery", ylim=(0, None))
    times.legend(loc="lower center", ncols=3)
    try:
        figure.savefig(path, dpi=130)
    except OSError as error:
        raise InputError(f"--plot {path}: {error.strerror}") from error
