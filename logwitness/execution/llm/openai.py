"""OpenAI, and servers that speak its protocol: vLLM, llama-server and the like."""

from collections.abc import Mapping, Sequence
from typing import Any

import openai
from langchain_core.messages import BaseMessage

from logwitness.analysis.redaction import safe
from logwitness.config import Settings
from logwitness.errors import UnavailableError
from logwitness.execution.llm.runtime import (
    HOSTED_CONTEXT,
    ModelError,
    Reply,
    Schema,
    chat_turns,
    default_context,
    parse_reply,
    require_fit,
)
from logwitness.execution.llm.tiers import Tier, is_loopback

_OPENAI = "https://api.openai.com/v1"
_LIST_SECONDS = 10
# A server of one's own usually states its size. One that does not refuses a longer prompt, which is visible.
_UNSTATED_CONTEXT = 32_768
# Through this protocol Ollama cannot be told a size, and cuts at its default.
_OLLAMA_CONTEXT = 4096
# What llama-server, vLLM and Ollama give as a model's owner. The last two serve only the names that they list.
_LLAMA_SERVER, _VLLM, _OLLAMA = "llamacpp", "vllm", "library"
# Hosted models may think before they write, and that counts against the reply's limit.
_THINKING_TOKENS = 8000


def for_strict_mode(schema: Any) -> Any:
    """The schema without `maxLength`, which hosted strict modes do not all accept."""
    if isinstance(schema, Mapping):
        return {key: for_strict_mode(value) for key, value in schema.items() if key != "maxLength"}
    return [for_strict_mode(item) for item in schema] if isinstance(schema, list | tuple) else schema


class OpenAIRuntime:
    """Turns off the client's own retries, of which there are two by default."""

    def __init__(self, tier: Tier, settings: Settings) -> None:
        if not (settings.openai_api_key or settings.openai_base_url):
            raise UnavailableError("--llm openai needs OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own")
        self.name = tier.name
        self._model = tier.model
        self._url = (settings.openai_base_url or _OPENAI).rstrip("/")
        if not self._url.lower().startswith(("http://", "https://")):
            raise UnavailableError(f"OPENAI_BASE_URL must start with http:// or https://, not {safe(self._url)!r}")
        self._client = openai.OpenAI(
            api_key=settings.openai_api_key or "unused",
            base_url=self._url,
            max_retries=0,
            http_client=openai.DefaultHttpxClient(trust_env=not is_loopback(self._url), follow_redirects=False),
        )
        try:
            card = self._model_card()
        except UnavailableError:
            self.close()
            raise
        if card.get("owned_by") == _LLAMA_SERVER:
            # It answers to any name, so the report gives the model that it really holds.
            self.name = f"openai:{safe(str(card.get('id')).rpartition('/')[2], 80)}"
        own_server = card.get("owned_by") in (_LLAMA_SERVER, _VLLM, _OLLAMA)
        self._hosted = self._url.startswith("https://") and not own_server
        self.context_tokens = self._context(card, settings.context_tokens)

    def _model_card(self) -> dict[str, Any]:
        try:
            listed = self._client.models.list(timeout=_LIST_SECONDS).data or []
            cards: list[dict[str, Any]] = [model.to_dict(warnings=False) for model in listed]
        except openai.AuthenticationError as error:
            raise UnavailableError(f"{safe(self._url)} refused the key: check OPENAI_API_KEY") from error
        except (openai.NotFoundError, openai.PermissionDeniedError):
            return {}  # Some gateways and restricted keys allow chat and no listing.
        except (openai.OpenAIError, ValueError, AttributeError) as error:
            raise UnavailableError(
                f"no OpenAI-compatible server answers at {safe(self._url)} ({safe(str(error), 120)}): "
                "start it, or correct OPENAI_BASE_URL"
            ) from error
        for card in cards:
            if card.get("id") in (self._model, f"{self._model}:latest"):
                return card
        if len(cards) == 1 and cards[0].get("owned_by") == _LLAMA_SERVER:
            return cards[0]
        if cards and (self._url == _OPENAI or cards[0].get("owned_by") in (_VLLM, _OLLAMA)):
            raise UnavailableError(
                f"{safe(self._url)} does not serve {self._model}: set OPENAI_MODEL to one that it does, such as "
                f"{safe(str(cards[0].get('id')), 80)}"
            )
        return {}

    def _context(self, card: Mapping[str, Any], chosen: int | None) -> int:
        meta = card.get("meta") or {}
        stated: int | None = card.get("max_model_len") or card.get("context_length") or meta.get("n_ctx")
        if stated and 0 < meta.get("n_params", 0) < 10**9:
            return default_context(meta["n_params"], stated, chosen)
        if stated:
            return min(chosen or HOSTED_CONTEXT, stated)
        if card.get("owned_by") == _OLLAMA:
            return chosen or _OLLAMA_CONTEXT
        return chosen or (HOSTED_CONTEXT if self._hosted else _UNSTATED_CONTEXT)

    def request(self, messages: Sequence[BaseMessage], schema: Schema, max_tokens: int) -> dict[str, Any]:
        """The body of one call."""
        body: dict[str, Any] = {"model": self._model, "messages": chat_turns(messages)}
        if self._hosted:
            schema = for_strict_mode(schema)
            body["max_completion_tokens"] = max_tokens + _THINKING_TOKENS
        else:
            body["max_tokens"] = max_tokens
        # Hosted reasoning models refuse any temperature but their own.
        if not self._hosted or self._model.startswith("gpt-4"):
            body["temperature"] = 0
        shape = {"name": "reply", "strict": True, "schema": schema}
        return body | {"response_format": {"type": "json_schema", "json_schema": shape}}

    def complete(self, messages: Sequence[BaseMessage], schema: Schema, *, max_tokens: int, seconds: float) -> Reply:
        """Ask once."""
        require_fit(self, messages, max_tokens)
        body = self.request(messages, schema, max_tokens)
        try:
            response = self._client.chat.completions.create(**body, timeout=seconds)
            message, usage = response.choices[0].message, response.usage
            text = message.content or message.refusal
        except openai.APITimeoutError as error:
            raise ModelError(f"no reply within {seconds:.0f} s") from error
        except openai.APIStatusError as error:
            said = error.body.get("message") if isinstance(error.body, dict) else error.body
            raise ModelError(safe(f"status {error.status_code}: {said}", 200)) from error
        except openai.OpenAIError as error:
            raise ModelError(safe(str(error), 200)) from error
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise ModelError("the server's reply is not a chat completion") from error
        return parse_reply(text, usage and usage.prompt_tokens, usage and usage.completion_tokens)

    def close(self) -> None:
        """Close the connection."""
        self._client.close()
