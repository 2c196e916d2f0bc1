"""The features of a candidate by itself. They find the symptom, and the ranker sees them too."""

import math
from datetime import datetime

from logwitness.analysis.detect.candidate import Candidate
from logwitness.analysis.detect.peers import peers_in
from logwitness.analysis.rank.feature import Features, nearness
from logwitness.analysis.rank.scene import Scene

TRAITS = Features[Scene]()
_LEVELS = {"debug": 0, "info": 1, None: 2, "warning": 2, "error": 3, "critical": 4}
_WORTH = {"cause": 2, "failure": 1, "change": 0.5, "harmless": -1, "recovery": -1}
# Stands for a distance where there is nothing to measure it to: e to this is about two weeks of seconds.
FAR = 14.0


@TRAITS.add(1, "the line states a reason")
def states_cause(one: Candidate, scene: Scene) -> float:
    return scene.roles[one].cause


@TRAITS.add(1, "the line announces a change that can break things")
def announces_trigger(one: Candidate, scene: Scene) -> float:
    return scene.roles[one].trigger


@TRAITS.add(0)
def reports_failure(one: Candidate, scene: Scene) -> float:
    return scene.roles[one].symptom


@TRAITS.add(-1)
def is_aside(one: Candidate, scene: Scene) -> float:
    return scene.roles[one].aside


@TRAITS.add(-1)
def is_ordinary(one: Candidate, scene: Scene) -> float:
    return scene.roles[one].ordinary + scene.roles[one].recovery


@TRAITS.add(0)
def announces_change(one: Candidate, scene: Scene) -> float:
    return scene.roles[one].change


@TRAITS.add(1)
def level(one: Candidate, _: Scene) -> float:
    return _LEVELS[one.record.level] if one.record and not one.is_absence else 1


@TRAITS.add(0)
def alarm(one: Candidate, _: Scene) -> float:
    return one.is_alarming + one.is_severe


@TRAITS.add(0)
def http_status(one: Candidate, _: Scene) -> float:
    return (one.record.status or 0) // 100 if one.record else 0


@TRAITS.add(0)
def record_lines(one: Candidate, _: Scene) -> float:
    return math.log1p(one.record.end_line - one.record.line) if one.record else 0


@TRAITS.add(1, "it is a well-known fault", least=1)
def known_fault(one: Candidate, scene: Scene) -> float:
    if not scene.catalogue.messages:
        return 0.75  # With no catalogue, it does not count against a line that it is unknown.
    return _WORTH.get(one.known.role, 0) if one.known else 0


@TRAITS.add(0)
def known_symptom(one: Candidate, _: Scene) -> float:
    return one.known is not None and one.known.role == "symptom"


@TRAITS.add(1, "the healthy logs never show it")
def is_new(one: Candidate, _: Scene) -> float:
    return one.kind == "new" and not one.course.healthy_siblings


@TRAITS.add(-1)
def healthy_share(one: Candidate, _: Scene) -> float:
    like = one.course.healthy + one.course.healthy_siblings
    return like / (like + one.count + one.course.earlier or 1)


@TRAITS.add(0)
def value_changed(one: Candidate, _: Scene) -> float:
    return {"value": 1, "slow": 2}.get(one.kind, 0)


@TRAITS.add(0)
def is_absence(one: Candidate, _: Scene) -> float:
    return one.is_absence


@TRAITS.add(0)
def repeats(one: Candidate, _: Scene) -> float:
    return math.log1p(one.count)


@TRAITS.add(1, "it began after a calm stretch", least=1.5)
def rise(one: Candidate, _: Scene) -> float:
    return math.log1p(max(0.0, one.course.rise))


@TRAITS.add(-1)
def seen_earlier(one: Candidate, _: Scene) -> float:
    earlier = one.course.earlier + one.course.earlier_siblings
    return earlier / (earlier + one.count or 1)


@TRAITS.add(0)
def siblings(one: Candidate, _: Scene) -> float:
    return math.log1p(one.course.siblings)


@TRAITS.add(0)
def begins(one: Candidate, scene: Scene) -> float:
    return _share_of_logs(one, scene, one.time, one.record.line if one.record else 0)


@TRAITS.add(0)
def lasts(one: Candidate, scene: Scene) -> float:
    return ends(one, scene) - begins(one, scene)


@TRAITS.add(0)
def ends(one: Candidate, scene: Scene) -> float:
    return _share_of_logs(one, scene, one.last, one.course.last_line or (one.record.line if one.record else 0))


@TRAITS.add(0)
def lines_after(one: Candidate, scene: Scene) -> float:
    """How far its file goes on after it: a program's last words often say why it died."""
    file = scene.comparison.extent.files.get(one.record.file) if one.record else None
    return math.log1p(max(0, file.lines - one.record.end_line)) if file and one.record else FAR


@TRAITS.add(1, "it has the words of the question", least=1)
def matches_question(one: Candidate, scene: Scene) -> float:
    subject = scene.subject
    named = {*(one.words & subject.words), *(one.names & subject.things), *one.tokens.intersection(subject.names)}
    exact = bool(one.ids & subject.ids) or bool(one.record and one.record.status in subject.statuses)
    return sum(map(scene.links.weight, sorted(named))) + 2 * exact


@TRAITS.add(1, "it is from the service that you asked about")
def service_asked_about(one: Candidate, scene: Scene) -> float:
    families = scene.subject.families
    return (1 if one.family in families or one.blames in families else -1) if families else 0


@TRAITS.add(1, "it began about the time that you named")
def near_asked_time(one: Candidate, scene: Scene) -> float:
    delays = [(one.time - asked).total_seconds() for asked in scene.comparison.extent.asked if one.time]
    return max((2 * nearness(delay * (1 if delay < 0 else 1.5), 600) - 1 for delay in delays), default=0.0)


@TRAITS.add(1)
def stands_out(one: Candidate, scene: Scene) -> float:
    """Its share of all that speaks of a failure. Alone in quiet logs, a line has no rival."""
    return scene.loudness(one) ** 2 / sum(scene.loudness(other) ** 2 + 1e-6 for other in scene.loudest)


@TRAITS.add(1, "other trouble began at the same time", least=0.7)
def company(one: Candidate, scene: Scene) -> float:
    return sum(scene.loudness(o) * nearness(scene.links.delay(one, o), 15) for o in scene.loudest if o is not one)


@TRAITS.add(1, "other alarming lines speak of the same thing", least=0.7)
def linked_company(one: Candidate, scene: Scene) -> float:
    others = (other for other in scene.loudest[:8] if other is not one and other.selector != one.selector)
    return sum(scene.loudness(other) for other in others if scene.links.between(one, other).is_specific)


@TRAITS.add(1, "other errors have the same request id")
def request_company(one: Candidate, scene: Scene) -> float:
    return sum(other.is_alarming for other in scene.with_ids_of(one))


@TRAITS.add(1, "its stack trace ends in the program's own code")
def own_trace(one: Candidate, _: Scene) -> float:
    record = one.record
    return bool(record and record.heading and not one.is_absence and one.blames is None and not peers_in(record))


@TRAITS.add(0)
def trouble_above(one: Candidate, scene: Scene) -> float:
    return scene.neighbours[one][0]


@TRAITS.add(1)
def trouble_below(one: Candidate, scene: Scene) -> float:
    return scene.neighbours[one][1]


@TRAITS.add(-1)
def recovers(one: Candidate, scene: Scene) -> float:
    """Whether its service said, soon after its last line, that all was well again."""
    length = (one.last - one.time).total_seconds() if one.last and one.time else 0.0
    delays = ((other, scene.links.delay(one, other)) for other in scene.recoveries if other.service == one.service)
    later = (scene.roles[other].recovery * nearness(delay, 30) for other, delay in delays if (delay or 0) > length)
    return max(later, default=0.0)


@TRAITS.add(1, "it is in the step that failed", least=1)
def in_failed_step(one: Candidate, scene: Scene) -> float:
    if (run := scene.run_of(one)) is None or one.record is None or run.outcome == "unfinished":
        return 0
    at = next((at for at, step in enumerate(run.failed_steps) if step.start <= one.record.line <= step.stop), None)
    # A later step often fails only because the first one did.
    return -1 if at is None else -0.5 if at else 1


@TRAITS.add(-1)
def marks_course(one: Candidate, scene: Scene) -> float:
    """Whether it is a run's own note of a step's start or end."""
    run = scene.run_of(one)
    return bool(run and one.record and one.record.line == one.record.end_line and one.record.line in run.marked)


@TRAITS.add(0)
def lines_to_failure(one: Candidate, scene: Scene) -> float:
    """How far above the next line that sums up a failure, or the end of the failed step, it is."""
    if (run := scene.run_of(one)) is None or (record := one.record) is None:
        return FAR
    end = min((line for line in run.failure_lines if line >= record.line), default=None)
    return FAR if end is None else math.log1p(max(end - record.end_line, end > record.line))


def _share_of_logs(one: Candidate, scene: Scene, time: datetime | None, line: int) -> float:
    extent = scene.comparison.extent
    file = extent.files.get(one.record.file) if one.record else None
    if time and extent.start and extent.end and extent.end > extent.start and not scene.run_of(one):
        return (time - extent.start) / (extent.end - extent.start)
    return line / file.lines if file else 0.5
