"""The reasons not to call the best candidate the cause."""

from logwitness.analysis.case import Case
from logwitness.analysis.decide.gaps import Holes
from logwitness.analysis.rank.links import may_precede
from logwitness.analysis.rank.ranking import Candidate, Ranking
from logwitness.analysis.redaction import safe
from logwitness.analysis.trouble import alarm

# The score that a cause needs. An unknown error reaches it by preceding the trouble;
# a warning or a change also needs a tie to it.
CONVINCING = 7.0
# A cause that accounts for less of the trouble than this is a fault of its own, beside the incident.
LEAST_EXPLAINED = 0.3
# A symptom with less of the incident than this is a stray, and its service's missing logs are no reason for doubt.
STRAY = 0.1


def doubt_about(best: Candidate, case: Case, ranking: Ranking, holes: Holes) -> str | None:
    """Why the best candidate must not be called the cause, if there is a reason."""
    signal = best.signal
    if best.score < CONVINCING or signal.record is None or not signal.record.text.strip():
        return "the lines show that something failed, but none gives the reason"
    if best.explains < LEAST_EXPLAINED and best.tie < 0.7 and _is_mostly_symptoms(ranking):
        return f"the one fault that is logged, in {safe(signal.service, 80)}, does not account for the trouble"
    if signal.known and signal.known.fault_class == "exhaustion" and signal.part == "failure":
        no_database = not any(case.catalogue.layer(name) == "database" for name in holes.present)
        if case.subject.asks_who_used or (signal.known.needs and no_database):
            return "the lines show that it ran out, but not what used it up"
    if signal.part in ("cause", "bug"):
        return None
    effects = [other for other in ranking.troubles if other is not signal and may_precede(signal, other)]
    if signal.is_aside and not any(ranking.ties.share_words(signal, other) for other in effects):
        return "the lines show that something failed, but none gives the reason"
    if signal.part in ("change", "notice") and best.tie < 0.7:
        return "something changed just before the trouble, but no line ties the two together"
    if best.tie < 0.7 and _is_mostly_symptoms(ranking):
        main = next(iter(ranking.troubles))
        if late := holes.uncovered(main):
            return f"the log of {safe(late[0].service, 80)} begins after the trouble"
        if best.tie < 0.3 and main.family == signal.family and signal.count < main.count:
            return f"{safe(main.service, 80)} only passes on a failure from elsewhere"
    return _lies_elsewhere(best, ranking, holes)


def _lies_elsewhere(best: Candidate, ranking: Ranking, holes: Holes) -> str | None:
    """Whether the trouble points at a service whose logs are missing."""
    signal = best.signal
    blamed: dict[str | None, float] = {}
    for symptom, share in ranking.troubles.items():
        blamed[symptom.blames] = blamed.get(symptom.blames, 0.0) + share
    for symptom in ranking.troubles:
        weighty = alarm(symptom) >= 1 and (blamed[symptom.blames] >= STRAY or symptom.blames in holes.withheld)
        if symptom.part == "symptom" and holes.lacks(symptom.blames) and weighty:
            unexplained = ranking.ties.between(signal, symptom).strength < 0.7 or may_precede(symptom, signal)
            unexplained |= signal.part in ("absence", "notice")
            # A known failure stands by itself, unless it is the lesser trouble and came later.
            lesser = may_precede(symptom, signal) and ranking.troubles[symptom] > ranking.troubles.get(signal, 0.0)
            if unexplained and (symptom.blames in holes.withheld or signal.part != "failure" or lesser):
                return f"{safe(symptom.service, 80)} reports that {symptom.blames} failed, and its logs are not here"
    for family in holes.withheld:
        if (
            signal.part == "absence"
            or ranking.ties.is_upstream(family, signal.family)
            or ranking.ties.is_upstream(signal.family, family)
        ):
            service = safe(signal.service, 80)
            return (
                f"the failure in {service} does not explain itself, and may "
                f"have begun in {family}, whose logs are not here"
            )
    return None


def _is_mostly_symptoms(ranking: Ranking) -> bool:
    return sum(share for signal, share in ranking.troubles.items() if signal.part == "symptom") > 0.5
