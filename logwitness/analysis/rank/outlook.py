"""What speaks for each answer to a whole incident: its best candidate, "not logged" or "nothing wrong"."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from logwitness.analysis.detect.candidate import Candidate
from logwitness.analysis.rank import traits
from logwitness.analysis.rank.blocks import block_of
from logwitness.analysis.rank.feature import Features, signed_log
from logwitness.analysis.rank.scene import Trouble
from logwitness.analysis.roles.reading import softmax


@dataclass(frozen=True)
class Contest:
    """The score of each candidate: the log of its odds of showing the cause."""

    trouble: Trouble
    scores: Mapping[Candidate, float]

    @cached_property
    def order(self) -> list[Candidate]:
        return sorted(self.scores, key=lambda one: -self.scores[one])

    @cached_property
    def shares(self) -> dict[Candidate, float]:
        """The probability of each, given that the cause is one of them."""
        return dict(zip(self.order, softmax([self.scores[one] for one in self.order]), strict=True))

    @cached_property
    def block(self) -> list[Candidate]:
        """The best candidate, with the lines that are cited along with it."""
        return block_of(self.order[0], self.trouble.scene)


# Each feature is given the best candidate. Is anything wrong? If so, does that candidate show the cause?
AMISS, BLAME = Features[Contest](), Features[Contest]()


@AMISS.add(1)
@BLAME.add(1)
def best_score(best: Candidate, contest: Contest) -> float:
    return contest.scores[best]


@BLAME.add(1)
def best_share(best: Candidate, contest: Contest) -> float:
    return sum(contest.shares[one] for one in contest.order if one in contest.block or one.selector == best.selector)


@BLAME.add(1)
def allied_share(best: Candidate, contest: Contest) -> float:
    """Lines of one failure split the vote, and any of them may be right."""
    links = ((contest.trouble.scene.links.between(best, one), contest.shares[one]) for one in contest.order[:6])
    return sum(share for link, share in links if link.is_specific or (link.same_service and abs(link.delay or 0) < 10))


@BLAME.add(1)
def best_origin(best: Candidate, contest: Contest) -> float:
    return max(contest.trouble.scene.roles[one].origin for one in contest.block)


@BLAME.add(-1)
def best_relays(best: Candidate, contest: Contest) -> float:
    return contest.trouble.scene.roles[best].symptom


@BLAME.add(1)
def best_known(best: Candidate, contest: Contest) -> float:
    return traits.known_fault(best, contest.trouble.scene) - traits.known_symptom(best, contest.trouble.scene)


@AMISS.add(1)
def surest_trouble(_: Candidate, contest: Contest) -> float:
    chance = min(0.99, max(0.01, *contest.trouble.chance.values()))
    return math.log(chance / (1 - chance))


@AMISS.add(1)
def failed_lines(_: Candidate, contest: Contest) -> float:
    return signed_log(sum(one.count * chance**2 for one, chance in contest.trouble.chance.items() if one.is_severe))


@AMISS.add(1)
def newest_fault(_: Candidate, contest: Contest) -> float:
    """The clearest alarm that the healthy logs lack. Who asks about nothing in particular wants to hear of any."""
    scene = contest.trouble.scene
    if scene.subject.words:
        return 0.0
    new = (one for one in scene.candidates if traits.is_new(one, scene) and one.is_alarming)
    return max((scene.roles[one].trouble * (1 + one.is_severe) for one in new), default=0.0)


@AMISS.add(1)
def clearest_fault(_: Candidate, contest: Contest) -> float:
    scene = contest.trouble.scene
    return max(
        scene.loudness(one) * (1 + one.is_severe + (traits.known_fault(one, scene) >= 1)) for one in contest.order
    )


@BLAME.add(1)
def best_begins_request(best: Candidate, contest: Contest) -> float:
    """Whether it is the first error of a request that failed, and all the healthy logs' services are here to say so."""
    scene = contest.trouble.scene
    others = [one for one in scene.with_ids_of(best) if one.is_severe]
    is_first = all(scene.links.between(best, one).precedes for one in others)
    return (
        best.kind == "new" and best.is_severe and is_first and not scene.comparison.extent.withheld and not best.blames
    )


@BLAME.add(1)
def best_own_trace(best: Candidate, contest: Contest) -> float:
    return traits.own_trace(best, contest.trouble.scene)


@BLAME.add(-1)
def blames_missing(_: Candidate, contest: Contest) -> float:
    extent = contest.trouble.scene.comparison.extent
    return sum(share for one, share in contest.trouble.shares.items() if extent.lacks(one.blames))


@BLAME.add(-1)
def calls_out(_: Candidate, contest: Contest) -> float:
    return sum(contest.trouble.shares[one] for one in contest.trouble.calling_out)


@AMISS.add(1)
@BLAME.add(-1)
def logs_withheld(_: Candidate, contest: Contest) -> float:
    return bool(contest.trouble.scene.comparison.extent.withheld)


@BLAME.add(-1)
def blames_withheld(_: Candidate, contest: Contest) -> float:
    withheld = contest.trouble.scene.comparison.extent.withheld
    shares = contest.trouble.shares.items()
    return sum(share for one, share in shares if one.blames in withheld or not one.tokens.isdisjoint(withheld))


@AMISS.add(1)
def run_failed(_: Candidate, contest: Contest) -> float:
    return any(run.outcome == "failed" for run in contest.trouble.scene.comparison.runs.values())


@AMISS.add(-1)
def run_passed(_: Candidate, contest: Contest) -> float:
    return {run.outcome for run in contest.trouble.scene.comparison.runs.values()} == {"passed"}


@AMISS.add(1)
@BLAME.add(-1)
def run_unfinished(_: Candidate, contest: Contest) -> float:
    return any(run.outcome == "unfinished" for run in contest.trouble.scene.comparison.runs.values())


@AMISS.add(1)
def trouble_described(_: Candidate, contest: Contest) -> float:
    return contest.trouble.scene.subject.describes_trouble


@AMISS.add(-1)
def asks_if_harmless(_: Candidate, contest: Contest) -> float:
    subject = contest.trouble.scene.subject
    return subject.is_worried


@AMISS.add(1)
@BLAME.add(-1)
def misses_asked_time(_: Candidate, contest: Contest) -> float:
    return contest.trouble.scene.comparison.extent.misses_asked_time


@AMISS.add(-1)
def trouble_passed(_: Candidate, contest: Contest) -> float:
    scene = contest.trouble.scene
    return sum(share * traits.recovers(one, scene) for one, share in contest.trouble.shares.items())


@AMISS.add(1)
def trouble_lasts(_: Candidate, contest: Contest) -> float:
    scene = contest.trouble.scene
    return sum(share * traits.lasts(one, scene) for one, share in contest.trouble.shares.items())
