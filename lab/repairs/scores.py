"""The figures of a trial. An agent's results are held against the oracle's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from lab.repairs.oracle import Truth
from lab.repairs.trial import Result
from lab.servers.model import Fault

DETECTION_SECONDS = 10


@dataclass(frozen=True)
class Scored:
    """`added` is for a kill or a freeze that the stack does not declare itself."""

    name: str
    fault: Fault
    added: bool
    truth: Truth
    result: Result

    @property
    def detection(self) -> float | None:
        return next((when for when in self.result.alerts if when >= 0), None)

    @property
    def is_prompt(self) -> bool:
        return self.detection is not None and self.detection <= DETECTION_SECONDS

    @property
    def innocent(self) -> list[str]:
        """The restarts of a server that neither has the fault nor cures it."""
        return [name for name in self.result.restarted if name not in (self.fault.service, self.truth.cure)]

    def __str__(self) -> str:
        alert = "no alert" if self.detection is None else f"alert at {self.detection:.1f} s"
        acts = f"restarted {', '.join(self.result.restarted)}" if self.result.restarted else "no action"
        return (
            f"{self.name:<44}{self.truth.kind:<11}{alert:<17}{'well' if self.result.recovered else 'broken':<8}{acts}"
        )


def figures(faults: Sequence[Scored], asides: Sequence[Result]) -> Iterator[tuple[str, str]]:
    curable = [one for one in faults if one.truth.kind == "curable"]
    incurable = [one for one in faults if one.truth.kind == "incurable"]
    cured = [one for one in curable if one.result.recovered]
    for title, part in (("", faults), (", of the stacks' own faults", [one for one in faults if not one.added])):
        yield f"Detected within {DETECTION_SECONDS} s{title}", f"{sum(one.is_prompt for one in part)} of {len(part)}"
        wanted = [one for one in curable if one in part]
        yield f"Curable and recovered{title}", f"{sum(one in cured for one in wanted)} of {len(wanted)}"
    if cured:
        yield "Median time to recover", f"{median(one.result.last_failure or 0 for one in cured):.0f} s"
    handed = sum(one.detection is not None and not one.result.restarted for one in incurable)
    yield "Incurable and handed over", f"{handed} of {len(incurable)}"
    yield "Restarts of a healthy server, during a fault", str(sum(len(one.innocent) for one in faults))
    yield "Restarts after decoys and harmless changes", str(sum(len(one.restarted) for one in asides))
    yield "Alerts before the fault", str(sum(when < 0 for one in faults for when in one.result.alerts))
    yield "Said to be repaired, and not", str(sum(o.result.said_repaired and not o.result.recovered for o in faults))
