"""Fits each stage of the ranker on the held-out output of the one before."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from logwitness.analysis.rank.model import Ranker
from logwitness.analysis.rank.outlook import AMISS, BLAME, Contest
from logwitness.analysis.rank.relations import RELATIONS
from logwitness.analysis.rank.scene import Scene, Trouble
from logwitness.analysis.rank.traits import TRAITS
from logwitness.analysis.roles.assigning import Embed, assign, blend, worth_reading
from logwitness.corpus.incident import RIGHT_TO_BLAME
from logwitness.corpus.messages import Labelled
from logwitness.training.ranker import calibration, roles
from logwitness.training.ranker.boosting import Rows, best_of_each, boost, each_by_itself
from logwitness.training.ranker.folds import Array, assign_folds, program_of
from logwitness.training.ranker.samples import Sample
from logwitness.training.ranker.thinning import plainer

# The recordings of a stack are much alike, so each counts for less than a written incident.
_WEIGHTS = {"written": 1.0, "recorded": 0.6}
# Most incidents of the corpus were given a loud decoy on purpose. Most real ones have none, so those count for more.
# A real build does survive errors, so runs stand in between.
_PLAIN, _RUN = 4.0, 2.0
# One ranker serves with and without DistilBERT, so this share of the variants is read with it.
_WITH_DISTILBERT = 0.4
STAGES = 5
_VERDICTS = {"insufficient_evidence": calibration.NOT_LOGGED, "no_anomaly": calibration.NOTHING_WRONG}


@dataclass(frozen=True)
class Fitted:
    """The ranker, and what it made of each sample when that sample's program was held out."""

    ranker: Ranker
    samples: Sequence[Sample]
    contests: Sequence[Contest]
    chances: Array
    truth: Array

    def describe(self) -> str:
        """How it did on the incidents as they are labelled, going by the bars alone."""
        bars, labelled = self.ranker.bars, np.array([not sample.variant for sample in self.samples])
        chances, truth = self.chances[labelled], self.truth[labelled]
        blamed = chances[:, calibration.BEST] >= bars.blame
        cleared = chances[:, calibration.NOTHING_WRONG] >= bars.all_clear
        said = np.select([blamed, cleared], [calibration.BEST, calibration.NOTHING_WRONG], calibration.NOT_LOGGED)
        return (
            f"With each program held out in turn, {(said == truth).mean():.0%} of {len(truth):,} incidents get "
            f"the right verdict and cause, and {(blamed & (said != truth)).mean():.0%} a wrong blame.\n"
            f'It blames from a probability of {bars.blame}, says "high" from {bars.high}, '
            f"and clears from {bars.all_clear}."
        )


def fit(
    given: Iterable[Sample], messages: Iterable[Labelled], embed: Embed, adapter: str, done: Callable[[str], None]
) -> Fitted:
    """`done` is told of each stage as it ends."""
    whole = [sample for sample in given if sample.comparison.candidates]
    samples = [*plainer(whole)]
    programs = assign_folds([program_of(sample.label) for sample in whole])
    folds = np.array([programs[program_of(sample.label)] for sample in samples])
    weights = _weights(samples)

    lines = roles.gather(whole, [programs[program_of(sample.label)] for sample in whole], messages, programs)
    words, by_words = roles.fit_words(lines)
    read = [assign(sample.comparison.candidates, by_words.__getitem__) for sample in samples]
    done("words")
    random = Random(0)
    closely = [
        worth_reading(one) if s.variant and random.random() < _WITH_DISTILBERT else {}
        for s, one in zip(samples, read, strict=True)
    ]
    head, by_head = roles.fit_head(lines, {line for one in closely for line in one.values()}, embed)
    for one, chosen in zip(read, closely, strict=True):
        one.update({candidate: blend(one[candidate], by_head[line]) for candidate, line in chosen.items()})
    scenes = [Scene(s.subject, s.comparison, s.catalogue, one) for s, one in zip(samples, read, strict=True)]
    done("DistilBERT")

    owners = np.repeat(np.arange(len(samples)), [len(sample.marks) for sample in samples])
    marks = np.array([mark for sample in samples for mark in sample.marks])

    def by_sample(values: Array) -> list[list[float]]:
        return [part.tolist() for part in np.split(values, np.flatnonzero(np.diff(owners)) + 1)]

    traits = np.array([TRAITS.of(one, scene) for scene in scenes for one in scene.candidates], np.float32)
    rows = Rows(traits, TRAITS.names, TRAITS.directions, owners, folds[owners], weights[owners])
    trouble, scores = boost(rows, np.isin(marks, ["cause", "symptom"]) * 1.0, each_by_itself, rounds=120, rate=0.2)
    parts = zip(scenes, by_sample(1 / (1 + np.exp(-scores))), strict=True)
    troubles = [Trouble(scene, dict(zip(scene.candidates, part, strict=True))) for scene, part in parts]
    done("symptom")

    relations = np.array([RELATIONS.of(one, each) for each in troubles for one in each.scene.candidates], np.float32)
    names, directions = TRAITS.names + RELATIONS.names, TRAITS.directions + RELATIONS.directions
    rows = Rows(np.hstack([traits, relations]), names, directions, owners, folds[owners], weights[owners])
    cause, scores = boost(rows, np.isin(marks, RIGHT_TO_BLAME) * 1.0, best_of_each, rounds=400, rate=0.08)
    scored = zip(troubles, by_sample(scores), strict=True)
    contests = [Contest(each, dict(zip(each.scene.candidates, part, strict=True))) for each, part in scored]
    done("cause")

    truth = np.array([_answer(sample, contest) for sample, contest in zip(samples, contests, strict=True)])
    is_amiss, is_best = truth != calibration.NOTHING_WRONG, truth == calibration.BEST
    signs, grounds = (np.array([each.of(one.order[0], one) for one in contests]) for each in (AMISS, BLAME))
    amiss, anything = calibration.fit_odds(signs, AMISS.directions, is_amiss * 1.0, folds, weights)
    blame, best = calibration.fit_odds(grounds, BLAME.directions, is_best * 1.0, folds, weights * is_amiss)
    free, is_another = [0] * len(BLAME.names), (truth == calibration.ANOTHER) * 1.0
    other, another = calibration.fit_odds(grounds, free, is_another, folds, weights * (is_amiss & ~is_best))
    rest = anything * (1 - best)
    chances = np.column_stack([anything * best, rest * another, rest * (1 - another), 1 - anything])
    bars = calibration.set_bars(chances, truth, weights)
    done("calibration")
    ranker = Ranker(words, head, adapter, trouble, cause, amiss, blame, other, bars)
    return Fitted(ranker, samples, contests, chances, truth)


def _weights(samples: Sequence[Sample]) -> Array:
    """Neither the weights nor the variants may change how often each verdict is right."""
    plainness = [_RUN if one.comparison.runs else 1 if one.label.lines("decoy") else _PLAIN for one in samples]
    weights = np.array([_WEIGHTS[sample.label.kind] for sample in samples]) * plainness
    verdicts = np.array([sample.verdict for sample in samples])
    labelled = verdicts[[not sample.variant for sample in samples]]
    for verdict in set(verdicts):
        weights[verdicts == verdict] *= (labelled == verdict).mean() * len(samples) / weights[verdicts == verdict].sum()
    return np.asarray(weights)


def _answer(sample: Sample, contest: Contest) -> int:
    marks = {sample.marks[sample.comparison.candidates.index(one)] for one in contest.block}
    return _VERDICTS.get(sample.verdict, calibration.ANOTHER if marks.isdisjoint(RIGHT_TO_BLAME) else calibration.BEST)
