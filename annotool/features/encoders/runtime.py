"""Running a built graph. ONNX Runtime is imported here alone, with its telemetry switched off."""

import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotool.arrays import FloatArray, IntArray
from annotool.errors import AnnotoolError
from annotool.features.encoders.published import INPUT

_SILENT = 4
_TYPES = {"tensor(uint8)": np.uint8, "tensor(int64)": np.int64, "tensor(float)": np.float32}


class DamagedGraph(AnnotoolError):
    """A cached graph that does not load."""


class Tower:
    """One graph, loaded. It takes one input at a time: 8-bit scales are found anew for each run,
    so in a batch a photo's features would depend on its companions."""

    def __init__(self, graph: Path, threads: int) -> None:
        try:
            self._session = _session(str(graph), threads)
        except Exception as error:
            raise DamagedGraph(f"The encoder {graph} is damaged or gone; index again.") from error
        self.input_shape: list[int] = self._session.get_inputs()[0].shape

    def __call__(self, given: NDArray[Any]) -> FloatArray:
        """Return the graph's output without its axes of length one."""
        return np.asarray(self._session.run(None, {INPUT: given})[0]).squeeze()

    def try_out(self) -> None:
        self(np.zeros(self.input_shape, _TYPES[self._session.get_inputs()[0].type]))


def integer_product(left: NDArray[np.uint8], right: NDArray[np.int8]) -> IntArray:
    """Return `left @ right` in 32 bits, several times as fast as floats. Any thread may call."""
    product: IntArray = _product_session().run(None, {"left": left, "right": right})[0]
    return product


@cache
def _product_session() -> Any:
    from onnx.parser import parse_model

    graph = """<ir_version: 9, opset_import: ["": 20]>
        product (uint8[m, k] left, int8[k, n] right) => (int32[m, n] result) {
            result = MatMulInteger(left, right)
        }"""
    return _session(parse_model(graph).SerializeToString(), threads=1)


def _session(graph: str | bytes, threads: int) -> Any:
    # Read once, as the library loads. Without it, the official builds report to Microsoft.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = _SILENT
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def pool(rows: list[FloatArray]) -> FloatArray:
    """Return the mean direction of some rows, as a row of length one."""
    total = np.sum([row / np.linalg.norm(row) for row in rows], axis=0)
    return np.asarray(total / np.linalg.norm(total), np.float32)
