"""`logwitness watch`: follow logs, diagnose each incident, and plan or make its repair."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from logwitness.cli import options
from logwitness.cli.options import ACTING, INPUT, OUTPUT, described, new_app, option
from logwitness.domain.request import DEFAULT_THRESHOLD, Request

app = new_app()


@app.command(
    **described(
        "logwitness watch --demo-learning",
        "logwitness watch --scenario mixed --max-events 3000",
        "logwitness watch /var/log/nginx journal:shop --baseline healthy",
        "logwitness watch /var/log --system supervisor --approve ask",
        "logwitness watch k8s:shop --approve auto --allow restart_service:web",
    )
)
def watch(
    logs: Annotated[
        list[str] | None, typer.Argument(help="Files, folders, globs, -, journal:[UNIT], k8s:NAMESPACE or stores.")
    ] = None,
    current_logs: Annotated[list[str] | None, option(INPUT, "The same as LOGS. Repeatable.", metavar="LOGS")] = None,
    baseline: Annotated[str | None, option(INPUT, "Healthy logs, or a saved baseline.", metavar="HEALTHY")] = None,
    baseline_offset: options.BaselineOffset = None,
    metric: options.Metrics = None,
    from_start: Annotated[bool, option(INPUT, "Read what the files already hold, too.", "--from-start")] = False,
    limit: Annotated[
        list[str] | None, option(INPUT, "A metric's threshold, as in cpu_percent=80. Repeatable.", metavar="NAME=N")
    ] = None,
    max_events: Annotated[int | None, option(INPUT, "Stop after this many lines.", metavar="N", min=1)] = None,
    timezone: options.Timezone = None,
    ignore: options.Ignore = None,
    definitions: options.Definitions = None,
    scenario: Annotated[
        str | None, option(INPUT, "Simulate: normal, mixed, all or another scenario.", metavar="NAME")
    ] = None,
    demo_learning: Annotated[
        bool, option(INPUT, "Simulate a fault twice: the first repair fails, and is not repeated.", "--demo-learning")
    ] = False,
    seed: options.Seed = 0,
    tick: Annotated[
        float, option(INPUT, "Real seconds for each ten simulated ones.", metavar="SECONDS", min=0, max=3600)
    ] = 0.2,
    llm: options.Llm = "auto",
    classifier: options.Classifier = "auto",
    threshold: options.Threshold = DEFAULT_THRESHOLD,
    no_llm: options.NoLlm = False,
    no_memory: options.NoMemory = False,
    no_planning: options.NoPlanning = False,
    approve: Annotated[
        Literal["dry-run", "ask", "auto"] | None,
        option(ACTING, "Who approves an action. Default: dry-run, and auto in the simulator."),
    ] = None,
    allow: Annotated[
        list[str] | None, option(ACTING, "An action that may be taken. Repeatable.", metavar="ACTION[:TARGET]")
    ] = None,
    protect: options.Protect = None,
    per_hour: Annotated[int | None, option(ACTING, "The most actions in an hour. Default: 6.", metavar="N")] = None,
    cool_down: Annotated[
        float | None, option(ACTING, "The wait before an action is repeated. Default: 300.", metavar="SECONDS")
    ] = None,
    system: Annotated[
        str | None,
        option(
            ACTING, "systemd, supervisor[:PATH] or k8s:NAMESPACE. Default: where the logs are from.", metavar="NAME"
        ),
    ] = None,
    swarm: options.Swarm = False,
    format: options.Format = "text",
    show_logs: Annotated[bool, option(OUTPUT, "Print each line as it arrives.", "--show-logs")] = False,
    write_logs: Annotated[Path | None, option(OUTPUT, "Keep the simulator's logs and metrics.", metavar="DIR")] = None,
    notify: options.Notify = None,
    dashboard_url: options.DashboardUrl = None,
    trace_file: options.TraceFile = None,
    verbose: options.Verbose = False,
) -> None:
    """Follow logs, diagnose each incident, and plan or make its repair. Ctrl-C stops."""
    from logwitness.cli.agents import Brain
    from logwitness.cli.watch_view import Showing
    from logwitness.cli.watching import Allowed, Watched, run_watch

    request = Request(
        timezone=timezone,
        ignore=ignore,
        definitions=tuple(definitions or ()),
        llm="none" if no_llm else llm,
        classifier=classifier,
        threshold=threshold,
        baseline_offset=baseline_offset,
        metrics=tuple(metric or ()),
    )
    sources = (*(logs or ()), *(current_logs or ()))
    run_watch(
        Watched(sources, baseline, from_start, tuple(limit or ()), max_events, scenario, demo_learning, seed, tick),
        Brain(request, memory=not no_memory, planning=not no_planning, swarm=swarm),
        Allowed(approve, tuple(allow or ()), tuple(protect or ()), per_hour, cool_down, system),
        Showing(format == "json", show_logs, verbose, trace_file, write_logs, tuple(notify or ()), dashboard_url),
    )
