"""The evidence that a claim cites, and the checks that hold for every kind of claim."""

import re
from collections.abc import Iterable
from functools import cached_property

from logwitness.analysis.detect.candidate import Candidate
from logwitness.analysis.redaction import redact, safe
from logwitness.analysis.verify.claims.claim import Claim, RejectedError
from logwitness.analysis.verify.claims.grounding import Facts, faults_of, sentences, unsupported
from logwitness.analysis.verify.claims.orders import gives_orders
from logwitness.analysis.verify.claims.standing import Standing
from logwitness.domain.draft import Draft

EXPLANATION_LENGTH = 900
# No prompt shows more of a record than this, so no claim can rest on more.
_RECORD_CHARACTERS = 8000
_ID = r"\bE\d+\b"
_BRACKETED_IDS = r" ?[(\[](?:see )?E\d+(?:(?:,| and|, and) E\d+)*[)\]]"


class Cited:
    """A claim with its ids resolved. Making one rejects the claim if an id is not real."""

    def __init__(self, claim: Claim, standing: Standing, rules: Draft) -> None:
        self.claim, self.standing, self.rules, self.case = claim, standing, rules, standing.case
        named = (claim.cause, *claim.effects, *claim.evidence, *re.findall(_ID, claim.explanation))
        self.ids = tuple(dict.fromkeys(filter(None, named)))
        if unknown := [safe(id, 12) for id in self.ids if id not in self.case.ledger]:
            raise RejectedError(f"there is no evidence with the id {', '.join(unknown[:5])}")
        for id in self.ids:
            record = self.case.ledger.record(id)
            if gives_orders(record.text[:_RECORD_CHARACTERS] if record else self.case.ledger[id].summary):
                raise RejectedError(f"{id} gives orders to its reader, so it is evidence of nothing")
        self.prose = " ".join(re.sub(_BRACKETED_IDS, "", claim.explanation).split())

    def candidate(self, id: str) -> Candidate | None:
        """The candidate of a cited line; a count or an absence has none."""
        record = self.case.ledger.record(id)
        return self.standing.candidate(record) if record else None

    def lines(self, ids: Iterable[str]) -> dict[str, Candidate]:
        """Those of the ids that are lines."""
        return {id: candidate for id in ids if (candidate := self.candidate(id))}

    @cached_property
    def facts(self) -> Facts:
        """All that the cited evidence says, with what the catalogue knows of it."""
        ledger, catalogue = self.case.ledger, self.case.catalogue
        items, lines = [ledger[id] for id in self.ids], self.lines(self.ids).values()
        texts = [item.summary for item in items if item.kind != "line"]
        counts = [tally.count for item in items for tally in item.tallies]
        places = [f"{item.service or ''} {(item.path or '').rpartition('/')[2]} {item.level or ''}" for item in items]
        for candidate in lines:
            assert candidate.record is not None
            record = candidate.record
            texts += [record.text[:_RECORD_CHARACTERS], str(record.status or ""), candidate.measured]
            texts += [candidate.known.explain if candidate.known else "", self.standing.healthy_twin(record) or ""]
            places += [record.raw[:_RECORD_CHARACTERS], record.host or "", candidate.blames or ""]
            counts += [candidate.count, self.standing.spreads[self.standing.kind(record)].count]
        text, place = redact("\n".join(texts)), redact("\n".join(places))
        lowered = f"{text} {place}".lower()
        spoken_of = {catalogue.names.get(token) for token in re.findall(r"[a-z][\w.-]*\w", lowered)}
        spoken_of |= {catalogue.family(item.service) for item in items if item.service}
        spoken_of |= {known.name for known in catalogue.services.values() if any(c in lowered for c in known.clues)}
        parties = {name: family in spoken_of for name, family in catalogue.names.items()}
        for kind in self.standing.spreads:
            parties.setdefault(kind.service.lower(), False)
        times = tuple(item.time.replace(tzinfo=None) for item in items if item.time)
        return Facts(text, times, tuple(counts), parties, place, self.case.question)

    def require_support(self) -> None:
        """Reject prose that names what its evidence lacks."""
        if lacking := unsupported(re.sub(_ID, "", self.prose), self.facts):
            names = ", ".join(repr(safe(name, 40)) for name in lacking[:6])
            raise RejectedError(
                f"the explanation names {names}, which the cited evidence lacks: cite it or leave it out"
            )

    def publishable(self) -> tuple[str, tuple[str, ...]]:
        """The sentences that may go in a report, and the others with the reason."""
        kept, dropped = [], []
        for sentence in sentences(self.prose):
            if fault := next(faults_of(re.sub(_ID, "", sentence), self.facts), None):
                dropped.append(f"{safe(sentence, 300)!r} was left out: {safe(fault, 200)}")
            elif sentence not in kept:
                kept.append(sentence)
        text = " ".join(kept)
        return safe(text + ("." if text[-1:].isalnum() else ""), EXPLANATION_LENGTH), tuple(dropped)
