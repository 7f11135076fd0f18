"""Writing a transformer as an ONNX graph, in float or with 8-bit matrix products."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from scipy.linalg import hadamard

from annotool.arrays import FloatArray, IntArray

WEIGHTS_FILE = "weights.bin"

# x86 CPUs without VNNI add pairs of products in 16 bits. With inputs up to 255, weights within
# ±64 keep every such sum in range, so one graph serves every CPU.
WEIGHT_RANGE = 64

_RUNTIME_OPERATORS = {"DynamicQuantizeMatMul", "MultiHeadAttention"}
_ALIGNMENT = 1 << 12
_SCALE_MOVED = 0.25
_HADAMARD = np.asarray(hadamard(16) / 4, np.float32)


class Affine(NamedTuple):
    """A linear layer, weight (outputs, inputs), or the scale and shift of a layer norm."""

    weight: FloatArray
    bias: FloatArray


@dataclass(frozen=True)
class Block:
    """The weights of one pre-norm transformer layer."""

    attention_norm: Affine
    query: Affine
    key: Affine
    value: Affine
    output: Affine
    mlp_norm: Affine
    expand: Affine
    contract: Affine


@dataclass(frozen=True)
class Shape:
    """What a transformer's weights do not say about it."""

    layers: int
    heads: int
    epsilon: float
    tanh_gelu: bool


class Graph:
    """A graph being written for one input at a time. Values are known by their names.

    Large weights go straight to `weights`, the open `WEIGHTS_FILE`, so they never pile up.
    """

    def __init__(self, shape: Shape, weights: IO[bytes], quantised: bool) -> None:
        self.shape = shape
        self._weights = weights
        self._quantised = quantised
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        if array.nbytes < _ALIGNMENT:
            self._constants.append(numpy_helper.from_array(array, name))
            return name
        self._weights.write(bytes(-self._weights.tell() % _ALIGNMENT))
        place = {"location": WEIGHTS_FILE, "offset": self._weights.tell(), "length": array.nbytes}
        self._weights.write(np.ascontiguousarray(array).data)
        self._constants.append(
            onnx.TensorProto(
                name=name,
                dims=array.shape,
                data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
                data_location=onnx.TensorProto.EXTERNAL,
                external_data=[{"key": key, "value": str(value)} for key, value in place.items()],
            )
        )
        return name

    def apply(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        name = f"value{len(self._nodes)}"
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        domain = "com.microsoft" if operator in _RUNTIME_OPERATORS else ""
        self._nodes.append(helper.make_node(operator, names, [name], domain=domain, **attributes))
        return name

    def tokens(self, values: str, start: int, stop: int) -> str:
        """Return a run of the tokens in `values`, shape (1, tokens, width)."""
        return self.apply(
            "Slice", values, *(np.array([bound], np.int64) for bound in (start, stop, 1))
        )

    def reshape(self, values: str, *shape: int) -> str:
        return self.apply("Reshape", values, np.array(shape, np.int64))

    def norm(self, values: str, norm: Affine) -> str:
        return self.apply("LayerNormalization", values, *norm, epsilon=self.shape.epsilon)

    def exact_linear(self, values: str, layer: Affine) -> str:
        return self.apply("Add", self.apply("MatMul", values, layer.weight.T), layer.bias)

    def linear(self, values: str, layer: Affine) -> str:
        if not self._quantised:
            return self.exact_linear(values, layer)
        return self.apply("DynamicQuantizeMatMul", values, *quantise(layer.weight), "", layer.bias)

    def attend(self, query: str, key: str, value: str) -> str:
        return self.apply("MultiHeadAttention", query, key, value, num_heads=self.shape.heads)

    def norm_and_project(self, values: str, norm: Affine, *layers: Affine) -> list[str]:
        """Apply a layer norm and then each layer.

        A few channels are far larger than the rest, which one 8-bit scale would round away. So
        the norm's shift and a part of its scale move into the layers, and each 16 channels are
        mixed by an orthogonal matrix that the layers undo. Only the rounding differs.
        """
        moved = (np.abs(norm.weight) + 1e-6) ** _SCALE_MOVED
        normed = self.norm(values, Affine(norm.weight / moved, np.zeros_like(norm.bias)))
        mixed = self.apply("MatMul", self.reshape(normed, -1, len(_HADAMARD)), _HADAMARD)
        mixed = self.reshape(mixed, 1, -1, len(moved))
        return [
            self.linear(mixed, Affine(_mix(weight * moved), bias + weight @ norm.bias))
            for weight, bias in layers
        ]

    def add_mlp(self, values: str, norm: Affine, expand: Affine, contract: Affine) -> str:
        (hidden,) = self.norm_and_project(values, norm, expand)
        hidden = self.apply("Gelu", hidden, approximate="tanh" if self.shape.tanh_gelu else "none")
        # A few tokens are far larger here than the rest, and one 8-bit scale for all would round
        # the rest away. So each is divided by its own peak. GELU never goes below -0.17.
        peaks = self.apply("ReduceMax", hidden, np.array([-1], np.int64))
        peaks = self.apply("Max", peaks, np.array(0.2, np.float32))
        unbiased = Affine(contract.weight, np.zeros_like(contract.bias))
        change = self.apply("Mul", self.linear(self.apply("Div", hidden, peaks), unbiased), peaks)
        return self.apply("Add", values, self.apply("Add", change, contract.bias))

    def transform(self, values: str, block_at: Callable[[int], Block]) -> str:
        """Pass tokens, shape (1, tokens, width), through all the layers."""
        for block in map(block_at, range(self.shape.layers)):
            parts = block.query, block.key, block.value
            attended = self.attend(*self.norm_and_project(values, block.attention_norm, *parts))
            values = self.apply("Add", values, self.linear(attended, block.output))
            values = self.add_mlp(values, block.mlp_norm, block.expand, block.contract)
        return values

    def finish(self, given: onnx.ValueInfoProto, result: str) -> onnx.ModelProto:
        output = helper.make_tensor_value_info(result, onnx.TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "tower", [given], [output], self._constants)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=9)


def _mix(weight: FloatArray) -> FloatArray:
    return (weight.reshape(-1, len(_HADAMARD)) @ _HADAMARD).reshape(weight.shape)


def quantise(weight: FloatArray) -> tuple[IntArray, FloatArray]:
    """Return 8-bit weights, shape (inputs, outputs), and the scale of each output."""
    scales = np.maximum(np.abs(weight).max(axis=1), 1e-12) / WEIGHT_RANGE
    return np.rint(weight.T / scales).astype(np.int8), scales
