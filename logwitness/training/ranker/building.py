"""From the open part of the corpus to the ranker's file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from logwitness.analysis.scan.logset import scan
from logwitness.corpus.incident import Incident
from logwitness.corpus.messages import read_messages
from logwitness.errors import InputError, missing_extra
from logwitness.execution.classifier import prepare
from logwitness.training.ranker.samples import Sample, samples_of

if TYPE_CHECKING:
    from logwitness.training.ranker.stages import Fitted

Progress = Callable[[str, int, int], None]


def build(incidents: Sequence[Incident], output: Path, home: Path, progress: Progress) -> "Fitted":
    """Fit every stage, and write the ranker to `output`."""
    if not all(map(find_spec, ("lightgbm", "sklearn"))):
        raise missing_extra("train", "training the ranker")
    if not output.parent.is_dir() or output.is_dir():
        raise InputError(f"--output {output}: give a file in a folder that exists")
    from logwitness.training.ranker.stages import STAGES, fit

    classifier, stages = prepare(None, home), iter(range(1, STAGES + 1))
    samples = _samples(sorted(incidents, key=lambda incident: f"{incident.label.name}."), progress)
    fitted = fit(
        samples,
        read_messages(),
        classifier.embed,
        classifier.adapter,
        lambda _: progress("Fitting", next(stages), STAGES),
    )
    fitted.ranker.save(output)
    return fitted


def _samples(incidents: Sequence[Incident], progress: Progress) -> Iterator[Sample]:
    with TemporaryDirectory() as scratch:
        for done, incident in enumerate(incidents, 1):
            folder = incident.lay_out(Path(scratch).resolve() / str(done))
            with ExitStack() as resources:
                logs = resources.enter_context(scan([str(folder / "logs")]))
                healthy = resources.enter_context(scan([str(folder / "baseline")])) if incident.has_baseline else None
                yield from samples_of(incident.label, folder, logs, healthy)
            progress("Reading the corpus", done, len(incidents))
