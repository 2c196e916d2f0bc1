"""`logwitness swarm`: look at, test and train the jury."""

import json
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Annotated

import typer

from logwitness.analysis.redaction import safe
from logwitness.cli import options
from logwitness.cli.options import described, new_app, option
from logwitness.cli.progress import progress_bars
from logwitness.config import Settings, load_settings

if TYPE_CHECKING:
    from logwitness.swarm.records import Record

app = new_app("Show, check or train the jury that votes on blocks and isolations under `watch --swarm`.")

Episodes = Annotated[
    int, option(None, "Simulated episodes of ten cases; a third are held out.", metavar="N", min=2, max=1000)
]
_CHECK_VOTES = 51
_HOLD_OUT_EVERY = 3


@app.command(**described("logwitness swarm status"))
def status(format: options.Format = "text") -> None:
    """Show the agents of each running swarm."""
    from logwitness.swarm.jury import running

    swarms = running(load_settings().home)
    if format == "json":
        print(json.dumps({"swarms": [swarm.model_dump() for swarm in swarms]}, indent=2))
        return
    for swarm in swarms:
        print(f"Policy {swarm.policy}, threat level {swarm.threat}" + (", emergency mode" if swarm.emergency else ""))
        print(f"{'AGENT':<16}{'ROLE':<13}{'STATUS':<11}{'UPTIME':>8}{'SCORE':>7}  LAST ACTION")
        for a in swarm.agents:
            print(
                f"{a.id:<16}{a.role:<13}{a.status:<11}{a.uptime:>7.0f}s{a.anomaly_score:>7.2f} "
                f" {safe(a.last_action, 80)}"
            )
    if not swarms:
        print("No swarm is running. Start one with: logwitness watch --swarm LOGS")


@app.command(**described("logwitness swarm check"))
def check(format: options.Format = "text") -> None:
    """Start a swarm of its own, and put made-up cases to it over gRPC and ZeroMQ. Exits 1 if a vote goes missing."""
    from logwitness.domain.action import Plan
    from logwitness.domain.dossier import Dossier
    from logwitness.swarm.jury import convene

    plan, seconds, whole = Plan(id="check", incident="check", reason=""), [], True
    with tempfile.TemporaryDirectory() as scratch, convene(load_settings(), Path(scratch)) as jury:
        agents = len(jury.link.status().agents)
        for turn in range(_CHECK_VOTES):
            began, dossier = time.perf_counter(), Dossier(action="block_ip", subject="192.0.2.1", payload=True)
            advice = jury.advise(plan, dossier, datetime.fromtimestamp(3600 * turn, UTC))
            seconds.append(time.perf_counter() - began)
            whole &= sum(vote.reason != "expired" for vote in advice.votes) == agents
    milliseconds = round(1000 * median(seconds), 1)
    if format == "json":
        print(json.dumps({"ok": whole, "agents": agents, "median_vote_ms": milliseconds}))
    else:
        print(f"gRPC     the swarm answered on its Unix socket, with {agents} agents ready")
        print(
            f"ZeroMQ   {'every' if whole else 'NOT every'} agent voted in "
            f"{_CHECK_VOTES} ballots; median {milliseconds} ms"
        )
    if not whole:
        raise typer.Exit(1)


@app.command(**described("logwitness swarm train --episodes 30"))
def train(
    episodes: Episodes = 15,
    iterations: Annotated[int, option(None, "Rounds of PPO.", metavar="N", min=1, max=10_000)] = 20,
    output: Annotated[
        Path | None, option(None, "Also write the policy here, promoted or not.", "--output", "-o", metavar="FILE")
    ] = None,
    seed: options.Seed = 0,
    format: options.Format = "text",
) -> None:
    """Train a policy for each role with RLlib. It is promoted only if it beats the current one on held-out cases."""
    from logwitness.training.swarm import reinforcement

    reinforcement.require_extra()
    settings = load_settings()
    with progress_bars() as progress:
        result = reinforcement.train(
            settings.home, *_cases(settings, episodes, seed, progress), iterations, seed, progress, output
        )
    if format == "json":
        print(result.model_dump_json(indent=2))
        return
    print(f"Mean reward on {result.held_out} held-out cases, after training on {result.cases}:")
    for name in ("random", "hand_written", "current", "trained"):
        print(f"  {name.replace('_', '-'):<14}{getattr(result, name):+.3f}")
    print(
        f"Promoted as {result.promoted}; `swarm rollback` goes back."
        if result.promoted
        else "Not promoted: it is no better."
    )


@app.command(**described("logwitness swarm rollback"))
def rollback() -> None:
    """Go back to the policy before the current one."""
    from logwitness.swarm.promotions import roll_back

    print(f"The policy is {roll_back(load_settings().home).name} again, from the next `watch --swarm` on.")


@app.command(**described("logwitness swarm finetune --model qwen3b --output adapter"))
def finetune(
    output: Annotated[Path, option(None, "The folder for the adapter.", "--output", "-o", metavar="DIR")],
    model: Annotated[str, option(None, "phi3, qwen3b, a name on the hub, or a folder.", metavar="NAME")] = "phi3",
    episodes: Episodes = 15,
    steps: Annotated[int, option(None, "Training steps of four cases.", metavar="N", min=1, max=10**6)] = 100,
    seed: options.Seed = 0,
    format: options.Format = "text",
) -> None:
    """Fine-tune a language model on the decision records with LoRA, in 4 bits where the hardware allows."""
    from logwitness.training.swarm import finetuning, reinforcement

    reinforcement.require_extra()
    with progress_bars() as progress:
        result = finetuning.finetune(
            model, *_cases(load_settings(), episodes, seed, progress), output, steps, seed, progress
        )
    said = f"The held-out loss went from {result.loss_before} to {result.loss_after}. "
    said += f"LOGWITNESS_JURY_ADAPTER={output} has a juror vote by it."
    print(result.model_dump_json(indent=2) if format == "json" else safe(said))


def _cases(
    settings: Settings, episodes: int, seed: int, progress: Callable[[str, int, int], None]
) -> tuple[list["Record"], list["Record"]]:
    """The cases to train on and those held out: whole simulated episodes, and the user's own recorded ones."""
    from logwitness.evaluation.dossiers import simulated_records
    from logwitness.swarm.audit import AuditLog
    from logwitness.swarm.records import recorded

    own, seeds = recorded(AuditLog(settings.home)), range(seed * 1000, seed * 1000 + episodes)
    held = seeds[::_HOLD_OUT_EVERY]
    training = simulated_records((one for one in seeds if one not in held), settings, progress)
    training += [record for place, record in enumerate(own) if place % _HOLD_OUT_EVERY]
    return training, simulated_records(held, settings, progress) + own[::_HOLD_OUT_EVERY]
