"""`logwitness train`: fine-tune the classifier, or prepare a trained one for use."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from logwitness.analysis.redaction import safe
from logwitness.cli import options
from logwitness.cli.options import described, new_app
from logwitness.cli.progress import progress_bars
from logwitness.config import load_settings
from logwitness.errors import InputError

if TYPE_CHECKING:
    from logwitness.execution.classifier.manifest import Manifest

app = new_app()


@app.command(**described("logwitness train --prepare", "logwitness train train.jsonl -o my-classifier"))
def train(
    data: Annotated[list[Path] | None, typer.Argument(help="Files that `logwitness convert` wrote.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The folder for the classifier.")] = None,
    builtin: Annotated[bool, typer.Option(help="Also learn the messages that the shipped classifier knows.")] = True,
    epochs: Annotated[int, typer.Option(min=1, max=100, help="Passes over the templates.")] = 5,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="Fixes the data, the split and the training.")] = 0,
    device: Annotated[Literal["auto", "cpu", "cuda", "mps"], typer.Option(help="Where to train.")] = "auto",
    base: Annotated[Path | None, typer.Option(help="A folder with DistilBERT, in place of the hub's.")] = None,
    prepare: Annotated[
        bool, typer.Option("--prepare", help="Do not train: download DistilBERT and make a classifier ready for use.")
    ] = False,
    classifier: Annotated[Path | None, typer.Option(help="With --prepare: this one, not the shipped one.")] = None,
    ranker: Annotated[
        bool, typer.Option("--ranker", help="Rebuild the ranker from the corpus, into the file --output.")
    ] = False,
    format: options.Format = "text",
) -> None:
    """Fine-tune DistilBERT on labelled log messages, or with --prepare set up the shipped classifier."""
    from logwitness.execution.classifier import store
    from logwitness.execution.classifier.manifest import SHIPPED, read_manifest

    home = load_settings().home
    if ranker:
        if data or not output:
            raise InputError("--ranker learns from the bundled corpus: give no data, and --output FILE")
        _train_ranker(output, home)
        return
    if prepare:
        if data or output or base:
            raise InputError("--prepare does not train: leave out the data, --output and --base")
        store.prepare(classifier, home)
        manifest, summary = read_manifest(classifier or SHIPPED), "The classifier is ready."
    else:
        from logwitness.training.train import Recipe
        from logwitness.training.train import train as run

        if classifier or not output:
            raise InputError("give --output DIR to train, or --prepare to set up a classifier that is already trained")
        with progress_bars() as progress:
            manifest = run(data or [], output, Recipe(epochs, seed, builtin, device, base), progress)
        store.prepare(output, home)
        summary = f"{_describe(manifest)}\n\nUse it with --classifier {safe(str(output))}"
    typer.echo(manifest.model_dump_json(indent=2) if format == "json" else summary)


def _train_ranker(output: Path, home: Path) -> None:
    from logwitness.corpus.parts import read_part
    from logwitness.training.ranker.building import build

    with progress_bars() as progress:
        typer.echo(build(list(read_part("open")), output, home, progress).describe())


def _describe(manifest: "Manifest") -> str:
    scores = manifest.held_out
    table = [["true \\ given", *scores.confusion]]
    table += [[truth, *map(str, row.values())] for truth, row in scores.confusion.items()]
    return "\n".join(
        [
            f"Trained on {manifest.templates:,} templates. Of {scores.examples:,} held out, "
            f"{scores.accuracy:.0%} get their label (by keywords: {scores.keyword_accuracy:.0%}).",
            f"Temperature {manifest.temperature:.2f}, expected calibration error {scores.calibration_error:.3f}.",
            "",
            *(f"{row[0]:<12}" + "".join(f"{cell:>11}" for cell in row[1:]) for row in table),
        ]
    )
