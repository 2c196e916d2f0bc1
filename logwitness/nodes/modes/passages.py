"""A model's answer from documents, held to the names and numbers of the passage that it cites."""

from collections.abc import Mapping, Sequence
from typing import Any

from logwitness.analysis.redaction import safe
from logwitness.analysis.verify.claims.claim import RejectedError
from logwitness.analysis.verify.claims.words import invented, left_out, sentences
from logwitness.domain.report import Background, Passage, Step
from logwitness.execution.llm.runtime import Runtime, estimate_tokens, record, text_field
from logwitness.nodes.agent.view import quoted
from logwitness.nodes.modes.asking import Asking, Prompt, instructions, prose_in
from logwitness.sources.catalogue import load_catalogue

# Two or three sentences, and the tokens that hold them whatever they are.
_ANSWER_CHARACTERS = 400
_REPLY_TOKENS = 450
_TOPIC_CHARACTERS = 600
_PASSAGE_CHARACTERS = 2600
_WRAPPING_TOKENS = 60


def explain_from(passages: Sequence[Passage], topic: str, asking: Asking, *, seen: bool) -> Background | None:
    """`seen` is whether the topic is a finding from the logs, and not a question."""
    told = instructions("mode-knowledge")
    asked = (instructions("mode-multi") if seen else "{topic}").format(topic=quoted(topic, _TOPIC_CHARACTERS))

    def prompt_for(context: int) -> Prompt:
        left = context - _REPLY_TOKENS - _WRAPPING_TOKENS - estimate_tokens(told + asked)
        shown: dict[str, str] = {}
        for passage in passages:
            text = f"{passage.id} {quoted(_whole(passage), _PASSAGE_CHARACTERS)}"
            if (left := left - estimate_tokens(text)) >= 0 or not shown:
                shown[passage.id] = text
        schema = record(passage={"type": "string", "enum": list(shown)}, answer=text_field(_ANSWER_CHARACTERS))
        documents = "\n\n".join(shown.values())
        return Prompt(told, f"<documents>\n{documents}\n</documents>\n\nQuestion: {asked}", schema, _REPLY_TOKENS)

    def accept(reply: Mapping[str, Any], model: Runtime) -> Background:
        cited = next((passage for passage in passages if passage.id == reply.get("passage")), None)
        if cited is None:
            raise RejectedError("exists", f"there is no passage {safe(str(reply.get('passage')), 12)}")
        kept = []
        for sentence in sentences(prose_in(reply, _ANSWER_CHARACTERS)):
            if detail := _fault(sentence, cited, capable=model.capable):
                asking.steps.append(Step(node=asking.node, kind="rejected", detail=detail))
            else:
                kept.append(sentence)
        if not kept:
            raise RejectedError("quote", f"nothing that it said is in {cited.id}")
        # The search's order stands, so a weak model cannot push the best passage out of sight.
        return Background(
            text=f"{safe(' '.join(kept))} [{cited.id}, in the words of {model.name}]", passages=tuple(passages)
        )

    return asking.ask(prompt_for, accept)


def _whole(passage: Passage) -> str:
    return " ".join(f"{passage.title}. {passage.text}".split())


def _fault(sentence: str, passage: Passage, *, capable: bool) -> str | None:
    """A small model may only pick sentences out of the passage."""
    whole = _whole(passage)
    if lacking := invented(sentence, (), load_catalogue().names, whole):
        return left_out(sentence, lacking, passage.id)
    if not capable and sentence.lower().rstrip(".…") not in whole.lower():
        return f"[quote] {safe(sentence, 300)!r} was left out: a small model may only quote {passage.id}"
    return None
