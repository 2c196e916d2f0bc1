"""The control plane: plan, review, execute and remember. Whoever approves a plan, this has the last word."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime
from hashlib import sha256

from logwitness.analysis.case import Case
from logwitness.analysis.redaction import safe
from logwitness.analysis.scan.logset import LogSet
from logwitness.domain.action import Attempt, Change, Decision, Incident, Outcome, Plan, Status, Target
from logwitness.domain.dossier import Dossier
from logwitness.domain.report import Report, Step
from logwitness.execution.llm.ladder import Ladder
from logwitness.memory.ledger import Ledger
from logwitness.memory.recall import Recall, Recalled
from logwitness.remediation import safety
from logwitness.remediation.executor import ExecutionError, Executor, RefusedError
from logwitness.remediation.jury import CONTAINMENTS, Advice, Jury
from logwitness.remediation.planner import Planner, no_action
from logwitness.remediation.policy import Policy
from logwitness.remediation.restraint import program_to_restart
from logwitness.remediation.systems import elsewhere
from logwitness.remediation.targets import cause_of, diagnosis_of, draw_targets

ID_LENGTH = 10
DETAIL_LENGTH = 600


@dataclass(frozen=True)
class Repairs:
    """Without `recall` no template is kept, but actions are still entered: the limits and undo need them."""

    executor: Executor
    ledger: Ledger
    policy: Policy = field(default_factory=Policy)
    recall: Recall | None = None
    ladder: Ladder | None = None
    planning: bool = True
    now: Callable[[], datetime] = field(default=lambda: datetime.now(UTC))
    ask: Callable[[Plan, Change], bool] | None = None
    jury: Jury | None = None

    def open(self, report: Report, logs: LogSet | None = None) -> Incident:
        """Enter the report's incident. The same lines read again, or a fault that a killed run left, are not new."""
        cause, scope, now = cause_of(report), self.executor.scope, self.now()
        service, template = (cause.finding.service, cause.template) if cause else ("", "")
        signature = _digest(scope, service, template)
        first = cause and cause.evidence[0]
        incident = Incident(
            id=_digest(signature, f"{first.time} {first.text}" if first and first.time else now)[:ID_LENGTH],
            scope=scope,
            time=now,
            service=service,
            fault_class=cause.finding.fault_class if cause else None,
            template=template if self.recall else "",
            diagnosis=diagnosis_of(report) if self.recall else "",
        )
        return self.ledger.open_incident(incident, signature)

    def close(self, incident: Incident) -> None:
        """Nothing more will be tried for this incident."""
        self.ledger.close_incident(incident.id)

    def plan(self, incident: Incident, report: Report, case: Case) -> tuple[Plan, list[Step]]:
        """The next plan, and what was passed over on the way. After a failure it is a different one."""
        cause, tried = cause_of(report), self._tried(incident.id)
        if cause is None:
            reason: str | None = "No cause was diagnosed, so nothing is done."
        elif report.confidence.level == "low":
            reason = "The diagnosis is too uncertain to act on."
        else:
            reason = self._settled(tried)
        if reason or cause is None:
            return self.ledger.add_plan(no_action(incident, reason or "")), []
        # A fresh report may have found another cause. What was tried still counts; the rest follows the report.
        current = incident.model_copy(
            update={"service": cause.finding.service, "fault_class": cause.finding.fault_class}
        )
        targets, restraint = draw_targets(cause, case.incident), None
        if service := targets.get("service"):
            # The allow-list and the cool-down go by the program, whichever of its logs spoke.
            name, restraint = program_to_restart(service.name, cause, case)
            targets["service"] = service.model_copy(update={"name": name})
        if (
            "server" in targets
            and self.policy.approve != "dry-run"
            and elsewhere(incident.scope, targets["server"].name)
        ):
            reason = f"The fault is on {targets['server'].name}, and only this machine can be changed from here."
            return self.ledger.add_plan(no_action(incident, reason)), []

        def vet(plan: Plan) -> str | None:
            if restraint and plan.action == "restart_service":
                return restraint
            return self._vet(plan, current, targets.values())

        planner = Planner(current, cause.template, targets, tried, vet)
        if self.planning:
            plan = planner.choose(self.recall.similar(incident) if self.recall else Recalled(), self.ladder)
        else:
            plan = planner.fixed()
        return self.ledger.add_plan(plan), planner.steps

    def consult(self, plan: Plan, dossier: Callable[[], Dossier]) -> Advice | None:
        """The jury's advice, where there is a jury and the plan is a containment that the policy allows."""
        if self.jury is None or plan.action not in CONTAINMENTS or self._objection(plan):
            return None
        return self.jury.advise(plan, dossier(), self.now())

    def review(self, plan: Plan, advice: Advice | None = None) -> Decision:
        """The policy's decision, or the person's where the policy or the jury wants one."""
        doubted = self.jury is not None and plan.action in CONTAINMENTS and (advice is None or advice.word != "yes")
        decision = self._decide(plan, (advice.reason if advice else "the jury was not asked") if doubted else None)
        decision = decision.model_copy(update={"votes": advice.votes if advice else ()})
        return self.jury.warrant(plan, decision) if self.jury else decision

    def _decide(self, plan: Plan, doubt: str | None) -> Decision:
        if reason := self._objection(plan):
            return Decision(plan=plan.id, verdict="refused", reason=reason)
        if self.policy.approve == "dry-run":
            return Decision(plan=plan.id, verdict="dry_run", reason="nothing is changed without --approve ask or auto")
        if self.policy.approve == "auto" and not self.policy.needs_person(plan) and doubt is None:
            return Decision(plan=plan.id, verdict="approved", reason="it is on the allow-list and within the limits")
        if self.ask is None and doubt:
            return Decision(plan=plan.id, verdict="pending", by="jury", reason=f"{doubt}, so it waits for a person")
        if self.ask is None:
            why = "the address is internal, so it" if self.policy.approve == "auto" else "it"
            return Decision(plan=plan.id, verdict="pending", reason=f"{why} waits for a person")
        try:
            change = self._prepare(plan)
        except (RefusedError, ExecutionError) as error:
            return Decision(plan=plan.id, verdict="refused", reason=safe(str(error), DETAIL_LENGTH))
        if self.ask(plan, change):
            return Decision(plan=plan.id, verdict="approved", by="person", reason="approved", shown=change.summary)
        return Decision(plan=plan.id, verdict="refused", by="person", reason="declined")

    def execute(self, plan: Plan, decision: Decision) -> Outcome:
        """Carry out a plan. The intent is on the disk first, so a kill can lose an action but not repeat it."""
        outcome = self._execute(plan, decision)
        if self.jury:
            self.jury.record(outcome)
        return outcome

    def _execute(self, plan: Plan, decision: Decision) -> Outcome:
        if decision.plan != plan.id:
            return _outcome(plan, "skipped", "the decision is about another plan")
        if decision.verdict in ("refused", "pending"):
            return self._leave(plan, decision, "skipped", decision.reason)
        if reason := self._objection(plan):
            return self._leave(plan, decision, "skipped", reason)
        try:
            change = self._prepare(plan)
        except (RefusedError, ExecutionError) as error:
            if decision.verdict == "dry_run" and isinstance(error, ExecutionError):
                return self._leave(plan, decision, "dry_run", f"would {plan.title}; not checked, since {error}")
            return self._leave(plan, decision, "skipped" if isinstance(error, RefusedError) else "error", str(error))
        if decision.verdict == "dry_run" or self.policy.approve == "dry-run":
            return self._leave(plan, decision, "dry_run", f"would {change.summary}")
        if decision.shown not in (None, change.summary):
            return self._leave(plan, decision, "skipped", "the system has changed since the plan was approved")
        if self.jury and (reason := self.jury.redeem(plan, decision.token)):
            return self._leave(plan, decision, "skipped", reason)
        if reason := self.ledger.begin(decision, change, self.now(), lambda: self._objection(plan)):
            return self._leave(plan, decision, "skipped", reason)
        try:
            self.executor.apply(change)
            outcome = _outcome(plan, "applied", change.summary)
        except (RefusedError, ExecutionError) as error:
            outcome = _outcome(plan, "error", str(error))
        self.ledger.finish(outcome)
        return outcome

    def remember(self, outcome: Outcome) -> None:
        """Enter what the check of the logs found."""
        self.ledger.finish(outcome)
        if self.jury:
            self.jury.record(outcome)
        if outcome.status == "success":
            self.ledger.close_incident(self.ledger.attempt(outcome.plan).plan.incident)

    def _tried(self, incident: str) -> list[Attempt]:
        return [attempt for attempt in self.ledger.attempts(incident) if attempt.started]

    def _settled(self, tried: list[Attempt]) -> str | None:
        """Why nothing more may be done for now: it is cured, or an action may still be taking effect."""
        for attempt in tried:
            name, status = f"{attempt.plan.title} ({attempt.plan.id})", attempt.outcome.status
            if status == "success":
                return f"{name} has already cured this incident."
            young = attempt.started and (self.now() - attempt.started).total_seconds() < self.policy.cool_down
            if young and status in ("started", "applied"):
                return f"{name} was begun and has not been checked; it may still be taking effect."
        return None

    def _vet(self, plan: Plan, incident: Incident, cited: Collection[Target]) -> str | None:
        if reason := safety.objection(plan, incident, cited, self.policy):
            return reason
        try:
            self._prepare(plan)
        except RefusedError as error:
            return safe(str(error), DETAIL_LENGTH)
        except ExecutionError:
            # A denial or an outage is no reason to reach for a harsher action. Executing this plan will report it.
            return None
        return None

    def _objection(self, plan: Plan) -> str | None:
        if plan.action is None:
            return "there is no action to take"
        incident, attempts = self.ledger.incident(plan.incident), self.ledger.attempts(plan.incident)
        if incident.scope != self.executor.scope or plan not in [attempt.plan for attempt in attempts]:
            return "it is not a plan that was made for this system"
        # Its target was drawn from the verified cause when the ledger took it.
        if reason := safety.objection(plan, incident, [plan.target] if plan.target else [], self.policy):
            return reason
        if not self.policy.allows(plan):
            return f"{plan.title} is not on the allow-list"
        tried = [attempt for attempt in attempts if attempt.started]
        if any(attempt.plan.title == plan.title for attempt in tried):
            return f"{plan.title} has already been tried for this incident"
        now = self.now()
        recent = self.ledger.started_since(incident.scope, now - self.policy.horizon)
        return self._settled(tried) or self.policy.over_limit(plan, recent, now)

    def _prepare(self, plan: Plan) -> Change:
        assert plan.action and plan.target
        change = self.executor.prepare(plan.action, plan.target.name)
        if reason := safety.objection_to_change(change, self.policy):
            raise RefusedError(reason)
        return change

    def _leave(self, plan: Plan, decision: Decision, status: Status, detail: str) -> Outcome:
        outcome = _outcome(plan, status, detail)
        self.ledger.leave(decision, outcome)
        return outcome


def _outcome(plan: Plan, status: Status, detail: str) -> Outcome:
    return Outcome(plan=plan.id, status=status, detail=safe(detail, DETAIL_LENGTH))


def _digest(*parts: object) -> str:
    return sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()
