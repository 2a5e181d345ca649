"""Products of vectors that are kept in bytes: several times as fast as in floats, and exact."""

from functools import cache
from typing import Any

import numpy as np

from straynode.encode.runtime import session

# For fewer vectors than this, loading the runtime takes longer than it saves.
FEWEST = 32
# The faster, signed product overflows beyond this on processors without VNNI.
LARGEST_SIGNED = 64
GRAPH = """<ir_version: 8, opset_import: ["" : 17, "com.microsoft" : 1]>
dots (uint8[m, k] left, KIND[k, n] right, KIND zero) => (float[m, n] products)
<uint8 middle = {128}, float one = {1}> {
    products = com.microsoft.MatMulIntegerToFloat(left, right, one, one, middle, zero)
}"""


def dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right.T`. Of bytes it is whole numbers, which no order of summing can change."""
    if left.dtype != np.int8:
        return left @ right.T
    if min(len(left), len(right)) < FEWEST:
        return left.astype(np.float32) @ right.astype(np.float32).T
    right, zero = np.ascontiguousarray(right.T), np.zeros((), np.int8)
    if max(right.max(), -right.min()) > LARGEST_SIGNED:
        right, zero = _unsigned(right), np.asarray(_unsigned(zero))
    sides = {"left": _unsigned(left), "right": right, "zero": zero}
    return _session(right.dtype.name).run(None, sides)[0]


def _unsigned(values: np.ndarray) -> np.ndarray:
    return values.view(np.uint8) ^ np.uint8(128)


@cache
def _session(kind: str) -> Any:
    from onnx.parser import parse_model

    return session(parse_model(GRAPH.replace("KIND", kind)).SerializeToString())
