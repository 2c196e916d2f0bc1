"""The features of a candidate that relate it to the symptom. They hold for programs that nobody has met."""

import math

from logwitness.analysis.detect.candidate import Candidate
from logwitness.analysis.rank.feature import Features, nearness, signed_log
from logwitness.analysis.rank.scene import Trouble

RELATIONS = Features[Trouble]()


@RELATIONS.add(1)
def part_of_trouble(one: Candidate, trouble: Trouble) -> float:
    return trouble.chance[one]


@RELATIONS.add(1, "no other line of the failure gives a clearer reason", least=0.01)
def clearest_reason(one: Candidate, trouble: Trouble) -> float:
    others = (weight for rival, weight in trouble.rivals.items() if rival is not one)
    return trouble.chance[one] * trouble.scene.roles[one].origin - max(others, default=0.0)


@RELATIONS.add(0)
def lead_on_onset(one: Candidate, trouble: Trouble) -> float:
    return signed_log((trouble.onset and trouble.scene.links.delay(one, trouble.onset)) or 0.0)


@RELATIONS.add(0)
def lead_on_symptom(one: Candidate, trouble: Trouble) -> float:
    return signed_log((trouble.symptom and trouble.scene.links.delay(one, trouble.symptom)) or 0.0)


@RELATIONS.add(1, "it comes before the failures", least=0.7)
def precedes(one: Candidate, trouble: Trouble) -> float:
    return trouble.explained(one, lambda link: link.precedes) + trouble.shares.get(one, 0.0)


@RELATIONS.add(1, "the failures follow it at once", least=0.4)
def just_before(one: Candidate, trouble: Trouble) -> float:
    return trouble.explained(one, lambda link: link.precedes * nearness(link.delay, 5))


@RELATIONS.add(1, "the failures follow it within minutes")
def shortly_before(one: Candidate, trouble: Trouble) -> float:
    return trouble.explained(one, lambda link: link.precedes * nearness(link.delay, 180))


@RELATIONS.add(1, "it has the same id as a later failure", least=0.2)
def shares_id(one: Candidate, trouble: Trouble) -> float:
    return trouble.explained(one, lambda link: bool(link.ids) and link.precedes)


@RELATIONS.add(1, "it names the same thing as the failures", least=0.2)
def shares_name(one: Candidate, trouble: Trouble) -> float:
    return trouble.explained(one, lambda link: link.name_weight)


@RELATIONS.add(1, "it speaks of the same thing as the failures", least=1)
def shares_words(one: Candidate, trouble: Trouble) -> float:
    return trouble.explained(one, lambda link: min(3.0, link.words))


@RELATIONS.add(1, "a later error gives a reason in the same terms")
def foretells_reason(one: Candidate, trouble: Trouble) -> float:
    links = ((trouble.scene.links.between(one, o), weight) for o, weight in trouble.rivals.items() if o is not one)
    return max((w * min(3.0, link.words + 2 * link.name_weight) for link, w in links if link.precedes), default=0.0)


@RELATIONS.add(0)
def same_service(one: Candidate, trouble: Trouble) -> float:
    return trouble.explained(one, lambda link: link.same_service) + trouble.shares.get(one, 0.0)


@RELATIONS.add(1, "the failing services call its service", least=0.3)
def is_blamed(one: Candidate, trouble: Trouble) -> float:
    return trouble.explained(one, lambda link: max(link.is_blamed, 0.5 * link.is_supplier))


@RELATIONS.add(1, "it names the service that failed", least=0.3)
def names_victim(one: Candidate, trouble: Trouble) -> float:
    blamed = (share for other, share in trouble.shares.items() if other.blames in one.tokens and other is not one)
    return max(trouble.explained(one, lambda link: link.names_it), sum(blamed))


@RELATIONS.add(1, "it ends when the symptom does")
def ends_with_symptom(one: Candidate, trouble: Trouble) -> float:
    symptom = trouble.symptom
    if one.count < 2 or symptom is None or not (one.last and symptom.last and symptom.time):
        return 0.0
    return nearness((one.last - symptom.last).total_seconds(), 1 + (symptom.last - symptom.time).total_seconds() / 5)


@RELATIONS.add(-1)
def follows_trouble(one: Candidate, trouble: Trouble) -> float:
    earlier = {other: trouble.chance[other] for other in trouble.shares}
    return trouble.preceded(one, earlier, lambda link: 1.0 if link.is_specific else 0.6 if link.same_service else 0.3)


@RELATIONS.add(-1)
def follows_reason(one: Candidate, trouble: Trouble) -> float:
    return trouble.preceded(one, trouble.rivals, lambda link: 1.0 if link.is_specific or link.same_service else 0.6)


@RELATIONS.add(-1)
def follows_same_request(one: Candidate, trouble: Trouble) -> float:
    return trouble.preceded(
        one, {other: trouble.chance[other] for other in trouble.shares}, lambda link: bool(link.ids)
    )


@RELATIONS.add(-1)
def points_elsewhere(one: Candidate, trouble: Trouble) -> float:
    """1 for a line that reports on another service, and 2 if the logs of that service are missing."""
    return 0 if one.blames is None else 1 + trouble.scene.comparison.extent.lacks(one.blames)


@RELATIONS.add(-1)
def is_second_hand(one: Candidate, trouble: Trouble) -> float:
    """How clearly the service that it reports on gave a reason of its own, no later than this line."""
    scene = trouble.scene
    theirs = (other for other in scene.candidates if other.family == one.blames) if one.blames else ()
    return max((scene.roles[other].origin for other in theirs if scene.links.between(other, one).precedes), default=0.0)


@RELATIONS.add(-1)
def leaves_calls_unexplained(one: Candidate, trouble: Trouble) -> float:
    """The share of the trouble that lies with a service whose logs are missing, and is not linked to this line."""
    between = trouble.scene.links.between
    return sum(trouble.shares[o] for o in trouble.calling_out if o is not one and not between(one, o).is_specific)


@RELATIONS.add(1, "it is linked to the lines that you describe")
def explains_question(one: Candidate, trouble: Trouble) -> float:
    between, asked = trouble.scene.links.between, trouble.scene.subject
    described = (o for o in trouble.shares if o.words & asked.words or (o.record and o.record.status in asked.statuses))
    return sum(trouble.shares[other] for other in described if other is one or between(one, other).is_specific)


@RELATIONS.add(1)
def failures_linked(one: Candidate, trouble: Trouble) -> float:
    """The share of the reports of a failure, other than itself, that follow it and speak of the same thing."""
    reports = {o: share * trouble.scene.roles[o].symptom for o, share in trouble.shares.items() if o is not one}
    links = ((trouble.scene.links.between(one, other), weight) for other, weight in reports.items())
    return sum(weight for link, weight in links if link.precedes and link.is_specific) / (sum(reports.values()) + 0.05)


@RELATIONS.add(0)
def amount_of_trouble(_: Candidate, trouble: Trouble) -> float:
    return math.log1p(sum(trouble.chance[other] for other in trouble.shares))
