"""A BERT's published weights as an ONNX graph, in float32 or with 8-bit matrix products.

The graph takes the summed embeddings of texts of one length, so it needs no padding and no mask.
Every token is quantised by its own scale. The usual scale, one for a whole batch, is coarser and
makes a text's vector depend on the texts beside it.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from straynode.files import Arrays

RUNTIME = "com.microsoft"
RUNTIME_OPERATORS = {"FusedMatMul", "Gelu", "MatMulIntegerToFloat"}
OPSETS, IR_VERSION = {"": 17, RUNTIME: 1}, 8
# The byte that stands for zero. GELU never falls below -0.17, so it needs few negative values.
SIGNED_ZERO, GELU_ZERO, GELU_LOWEST = 128, 16, 0.17
TINY = 1e-12


def bert_graph(config: Mapping[str, Any], weights: Arrays, *, int8: bool) -> bytes:
    """From `embeddings` to the last hidden states, both of shape (texts, tokens, width)."""
    return _Builder(config, weights, int8).build()


def quantised(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bytes of shape (inputs, outputs), and each output's scale.

    Processors without VNNI add two neighbouring products in 16 bits. With no two neighbours
    summing to more than 128, that cannot overflow, so they give the same result as others.
    """
    pairs = np.add.reduceat(weight, np.arange(0, weight.shape[1], 2), axis=1)
    scales = np.maximum(abs(weight).max(1), abs(pairs).max(1)).clip(min=TINY) / 127
    return np.rint(weight / scales[:, None]).astype(np.int8).T, scales


class _Builder:
    """Values are the names of the graph's tensors. Outside attention, they have a row a token."""

    def __init__(self, config: Mapping[str, Any], weights: Arrays, int8: bool) -> None:
        self.config, self.weights, self.int8 = config, weights, int8
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.as_bytes, self.zeros = cache(self._as_bytes), cache(self._zeros)
        heads = config["num_attention_heads"]
        self.head_width = config["hidden_size"] // heads
        self.rows = self.add("Flatten", "embeddings", axis=2)
        texts_and_tokens = self.add("Shape", "embeddings", end=2)
        self.by_head = self.add("Concat", texts_and_tokens, [heads, self.head_width], axis=0)

    def build(self) -> bytes:
        hidden = self.normalised(self.rows, "embeddings")
        for number in range(self.config["num_hidden_layers"]):
            hidden = self.attention(hidden, f"encoder.layer.{number}.attention")
            hidden = self.feed_forward(hidden, f"encoder.layer.{number}")
        hidden = self.add("Reshape", hidden, self.add("Shape", "embeddings"))
        shape = ["texts", "tokens", self.config["hidden_size"]]
        given, made = (
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)]
            for name in ("embeddings", hidden)
        )
        graph = helper.make_graph(self.nodes, "bert", given, made, self.constants)
        opsets = [helper.make_opsetid(*opset) for opset in OPSETS.items()]
        model = helper.make_model(graph, ir_version=IR_VERSION, opset_imports=opsets)
        return model.SerializeToString()

    def attention(self, hidden: str, name: str) -> str:
        # The softmax cancels the keys' bias, and passes the values' on to the next product.
        query, key, value = (
            self.add("Transpose", self.add("Reshape", rows, self.by_head), perm=[0, 2, 1, 3])
            for rows in (
                self.dense(hidden, f"{name}.self.query"),
                self.product(hidden, f"{name}.self.key"),
                self.product(hidden, f"{name}.self.value"),
            )
        )
        scores = self.add("FusedMatMul", query, key, transB=1, alpha=self.head_width**-0.5)
        mixed = self.add("MatMul", self.add("Softmax", scores), value)
        mixed = self.add("Flatten", self.add("Transpose", mixed, perm=[0, 2, 1, 3]), axis=2)
        dense, weights = f"{name}.output.dense", self.weights
        passed_on = weights[f"{dense}.weight"].astype(float) @ weights[f"{name}.self.value.bias"]
        bias = (weights[f"{dense}.bias"] + passed_on).astype(np.float32)
        change = self.add("Add", self.product(mixed, dense), bias)
        return self.normalised(self.add("Add", change, hidden), f"{name}.output")

    def feed_forward(self, hidden: str, name: str) -> str:
        inner = self.add("Gelu", self.dense(hidden, f"{name}.intermediate.dense"))
        change = self.dense(inner, f"{name}.output.dense", GELU_ZERO)
        return self.normalised(self.add("Add", change, hidden), f"{name}.output")

    def normalised(self, rows: str, name: str) -> str:
        gain, shift = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        epsilon = float(self.config.get("layer_norm_eps", 1e-12))
        return self.add("LayerNormalization", rows, gain, shift, epsilon=epsilon)

    def dense(self, rows: str, name: str, zero: int = SIGNED_ZERO) -> str:
        return self.add("Add", self.product(rows, name, zero), self.weights[f"{name}.bias"])

    def product(self, rows: str, name: str, zero: int = SIGNED_ZERO) -> str:
        weight = self.weights[f"{name}.weight"]
        if not self.int8:
            return self.add("MatMul", rows, weight.T)
        (data, row_scales), (matrix, scales) = self.as_bytes(rows, zero), quantised(weight)
        sums = self.add("MatMulIntegerToFloat", data, matrix, np.float32(1), scales, np.uint8(zero))
        return self.add("Mul", sums, row_scales)

    def _as_bytes(self, rows: str, zero: int) -> tuple[str, str]:
        """The rows as bytes, and a column of their scales."""
        signed = zero == SIGNED_ZERO
        sizes = self.add("Abs", rows) if signed else rows
        largest = self.add("ReduceMax", sizes, axes=[1], keepdims=0)
        scales = self.add("Mul", largest, np.float32(1 / (255 - zero)))
        scales = self.add("Max", scales, np.float32(TINY if signed else GELU_LOWEST / zero))
        data = self.add("QuantizeLinear", rows, scales, self.zeros(zero), axis=0)
        return data, self.add("Unsqueeze", scales, [1])

    def _zeros(self, zero: int) -> str:
        return self.add("Expand", np.uint8(zero), self.add("Shape", self.rows, end=1))

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """A node's output. An input that is no name becomes a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output, domain = f"value{len(self.nodes)}", RUNTIME * (operator in RUNTIME_OPERATORS)
        self.nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name
