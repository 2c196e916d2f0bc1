"""Sets a model's view beside the ranker's. Which one stands depends on the model's tier; the report gives both."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from logwitness.analysis.decide.gaps import find_gaps
from logwitness.analysis.decide.verdict import MOST_FINDINGS, abstain, conclude
from logwitness.analysis.detect.candidate import Candidate
from logwitness.analysis.evidence.findings import finding, link
from logwitness.analysis.explain import chain
from logwitness.analysis.redaction import safe
from logwitness.analysis.verify.claims.claim import Accepted
from logwitness.analysis.verify.claims.standing import Standing
from logwitness.domain.draft import Draft
from logwitness.domain.report import Confidence, Gap, Verdict

# A small model's choice counts only where the ranker gives that same answer nearly even odds.
SUPPORTED = 0.45
_SAID = {"insufficient_evidence": "cannot tell", "no_anomaly": "finds nothing wrong"}


@dataclass(frozen=True)
class Views:
    """The ranker's draft, and a model's verdict whose facts have been checked."""

    standing: Standing
    rules: Draft
    tier: str
    verdict: Verdict
    cause: Candidate | None

    @cached_property
    def agree(self) -> bool:
        return self._is_like(self.rules)

    def of_small_model(self) -> Accepted:
        """It can tip an answer that fell just short of the ranker's bar, and nothing else. Its prose is not used."""
        if self.agree:
            return Accepted(_noting(self.rules, f"{self.tier} agrees"), "agrees")
        case, ranking = self.standing.case, self.standing.ranking
        bars = replace(
            ranking.bars, blame=min(SUPPORTED, ranking.bars.blame), all_clear=min(SUPPORTED, ranking.bars.all_clear)
        )
        if self.rules.verdict == "insufficient_evidence" and self._is_like(
            tipped := conclude(case, replace(ranking, bars=bars))
        ):
            why = f"{self.tier} chose this answer, which the ranker alone finds likely but not certain enough"
            return Accepted(_noting(replace(tipped, answer=self.rules.answer), why), "decides")
        differs = f"{self.tier} {self._model_view()}; it is a small model, so the ranker's answer stands"
        return Accepted(_noting(self.rules, differs), "dissents")

    def of_capable_model(
        self, effects: Sequence[Candidate], ids: Sequence[str], words: str, gaps: Sequence[Gap]
    ) -> Draft:
        """Its verdict stands. Its own words go among the reasons, and never into a finding."""
        draft = _noting(self.rules, f"{self.tier} agrees") if self.agree else self._overruled(effects)
        if not draft.findings and (seen := next(filter(None, map(self.standing.candidate, ids)), None)):
            draft = replace(draft, findings=(finding(seen, "observation", self.standing.case),))
        # What its words rest on must be in the report.
        first = [
            one.model_copy(update={"evidence": (*dict.fromkeys((*one.evidence, *ids)),)}) for one in draft.findings[:1]
        ]
        draft = replace(draft, findings=(*first, *draft.findings[1:]), gaps=(*draft.gaps[:1], *gaps, *draft.gaps[1:]))
        return _noting(draft, f"in the words of {self.tier}: “{words}”") if words else draft

    def _overruled(self, effects: Sequence[Candidate]) -> Draft:
        case, ranking, rules = self.standing.case, self.standing.ranking, self.rules
        other = f"the ranker alone {self._ranker_view()}"
        noted = [part.model_copy(update={"role": "observation"}) for part in rules.findings[:1]]
        if self.verdict == "insufficient_evidence":
            draft = abstain(case, ranking, "a model read them, and found that no line gives the reason", None)
            return _noting(replace(draft, answer=rules.answer), other)
        if self.cause is None:
            confidence = Confidence(level="low", reasons=(f"{self.tier} {self._model_view()}", other))
            return Draft("no_anomaly", confidence, tuple(noted), answer=rules.answer)
        steps = [(one, "") for one in effects] or chain.effects(self.cause, ranking)
        findings = [finding(self.cause, "cause", case), *(finding(one, "symptom", case) for one, _ in steps)]
        told = {part.evidence[0] for part in findings}
        findings[1:1] = [part for part in noted if rules.verdict == "diagnosed" and part.evidence[0] not in told]
        links = tuple(link(one, tie, case) for one, tie in [(self.cause, ""), *steps])
        gaps = find_gaps(case, ranking, self.cause)
        confidence = Confidence(
            level="medium", reasons=(f"{self.tier} chose this line, and code checked its facts", other)
        )
        return Draft("diagnosed", confidence, tuple(findings[:MOST_FINDINGS]), links, gaps, rules.answer)

    def _is_like(self, draft: Draft) -> bool:
        """The same verdict and, for a diagnosis, a cause among the lines that the draft cites for it."""
        if draft.verdict != self.verdict or self.cause is None or self.cause.record is None:
            return draft.verdict == self.verdict
        record, blamed = self.cause.record, self.standing.case.ledger.record(draft.findings[0].evidence[0])
        return blamed is not None and blamed.file == record.file and blamed.line <= record.line <= blamed.end_line

    def _model_view(self) -> str:
        if self.cause and self.cause.record:
            return _blames(self.cause.service, self.cause.record.file, self.cause.record.line)
        return _SAID[self.verdict]

    def _ranker_view(self) -> str:
        rules = self.rules
        odds = f", with a probability of {rules.confidence.probability:.2f}" if rules.confidence.probability else ""
        if rules.verdict != "diagnosed":
            return _SAID[rules.verdict] + (odds or f": {rules.confidence.reasons[0]}")
        item = self.standing.case.ledger[rules.findings[0].evidence[0]]
        return _blames(rules.findings[0].service, item.path or "", item.line) + odds


def _blames(service: str, path: str, line: int | None) -> str:
    return f"blames {safe(service, 80)} at {safe(path.rpartition('/')[2], 120)}:{line}"


def _noting(draft: Draft, reason: str) -> Draft:
    reasons = (*draft.confidence.reasons, reason)
    return replace(draft, confidence=draft.confidence.model_copy(update={"reasons": reasons}))
