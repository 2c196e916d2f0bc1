"""The fast path: DistilBERT with a small adapter, run by ONNX Runtime."""

from logwitness.execution.classifier.runtime import Classifier, Prediction
from logwitness.execution.classifier.store import load, prepare

__all__ = ["Classifier", "Prediction", "load", "prepare"]
