"""One call to one of LangChain's chat models."""

from collections.abc import Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from langsmith import tracing_context

from logwitness.execution.llm.runtime import THINKING_TOKENS, ModelError, Reply, chat_turns, parse_reply

# Why a reply ended, in Anthropic's words and in Bedrock's.
_CUT = ("max_tokens", "model_context_window_exceeded")
_DECLINED = ("refusal", "guardrail_intervened", "content_filtered")


def ask(model: BaseChatModel, messages: Sequence[BaseMessage], max_tokens: int, **options: Any) -> Reply:
    """The provider's own errors are left to the caller."""
    try:
        # LangSmith would upload the prompt if its variables happened to be set.
        with tracing_context(enabled=False):
            reply = model.invoke(chat_turns(messages), max_tokens=max_tokens + THINKING_TOKENS, **options)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ModelError("the server's reply is not a message") from error
    ending = reply.response_metadata.get("stop_reason") or reply.response_metadata.get("stopReason")
    if ending in _DECLINED:
        raise ModelError(f"it declined to answer: {ending}")
    usage = reply.usage_metadata
    counts = (usage["input_tokens"], usage["output_tokens"]) if usage else (0, 0)
    return parse_reply(reply.text, *counts, cut=ending in _CUT)
