"""The Python API, and the one entry point that every way in calls."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Literal, get_args

from logwitness.config import Settings, load_settings
from logwitness.domain.report import Domain, Mode, Report, Step
from logwitness.domain.request import DEFAULT_QUESTION, DEFAULT_THRESHOLD, Request
from logwitness.errors import InputError
from logwitness.execution.llm.ladder import Ladder
from logwitness.graph.ahead import head_start
from logwitness.graph.loading import load_graph

PathLike = str | os.PathLike[str]

# A question is a sentence or a pasted alert. Anything longer is a log, and belongs in --current-logs.
LONGEST_QUESTION = 4000


def diagnose(
    query: str = DEFAULT_QUESTION,
    *,
    compare: tuple[PathLike, PathLike] | None = None,
    current_logs: PathLike | Sequence[PathLike] = (),
    since: str | None = None,
    until: str | None = None,
    timezone: str | None = None,
    encoding: str | None = None,
    ignore: PathLike | None = None,
    definitions: PathLike | Sequence[PathLike] = (),
    mode: Mode = "react",
    domain: Domain = "runtime",
    llm: str = "auto",
    classifier: PathLike = "auto",
    threshold: float = DEFAULT_THRESHOLD,
    engine: Literal["local", "ray"] = "local",
    baseline_offset: str | None = None,
    metrics: str | Sequence[str] = (),
    on_step: Callable[[Step], None] | None = None,
) -> Report:
    """Answer a question about logs. Each argument means what the flag of the same name does.

    Raises `LogwitnessError` for bad input, or for a named model that is not available.
    """
    sides = _paths(compare or ())
    if len(sides) not in (0, 2):
        raise InputError("compare takes two paths: the healthy logs, then the incident's")
    request = Request(
        query=query,
        compare=(sides[0], sides[1]) if sides else None,
        current_logs=_paths(current_logs),
        since=since,
        until=until,
        timezone=timezone,
        encoding=encoding,
        ignore=None if ignore is None else Path(ignore),
        definitions=tuple(map(Path, _paths(definitions))),
        mode=mode,
        domain=domain,
        llm=llm,
        classifier=os.fspath(classifier),
        threshold=threshold,
        engine=engine,
        baseline_offset=baseline_offset,
        metrics=_paths(metrics),
    )
    return answer(request, load_settings(), on_step=on_step)


def answer(
    request: Request,
    settings: Settings,
    *,
    on_step: Callable[[Step], None] | None = None,
    progress: Callable[[str, int, int], None] | None = None,
    ladder: Ladder | None = None,
    only_question: bool = False,
) -> Report:
    """Run one request through the graph. `only_question` says that this process will answer no other."""
    check_request(request)
    with ExitStack() as resources:
        ladder = ladder or resources.enter_context(closing(Ladder(request.llm, settings, progress)))
        if not request.show_prompt:
            ladder.check()
        ahead = head_start(request, settings, resources, progress) if only_question else None
        load_graph()
        from logwitness.graph.running import run_graph
        from logwitness.nodes.state import Context

        if ahead is None:
            return run_graph({"request": request}, Context(settings, ladder, progress, resources), on_step)
        context = Context(settings, ladder, progress, resources, network=ahead.network)
        return run_graph({"request": request, "case": ahead.case}, context, on_step, ahead.began)


def _paths(given: PathLike | Sequence[PathLike]) -> tuple[str, ...]:
    return (os.fspath(given),) if isinstance(given, str | os.PathLike) else tuple(os.fspath(path) for path in given)


def check_request(request: Request) -> None:
    """Refuse what cannot be answered, before any log is read."""
    if not request.query.strip():
        raise InputError("the question is empty")
    if len(request.query) > LONGEST_QUESTION:
        raise InputError(f"the question is over {LONGEST_QUESTION:,} characters; give logs with --current-logs")
    if not 0 <= request.threshold <= 1:
        raise InputError(f"the threshold must be between 0 and 1, not {request.threshold}")
    choices = {"mode": get_args(Mode), "domain": get_args(Domain), "engine": ("local", "ray")}
    for name, allowed in choices.items():
        if getattr(request, name) not in allowed:
            raise InputError(f"{name} must be one of {', '.join(allowed)}, not {getattr(request, name)!r}")
    if request.classifier_folder and not request.classifier_folder.is_dir():
        raise InputError(
            f"--classifier {request.classifier}: no such folder; give one from `logwitness train`, or none"
        )
