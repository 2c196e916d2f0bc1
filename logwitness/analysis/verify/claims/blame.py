"""The checks on "this is the cause", and the draft that such a claim becomes."""

from collections.abc import Sequence
from dataclasses import replace

from logwitness.analysis.decide.gaps import Holes, find_gaps
from logwitness.analysis.decide.verdict import MOST_FINDINGS
from logwitness.analysis.evidence.findings import finding, link
from logwitness.analysis.rank.links import may_precede, seconds_between
from logwitness.analysis.redaction import safe
from logwitness.analysis.signals import Signal
from logwitness.analysis.trouble import alarm, relevance
from logwitness.analysis.verify.claims.citing import Cited, is_benign, own_words
from logwitness.analysis.verify.claims.claim import Accepted, RejectedError
from logwitness.analysis.verify.claims.grounding import explains, is_backwards, sentences
from logwitness.analysis.wording import suggests
from logwitness.domain.draft import Draft
from logwitness.domain.report import Confidence

# Strengths of a tie. Firm: the lines share an id or a name, or one names the other's service.
# Loose: they share a service, a dependency or two uncommon words.
FIRM = 0.7
LOOSE = 0.29
# With no tie in the text, a line that is this rare and comes this shortly before the trouble may still be its cause.
RARE = 3
JUST_BEFORE_SECONDS = 120.0


def states_a_reason(signal: Signal) -> bool:
    """Whether the catalogue knows the line as a root cause, or it is a bug in the program's own code."""
    return signal.part in ("cause", "bug")


def judge_blame(cited: Cited, tier: str) -> Accepted:
    """Accept or reject a diagnosis."""
    claim = cited.claim
    cause = cited.signal(claim.cause) if claim.cause else None
    if cause is None or cause.record is None:
        raise RejectedError("the cause must be the id of a log line; a count or an absence goes in evidence")
    effects = cited.lines(id for id in claim.effects if id != claim.cause)
    for id, effect in effects.items():
        if not _precedes(cause, effect):
            raise RejectedError(f"the cause {claim.cause} comes after its effect {id}")
    chosen = cited.chosen[1] if cited.chosen and cited.rules.verdict == "diagnosed" else None
    if chosen and chosen.record and cited.standing.same_kind(cause.record, chosen.record):
        cited.require_support()
        return _agree(cited, cause, list(effects.values()))

    cause = _require_possible_cause(cited, cause)
    troubles = [signal for signal in effects.values() if cited.is_trouble(signal)]
    troubles = [
        s for s in troubles if s.record and cause.record and not cited.standing.same_kind(s.record, cause.record)
    ]
    if not troubles and not (states_a_reason(cause) and cited.rules.verdict != "diagnosed"):
        raise RejectedError("effects must hold a later line that shows trouble, and that the healthy logs do not share")
    cited.require_support()
    _require_reasoning(cited, cause, troubles)
    tie = _require_tie(cited, cause, troubles)
    if chosen:
        cited.require_account()
        _require_better(cited, cause, troubles, chosen)
    return _overrule(cited, cause, troubles, chosen, tie, tier)


def _precedes(cause: Signal, effect: Signal) -> bool:
    """One file has one clock, so within it no slack is given."""
    one, other = cause.record, effect.record
    if (
        one
        and other
        and one.file == other.file
        and one.line > other.line
        and (seconds_between(cause, effect) or 0) <= 0
    ):
        return False
    return may_precede(cause, effect)


def _require_possible_cause(cited: Cited, cause: Signal) -> Signal:
    id, standing = cited.claim.cause, cited.standing
    assert cause.record is not None
    if is_benign(cause) and cause.known:
        raise RejectedError(f"{id} is a known harmless line: {cause.known.explain}")
    if cause.part == "symptom" and (cause.known or cause.blames or not suggests("reason", cause.record.text)):
        raise RejectedError(f"{id} only reports a failure somewhere else, so it is a symptom")
    if not standing.is_shared(cause.record):
        return cause
    if values := standing.changed_values(cause.record, cited.prose):
        twin = safe(standing.healthy_twin(cause.record) or "", 200)
        measured = f'it has {safe(", ".join(values), 80)}, where the healthy logs say "{twin}"'
        return replace(cause, kind="setting", measured=measured)
    hint = (
        "; if its value is the point, name both it and the healthy one" if standing.healthy_twin(cause.record) else ""
    )
    raise RejectedError(f"the healthy logs show {id} too, at a like rate{hint}")


def _require_reasoning(cited: Cited, cause: Signal, troubles: Sequence[Signal]) -> None:
    """Ids picked at random, or lines copied out, do not come with a sentence that joins those very lines."""
    if not cited.speaks_of(cited.prose, cause, troubles):
        raise RejectedError(f"the explanation must say, in the words of {cited.claim.cause}, what happened there")
    if troubles and not any(cited.speaks_of(cited.prose, effect, [cause], least=1) for effect in troubles):
        raise RejectedError("the explanation must say, in the words of an effect, what the cause led to")
    if troubles and (
        not explains(cited.prose) or len(_backwards(cited, cause, troubles)) == len(sentences(cited.prose))
    ):
        raise RejectedError("the explanation must say how the cause led to the effects")


def _require_tie(cited: Cited, cause: Signal, troubles: Sequence[Signal]) -> float:
    ties, holes = cited.standing.ranking.ties, Holes(cited.case)
    tie = max((ties.between(cause, effect).strength for effect in troubles), default=FIRM)
    blamed = (signal.blames for signal in troubles if signal.part == "symptom" and holes.lacks(signal.blames))
    if (absent := next(blamed, None)) and tie < FIRM and not states_a_reason(cause):
        raise RejectedError(f"the effects report that {safe(absent, 80)} failed, and its logs are not here")
    if cited.case.subject.focused and not any(relevance(signal, cited.case) for signal in (cause, *troubles)):
        raise RejectedError("none of these lines is about what the question asks")
    delays = [delay for effect in troubles if (delay := seconds_between(cause, effect)) is not None]
    if tie < LOOSE and not (cause.count <= RARE and delays and min(delays) <= JUST_BEFORE_SECONDS):
        raise RejectedError(
            "nothing ties the cause to the effects: cite one that shares an id, a name or a service with it"
        )
    return tie


def _require_better(cited: Cited, cause: Signal, troubles: Sequence[Signal], chosen: Signal) -> None:
    """The rules' choice must be an effect of the new cause, or else explain the trouble less well."""
    ties, case = cited.standing.ranking.ties, cited.case
    id = cited.chosen[0] if cited.chosen else ""
    if _is_among(cited, chosen, troubles):
        unusual = cause.kind != "uncompared" or cause.part != "notice" or cause.count <= RARE
        if states_a_reason(chosen) and not (unusual and ties.between(cause, chosen).strength >= LOOSE):
            raise RejectedError(f"{id} states a reason, and nothing shows that {cited.claim.cause} led to it")
        return
    if alarm(chosen) >= 1 and _precedes(chosen, cause) and ties.between(chosen, cause).strength >= FIRM:
        raise RejectedError(f"{cited.claim.cause} follows {id} and is tied to it, so it is an effect")
    for effect in troubles:
        theirs = ties.between(chosen, effect).strength if may_precede(chosen, effect) else 0.0
        ours = ties.between(cause, effect).strength
        if not states_a_reason(chosen) and ours >= theirs:
            return
        if ours > theirs and ours >= LOOSE and relevance(effect, case) >= relevance(chosen, case):
            return
    raise RejectedError(f"{id} explains those effects at least as well; if it is itself an effect, list it as one")


def _is_among(cited: Cited, signal: Signal, others: Sequence[Signal]) -> bool:
    record = signal.record
    return any(record and other.record and cited.standing.same_kind(record, other.record) for other in others)


def _backwards(cited: Cited, cause: Signal, effects: Sequence[Signal]) -> list[tuple[str, str]]:
    before = own_words(cause, effects)
    after = frozenset().union(*(own_words(effect, [cause]) for effect in effects))
    return [(s, "it has cause and effect backwards") for s in sentences(cited.prose) if is_backwards(s, before, after)]


def _agree(cited: Cited, cause: Signal, effects: Sequence[Signal]) -> Accepted:
    """The rules' draft stands. The model's words are added if they really explain it."""
    text, dropped = cited.publishable(_backwards(cited, cause, effects))
    first, *others = cited.rules.findings
    troubles_only = all(cited.is_trouble(effect) for effect in effects)
    if not (effects and troubles_only and explains(text) and cited.speaks_of(text, cause, effects)):
        return Accepted(cited.rules, dropped)
    evidence = tuple(dict.fromkeys((*first.evidence, *cited.ids)))
    claim = f"{first.claim.rstrip('.')}. {text}"
    first = first.model_copy(update={"claim": claim, "evidence": evidence})
    return Accepted(replace(cited.rules, findings=(first, *others)), dropped)


def _overrule(
    cited: Cited, cause: Signal, effects: Sequence[Signal], chosen: Signal | None, tie: float, tier: str
) -> Accepted:
    case, ranking = cited.case, cited.standing.ranking
    text, dropped = cited.publishable(_backwards(cited, cause, effects))
    first = finding(cause, "cause", case)
    if not cited.speaks_of(text, cause, effects):
        text = f"{first.claim.rstrip('.')}. {text}".strip()
    evidence = tuple(dict.fromkeys((*first.evidence, *cited.ids)))
    findings = [first.model_copy(update={"claim": text, "evidence": evidence})]
    reasons = [f"{tier} chose this line, and code checked its order in time, the baseline and every name"]
    if chosen and not _is_among(cited, chosen, effects):
        findings.append(cited.rules.findings[0].model_copy(update={"role": "observation"}))
        reasons.append(f"the rules alone blame {cited.rules.findings[0].service}")
    elif not chosen:
        reasons.append("the rules alone found no cause")
    ordered = sorted(effects, key=lambda effect: seconds_between(cause, effect) or 0.0)
    findings += [finding(effect, "symptom", case) for effect in ordered]
    chain = (link(cause, "", case), *(link(s, ranking.ties.between(cause, s).reason, case) for s in ordered))
    confidence = Confidence(level="medium" if tie >= FIRM else "low", reasons=tuple(reasons))
    gaps = find_gaps(case, ranking, Holes(case), cause)
    return Accepted(Draft("diagnosed", confidence, tuple(findings[:MOST_FINDINGS]), chain, gaps), dropped)
