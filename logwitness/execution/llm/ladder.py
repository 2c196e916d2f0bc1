"""The tiers of one run, opened no sooner than they must be."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import cached_property
from importlib.util import find_spec

from logwitness.config import Settings
from logwitness.errors import UnavailableError, missing_extra
from logwitness.execution.llm.notices import announce
from logwitness.execution.llm.runtime import HOSTED_CONTEXT, Runtime, default_context
from logwitness.execution.llm.tiers import Tier, at_hand, parse_tiers, stated_parameters
from logwitness.execution.llm.trust import is_capable
from logwitness.execution.models import models

Progress = Callable[[str, int, int], None]

_USUAL_PARAMETERS = 7 * 10**9


def open_runtime(tier: Tier, settings: Settings, progress: Progress | None = None, *, fetch: bool = True) -> Runtime:
    """Make a tier ready, fetching its model if allowed. Raises `UnavailableError` with the fix."""
    if tier.runtime == "ollama":
        from logwitness.execution.llm.ollama import OllamaRuntime

        return OllamaRuntime(tier, settings, progress, fetch=fetch)
    if tier.runtime == "local":
        from logwitness.execution.llm.local import LocalRuntime

        return LocalRuntime(tier, settings, progress, fetch=fetch)
    client = models().providers[tier.runtime].client
    if client == "openai":
        from logwitness.execution.llm.openai import OpenAIRuntime

        return OpenAIRuntime(tier, settings)
    if not find_spec("langchain_anthropic" if client == "anthropic" else "langchain_aws"):
        raise missing_extra(client, f"--llm {tier.runtime}")
    if client == "anthropic":
        from logwitness.execution.llm.anthropic import AnthropicRuntime

        return AnthropicRuntime(tier, settings)
    from logwitness.execution.llm.bedrock import BedrockRuntime

    return BedrockRuntime(tier, settings)


class Ladder:
    """What `--llm` asked for, weakest first. Close it when the run ends."""

    def __init__(self, llm: str, settings: Settings, progress: Progress | None = None) -> None:
        self._named = parse_tiers(llm, settings)
        self._settings = settings
        self._progress = progress
        self._opened = ExitStack()
        self.trouble: str | None = None
        """Why `auto` found a model and could not use it. The caller shows it as a step."""

    @classmethod
    def of(cls, *runtimes: Runtime) -> "Ladder":
        """A ladder of runtimes that are already open, and stay the caller's to close."""
        ladder = cls("none", Settings())
        ladder.runtimes = runtimes
        return ladder

    def check(self) -> None:
        """Fail now if a tier was named and is not there. `auto` and `none` cost nothing."""
        if self._named:
            _ = self.runtimes

    def likely_context(self) -> int:
        """The first tier's context as far as its name tells, for showing a prompt without calling any server."""
        tier = self._named[0] if self._named else None
        if tier and tier.runtime in models().providers:
            return self._settings.context_tokens or HOSTED_CONTEXT
        size = 0 if tier and tier.runtime == "local" else (tier and stated_parameters(tier.model)) or _USUAL_PARAMETERS
        return default_context(size, HOSTED_CONTEXT, self._settings.context_tokens)

    def likely_capable(self) -> bool:
        """Whether the first tier is capable as far as its name tells, for the same purpose."""
        if not self._named:
            return False
        tier, providers = self._named[0], models().providers
        otherwise = providers[tier.runtime].trust if tier.runtime in providers else "small"
        return is_capable(tier.name, tier.model, self._settings, stated_parameters(tier.model), otherwise=otherwise)

    @cached_property
    def runtimes(self) -> Sequence[Runtime]:
        """The runtimes to try in turn; empty when there is no model. The first use settles `auto`."""
        if self._named is not None:
            return [self._open(tier, fetch=True) for tier in self._named]
        passed_over = []
        for tier in at_hand(self._settings):
            try:
                runtime = self._open(tier, fetch=False)
            except UnavailableError as error:
                passed_over.append(str(error))
            else:
                for reason in passed_over:
                    announce(f"auto uses {runtime.name}, since {reason}")
                return [runtime]
        self.trouble = passed_over[0] if passed_over else None
        return []

    def _open(self, tier: Tier, *, fetch: bool) -> Runtime:
        return self._opened.enter_context(closing(open_runtime(tier, self._settings, self._progress, fetch=fetch)))

    def close(self) -> None:
        """Close whatever was opened."""
        self._opened.close()
