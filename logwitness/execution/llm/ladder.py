"""The tiers of one run, opened no sooner than they must be."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import cached_property

from logwitness.config import Settings
from logwitness.errors import UnavailableError
from logwitness.execution.llm.runtime import HOSTED_CONTEXT, Runtime, default_context
from logwitness.execution.llm.tiers import Tier, best_at_hand, parse_tiers

Progress = Callable[[str, int, int], None]


def open_runtime(tier: Tier, settings: Settings, progress: Progress | None = None, *, fetch: bool = True) -> Runtime:
    """Make a tier ready, fetching its model if allowed. Raises `UnavailableError` with the fix."""
    if tier.runtime == "ollama":
        from logwitness.execution.llm.ollama import OllamaRuntime

        return OllamaRuntime(tier, settings, progress, fetch=fetch)
    if tier.runtime == "openai":
        from logwitness.execution.llm.openai import OpenAIRuntime

        return OpenAIRuntime(tier, settings)
    from logwitness.execution.llm.local import LocalRuntime

    return LocalRuntime(tier, settings, progress, fetch=fetch)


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
        if tier and tier.runtime == "openai":
            return self._settings.context_tokens or HOSTED_CONTEXT
        billions = 7 if tier is None else 0 if tier.runtime == "local" else 14 if tier.name in ("phi3", "qwen14") else 7
        return default_context(billions * 10**9, HOSTED_CONTEXT, self._settings.context_tokens)

    @cached_property
    def runtimes(self) -> Sequence[Runtime]:
        """The runtimes to try in turn; empty when there is no model. The first use settles `auto`."""
        if self._named is not None:
            return [self._open(tier, fetch=True) for tier in self._named]
        if not (found := best_at_hand(self._settings)):
            return []
        try:
            return [self._open(found, fetch=False)]
        except UnavailableError as error:
            self.trouble = str(error)
            return []

    def _open(self, tier: Tier, *, fetch: bool) -> Runtime:
        return self._opened.enter_context(closing(open_runtime(tier, self._settings, self._progress, fetch=fetch)))

    def close(self) -> None:
        """Close whatever was opened."""
        self._opened.close()
