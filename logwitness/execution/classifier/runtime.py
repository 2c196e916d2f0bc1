"""Run an exported classifier."""

import math
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from logwitness.domain.report import FaultClass
from logwitness.errors import UnavailableError
from logwitness.execution.classifier.base import TOKENIZER
from logwitness.execution.classifier.manifest import CLASSES, LABELS
from logwitness.execution.classifier.network import Files, Loaded, Network, NetworkError
from logwitness.execution.classifier.text import normalise

GRAPH = "classifier.onnx"
# `watch` and `serve` meet the same messages again and again.
_MOST_REMEMBERED = 2000


class Prediction(NamedTuple):
    """The likeliest class of a message, and the probability that it is right."""

    fault_class: FaultClass
    score: float


def files_in(exported: Path) -> Files:
    """What the network is loaded from."""
    return Files(exported / GRAPH, exported / TOKENIZER)


class Classifier:
    """Gives the fault class of log messages. One that loads its own network may be shared by threads."""

    def __init__(self, exported: Path, temperature: float, adapter: str = "", network: Network | None = None) -> None:
        self._temperature, self.adapter = temperature, adapter
        self._remembered: dict[str, bytes] = {}
        with _saying(
            f"the classifier in {exported} cannot be loaded: run logwitness train --prepare to write it again"
        ):
            self._network = network or Loaded(files_in(exported))
            self._network.run([])  # A child answers once it has loaded.

    def classify(self, texts: Sequence[str]) -> list[Prediction]:
        """A prediction for each message, given without its time, level or other header."""
        messages = [normalise(text) for text in texts]
        outputs = self._outputs([words for words in messages if any(map(str.isalpha, words))])
        return [self._predict(outputs[words]) if words in outputs else Prediction("normal", 0.0) for words in messages]

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """The vector of each message, from which its role is read."""
        messages = [normalise(text) for text in texts]
        outputs = self._outputs(messages)
        return [array("f", outputs[words])[len(LABELS) :].tolist() for words in messages]

    def _outputs(self, messages: Sequence[str]) -> dict[str, bytes]:
        known = self._remembered
        if new := [words for words in dict.fromkeys(messages) if words not in known]:
            with _saying("the classifier's process has ended: ask again, or add --classifier none"):
                known = known | dict(zip(new, self._network.run(new), strict=True))
            self._remembered = dict(list(known.items())[-_MOST_REMEMBERED:])
        return {words: known[words] for words in messages}

    def _predict(self, output: bytes) -> Prediction:
        logits = array("f", output)[: len(LABELS)]
        odds = [math.exp((logit - max(logits)) / self._temperature) for logit in logits]
        best = max(range(len(CLASSES)), key=logits.__getitem__)
        return Prediction(CLASSES[best], odds[best] / sum(odds))


@contextmanager
def _saying(trouble: str) -> Iterator[None]:
    try:
        yield
    except NetworkError as error:
        raise UnavailableError(trouble) from error
