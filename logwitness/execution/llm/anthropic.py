"""Claude, through LangChain's `ChatAnthropic`."""

from collections.abc import Sequence

import anthropic
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import BaseMessage

from logwitness.analysis.redaction import safe
from logwitness.config import Settings
from logwitness.errors import UnavailableError
from logwitness.execution.llm.chat_model import ask
from logwitness.execution.llm.endpoints import Endpoint, announce_destination, is_loopback, model_fix
from logwitness.execution.llm.retries import patiently, refusal
from logwitness.execution.llm.runtime import HOSTED_CONTEXT, ModelError, Reply, Schema, require_fit
from logwitness.execution.llm.tiers import Tier
from logwitness.execution.llm.trust import is_capable


class AnthropicRuntime:
    """Turns off the client's own retries, which no one would see."""

    def __init__(self, tier: Tier, settings: Settings) -> None:
        self._endpoint = endpoint = Endpoint.of(tier.runtime, settings)
        self.name, self._model = tier.name, tier.model
        self.context_tokens = settings.context_tokens or HOSTED_CONTEXT
        self.capable = is_capable(tier.name, tier.model, settings, otherwise=endpoint.provider.trust)
        self._http = anthropic.DefaultHttpxClient(trust_env=not is_loopback(endpoint.url), follow_redirects=False)
        options = {"model": tier.model, "api_key": endpoint.key, "base_url": endpoint.url, "http_client": self._http}
        try:
            self._chat = ChatAnthropic.model_validate(options | {"max_retries": 0})
        except ValueError as error:
            self.close()
            raise UnavailableError(f"{self.name} cannot be set up: check the ANTHROPIC_ settings") from error

    def complete(self, messages: Sequence[BaseMessage], schema: Schema, *, max_tokens: int, seconds: float) -> Reply:
        """Ask, and again if the server is busy."""
        require_fit(self, messages, max_tokens)
        announce_destination(self.name, self._endpoint.url)
        shape = {"format": {"type": "json_schema", "schema": anthropic.transform_schema(dict(schema))}}

        def call(left: float) -> Reply:
            try:
                return ask(self._chat, messages, max_tokens, output_config=shape, timeout=left)
            except anthropic.APITimeoutError as error:
                raise ModelError(f"no reply within {left:.0f} s") from error
            except anthropic.AuthenticationError as error:
                raise ModelError(self._endpoint.refused_key) from error
            except anthropic.NotFoundError as error:
                raise ModelError(f"{self._model} is unknown or retired: {model_fix('anthropic')}") from error
            except anthropic.APIStatusError as error:
                told = error.body.get("error") if isinstance(error.body, dict) else None
                said = told.get("message") if isinstance(told, dict) else error.message
                raise refusal(error.status_code, said, error.response.headers) from error
            except anthropic.AnthropicError as error:
                raise ModelError(f"{safe(self._endpoint.url)}: {safe(str(error), 200)}") from error

        return patiently(self.name, seconds, call)

    def close(self) -> None:
        """Close the connection."""
        self._http.close()
