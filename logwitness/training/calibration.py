"""Turn logits into honest probabilities, and score them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from logwitness.analysis.roles.keywords import keyword_class
from logwitness.execution.classifier.manifest import LABELS, Scores
from logwitness.training.examples import Example

Logits = Sequence[Sequence[float]]
# A few held-out examples, all right, would drive the temperature to 0 and every score to 1: hence the lower bound.
_TEMPERATURES = (0.7, 5.0)
_BINS = 10


def fit_temperature(logits: Logits, examples: Sequence[Example]) -> float:
    """The divisor of the logits under which the true labels are likeliest."""
    truth = np.arange(len(examples)), [LABELS.index(example.label) for example in examples]
    candidates = np.geomspace(*_TEMPERATURES, 200).round(3).tolist()
    return float(max(candidates, key=lambda temperature: _log_probabilities(logits, temperature)[truth].sum()))


def score(logits: Logits, examples: Sequence[Example], temperature: float) -> Scores:
    """Accuracy on the log messages beside that of the keyword rules, calibration error and the confusion matrix."""
    probabilities = np.exp(_log_probabilities(logits, temperature))
    pairs = [(example.label, LABELS[best]) for example, best in zip(examples, probabilities.argmax(1), strict=True)]
    right = np.array([truth == predicted for truth, predicted in pairs])
    confidence = probabilities.max(1)
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
    messages = [index for index, example in enumerate(examples) if example.label != "unfamiliar"]
    by_keywords = sum(keyword_class(examples[index].text) == examples[index].label for index in messages)
    counts = Counter(pairs)
    return Scores(
        examples=len(messages),
        accuracy=round(float(right[messages].mean()), 3),
        keyword_accuracy=round(by_keywords / len(messages), 3),
        calibration_error=round(float(np.abs(np.bincount(bins, confidence - right)).sum() / len(examples)), 3),
        confusion={truth: {predicted: counts[truth, predicted] for predicted in LABELS} for truth in LABELS},
    )


def _log_probabilities(logits: Logits, temperature: float) -> NDArray[np.float64]:
    scaled = np.array(logits, np.float64) / temperature
    return np.asarray(scaled - np.logaddexp.reduce(scaled, axis=1, keepdims=True))
