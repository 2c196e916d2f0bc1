"""Write DistilBERT, with an adapter merged in, as an ONNX graph. It is built from the weights, so needs no torch.

The graph takes the token ids of one text and gives a logit for each label, and the text's vector. With one text there
is no padding to mask, and a text's score cannot depend on what it was batched with.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from logwitness.execution.classifier.base import CONFIG, WEIGHTS
from logwitness.execution.classifier.manifest import LABELS
from logwitness.execution.classifier.network import MAX_TOKENS

Array = NDArray[Any]
_OPSET, _IR_VERSION = 17, 8
_RUNTIME_OPERATORS = "com.microsoft"
_NORM_EPSILON = 1e-12
# Seven bits, not eight: on x86 without VNNI, sums of full 8-bit products overflow.
_LARGEST_WEIGHT = 63


def export(base: Path, adapter: Path, target: Path, *, quantise: bool = True) -> None:
    """Write the graph to `target`, and its weights beside it, where the runtime maps them instead of reading them."""
    config = json.loads((base / CONFIG).read_bytes())
    weights = {name.removeprefix("distilbert."): value for name, value in load_file(base / WEIGHTS).items()}
    graph = _Graph(weights | load_file(adapter), quantise)
    hidden = graph.embed("ids")
    for layer in range(config["n_layers"]):
        hidden = graph.block(hidden, f"transformer.layer.{layer}", config["n_heads"])
    vector = graph.node("ReduceMean", hidden, axes=[0])
    logits = graph.linear(vector, "head", exact=True)
    model = helper.make_model(
        helper.make_graph(
            graph.nodes,
            "classifier",
            [helper.make_tensor_value_info("ids", TensorProto.INT64, ["tokens"])],
            [
                helper.make_tensor_value_info(logits, TensorProto.FLOAT, [1, len(LABELS)]),
                helper.make_tensor_value_info(vector, TensorProto.FLOAT, [1, config["dim"]]),
            ],
            graph.constants,
        ),
        opset_imports=[helper.make_opsetid("", _OPSET), helper.make_opsetid(_RUNTIME_OPERATORS, 1)],
        ir_version=_IR_VERSION,
    )
    onnx.save_model(model, target, save_as_external_data=True, location=f"{target.name}.weights")


class _Graph:
    """Each method adds nodes and returns the name of their result, a matrix of tokens by features."""

    def __init__(self, weights: Mapping[str, Array], quantise: bool) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._weights = weights
        self._quantise = quantise

    def node(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self.nodes.append(helper.make_node(operator, names, [f"n{len(self.nodes)}"], **attributes))
        return f"n{len(self.nodes) - 1}"

    def embed(self, ids: str) -> str:
        table = self._weight("embeddings.word_embeddings.weight").astype(np.float16 if self._quantise else np.float32)
        words = self.node("Cast", self.node("Gather", table, ids), to=TensorProto.FLOAT)
        positions = self._weight("embeddings.position_embeddings.weight")[:MAX_TOKENS]
        used = self.node("Slice", positions, np.zeros(1, np.int64), self.node("Shape", ids))
        return self._norm(self.node("Add", words, used), "embeddings.LayerNorm")

    def block(self, hidden: str, name: str, heads: int) -> str:
        attended = self.linear(self._attend(hidden, f"{name}.attention", heads), f"{name}.attention.out_lin")
        hidden = self._norm(self.node("Add", attended, hidden), f"{name}.sa_layer_norm")
        wide = self.node("Gelu", self.linear(hidden, f"{name}.ffn.lin1"), domain=_RUNTIME_OPERATORS)
        return self._norm(self.node("Add", self.linear(wide, f"{name}.ffn.lin2"), hidden), f"{name}.output_layer_norm")

    def linear(self, hidden: str, name: str, *, exact: bool = False) -> str:
        weight, bias = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        if f"{name}.up" in self._weights:
            weight = weight + self._weight(f"{name}.up") @ self._weight(f"{name}.down")
        if exact or not self._quantise:
            return self.node("Add", self.node("MatMul", hidden, weight.T), bias)
        scale = np.maximum(np.abs(weight).max(axis=1), np.finfo(np.float32).eps) / np.float32(_LARGEST_WEIGHT)
        whole = np.rint(weight / scale[:, None]).astype(np.int8).T
        return self.node("DynamicQuantizeMatMul", hidden, whole, scale, "", bias, domain=_RUNTIME_OPERATORS)

    def _attend(self, hidden: str, name: str, heads: int) -> str:
        width = len(self._weight(f"{name}.q_lin.bias"))

        def by_head(part: str, order: list[int]) -> str:
            shape = np.array([-1, heads, width // heads], np.int64)
            split = self.node("Reshape", self.linear(hidden, f"{name}.{part}"), shape)
            return self.node("Transpose", split, perm=order)

        scores = self.node("MatMul", by_head("q_lin", [1, 0, 2]), by_head("k_lin", [1, 2, 0]))
        shares = self.node("Softmax", self.node("Mul", scores, np.array((width // heads) ** -0.5, np.float32)))
        mixed = self.node("Transpose", self.node("MatMul", shares, by_head("v_lin", [1, 0, 2])), perm=[1, 0, 2])
        return self.node("Reshape", mixed, np.array([-1, width], np.int64))

    def _norm(self, hidden: str, name: str) -> str:
        scale, shift = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        return self.node("LayerNormalization", hidden, scale, shift, epsilon=_NORM_EPSILON)

    def _weight(self, name: str) -> Array:
        return self._weights[name].astype(np.float32, copy=False)

    def _constant(self, value: Array) -> str:
        self.constants.append(numpy_helper.from_array(value, f"c{len(self.constants)}"))
        return f"c{len(self.constants) - 1}"
