"""A model's answer from retrieved log lines. It concludes as the investigator does, and passes the same checks."""

from collections.abc import Mapping, Sequence
from typing import Any

from logwitness.analysis.redaction import safe
from logwitness.analysis.verify.claims.checks import judge
from logwitness.analysis.verify.claims.claim import Accepted, Claim
from logwitness.analysis.verify.claims.standing import Standing
from logwitness.domain.draft import Draft
from logwitness.domain.record import LogRecord
from logwitness.domain.report import Step
from logwitness.execution.llm.runtime import Runtime
from logwitness.nodes.agent.actions import read_turn, turn_schema
from logwitness.nodes.agent.briefing import ranker_view
from logwitness.nodes.agent.room import Room, room_for
from logwitness.nodes.agent.view import View, in_time_order
from logwitness.nodes.modes.asking import Asking, Prompt, instructions


def answer_from(found: Sequence[LogRecord], standing: Standing, rules: Draft, asking: Asking) -> Accepted | None:
    """What a model's checked claim gives. It also sees the lines of the rules' findings."""
    case, fact = standing.case, not standing.case.subject.asks_why
    leads = [case.ledger.record(finding.evidence[0]) for finding in rules.findings]
    # The rules' first line must be there to be argued with. After it, the search has the better claim to the room.
    records = list(dict.fromkeys(record for record in (*leads[:1], *found, *leads[1:]) if record))
    if not records:
        return None
    rooms: list[Room] = []

    def prompt_for(context: int) -> Prompt:
        rooms.append(room := room_for(context, 1))
        standing.shown.clear()
        view = View(standing, room)
        logs = view.lines(in_time_order(view.fit(records, room.overview_tokens)))
        task = "mode-rag-fact" if fact else f"investigate-why-{'brief' if room.brief else 'full'}"
        blame = [] if fact else [ranker_view(standing, rules)]
        question = f"Question: {safe(case.question, 2 * room.line_characters)}"
        return Prompt(
            f"{instructions('mode-rag')}\n\n{instructions(task)}",
            "\n\n".join([f"<logs>\n{logs}\n</logs>", *blame, question]),
            turn_schema(room, {}, list(standing.shown), fact=fact),
            room.reply_tokens,
        )

    def accept(reply: Mapping[str, Any], model: Runtime) -> Accepted:
        _, claim = read_turn(reply, rooms[-1], {})
        assert isinstance(claim, Claim)
        accepted = judge(claim, standing, rules, model.name, capable=model.capable)
        asking.steps += [Step(node=asking.node, kind="rejected", detail=reason) for reason in accepted.dropped]
        return accepted

    return asking.ask(prompt_for, accept)
