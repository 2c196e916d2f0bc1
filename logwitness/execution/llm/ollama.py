"""Models served by Ollama."""

from collections.abc import Callable, Sequence

import httpx
import ollama
from langchain_core.messages import BaseMessage

from logwitness.analysis.redaction import safe
from logwitness.config import Settings
from logwitness.errors import UnavailableError
from logwitness.execution.llm.runtime import (
    ModelError,
    Reply,
    Schema,
    chat_turns,
    default_context,
    parse_reply,
    require_fit,
)
from logwitness.execution.llm.tiers import Tier, is_loopback

# Describing a model is instant. A pull reports often, but is silent while it checks a large file's digest.
_SHOW_SECONDS = 10
_PULL_SILENCE_SECONDS = 300
# Ollama's own default, for a model that does not say what it was trained for.
_UNSTATED_CONTEXT = 4096
_FAILURES = (ollama.ResponseError, httpx.HTTPError, httpx.InvalidURL, ConnectionError, ValueError, TypeError)


class OllamaRuntime:
    """Sets `num_ctx` on every call: left alone, Ollama cuts a long prompt without a word."""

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
        self._think = False if "thinking" in abilities else None
        facts = described.modelinfo or {}
        self.context_tokens = default_context(
            facts.get("general.parameter_count") or 10**9,
            facts.get(f"{facts.get('general.architecture')}.context_length") or _UNSTATED_CONTEXT,
            settings.context_tokens,
        )

    def _client(self, seconds: float) -> ollama.Client:
        # A proxy named in the environment must not carry logs meant for this machine off it.
        return ollama.Client(self._host, timeout=seconds, follow_redirects=False, trust_env=not is_loopback(self._host))

    def _describe(self) -> ollama.ShowResponse | None:
        try:
            with self._client(_SHOW_SECONDS) as client:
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
                f"Ollama could not pull {self._model} ({safe(str(error), 200)}): check the name and the network, "
                f"then run ollama pull {self._model}"
            ) from error

    def complete(self, messages: Sequence[BaseMessage], schema: Schema, *, max_tokens: int, seconds: float) -> Reply:
        """Ask once."""
        require_fit(self, messages, max_tokens)
        options = {"num_ctx": self.context_tokens, "num_predict": max_tokens, "temperature": 0, "seed": 0}
        try:
            with self._client(seconds) as client:
                response = client.chat(
                    self._model, chat_turns(messages), format=dict(schema), options=options, think=self._think
                )
        except httpx.TimeoutException as error:
            raise ModelError(f"no reply within {seconds:.0f} s") from error
        except _FAILURES as error:
            raise ModelError(safe(str(error), 200)) from error
        if (response.prompt_eval_count or 0) >= self.context_tokens:
            raise ModelError("Ollama cut the prompt short: raise LOGWITNESS_CONTEXT_TOKENS")
        return parse_reply(response.message.content, response.prompt_eval_count, response.eval_count)

    def close(self) -> None:
        """Nothing is held between calls."""
