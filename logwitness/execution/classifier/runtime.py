"""Run an exported classifier."""

import math
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from logwitness.domain.report import FaultClass
from logwitness.errors import UnavailableError
from logwitness.execution.classifier.base import TOKENIZER
from logwitness.execution.classifier.manifest import CLASSES
from logwitness.execution.classifier.text import normalise, token_ids

GRAPH = "classifier.onnx"
# `watch` and `serve` meet the same messages again and again.
_MOST_REMEMBERED = 2000


class Prediction(NamedTuple):
    """The likeliest class of a message, and the probability that it is right."""

    fault_class: FaultClass
    score: float


class Classifier:
    """Gives the fault class of log messages. One instance may be shared by threads."""

    def __init__(self, exported: Path, temperature: float, adapter: str = "") -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        # The inputs are too short to gain from a thread pool, and the graph is already written in fused operators.
        options.intra_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(exported / GRAPH, options, ["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(str(exported / TOKENIZER))
        except Exception as error:  # Neither library has a narrower base class for a file that it cannot load.
            raise UnavailableError(
                f"the classifier in {exported} cannot be loaded: run logwitness train --prepare to write it again"
            ) from error
        self._temperature, self.adapter = temperature, adapter
        self._run = lru_cache(maxsize=_MOST_REMEMBERED)(self._outputs)

    def classify(self, texts: Sequence[str]) -> list[Prediction]:
        """A prediction for each message, given without its time, level or other header."""
        return [self._predict(normalise(text)) for text in texts]

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """The vector of each message, from which its role is read."""
        return [self._run(normalise(text))[1][0].tolist() for text in texts]

    def _outputs(self, words: str) -> Any:
        return self._session.run(None, {"ids": token_ids(self._tokenizer, words)})

    def _predict(self, words: str) -> Prediction:
        if not any(character.isalpha() for character in words):
            return Prediction("normal", 0.0)
        logits = self._run(words)[0][0].tolist()
        odds = [math.exp((logit - max(logits)) / self._temperature) for logit in logits]
        best = max(range(len(CLASSES)), key=logits.__getitem__)
        return Prediction(CLASSES[best], odds[best] / sum(odds))
