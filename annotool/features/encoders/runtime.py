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
_PRODUCT = (
    b'\x08\t:\x82\x01\n&\n\x04left\n\x05right\x12\x06result"\rMatMulInteger:\x00\x12\x07product'
    b"Z\x18\n\x04left\x12\x10\n\x0e\x08\x02\x12\n\n\x03\x12\x01m\n\x03\x12\x01k"
    b"Z\x19\n\x05right\x12\x10\n\x0e\x08\x03\x12\n\n\x03\x12\x01k\n\x03\x12\x01n"
    b"b\x1a\n\x06result\x12\x10\n\x0e\x08\x06\x12\n\n\x03\x12\x01m\n\x03\x12\x01n"
    b"B\x04\n\x00\x10\x14"
)
"""The graph `result = MatMulInteger(left, right)`, which `onnx.printer` shows in full. It comes
ready-made since importing `onnx` holds the interpreter, and so the window, for 0.4 s."""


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
    return _session(_PRODUCT, threads=1)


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
