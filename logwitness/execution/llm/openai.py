"""OpenAI, and what speaks its protocol: Azure OpenAI, Gemini, OpenRouter, vLLM, llama-server and the like."""

from collections.abc import Mapping, Sequence
from datetime import date
from http import HTTPStatus
from typing import Any

import openai
from langchain_core.messages import BaseMessage

from logwitness.analysis.redaction import safe
from logwitness.config import Settings
from logwitness.errors import UnavailableError
from logwitness.execution.llm.endpoints import Endpoint, announce_destination, is_loopback, model_fix
from logwitness.execution.llm.notices import announce
from logwitness.execution.llm.retries import patiently, refusal
from logwitness.execution.llm.runtime import (
    HOSTED_CONTEXT,
    LOOK_UP_SECONDS,
    THINKING_TOKENS,
    ModelError,
    Reply,
    Schema,
    chat_turns,
    default_context,
    parse_reply,
    require_fit,
    without_limits,
)
from logwitness.execution.llm.tiers import Tier
from logwitness.execution.llm.trust import is_capable, parameters_in

# A server of one's own usually states its size. One that does not refuses a longer prompt, which is visible.
_UNSTATED_CONTEXT = 32_768
# Through this protocol Ollama cannot be told a size, and cuts at its default.
_OLLAMA_CONTEXT = 4096
# What llama-server, vLLM and Ollama give as a model's owner. The last two serve only the names that they list.
_LLAMA_SERVER, _VLLM, _OLLAMA = "llamacpp", "vllm", "library"


class OpenAIRuntime:
    """Turns off the client's own retries, which no one would see."""

    def __init__(self, tier: Tier, settings: Settings) -> None:
        self._endpoint = endpoint = Endpoint.of(tier.runtime, settings)
        self.name, self._model = tier.name, tier.model
        remote = not is_loopback(endpoint.url)
        self._client = openai.OpenAI(
            api_key=endpoint.key or "unused",
            base_url=endpoint.url,
            max_retries=0,
            http_client=openai.DefaultHttpxClient(trust_env=remote, follow_redirects=False),
        )
        try:
            card = self._model_card() if endpoint.provider.lists_models else {}
        except UnavailableError:
            self.close()
            raise
        self._model = self._model or card["id"]
        # llama-server answers to any name, so the report gives the model that it really holds.
        held = safe(str(card.get("id")).rpartition("/")[2], 80)
        if unnamed := card.get("owned_by") == _LLAMA_SERVER or not tier.model:
            self.name = f"{tier.runtime}:{held}"
        own_server = card.get("owned_by") in (_LLAMA_SERVER, _VLLM, _OLLAMA)
        self._hosted = endpoint.provider.hosted or (remote and not own_server)
        self._shutdown = card.get("shutdown_date")
        self.context_tokens = self._context(card, settings.context_tokens)
        # The provider's trust, and its default model's, say nothing of another server that speaks its protocol.
        genuine = endpoint.provider.hosted or endpoint.url == endpoint.provider.url
        self.capable = is_capable(
            self.name,
            held if unnamed else "" if tier.by_default and not (genuine or card) else tier.model,
            settings,
            (card.get("meta") or {}).get("n_params") or parameters_in(str(card.get("root"))),
            endpoint.provider.trust if genuine else "small",
        )

    def _cards(self, seconds: float) -> list[dict[str, Any]]:
        try:
            return [model.to_dict(warnings=False) for model in self._client.models.list(timeout=seconds).data or []]
        except (openai.NotFoundError, openai.PermissionDeniedError):
            return []  # Some gateways and restricted keys allow chat and no listing.
        except openai.AuthenticationError as error:
            raise UnavailableError(self._endpoint.refused_key) from error
        except openai.APIStatusError as error:
            raise self._refusal(error.status_code, error.body, error.response.headers) from error

    def _model_card(self) -> dict[str, Any]:
        endpoint, url = self._endpoint, safe(self._endpoint.url)
        try:
            cards = patiently(self.name, LOOK_UP_SECONDS, self._cards)
        except ModelError as error:
            raise UnavailableError(f"{url} does not list its models ({error})") from error
        except (openai.OpenAIError, ValueError, AttributeError) as error:
            raise UnavailableError(
                f"no OpenAI-compatible server answers at {url} ({safe(str(error), 120)}): "
                f"start it, or correct {endpoint.provider.settings.url}"
            ) from error
        for card in cards:
            if card.get("id") in (self._model, f"{self._model}:latest", f"models/{self._model}"):
                if (shutdown := card.get("shutdown_date")) and str(shutdown) < date.today().isoformat():
                    raise UnavailableError(
                        f"{self._model} was retired on {safe(str(shutdown), 20)}: {model_fix(endpoint.name)}"
                    )
                return card
        if len(cards) == 1 and cards[0].get("id") and (cards[0].get("owned_by") == _LLAMA_SERVER or not self._model):
            return cards[0]
        complete = cards and (cards[0].get("owned_by") in (_VLLM, _OLLAMA))
        if complete or not self._model:
            example = f", such as {safe(str(cards[0].get('id')), 80)}" if cards else ""
            fault = f"does not serve {self._model}" if self._model else "does not list exactly one model"
            raise UnavailableError(f"{url} {fault}: {model_fix(endpoint.name)}{example}")
        if cards and endpoint.name == "openai" and endpoint.url == endpoint.provider.url:
            raise UnavailableError(self._unknown_model)
        return {}

    @property
    def _unknown_model(self) -> str:
        return f"{self._model} is unknown or retired: {model_fix(self._endpoint.name)}"

    def _context(self, card: Mapping[str, Any], chosen: int | None) -> int:
        meta = card.get("meta") or {}
        stated: int | None = card.get("max_model_len") or card.get("context_length") or meta.get("n_ctx")
        if stated and 0 < meta.get("n_params", 0) < 10**9:
            return default_context(meta["n_params"], stated, chosen)
        if stated:
            # A hosted model's thinking has to fit in it too.
            return min(chosen or HOSTED_CONTEXT, stated - (min(THINKING_TOKENS, stated // 4) if self._hosted else 0))
        if card.get("owned_by") == _OLLAMA:
            return chosen or _OLLAMA_CONTEXT
        return chosen or (HOSTED_CONTEXT if self._hosted else _UNSTATED_CONTEXT)

    def request(self, messages: Sequence[BaseMessage], schema: Schema, max_tokens: int) -> dict[str, Any]:
        """The body of one call."""
        body: dict[str, Any] = {"model": self._model, "messages": chat_turns(messages)}
        if self._hosted:
            schema = without_limits(schema)
            body[self._endpoint.provider.length_field] = max_tokens + min(THINKING_TOKENS, self.context_tokens // 3)
        else:
            body["max_tokens"] = max_tokens
        # Hosted reasoning models refuse any temperature but their own. A size in the name marks open weights.
        if not self._hosted or parameters_in(self._model):
            body["temperature"] = 0
        shape = {"name": "reply", "strict": True, "schema": schema}
        return body | {"response_format": {"type": "json_schema", "json_schema": shape}}

    def complete(self, messages: Sequence[BaseMessage], schema: Schema, *, max_tokens: int, seconds: float) -> Reply:
        """Ask, and again if the server is busy."""
        require_fit(self, messages, max_tokens)
        announce_destination(self.name, self._endpoint.url)
        if self._shutdown:
            day = safe(str(self._shutdown), 20)
            announce(f"{self._model} will be retired on {day}: {model_fix(self._endpoint.name)} after it", once=True)
        body = self.request(messages, schema, max_tokens)
        return patiently(self.name, seconds, lambda left: self._ask(body, left))

    def _ask(self, body: dict[str, Any], seconds: float) -> Reply:
        extra = self._endpoint.provider.extra_body
        try:
            response = self._client.chat.completions.create(**body, extra_body=extra, timeout=seconds)
            # OpenRouter has sent its 200 by the time that the host behind it fails.
            if failed := getattr(response, "error", None) or getattr(response.choices[0], "error", None):
                raise self._refusal(int(failed["code"]), failed, {})
            choice, usage = response.choices[0], response.usage
            if choice.finish_reason == "content_filter" or choice.message.refusal:
                raise ModelError(f"it declined to answer: {safe(choice.message.refusal or 'a content filter', 200)}")
            counts = (usage.prompt_tokens, usage.completion_tokens) if usage else (0, 0)
            return parse_reply(choice.message.content, *counts, cut=choice.finish_reason == "length")
        except openai.APITimeoutError as error:
            raise ModelError(f"no reply within {seconds:.0f} s") from error
        except openai.APIStatusError as error:
            raise self._refusal(error.status_code, error.body, error.response.headers) from error
        except openai.OpenAIError as error:
            raise ModelError(safe(str(error), 200)) from error
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise ModelError("the server's reply is not a chat completion") from error

    def _refusal(self, status: int, body: Any, headers: Mapping[str, str]) -> ModelError:
        if isinstance(body, list) and body and isinstance(body[0], dict):
            body = body[0].get("error")  # Gemini wraps its error in a list.
        said, code = (body.get("message"), body.get("code")) if isinstance(body, dict) else (body, None)
        if status == HTTPStatus.UNAUTHORIZED or (status == HTTPStatus.BAD_REQUEST and "API key" in str(said)):
            return ModelError(self._endpoint.refused_key)
        if status == HTTPStatus.NOT_FOUND or code == "model_not_found" or "not a valid model" in str(said):
            return ModelError(f"{self._unknown_model} ({safe(str(said), 120)})")
        if code == "insufficient_quota":  # A 429 that no wait cures.
            return ModelError(safe(f"the account's quota is used up: {said}", 200))
        return refusal(status, said, headers)

    def close(self) -> None:
        """Close the connection."""
        self._client.close()
