"""Runs a graph of operators in ONNX Runtime, on the calling thread."""

import os
from collections.abc import Sequence
from typing import Any

ERRORS_ONLY = 3


def runtime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or its builds report their use to Microsoft
    import onnxruntime

    return onnxruntime


def session(graph: bytes, disabled_optimizers: Sequence[str] = ()) -> Any:
    options = runtime().SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, ERRORS_ONLY
    return runtime().InferenceSession(
        graph, options, ["CPUExecutionProvider"], disabled_optimizers=list(disabled_optimizers)
    )
