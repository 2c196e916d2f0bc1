"""Gives a probability to each candidate, to "the cause is not logged" and to "nothing is wrong"."""

from collections.abc import Mapping
from dataclasses import dataclass

from logwitness.analysis.detect.candidate import Candidate
from logwitness.analysis.rank.blocks import first_report
from logwitness.analysis.rank.links import Links
from logwitness.analysis.rank.model import Bars, Ranker
from logwitness.analysis.rank.outlook import AMISS, BLAME, Contest
from logwitness.analysis.rank.relations import RELATIONS
from logwitness.analysis.rank.scene import Scene, Trouble
from logwitness.analysis.rank.traits import TRAITS
from logwitness.analysis.roles.reading import logistic, softmax

# A feature is given as a reason if it added this much to the log of the odds.
_COUNTED = 0.15
_MOST_REASONS = 4


@dataclass(frozen=True)
class Ranking:
    """`causes` has the likeliest first. With the other two, its probabilities add up to 1."""

    trouble: Trouble
    causes: Mapping[Candidate, float]
    not_logged: float
    nothing_wrong: float
    # What spoke for the likeliest, the weightiest first.
    reasons: tuple[str, ...]
    bars: Bars

    @property
    def best(self) -> Candidate | None:
        return next(iter(self.causes), None)

    @property
    def scene(self) -> Scene:
        return self.trouble.scene

    @property
    def links(self) -> Links:
        return self.trouble.scene.links


def rank(scene: Scene, ranker: Ranker) -> Ranking:
    """Find the symptom, then score each candidate by how it stands to it."""
    traits = {one: TRAITS.of(one, scene) for one in scene.candidates}
    trouble = Trouble(scene, {one: logistic(ranker.trouble.score(row)) for one, row in traits.items()})
    if not traits:
        return Ranking(trouble, {}, 0.0, 1.0, (), ranker.bars)
    rows = {one: row + RELATIONS.of(one, trouble) for one, row in traits.items()}
    contest = Contest(trouble, {one: ranker.cause.score(row) for one, row in rows.items()})
    best, *others = contest.order
    amiss, row = logistic(*ranker.amiss.logits(AMISS.of(best, contest))), BLAME.of(best, contest)
    first = amiss * logistic(*ranker.blame.logits(row))
    another, nothing_wrong = (amiss - first) * logistic(*ranker.other.logits(row)), 1 - amiss
    if (spoke_first := first_report(best, others, scene)) is not best:
        best, others = spoke_first, [best if one is spoke_first else one for one in others]
    # The runner-up is never said to be likelier than the best: what is left over goes to causes that were not seen.
    shares = softmax([contest.scores[one] for one in others])
    causes = {best: first} | {one: min(first, another * share) for one, share in zip(others, shares, strict=True)}
    not_logged = amiss - sum(causes.values())
    return Ranking(trouble, causes, not_logged, nothing_wrong, _reasons(rows[best], ranker), ranker.bars)


def _reasons(row: list[float], ranker: Ranker) -> tuple[str, ...]:
    features = zip([*TRAITS.measures, *RELATIONS.measures], [*TRAITS.said, *RELATIONS.said], row, strict=True)
    true = {measure.__name__: said for measure, (said, least), value in features if said and value >= least}
    gains = ranker.cause.gains(row).most_common()
    return tuple(true[name] for name, gain in gains if name in true and gain >= _COUNTED)[:_MOST_REASONS]
