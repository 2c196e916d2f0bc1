"""All that a feature may look at: the candidates with their roles, the question, and the symptom once it is found."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from logwitness.analysis.detect.candidate import Candidate
from logwitness.analysis.detect.differences import Comparison
from logwitness.analysis.detect.peers import peers_in
from logwitness.analysis.detect.runs import Run
from logwitness.analysis.question.subject import Subject
from logwitness.analysis.rank.links import Link, Links
from logwitness.analysis.roles.reading import Roles
from logwitness.sources.catalogue import Catalogue

# Relations are sought among this many of the heaviest candidates, which bounds the work on a very noisy incident.
_MOST_RELATED = 14
_NEIGHBOURS = 5


@dataclass(frozen=True)
class Scene:
    """An incident before its symptom is known."""

    subject: Subject
    comparison: Comparison
    catalogue: Catalogue
    roles: Mapping[Candidate, Roles]

    @property
    def candidates(self) -> list[Candidate]:
        return self.comparison.candidates

    @cached_property
    def links(self) -> Links:
        return Links(self.comparison, self.catalogue)

    @cached_property
    def loudest(self) -> list[Candidate]:
        """The candidates whose words speak most of a failure, and that did not run all along."""
        return sorted(self.candidates, key=lambda one: -self.loudness(one))[:_MOST_RELATED]

    @cached_property
    def recoveries(self) -> list[Candidate]:
        return sorted(self.candidates, key=lambda one: -self.roles[one].recovery)[: _MOST_RELATED // 2]

    @cached_property
    def neighbours(self) -> dict[Candidate, tuple[float, float]]:
        """For each candidate, how much the few lines above it in its file speak of a failure, and those below."""
        trouble = {
            (one.record.file, line): self.roles[one].trouble
            for one in self.candidates
            if one.record
            for line in (one.record.line, one.record.end_line)
        }

        def near(file: str, line: int, step: int) -> float:
            return sum(trouble.get((file, line + step * away), 0.0) / away for away in range(1, _NEIGHBOURS + 1))

        return {
            one: (near(r.file, r.line, -1), near(r.file, r.end_line, 1)) if (r := one.record) else (0.0, 0.0)
            for one in self.candidates
        }

    @cached_property
    def _by_id(self) -> dict[str, list[Candidate]]:
        found: dict[str, list[Candidate]] = {}
        for one in self.candidates:
            for id in one.ids:
                found.setdefault(id, []).append(one)
        return found

    def with_ids_of(self, candidate: Candidate) -> set[Candidate]:
        """The other candidates about the same request or resource."""
        return {one for id in candidate.ids for one in self._by_id[id]} - {candidate}

    def loudness(self, candidate: Candidate) -> float:
        return self.roles[candidate].trouble * (0.2 if candidate.is_chronic else 1.0)

    def run_of(self, candidate: Candidate) -> Run | None:
        return self.comparison.runs.get(candidate.record.file) if candidate.record else None


@dataclass(frozen=True)
class Trouble:
    """For each candidate, the probability that it is part of the failure that was asked about."""

    scene: Scene
    chance: Mapping[Candidate, float]

    @cached_property
    def shares(self) -> dict[Candidate, float]:
        """The heaviest first, each with its share of the trouble. Repeats count slowly: loudness must not decide."""
        weights = {one: chance**2 * (1 + math.log10(1 + one.count)) for one, chance in self.chance.items()}
        heaviest = sorted(weights, key=lambda one: -weights[one])[:_MOST_RELATED]
        return {one: weights[one] / sum(weights[other] for other in heaviest) for one in heaviest}

    @cached_property
    def symptom(self) -> Candidate | None:
        """What people saw of the failure."""
        return max(self.shares, key=lambda one: self.shares[one] * self.scene.roles[one].symptom, default=None)

    @cached_property
    def members(self) -> list[Candidate]:
        """Those that are more likely part of it than not, in the order of time."""
        return [one for one in self.scene.candidates if self.chance[one] >= 0.5]

    @cached_property
    def onset(self) -> Candidate | None:
        """The first of the candidates that are about as surely part of it as any."""
        bar = 0.6 * max(self.chance.values(), default=0.0)
        return next((one for one in self.scene.candidates if self.chance[one] >= bar and one.record), None)

    @cached_property
    def rivals(self) -> dict[Candidate, float]:
        """The candidates that are part of the trouble and state a cause, each with the chance of both."""
        both = {one: chance * self.scene.roles[one].origin for one, chance in self.chance.items()}
        return {one: both[one] for one in sorted(both, key=lambda one: -both[one])[: _MOST_RELATED // 2]}

    @cached_property
    def calling_out(self) -> list[Candidate]:
        """The trouble that names a peer, or points to a known service, whose logs are not here."""
        extent = self.scene.comparison.extent
        alarming = (one for one in self.shares if one.is_alarming)
        return [
            one for one in alarming if (extent.lacks(one.blames) if one.blames else one.record and peers_in(one.record))
        ]

    def explained(self, candidate: Candidate, how: Callable[[Link], float]) -> float:
        """The share of the other trouble that stands to the candidate in some way."""
        between = self.scene.links.between
        return sum(share * how(between(candidate, one)) for one, share in self.shares.items() if one is not candidate)

    def preceded(self, candidate: Candidate, by: Mapping[Candidate, float], how: Callable[[Link], float]) -> float:
        """The greatest weight among those that came before the candidate and stand to it in some way."""
        links = (
            (self.scene.links.between(one, candidate), weight) for one, weight in by.items() if one is not candidate
        )
        return max((weight * how(link) for link, weight in links if (link.delay or 0) > 0), default=0.0)
