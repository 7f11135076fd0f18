"""The towers: how each turns its input into tokens, and its last tokens into features."""

import json
import math
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper
from safetensors import safe_open

from annotool.arrays import FloatArray
from annotool.atomic import replacing
from annotool.features.encoders.graph import WEIGHTS_FILE, Affine, Block, Graph, Shape
from annotool.features.encoders.published import CONFIG, GRAPH_FILE, INPUT, SIDE, WEIGHTS
from annotool.models.text_prior.regions import REGIONS

CLASS_SHARE = 0.25

_ROWS_AT_ONCE = 16_384


class Weights:
    """The tensors of a safetensors file, read when asked for."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __getitem__(self, name: str) -> FloatArray:
        # Opened each time, so that the pages of the whole file are never resident together.
        with safe_open(self._path, "np") as file:
            return np.asarray(file.get_tensor(name), np.float32)

    def halved(self, name: str) -> FloatArray:
        """Return a large table as float16, without ever holding it as float32."""
        with safe_open(self._path, "np") as file:
            table = np.empty(file.get_slice(name).get_shape(), np.float16)
        for first in range(0, len(table), _ROWS_AT_ONCE):
            rows = slice(first, min(first + _ROWS_AT_ONCE, len(table)))
            with safe_open(self._path, "np") as file:
                table[rows] = file.get_slice(name)[rows]
        return table

    def layer(self, name: str) -> Affine:
        return Affine(self[f"{name}.weight"], self[f"{name}.bias"])


def write_tower(tower: str, source: Path, target: Path, quantised: bool = True) -> None:
    """Write the graph of a tower into the folder `target`, from the model in `source`."""
    config = json.loads((source / CONFIG).read_bytes())
    build, section = _TOWERS[tower]
    settings = config.get(section, config)
    shape = Shape(
        layers=settings.get("num_hidden_layers", 12),
        heads=settings.get("num_attention_heads", 12),
        epsilon=settings.get("layer_norm_eps", 1e-6),
        tanh_gelu=settings.get("hidden_act", "gelu_pytorch_tanh") != "gelu",
    )
    with (target / WEIGHTS_FILE).open("wb") as file:
        model = build(Graph(shape, file, quantised), Weights(source / WEIGHTS))
        file.flush()
        os.fsync(file.fileno())
    # Last, as the sign that the weights are whole.
    with replacing(target / GRAPH_FILE) as draft:
        draft.write_bytes(model.SerializeToString())


def _dinov2(graph: Graph, weights: Weights) -> onnx.ModelProto:
    def block_at(number: int) -> Block:
        prefix = f"encoder.layer.{number}"

        def layer(name: str) -> Affine:
            return weights.layer(f"{prefix}.{name}")

        def scaled(name: str, scale_name: str) -> Affine:
            (weight, bias), scale = layer(name), weights[f"{prefix}.{scale_name}.lambda1"]
            return Affine(weight * scale[:, None], bias * scale)

        return Block(
            attention_norm=layer("norm1"),
            query=layer("attention.attention.query"),
            key=layer("attention.attention.key"),
            value=layer("attention.attention.value"),
            output=scaled("attention.output.dense", "layer_scale1"),
            mlp_norm=layer("norm2"),
            expand=layer("mlp.fc1"),
            contract=scaled("mlp.fc2", "layer_scale2"),
        )

    projection = weights.layer("embeddings.patch_embeddings.projection")
    grid = SIDE // projection.weight.shape[-1]
    positions = weights["embeddings.position_embeddings"][0]
    patches = _patches(graph, projection, mean=(0.485, 0.456, 0.406), spread=(0.229, 0.224, 0.225))
    patches = graph.apply("Add", patches, _resize_positions(positions[1:], grid))
    tokens = graph.apply("Concat", weights["embeddings.cls_token"] + positions[0], patches, axis=1)
    tokens = graph.norm(graph.transform(tokens, block_at), weights.layer("layernorm"))
    # The class token tells of the main subject, and the patches of all else that a tag may name.
    shares = np.array([[CLASS_SHARE, *[1 / grid**2] * grid**2]], np.float32)
    return graph.finish(_PIXELS, graph.apply("MatMul", shares, tokens))


def _siglip_photo(graph: Graph, weights: Weights) -> onnx.ModelProto:
    tokens, (probe, key, value) = _siglip_tokens(graph, weights), _siglip_attention(weights)
    pooled = graph.attend(
        graph.constant(probe), graph.linear(tokens, key), graph.linear(tokens, value)
    )
    return graph.finish(_PIXELS, _siglip_pooled(graph, weights, pooled))


def _siglip_patches(graph: Graph, weights: Weights) -> onnx.ModelProto:
    """Give each patch's value and its logit for each head, leaving the pooling to the caller."""
    tokens, (probe, key, value) = _siglip_tokens(graph, weights), _siglip_attention(weights)
    heads, width = graph.shape.heads, probe.size
    keys = (probe.reshape(-1, 1) * key.weight).reshape(heads, -1, width).sum(axis=1)
    logits = graph.apply("MatMul", tokens, keys.T / math.sqrt(width / heads))
    return graph.finish(_PIXELS, graph.apply("Concat", graph.linear(tokens, value), logits, axis=2))


def _siglip_head(graph: Graph, weights: Weights) -> onnx.ModelProto:
    shape = [1, 1 + REGIONS, weights["vision_model.head.probe"].size]
    given = helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, shape)
    return graph.finish(given, _siglip_pooled(graph, weights, INPUT))


def _siglip_tokens(graph: Graph, weights: Weights) -> str:
    projection = weights.layer("vision_model.embeddings.patch_embedding")
    patches = _patches(graph, projection, mean=(0.5,) * 3, spread=(0.5,) * 3)
    tokens = _siglip_layers(graph, weights, "vision_model", patches)
    return graph.norm(tokens, weights.layer("vision_model.post_layernorm"))


def _siglip_attention(weights: Weights) -> tuple[FloatArray, Affine, Affine]:
    """Return the head's only query, which is a learned probe, and its key and value layers."""
    query, key, value = map(
        Affine,
        np.split(weights["vision_model.head.attention.in_proj_weight"], 3),
        np.split(weights["vision_model.head.attention.in_proj_bias"], 3),
    )
    return weights["vision_model.head.probe"] @ query.weight.T + query.bias, key, value


def _siglip_pooled(graph: Graph, weights: Weights, pooled: str) -> str:
    names = "attention.out_proj", "layernorm", "mlp.fc1", "mlp.fc2"
    output, *mlp = (weights.layer(f"vision_model.head.{name}") for name in names)
    return graph.add_mlp(graph.exact_linear(pooled, output), *mlp)


def _siglip_text(graph: Graph, weights: Weights) -> onnx.ModelProto:
    length = len(weights["text_model.embeddings.position_embedding.weight"])
    table = weights.halved("text_model.embeddings.token_embedding.weight")
    words = graph.apply("Cast", graph.apply("Gather", table, INPUT), to=TensorProto.FLOAT)
    last = graph.tokens(_siglip_layers(graph, weights, "text_model", words), length - 1, length)
    last = graph.norm(last, weights.layer("text_model.final_layer_norm"))
    given = helper.make_tensor_value_info(INPUT, TensorProto.INT64, [1, length])
    return graph.finish(given, graph.exact_linear(last, weights.layer("text_model.head")))


def _siglip_layers(graph: Graph, weights: Weights, tower: str, tokens: str) -> str:
    def block_at(number: int) -> Block:
        def layer(name: str) -> Affine:
            return weights.layer(f"{tower}.encoder.layers.{number}.{name}")

        return Block(
            attention_norm=layer("layer_norm1"),
            query=layer("self_attn.q_proj"),
            key=layer("self_attn.k_proj"),
            value=layer("self_attn.v_proj"),
            output=layer("self_attn.out_proj"),
            mlp_norm=layer("layer_norm2"),
            expand=layer("mlp.fc1"),
            contract=layer("mlp.fc2"),
        )

    placed = graph.apply("Add", tokens, weights[f"{tower}.embeddings.position_embedding.weight"])
    return graph.transform(placed, block_at)


def _patches(
    graph: Graph, projection: Affine, mean: tuple[float, ...], spread: tuple[float, ...]
) -> str:
    """Turn 8-bit pixels into one token a patch, with their normalisation in the weights."""
    width, _, patch, _ = projection.weight.shape
    grid = SIDE // patch
    weight = np.divide(projection.weight.transpose(0, 2, 3, 1), spread, dtype=np.float32)
    bias = projection.bias - (weight * np.array(mean, np.float32)).sum(axis=(1, 2, 3))
    tiles = graph.apply("Reshape", INPUT, np.array([grid, patch, grid, patch * 3], np.int64))
    tiles = graph.apply("Transpose", tiles, perm=[0, 2, 1, 3])
    tiles = graph.apply("Reshape", tiles, np.array([1, grid**2, -1], np.int64))
    tiles = graph.apply("Cast", tiles, to=TensorProto.FLOAT)
    return graph.exact_linear(tiles, Affine(weight.reshape(width, -1) / 255, bias))


def _resize_positions(positions: FloatArray, grid: int) -> FloatArray:
    """Sample a square of position embeddings on a smaller grid, as PyTorch's bicubic mode does."""
    side = math.isqrt(len(positions))
    centres = (np.arange(grid) + 0.5) * side / grid - 0.5
    taps = np.floor(centres)[:, None] + np.arange(-1, 3)
    x, a = np.abs(centres[:, None] - taps), -0.75
    kernel = np.where(x <= 1, ((a + 2) * x - a - 3) * x**2 + 1, a * (((x - 5) * x + 8) * x - 4))
    mix = np.zeros((grid, side), np.float32)
    np.add.at(mix, (np.arange(grid)[:, None], taps.clip(0, side - 1).astype(int)), kernel)
    resized: FloatArray = np.kron(mix, mix) @ positions
    return resized


_PIXELS = helper.make_tensor_value_info(INPUT, TensorProto.UINT8, [SIDE, SIDE, 3])
_TOWERS: dict[str, tuple[Callable[[Graph, Weights], onnx.ModelProto], str]] = {
    "dinov2": (_dinov2, ""),
    "siglip": (_siglip_photo, "vision_config"),
    "siglip-patches": (_siglip_patches, "vision_config"),
    "siglip-head": (_siglip_head, "vision_config"),
    "siglip-text": (_siglip_text, "text_config"),
}
