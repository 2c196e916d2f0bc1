"""The fast path: DistilBERT with a small adapter, run by ONNX Runtime."""

from logwitness.execution.classifier.network import Child
from logwitness.execution.classifier.runtime import Classifier, Prediction
from logwitness.execution.classifier.store import load, prepare, start

__all__ = ["Child", "Classifier", "Prediction", "load", "prepare", "start"]
