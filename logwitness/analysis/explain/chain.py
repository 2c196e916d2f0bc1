"""The way from a cause to what people saw."""

from logwitness.analysis.detect.candidate import Candidate
from logwitness.analysis.phrases import lasting
from logwitness.analysis.rank.links import Link
from logwitness.analysis.rank.ranking import Ranking

MOST_LINKS = 5


def effects(cause: Candidate, ranking: Ranking) -> list[tuple[Candidate, str]]:
    """The first trouble of each service after the cause, each with what ties it on. A failed request comes last."""
    steps: dict[tuple[str, bool], tuple[Candidate, str]] = {}
    for one in ranking.trouble.members:
        answered = bool(one.record and one.record.status)
        if _is_same_failure(cause, one, ranking) or one.is_absence or not ranking.links.between(cause, one).precedes:
            continue
        if (one.service, answered) not in steps:
            reached = [cause, *(step for step, _ in steps.values())]
            ties = filter(None, (_tie(earlier, one, ranking.links.between(earlier, one)) for earlier in reached))
            steps[one.service, answered] = one, ", ".join(filter(None, (next(ties, ""), _delay(cause, one))))
    found = list(steps.values())
    return found if len(found) < MOST_LINKS else [*found[: MOST_LINKS - 2], last_seen(found)]


def last_seen(steps: list[tuple[Candidate, str]]) -> tuple[Candidate, str]:
    """The step nearest to the people who noticed: a failed request if there is one, or else the last."""
    return next((step for step in steps if step[0].record and (step[0].record.status or 0) >= 500), steps[-1])


def _is_same_failure(cause: Candidate, other: Candidate, ranking: Ranking) -> bool:
    """Whether it is another line of the cause's own report, and no effect of it."""
    roles = ranking.scene.roles[other]
    return other.record == cause.record or (other.service == cause.service and roles.origin > roles.symptom)


def _tie(cause: Candidate, effect: Candidate, link: Link) -> str:
    if link.ids:
        return f"same id {min(link.ids)}"
    if link.name_weight >= 0.5:
        return f"both name {link.name.replace(':', 'port ')}"
    if link.is_blamed:
        return f"it points to {cause.service}"
    return f"{cause.service} names it" if link.names_it else ""


def _delay(cause: Candidate, effect: Candidate) -> str:
    if not (cause.time and effect.time):
        return "later in the logs"
    seconds = (effect.time - cause.time).total_seconds()
    return f"{lasting(seconds)} after the cause" if seconds >= 1 else "at the same time as the cause"
