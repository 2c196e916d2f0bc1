"""The evidence that a claim cites, and the checks that hold for every kind of claim."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from logwitness.analysis.redaction import redact, safe
from logwitness.analysis.signals import Signal
from logwitness.analysis.trouble import alarm, relevance
from logwitness.analysis.verify.claims.claim import Claim, RejectedError
from logwitness.analysis.verify.claims.grounding import Facts, faults_of, sentences, unsupported
from logwitness.analysis.verify.claims.orders import gives_orders
from logwitness.analysis.verify.claims.standing import Standing
from logwitness.analysis.verify.claims.vocabulary import words_of
from logwitness.domain.draft import Draft

# Two words of a line show that the writer read it; one can be chance.
TELLING_WORDS = 2
# A line that raises no alarm is still trouble if the question describes it: two of its words do.
DESCRIBED = 0.6
EXPLANATION_LENGTH = 900
# No prompt shows more of a record than this, so no claim can rest on more.
_RECORD_CHARACTERS = 8000
_ID = r"\bE\d+\b"
_BRACKETED_IDS = r" ?[(\[](?:see )?E\d+(?:(?:,| and|, and) E\d+)*[)\]]"
_SETS_ASIDE = (
    r"(?i)\b(?:only|just|merely|but|not|\w+n't|never|unrelated|symptom|effect|result|consequence|follow\w*|after|before|"
    r"later|earlier|because|harmless|recover\w*|expected|planned|routine|downstream|different|another|separate)\b"
)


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

    def signal(self, id: str) -> Signal | None:
        """The signal of a cited line; a count or an absence has none."""
        record = self.case.ledger.record(id)
        return self.standing.signal(record) if record else None

    def lines(self, ids: Iterable[str]) -> dict[str, Signal]:
        """Those of the ids that are lines."""
        return {id: signal for id in ids if (signal := self.signal(id))}

    @cached_property
    def chosen(self) -> tuple[str, Signal] | None:
        """The line that the rules put first, with its id."""
        first = self.rules.findings[0].evidence if self.rules.findings else ()
        return next(iter(self.lines(first).items()), None)

    def is_trouble(self, signal: Signal) -> bool:
        """Whether a line shows something wrong that the healthy logs do not."""
        if signal.record is None or self.standing.is_shared(signal.record) or is_benign(signal):
            return False
        return alarm(signal) > 0 or relevance(signal, self.case) >= DESCRIBED

    @cached_property
    def facts(self) -> Facts:
        """All that the cited evidence says, with what the catalogue knows of it."""
        ledger, catalogue = self.case.ledger, self.case.catalogue
        items, lines = [ledger[id] for id in self.ids], self.lines(self.ids).values()
        texts = [item.summary for item in items if item.kind != "line"]
        counts = [tally.count for item in items for tally in item.tallies]
        places = [f"{item.service or ''} {(item.path or '').rpartition('/')[2]} {item.level or ''}" for item in items]
        for signal in lines:
            assert signal.record is not None
            record = signal.record
            texts += [record.text[:_RECORD_CHARACTERS], str(record.status or ""), signal.measured]
            texts += [signal.known.explain if signal.known else "", self.standing.healthy_twin(record) or ""]
            places += [record.raw[:_RECORD_CHARACTERS], record.host or "", signal.blames or ""]
            counts += [signal.count, self.standing.spreads[self.standing.kind(record)].count]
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

    def speaks_of(
        self, prose: str, signal: Signal, apart_from: Sequence[Signal] = (), least: int = TELLING_WORDS
    ) -> bool:
        """Whether the prose uses words that are this line's own."""
        own = own_words(signal, apart_from) or own_words(signal)
        return len(own & _terms(prose)) >= min(least, len(own))

    def require_account(self) -> None:
        """To set the rules' choice aside, a model must show that it read that line and say what is wrong with it."""
        if self.chosen is None:
            return
        id, signal = self.chosen
        account = self.claim.about_rules
        added = re.findall(_SETS_ASIDE, account)
        if not self.speaks_of(account, signal) or all(word.lower() in signal.headline.lower() for word in added):
            raise RejectedError(f"about_rules must say, using the words of {id}, why that line is not the cause")

    def publishable(self, also: Iterable[tuple[str, str]] = ()) -> tuple[str, tuple[str, ...]]:
        """The sentences that may go in a report, and the others with the reason. `also` holds more such pairs."""
        kept, dropped, known = [], [], dict(also)
        for sentence in sentences(self.prose):
            if fault := known.get(sentence) or next(faults_of(re.sub(_ID, "", sentence), self.facts), None):
                dropped.append(f"{safe(sentence, 300)!r} was left out: {safe(fault, 200)}")
            elif sentence not in kept:
                kept.append(sentence)
        text = " ".join(kept)
        return safe(text + ("." if text[-1:].isalnum() else ""), EXPLANATION_LENGTH), tuple(dropped)


def is_benign(signal: Signal) -> bool:
    """Whether the catalogue knows the line as harmless, or as a recovery."""
    return signal.known is not None and signal.known.role in ("harmless", "recovery")


def own_words(signal: Signal, apart_from: Sequence[Signal] = ()) -> frozenset[str]:
    """The words and names of a line that none of the others has."""
    return _terms_of(signal).difference(*map(_terms_of, apart_from))


def _terms_of(signal: Signal) -> frozenset[str]:
    return _terms(signal.record.text[:_RECORD_CHARACTERS] if signal.record else signal.measured)


def _terms(text: str) -> frozenset[str]:
    return words_of(text) | frozenset(re.findall(r"(?<![\w.:])[45]\d\d(?![\d.:])", text))
