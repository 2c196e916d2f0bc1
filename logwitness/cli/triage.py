"""`logwitness triage`: serve or play the OpenEnv triage environment."""

from contextlib import ExitStack, closing
from importlib.util import find_spec
from typing import Annotated, Literal

from logwitness.analysis.redaction import safe
from logwitness.cli import options
from logwitness.cli.options import ANSWERING, INPUT, described, new_app, option
from logwitness.cli.progress import progress_bars
from logwitness.config import load_settings
from logwitness.errors import missing_extra

app = new_app("Serve or play the OpenEnv environment in which agents practise log triage.")


@app.command(**described("logwitness triage serve", "curl -X POST localhost:7860/reset"))
def serve(host: options.Host = "127.0.0.1", port: options.Port = 7860) -> None:
    """Serve the environment. It holds only simulated logs, and asks for no token."""
    if not find_spec("openenv"):
        raise missing_extra("triage", "logwitness triage serve")
    from logwitness.cli.listening import listen
    from logwitness.triage.server import create_app

    listen(create_app(), host, port, "The triage environment")


@app.command(**described("logwitness triage run --episodes 20", "logwitness triage run --agent random --format json"))
def run(
    agent: Annotated[Literal["logwitness", "llm", "random"], option(ANSWERING, "Who plays.")] = "logwitness",
    llm: options.Llm = "none",
    task: Annotated[str | None, option(INPUT, "One task. Default: all three.", metavar="NAME")] = None,
    episodes: Annotated[int, option(INPUT, "How many of each task.", metavar="N", min=1, max=100_000)] = 10,
    seed: options.Seed = 0,
    families: Annotated[
        Literal["all", "tuned", "held-out"], option(INPUT, "The messages that logwitness was tuned on, or the others.")
    ] = "all",
    format: options.Format = "text",
) -> None:
    """Play episodes, and print each task's mean score."""
    from logwitness.triage.baselines import Guesser, PlainModel
    from logwitness.triage.entrant import Entrant
    from logwitness.triage.playing import Player, tournament
    from logwitness.triage.tasks import TASKS, task_named

    settings, tasks = load_settings(), [task_named(task)] if task else list(TASKS.values())
    with ExitStack() as resources:
        player: Player = Guesser(seed)
        if agent == "llm":
            player = resources.enter_context(closing(PlainModel(settings)))
        elif agent == "logwitness":
            player = resources.enter_context(closing(Entrant(settings, llm)))
        progress = resources.enter_context(progress_bars())
        results = tournament(agent, player, tasks, range(seed, seed + episodes), families, progress)
    if format == "json":
        print(results.model_dump_json(indent=2))
        return
    print(f"{agent}, {episodes} episodes from seed {seed}\n{'TASK':<22}{'SCORE':>6}{'LOWEST':>8}")
    for name, score in results.scores.items():
        print(f"{name:<22}{score:>6.3f}{results.lowest[name]:>8.3f}")
    for failure in results.failures:
        print(safe(f"Ended early: {failure}", 300))
