"""Models served by Ollama."""

import json
from collections.abc import Callable, Sequence

import httpx
import ollama
from langchain_core.messages import BaseMessage

from logwitness.analysis.redaction import safe
from logwitness.config import Settings
from logwitness.errors import UnavailableError
from logwitness.execution.llm.endpoints import announce_destination, is_loopback
from logwitness.execution.llm.retries import patiently, refusal
from logwitness.execution.llm.runtime import (
    LOOK_UP_SECONDS,
    ModelError,
    Reply,
    Schema,
    chat_turns,
    default_context,
    parse_reply,
    require_fit,
)
from logwitness.execution.llm.tiers import Tier
from logwitness.execution.llm.trust import is_capable
from logwitness.execution.models import models

# A pull reports often, but is silent while it checks a large file's digest.
_PULL_SILENCE_SECONDS = 300
# Ollama's own default, for a model that does not say what it was trained for.
_UNSTATED_CONTEXT = 4096
# Room for a model that cannot be told not to think, at its lowest level.
_THINKING_TOKENS = 2048
# A full queue, or a limit of Ollama's cloud. Its 500 means a model that does not fit or has crashed, which lasts.
_BUSY = (httpx.codes.TOO_MANY_REQUESTS, httpx.codes.BAD_GATEWAY, httpx.codes.SERVICE_UNAVAILABLE)
_TOO_LONG = "the prompt does not fit Ollama's context, and would be cut: raise LOGWITNESS_CONTEXT_TOKENS"
_FAILURES = (ollama.ResponseError, httpx.HTTPError, httpx.InvalidURL, ConnectionError, ValueError, TypeError)


class OllamaRuntime:
    """Sets `num_ctx` and forbids cutting on every call: left alone, Ollama cuts a long prompt without a word."""

    def __init__(
        self, tier: Tier, settings: Settings, progress: Callable[[str, int, int], None] | None, *, fetch: bool
    ) -> None:
        self.name = tier.name
        self._model = tier.model
        self._host = settings.ollama_host
        described = self._describe()
        if described is None and fetch:
            self._pull(progress)
            described = self._describe()
        if described is None:
            raise UnavailableError(f"Ollama does not have {self._model}: run ollama pull {self._model}")
        abilities = described.capabilities or ["completion"]
        if "completion" not in abilities:
            raise UnavailableError(f"{self._model} does not write text: name a chat model in --llm")
        facts = described.modelinfo or {}
        architecture, parameters = facts.get("general.architecture", ""), facts.get("general.parameter_count")
        level = models().thinking_levels.get(architecture)
        self._think = level or (False if "thinking" in abilities else None)
        trained_for = facts.get(f"{architecture}.context_length") or _UNSTATED_CONTEXT
        self._thinking_tokens = min(_THINKING_TOKENS, trained_for // 2) if level else 0
        self.context_tokens = default_context(
            parameters or 10**9, trained_for - self._thinking_tokens, settings.context_tokens
        )
        self.capable = is_capable(tier.name, tier.model, settings, parameters)

    def _client(self, seconds: float, **hooks: object) -> ollama.Client:
        # A proxy named in the environment must not carry logs meant for this machine off it.
        remote = not is_loopback(self._host)
        return ollama.Client(self._host, timeout=seconds, follow_redirects=False, trust_env=remote, **hooks)

    def _describe(self) -> ollama.ShowResponse | None:
        try:
            with self._client(LOOK_UP_SECONDS) as client:
                described: ollama.ShowResponse = client.show(self._model)
                return described
        except _FAILURES as error:
            if isinstance(error, ollama.ResponseError):
                if error.status_code == httpx.codes.NOT_FOUND:
                    return None
                raise UnavailableError(f"Ollama refused {self._model}: {safe(error.error, 200)}") from error
            raise UnavailableError(
                f"--llm {self.name} needs Ollama, and none answers at {safe(self._host)}: install it from "
                "https://ollama.com and run ollama serve, or set OLLAMA_HOST"
            ) from error

    def _pull(self, progress: Callable[[str, int, int], None] | None) -> None:
        try:
            with self._client(_PULL_SILENCE_SECONDS) as client:
                for part in client.pull(self._model, stream=True):
                    if progress and part.total:
                        progress(f"Pulling {self._model}", part.completed or 0, part.total)
        except _FAILURES as error:
            raise UnavailableError(
                f"Ollama could not pull {self._model} ({safe(str(error), 200)}): check the name in --llm and the "
                f"network, then run ollama pull {self._model}"
            ) from error

    def complete(self, messages: Sequence[BaseMessage], schema: Schema, *, max_tokens: int, seconds: float) -> Reply:
        """Ask, and again if the server is busy."""
        require_fit(self, messages, max_tokens)
        announce_destination(self.name, self._host)
        context, most = self.context_tokens + self._thinking_tokens, max_tokens + self._thinking_tokens
        options = {"num_ctx": context, "num_predict": most, "temperature": 0, "seed": 0}

        def call(left: float) -> ollama.ChatResponse:
            try:
                with self._client(left, auth=_uncut, event_hooks={"response": [_raise_if_busy]}) as client:
                    reply: ollama.ChatResponse = client.chat(
                        self._model, chat_turns(messages), format=dict(schema), options=options, think=self._think
                    )
                    return reply
            except httpx.TimeoutException as error:
                raise ModelError(f"no reply within {left:.0f} s") from error
            except _FAILURES as error:
                too_long = "exceeds the context length" in str(error) or "context size" in str(error)
                raise ModelError(_TOO_LONG if too_long else safe(str(error), 200)) from error

        response = patiently(self.name, seconds, call)
        # An Ollama too old to know `truncate` shows a cut only by a context that is full.
        if (response.prompt_eval_count or 0) + (response.eval_count or 0) >= context:
            raise ModelError(_TOO_LONG)
        return parse_reply(
            response.message.content,
            response.prompt_eval_count,
            response.eval_count,
            cut=response.done_reason == "length",
        )

    def close(self) -> None:
        """Nothing is held between calls."""


def _uncut(request: httpx.Request) -> httpx.Request:
    """Adds two fields of the chat API that Ollama's client has no argument for."""
    body = json.loads(request.content) | {"truncate": False, "shift": False}
    headers = {name: value for name, value in request.headers.items() if name != "content-length"}
    return httpx.Request(request.method, request.url, headers=headers, json=body, extensions=request.extensions)


def _raise_if_busy(response: httpx.Response) -> None:
    """The client's own error would drop the headers."""
    if response.status_code in _BUSY:
        response.read()
        raise refusal(response.status_code, ollama.ResponseError(response.text).error, response.headers)
