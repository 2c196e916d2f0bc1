"""The checks on "the logs cannot tell" and "nothing is wrong"."""

import re
from collections.abc import Sequence
from dataclasses import replace

from logwitness.analysis.decide.gaps import LEAD_TIME, Holes, find_gaps
from logwitness.analysis.decide.verdict import MOST_OBSERVATIONS
from logwitness.analysis.evidence.findings import finding
from logwitness.analysis.phrases import clock
from logwitness.analysis.rank.links import may_precede, seconds_between
from logwitness.analysis.redaction import safe
from logwitness.analysis.signals import Signal
from logwitness.analysis.trouble import alarm, relevance
from logwitness.analysis.verify.claims.blame import FIRM, LOOSE, states_a_reason
from logwitness.analysis.verify.claims.citing import Cited, is_benign
from logwitness.analysis.verify.claims.claim import Accepted, RejectedError
from logwitness.analysis.verify.claims.grounding import foreign_words, unsupported
from logwitness.analysis.verify.claims.vocabulary import WANTED, wanted_words
from logwitness.analysis.wording import suggests
from logwitness.domain.draft import Draft
from logwitness.domain.report import Confidence, Gap

# The rules' first gaps rest on what they know to be absent, so a model's come after them.
RULES_GAPS_FIRST = 2
# A gap names one thing; anything longer is a copied line.
MOST_GAP_WORDS = 14
_WENT_WELL = r"(?i)\b(?:succe\w+|complete\w*|finished|ready|healthy|passed|resumed|connected|done|ok)\b"


def judge_abstention(cited: Cited) -> Accepted:
    """Accept or reject "the logs cannot tell"."""
    rules, case = cited.rules, cited.case
    troubles = [signal for signal in cited.lines(cited.ids).values() if cited.is_trouble(signal)]
    gaps = [gap for what in cited.claim.missing if (gap := _gap(cited, what, troubles))]
    if rules.verdict == "insufficient_evidence":
        named = {gap.missing.lower() for gap in rules.gaps}
        added = [gap for gap in gaps if troubles and gap.missing.lower() not in named]
        return Accepted(replace(rules, gaps=(*rules.gaps[:RULES_GAPS_FIRST], *added, *rules.gaps[RULES_GAPS_FIRST:])))
    if not troubles:
        raise RejectedError("evidence must hold a line that shows trouble, and that the healthy logs do not share")
    if not gaps:
        raise RejectedError(
            "missing must name, in a few words, a log or dump that is not here and that the trouble points to"
        )
    if not any(cited.speaks_of(cited.prose, signal) for signal in troubles):
        raise RejectedError("the explanation must say, in the words of a cited line, what failed")
    if rules.verdict == "diagnosed" and cited.chosen:
        cited.require_account()
        _require_unexplained(cited, troubles, *cited.chosen)
    elif not any(alarm(signal) and relevance(signal, case) for signal in troubles):
        raise RejectedError(
            "the rules found nothing abnormal, and no cited line shows the trouble that was asked about"
        )
    why = "the lines show that something failed, but a model found that none gives the reason"
    observed = [finding(signal, "observation", case) for signal in troubles]
    observed += [old.model_copy(update={"role": "observation"}) for old in rules.findings[:1]]
    findings = tuple({item.evidence[0]: item for item in observed}.values())[:MOST_OBSERVATIONS]
    others = find_gaps(case, cited.standing.ranking, Holes(case), None)
    ordered = tuple({gap.missing.lower(): gap for gap in (*gaps, *others)}.values())
    return Accepted(Draft("insufficient_evidence", Confidence(level="low", reasons=(why,)), findings, (), ordered))


def _require_unexplained(cited: Cited, troubles: Sequence[Signal], id: str, chosen: Signal) -> None:
    """A line that states a reason stands, unless the trouble that was asked about cannot be traced to it."""
    ties, case = cited.standing.ranking.ties, cited.case
    if states_a_reason(chosen) and not any(
        relevance(signal, case) > relevance(chosen, case)
        and (not may_precede(chosen, signal) or ties.between(chosen, signal).strength < LOOSE)
        for signal in troubles
    ):
        raise RejectedError(f"{id} states a reason, and the cited trouble can be traced to it")


def _gap(cited: Cited, what: str, troubles: Sequence[Signal]) -> Gap | None:
    """A gap, if the words ask for something that these logs lack. The command is the catalogue's, never the model's."""
    case, holes = cited.case, Holes(cited.case)
    what = " ".join(what.split()).rstrip(".")
    if not re.fullmatch(r"[\w ,.:/'()-]+", what) or len(what.split()) > MOST_GAP_WORDS:
        return None
    tokens = re.findall(r"[a-z][\w.-]*\w", what.lower())
    families = [family for token in tokens if (family := case.catalogue.names.get(token))]
    absent = [family for family in families if holes.lacks(family) and _could_matter(cited, family, troubles)]
    parties = {**(cited.facts.parties or {}), **{t: True for t in tokens if case.catalogue.names.get(t) in absent}}
    parties |= {kind.service.lower(): True for kind in cited.standing.spreads}
    facts = replace(cited.facts, parties=parties)
    if not re.search(WANTED, what.lower()) or unsupported(what, facts) or foreign_words(what, facts, wanted_words()):
        return None
    at_hand = {
        file.service for file in case.incident.files if {file.service.lower(), *families} & {*tokens, file.service}
    }
    peers = {signal.peer.lower() for signal in troubles if signal.peer} - {name.lower() for name in holes.present}
    elsewhere = r"\b(?:dumps?|debug|output|std(?:out|err)|metrics|console|database|upstream|backend)\b"
    if not (
        absent or peers & set(tokens) or _starts_late(cited, at_hand, troubles) or re.search(elsewhere, what.lower())
    ):
        return None
    start = min((signal.time for signal in troubles if signal.time), default=None)
    collect = case.catalogue.services[absent[0]].collect if absent else None
    command = collect and collect.replace("{since}", clock(start - LEAD_TIME) if start else "1 hour ago")
    return Gap(
        missing=safe(what, 120),
        reason="A model's suggestion: the lines here show the failure, not its reason.",
        command=command,
    )


def _could_matter(cited: Cited, family: str, troubles: Sequence[Signal]) -> bool:
    ties = cited.standing.ranking.ties
    below = any(ties.is_upstream(family, signal.family) for signal in troubles)
    return below or (cited.facts.parties or {}).get(family, False) or family in cited.case.subject.families


def _starts_late(cited: Cited, services: set[str], troubles: Sequence[Signal]) -> bool:
    """Whether a service's files, though here, do not cover the start of the trouble."""
    start = min((signal.time for signal in troubles if signal.time), default=None)
    spans = [(f.service, f.first_time, f.last_time) for f in cited.case.incident.files if f.first_time and f.last_time]
    return start is not None and any(
        not any(name == service and first <= start <= last for name, first, last in spans) for service in services
    )


def judge_all_clear(cited: Cited, tier: str) -> Accepted:
    """Accept or reject "nothing is wrong". It is the costliest mistake, so every alarm must be seen to end."""
    rules, case, ranking = cited.rules, cited.case, cited.standing.ranking
    if rules.verdict == "no_anomaly":
        return Accepted(rules)
    alarms = [signal for signal in ranking.troubles if alarm(signal) >= 1]
    if cited.chosen is None or Holes(case).withheld or not ranking.abnormal:
        raise RejectedError("the logs that could show it are not all here")
    for signal in alarms:
        if (
            states_a_reason(signal)
            or signal.part == "failure"
            or (signal.record and (signal.record.status or 0) >= 500)
        ):
            id = case.ledger.cite(signal.record).id if signal.record else "the trouble"
            raise RejectedError(f"{id} is a real failure, whether or not it passed")
    cited.require_account()
    cited.require_support()
    endings = {
        id: s for id, s in cited.lines(cited.ids).items() if _ends_well(s) and cited.speaks_of(cited.prose, s, least=1)
    }
    for signal in alarms:
        if signal.record and not any(_ends(cited, signal, ending) for ending in endings.values()):
            id = case.ledger.cite(signal.record).id
            raise RejectedError(f"cite, and explain, a line after the last one like {id} that shows it ended well")
    text, dropped = cited.publishable()
    first = rules.findings[0]
    evidence = tuple(dict.fromkeys((*first.evidence, *cited.ids)))
    noted = first.model_copy(update={"role": "observation", "claim": text or first.claim, "evidence": evidence})
    reasons = (f"{tier} found that each alarming line was followed by a recovery", "the rules alone see a fault")
    gaps = rules.gaps if rules.verdict == "diagnosed" else ()
    return Accepted(Draft("no_anomaly", Confidence(level="low", reasons=reasons), (noted,), (), gaps), dropped)


def _ends_well(signal: Signal) -> bool:
    well = is_benign(signal) or suggests("recovery", signal.headline) or re.search(_WENT_WELL, signal.headline)
    return bool(well) and not alarm(signal)


def _ends(cited: Cited, trouble: Signal, ending: Signal) -> bool:
    """Whether a line follows the last repeat of the trouble, and is about the same thing."""
    after = (seconds_between(trouble, ending) or 0) >= 0 and may_precede(trouble, ending)
    if trouble.last and ending.time and ending.time < trouble.last:
        return False
    tie = cited.standing.ranking.ties.between(trouble, ending).strength
    return after and (tie >= FIRM or (trouble.family == ending.family and bool(trouble.words & ending.words)))
