"""`logwitness verify`: check a saved report against its files and stores again."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from logwitness.cli import options
from logwitness.cli.options import described, new_app

app = new_app()

_WORDS = {"holds": "holds", "fails": "FAILS", "cannot_recheck": "cannot recheck"}


@app.command(**described("logwitness --format json -o report.json && logwitness verify report.json"))
def verify(
    report: Annotated[Path, typer.Argument(help="A report saved with --format json.")],
    directory: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where its relative paths start, if the logs have moved.")
    ] = None,
    format: options.Format = "text",
) -> None:
    """Check every quote, count and absence in a report. Exits 1 unless all of them still hold."""
    from logwitness.analysis.phrases import counted
    from logwitness.analysis.redaction import safe
    from logwitness.analysis.verify.recheck import recheck
    from logwitness.config import load_settings
    from logwitness.views.stored import load_report

    saved = load_report(report)
    asked_in = Path(saved.coverage.directory)
    results = recheck(saved, load_settings(), directory or (asked_in if asked_in.is_dir() else Path()))
    outcomes = [result.outcome for result in results]
    holds = all(outcome == "holds" for outcome in outcomes)
    if format == "json":
        print(json.dumps({"holds": holds, "evidence": [asdict(result) for result in results]}, indent=2))
    else:
        for result in results:
            if result.outcome != "holds":
                print(f"{safe(result.id, 20):<4} {_WORDS[result.outcome]}: {result.detail}")
        rest = [
            f"{outcomes.count(key)} {word}"
            for key, word in (("fails", "no longer hold"), ("cannot_recheck", "cannot be rechecked"))
            if key in outcomes
        ]
        print(
            ", ".join([f"{outcomes.count('holds')} of {counted(len(results), 'piece')} of evidence still hold", *rest])
            + "."
        )
    if not holds:
        raise typer.Exit(1)
