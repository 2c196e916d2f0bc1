"""`logwitness evaluate`: measure the answers on the corpus, or `watch` on simulated incidents."""

import tempfile
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from logwitness.cli import options
from logwitness.cli.options import INPUT, OUTPUT, described, new_app, option
from logwitness.domain.request import Request

if TYPE_CHECKING:
    from logwitness.evaluation.scores import Scores

app = new_app()


@app.command(
    **described(
        "logwitness evaluate --corpus locked --llm none",
        "logwitness evaluate --scenario mixed --episodes 10 --max-incidents 5",
        "logwitness evaluate --no-memory --plot without-memory.png",
        "logwitness evaluate --scenario lookalikes --swarm --format json",
    )
)
def evaluate(
    corpus: Annotated[
        Literal["locked", "open"] | None, option(INPUT, "Score the answers on this part of the bundled corpus.")
    ] = None,
    every: Annotated[int, option(INPUT, "With --corpus: take every Nth incident.", metavar="N", min=1)] = 1,
    scenario: Annotated[
        str, option(INPUT, "normal, overload, intrusion, crash, mixed, stubborn, all or lookalikes.", metavar="NAME")
    ] = "mixed",
    episodes: Annotated[int, option(INPUT, "How many systems to watch.", metavar="N", min=1, max=10_000)] = 10,
    max_incidents: Annotated[int, option(INPUT, "The incidents in each.", metavar="N", min=1, max=200)] = 5,
    agent: Annotated[
        Literal["logwitness", "restart"], option(INPUT, "restart is a baseline: it restarts whatever logged the error.")
    ] = "logwitness",
    seed: options.Seed = 0,
    llm: options.Llm = "auto",
    classifier: options.Classifier = "auto",
    no_llm: options.NoLlm = False,
    no_memory: options.NoMemory = False,
    no_planning: options.NoPlanning = False,
    swarm: options.Swarm = False,
    format: options.Format = "text",
    plot: Annotated[Path | None, option(OUTPUT, "Draw the figures, as .png, .svg or .pdf.", metavar="FILE")] = None,
) -> None:
    """Score the answers on labelled incidents, or watch on the simulator. Your ledger and audit log are not touched."""
    if corpus:
        _on_corpus(corpus, every, "none" if no_llm else llm, classifier, format)
        return
    from logwitness.cli.agents import Brain
    from logwitness.cli.progress import progress_bars
    from logwitness.config import load_settings
    from logwitness.evaluation import plots, scores
    from logwitness.memory.ledger import Ledger
    from logwitness.watch.simulated import SIMULATED_POLICY

    if plot:
        plots.check_target(plot)
    trial = scores.Trial(
        scenario=scenario.lower(), episodes=episodes, max_incidents=max_incidents, seed=seed, agent=agent
    )
    brain = Brain(Request(llm="none" if no_llm else llm, classifier=classifier), not no_memory, not no_planning, swarm)
    with ExitStack() as resources:
        scratch = Path(resources.enter_context(tempfile.TemporaryDirectory()))
        ledger = resources.enter_context(closing(Ledger(None)))
        watcher = brain.open(load_settings(), ledger, SIMULATED_POLICY, scratch, resources)
        result = scores.evaluate(trial, watcher, resources.enter_context(progress_bars()))
    print(result.model_dump_json(indent=2) if format == "json" else _as_text(result))
    if plot:
        plots.draw(result, plot)


def _on_corpus(part: Literal["locked", "open"], every: int, llm: str, classifier: str, format: str) -> None:
    from logwitness.app import answer
    from logwitness.cli.progress import progress_bars
    from logwitness.config import load_settings
    from logwitness.corpus.parts import read_part
    from logwitness.evaluation.corpus import judgements, summed
    from logwitness.execution.llm.ladder import Ladder

    settings, incidents, judged = load_settings(), list(read_part(part))[::every], []
    with closing(Ladder(llm, settings)) as ladder, progress_bars() as progress:
        for one in judgements(
            incidents, lambda asked: answer(replace(asked, llm=llm, classifier=classifier), settings, ladder=ladder)
        ):
            judged.append(one)
            progress("Asking", len(judged), len(incidents))
    scores = summed(incidents, judged)
    seen = "The ranker was trained on these, so this is no measure of its accuracy.\n" * (part == "open")
    print(scores.model_dump_json(indent=2) if format == "json" else f"{seen}{scores}")


def _as_text(scores: "Scores") -> str:
    def row(label: str, name: str, style: str, unit: str = "") -> str:
        value, interval = getattr(scores, name), scores.intervals.get(name)
        if value is None or (scores.incidents == scores.incurable and "%" in style):
            return f"{label:<34}       -"
        between = f"   {interval[0]:{style}} to {interval[1]:{style}}{unit}" if interval else ""
        return f"{label:<34}{f'{value:{style}}{unit}':>8}{between}"

    switches = {"memory": scores.memory, "planning": scores.planning, "swarm": scores.swarm}
    used = ", ".join([*(f"{name} {'on' if on else 'off'}" for name, on in switches.items()), f"llm {scores.llm}"])
    used = "restarting whatever logged the error" if scores.agent == "restart" else used
    lookalikes = f" and {scores.lookalikes} harmless look-alikes" if scores.lookalikes else ""
    return "\n".join(
        [
            f"{scores.scenario}: {scores.incidents} incidents{lookalikes} in {scores.episodes} episodes ({used})",
            f"{'':<42}   95% interval",
            row("Recovered", "success_rate", ".1%"),
            row("Right action first", "tool_accuracy", ".1%"),
            row("MTTR", "mttr", ".0f", " s"),
            row("MTTR, remedy not the obvious one", "mttr_not_obvious", ".0f", " s"),
            row("False alarms", "false_alarms", ".0f"),
            row("Missed", "missed", ".0f"),
            *([row(f"Handed over, of {scores.incurable} incurable", "handed_over", ".0f")] if scores.incurable else []),
            row("Harmful actions", "harmful_actions", ".0f"),
            row("Wrong containments", "wrong_containments", ".0f"),
            row("Actions with no fault", "needless_actions", ".0f"),
            *(f"Note: {said}" for said in scores.fallbacks),
        ]
    )
