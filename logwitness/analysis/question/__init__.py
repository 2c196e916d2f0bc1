"""Exact answers to how many, when, which and did-it-ever questions, with no model.

Every word of a question must be accounted for. One that is not understood gives no answer, never a near one.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from logwitness.analysis.case import Case
    from logwitness.domain.report import Answer


def answer(case: "Case") -> "Answer | None":
    """The answer, with its evidence put in the case's ledger; None for a "why" or a form that is not understood."""
    from logwitness.analysis.question.forms import read_question

    if (question := read_question(case.question)) is None:
        return None
    from logwitness.analysis.question.replies import reply

    return reply(question, case)
