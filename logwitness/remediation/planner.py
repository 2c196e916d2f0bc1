"""Chooses the next repair: what worked before, then a model's choice, then the rules. It never tries a thing twice."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from logwitness.domain.action import Action, Attempt, Incident, Plan, Source, Target, TargetKind
from logwitness.domain.report import Step
from logwitness.execution.llm.ladder import Ladder
from logwitness.execution.llm.runtime import ModelError
from logwitness.memory.recall import Recalled
from logwitness.remediation.actions import ACTIONS, REMEDIES, futility
from logwitness.remediation.advice import advise


def no_action(incident: Incident, reason: str, source: Source = "rules") -> Plan:
    """The plan to leave things alone."""
    return Plan(id="", incident=incident.id, reason=reason, source=source)


@dataclass
class Planner:
    """One choice. `vet` gives the objection to a plan, if there is one; `steps` collects what was passed over."""

    incident: Incident
    template: str
    targets: Mapping[TargetKind, Target]
    tried: Sequence[Attempt]
    vet: Callable[[Plan], str | None]
    steps: list[Step] = field(default_factory=list)
    _vetted: dict[Action, Plan | None] = field(default_factory=dict)
    _objections: dict[Action, str] = field(default_factory=dict)

    def fixed(self) -> Plan:
        """One action for each class of fault, and nothing after it."""
        remedies = REMEDIES[self.incident.fault_class]
        if remedies and not self.tried and (plan := self._option(remedies[0])):
            return _because(plan, "fixed", f"It is the fixed remedy for {self._fault}.")
        return no_action(self.incident, f"The fixed map has no remedy left for {self._fault}.", "fixed")

    def choose(self, recalled: Recalled, ladder: Ladder | None) -> Plan:
        """The best plan that is safe and has not been tried for this incident."""
        if recalled.fallback:
            self.steps.append(Step(node="plan", kind="fallback", detail=recalled.fallback))
        for action, (lesson, cosine) in recalled.lessons.items():
            if lesson.worked and (plan := self._option(action)):
                return _because(plan, "memory", f"It cured incident {lesson.incident} (similarity {cosine:.2f}).")
        failed = {action: lesson.incident for action, (lesson, _) in recalled.lessons.items() if not lesson.worked}
        return (ladder and self._by_model(ladder, failed)) or self._by_rules(failed)

    def _by_model(self, ladder: Ladder, failed: Mapping[Action, str]) -> Plan | None:
        runtimes = ladder.runtimes
        if ladder.trouble:
            self.steps.append(Step(node="plan", kind="fallback", detail=ladder.trouble))
        if not runtimes:
            return None
        actions = [action for action in ACTIONS if action not in failed and self._proportionate(action)]
        options = [plan for action in actions if (plan := self._option(action))]
        for runtime in runtimes if options else ():
            try:
                plan, reason = advise(runtime, self.incident, self.template, options, [a.plan for a in self.tried])
            except ModelError as error:
                self.steps.append(Step(node="plan", kind="fallback", detail=f"{runtime.name} gave no plan: {error}"))
            else:
                reason = f"{runtime.name} says: {reason}"
                return _because(plan, "llm", reason) if plan else no_action(self.incident, reason, "llm")
        return None

    def _by_rules(self, failed: Mapping[Action, str]) -> Plan:
        remedies = REMEDIES[self.incident.fault_class]
        for action in sorted(filter(self._proportionate, remedies), key=failed.__contains__):
            if not (plan := self._option(action)):
                continue
            if self.tried:
                return _because(plan, "rules", f"{self.tried[-1].plan.title} did not cure it; this is the next remedy.")
            if (usual := remedies[0]) in failed and action not in failed:
                return _because(plan, "memory", f"{usual} failed in incident {failed[usual]}; this is the next remedy.")
            return _because(plan, "rules", f"It is the first remedy for {self._fault} that applies here.")
        if not remedies:
            return no_action(self.incident, f"No action mends {self._fault}; it needs a person.")
        why = f" No restart: {self._objections['restart_service']}." if "restart_service" in self._objections else ""
        return no_action(self.incident, f"No safe remedy for {self._fault} is left; it needs a person.{why}")

    def _proportionate(self, action: Action) -> bool:
        """Short of an intrusion, a high risk is taken only after something milder was seen to fail."""
        failed = any(attempt.outcome.status == "failure" for attempt in self.tried)
        return ACTIONS[action].risk != "high" or self.incident.fault_class == "intrusion" or failed

    def _option(self, action: Action) -> Plan | None:
        if action not in self._vetted:
            self._vetted[action] = self._draft(action)
        return self._vetted[action]

    def _draft(self, action: Action) -> Plan | None:
        traits = ACTIONS[action]
        if (target := self.targets.get(traits.kind)) is None:
            self.steps.append(Step(node="plan", detail=f"not {action}: the cause points to no one {traits.kind}"))
            return None
        plan = Plan(
            id="",
            incident=self.incident.id,
            action=action,
            target=target,
            reason="",
            risk=traits.risk,
            danger=traits.danger,
            undo=traits.undo,
        )
        if any(attempt.plan.title == plan.title for attempt in self.tried):
            return None
        if reason := futility(action, self.template) or self.vet(plan):
            self._objections[action] = reason
            self.steps.append(Step(node="plan", kind="rejected", detail=f"not {plan.title}: {reason}"))
            return None
        return plan

    @property
    def _fault(self) -> str:
        fault_class = self.incident.fault_class
        return f"a fault of class {fault_class}" if fault_class else "a fault of no known class"


def _because(plan: Plan, source: Source, reason: str) -> Plan:
    return plan.model_copy(update={"source": source, "reason": reason})
