"""Amazon Bedrock's Converse API, through LangChain's `ChatBedrockConverse`."""

import re
from collections.abc import Sequence
from contextlib import closing
from typing import Any

import botocore.session
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, ConnectTimeoutError, ReadTimeoutError
from langchain_aws import ChatBedrockConverse
from langchain_core.messages import BaseMessage

from logwitness.analysis.redaction import safe
from logwitness.config import Settings
from logwitness.errors import UnavailableError
from logwitness.execution.llm.chat_model import ask
from logwitness.execution.llm.endpoints import announce_destination, is_loopback, model_fix
from logwitness.execution.llm.retries import patiently, refusal
from logwitness.execution.llm.runtime import (
    HOSTED_CONTEXT,
    LOOK_UP_SECONDS,
    ModelError,
    Reply,
    Schema,
    require_fit,
    without_limits,
)
from logwitness.execution.llm.tiers import Tier
from logwitness.execution.llm.trust import is_capable

# The SDK would end its search for credentials by asking these link-local services, on any machine.
_METADATA_SERVICES = ("container-role", "iam-role")


class BedrockRuntime:
    """Credentials are the AWS SDK's own: its environment variables, or a profile."""

    def __init__(self, tier: Tier, settings: Settings) -> None:
        self.name, self._model = tier.name, tier.model
        self._region, self._url = settings.aws_region, settings.bedrock_base_url
        self.context_tokens = settings.context_tokens or HOSTED_CONTEXT
        self.capable = is_capable(tier.name, tier.model, settings)
        try:
            self._session = botocore.session.Session()
            for service in _METADATA_SERVICES:
                self._session.get_component("credential_provider").remove(service)
            self._region = self._region or self._session.get_config_variable("region")
            if not self._region:
                raise UnavailableError("--llm bedrock needs AWS_REGION")
            if not (self._session.get_credentials() or self._session.get_auth_token(signing_name="bedrock")):
                raise UnavailableError(
                    "--llm bedrock needs AWS credentials in the environment: AWS_PROFILE, AWS_BEARER_TOKEN_BEDROCK, "
                    "or AWS_ACCESS_KEY_ID and its secret"
                )
            self._client("bedrock-runtime", LOOK_UP_SECONDS).close()
        except (BotoCoreError, ClientError, ValueError) as error:
            raise UnavailableError(f"--llm bedrock cannot be set up: {safe(str(error), 200)}") from error

    def _client(self, service: str, seconds: float) -> Any:
        """A client's time limit is fixed when it is made, so each call has its own."""
        config = Config(
            retries={"total_max_attempts": 1},
            connect_timeout=min(seconds, LOOK_UP_SECONDS),
            read_timeout=seconds,
            defaults_mode="standard",  # "auto" asks the metadata service for the region.
            proxies={} if self._url and is_loopback(self._url) else None,
        )
        return self._session.create_client(service, self._region, endpoint_url=self._url, config=config)

    def complete(self, messages: Sequence[BaseMessage], schema: Schema, *, max_tokens: int, seconds: float) -> Reply:
        """Ask, and again if the service is busy."""
        require_fit(self, messages, max_tokens)
        shape = {"type": "json_schema", "json_schema": {"name": "reply", "schema": without_limits(schema)}}

        def call(left: float) -> Reply:
            try:
                # Without both clients, LangChain makes its own, with the whole search for credentials.
                with (
                    closing(self._client("bedrock-runtime", left)) as client,
                    closing(self._client("bedrock", left)) as control,
                ):
                    announce_destination(self.name, client.meta.endpoint_url)
                    chat = ChatBedrockConverse.model_validate(
                        {"model": self._model, "provider": self._maker, "client": client, "bedrock_client": control}
                    )
                    return ask(chat, messages, max_tokens, response_format=shape)
            except (ReadTimeoutError, ConnectTimeoutError) as error:
                raise ModelError(f"no reply within {left:.0f} s") from error
            except ClientError as error:
                raise self._refusal(error.response) from error
            except (BotoCoreError, ValueError) as error:
                raise ModelError(safe(str(error), 200)) from error

        return patiently(self.name, seconds, call)

    @property
    def _maker(self) -> str:
        """The `anthropic` of `us.anthropic.claude-…`, which LangChain does not read from an ARN."""
        found = re.search(r"([a-z\d]+)\.(?=[a-z])[^.]*(?:\.\d[^.]*)*$", self._model.rpartition("/")[2])
        return found[1] if found else "unknown"

    def _refusal(self, response: dict[str, Any]) -> ModelError:
        error, reply = response["Error"], response["ResponseMetadata"]
        said = error.get("Message", "")
        if error.get("Code") == "ResourceNotFoundException" or "model identifier" in said:
            return ModelError(f"{self._model} is unknown or retired in {self._region}: {model_fix('bedrock')}")
        return refusal(reply["HTTPStatusCode"], said, reply["HTTPHeaders"])

    def close(self) -> None:
        """Nothing is held between calls."""
