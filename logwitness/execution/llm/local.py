"""A GGUF model in this process, on llama-cpp-python."""

import json
import os
import re
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from langchain_core.messages import BaseMessage

from logwitness.analysis.redaction import safe
from logwitness.config import Settings
from logwitness.errors import UnavailableError, missing_extra
from logwitness.execution.llm.runtime import (
    ModelError,
    Reply,
    Schema,
    chat_turns,
    default_context,
    parse_reply,
    require_fit,
)
from logwitness.execution.llm.tiers import Tier, downloaded_model
from logwitness.execution.llm.trust import is_capable
from logwitness.execution.models import models, pinned

_TEXT_CHARACTER = r"""text-character ::= [^"\\\x00-\x1f] | "\\" ["\\/nt]"""


class LocalRuntime:
    """Loads the weights once; a later call reuses whatever its prompt shares with the one before."""

    def __init__(
        self, tier: Tier, settings: Settings, progress: Callable[[str, int, int], None] | None, *, fetch: bool
    ) -> None:
        if not find_spec("llama_cpp"):
            raise missing_extra("local", "--llm local")
        self.name = tier.name
        path = Path(tier.model)
        if not path.is_file() and path == downloaded_model(settings):
            if not fetch:
                raise UnavailableError(f"{path.name} is not downloaded yet: the first run with --llm local fetches it")
            _download(path, progress)
        if not path.is_file():
            raise UnavailableError(f"{path} is not a file: give the path of a .gguf model")
        # Half the logical cores are the physical ones, and more threads than free cores is many times slower.
        threads = settings.local_threads or max(1, (os.cpu_count() or 2) // 2)
        parameters, trained_for = _size(path)
        self.context_tokens = default_context(parameters, trained_for, settings.context_tokens)
        self.capable = is_capable(tier.name, path.name, settings, parameters)
        self._llama = _load(path, n_ctx=self.context_tokens, n_threads=threads, n_threads_batch=threads, seed=0)

    def complete(self, messages: Sequence[BaseMessage], schema: Schema, *, max_tokens: int, seconds: float) -> Reply:
        """Ask once. Time is checked between new tokens: reading the prompt cannot be interrupted."""
        require_fit(self, messages, max_tokens)
        deadline = time.monotonic() + seconds
        text, prompt, ending = "", 0, None
        try:
            for chunk in self._llama.create_chat_completion(
                chat_turns(messages),
                grammar=_grammar(schema),
                max_tokens=max_tokens,
                temperature=0,
                stream=True,
            ):
                prompt = prompt or self._llama.n_tokens
                text += chunk["choices"][0]["delta"].get("content") or ""
                ending = chunk["choices"][0].get("finish_reason")
                if time.monotonic() > deadline:
                    raise ModelError(f"no reply within {seconds:.0f} s")
        except (ValueError, RuntimeError) as error:
            raise ModelError(safe(str(error), 200)) from error
        return parse_reply(text, prompt, self._llama.n_tokens - prompt, cut=ending == "length")

    def close(self) -> None:
        """Free the weights."""
        self._llama.close()


def _grammar(schema: Schema) -> Any:
    """The library spells a string's limit as nested groups, and a few hundred of them crash llama.cpp.

    So each limited string goes through it as a marker, which then becomes llama.cpp's own counted repetition.
    """
    from llama_cpp.llama_grammar import LlamaGrammar, json_schema_to_gbnf

    def marked(part: dict[str, Any]) -> dict[str, Any]:
        return {"const": f"@{part.get('minLength', 0)},{part['maxLength']}@"} if "maxLength" in part else part

    rules = json_schema_to_gbnf(json.dumps(json.loads(json.dumps(schema), object_hook=marked)))
    rules = re.sub(r"@(\d+,\d+)@", r'" text-character{\1} "', rules)
    return LlamaGrammar.from_string(f"{rules}\n{_TEXT_CHARACTER}\n", verbose=False)


def _load(path: Path, **options: int) -> Any:
    from llama_cpp import Llama

    try:
        return Llama(str(path), verbose=False, **options)
    except (ValueError, RuntimeError) as error:
        raise UnavailableError(f"llama.cpp cannot load {path}: is it a whole GGUF file?") from error


def _size(path: Path) -> tuple[int, int]:
    """The model's parameter count and the context that it was trained for. The file is mapped, not read."""
    from llama_cpp import llama_model_n_ctx_train, llama_model_n_params

    with closing(_load(path, n_ctx=32)) as llama:
        return llama_model_n_params(llama.model), llama_model_n_ctx_train(llama.model)


def _download(path: Path, progress: Callable[[str, int, int], None] | None) -> None:
    if not find_spec("huggingface_hub"):
        raise missing_extra("local", "--llm local")

    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import HTTPError

    repository, revision = pinned(models().local.repository)
    label = f"Downloading {path.name}"
    if progress:
        progress(label, 0, 1)
    try:
        hf_hub_download(repository, path.name, revision=revision, local_dir=path.parent)
    except (OSError, ValueError, HTTPError) as error:
        raise UnavailableError(
            f"{path.name} could not be downloaded from {repository} ({type(error).__name__}): check the network "
            "and LOGWITNESS_LOCAL_QUANTISATION, or set LOGWITNESS_LOCAL_MODEL to a .gguf file"
        ) from error
    if progress:
        progress(label, 1, 1)
