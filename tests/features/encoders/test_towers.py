import numpy as np
import pytest
from safetensors.numpy import load_file
from scipy.special import erf, softmax

from annotool.features.encoders.graph import quantise
from annotool.features.encoders.photos import squash
from annotool.features.encoders.prompts import tag_prompts
from annotool.features.encoders.published import GRAPH_FILE, WEIGHTS
from annotool.features.encoders.regions import embed_regions
from annotool.features.encoders.runtime import Tower
from annotool.features.encoders.towers import CLASS_SHARE, _resize_positions, write_tower
from tests.features.encoders import tiny
from tests.media.pictures import picture

PIXELS = squash(picture())
TOKENS = np.arange(tiny.TEXT_LENGTH)[None] % len(tiny.PIECES)


class Plain:
    """The towers as their papers give them, in NumPy."""

    def __init__(self, folder):
        self.w = load_file(folder / WEIGHTS)

    def linear(self, x, name):
        weight = self.w[f"{name}.weight"]
        return x @ weight.reshape(len(weight), -1).T + self.w[f"{name}.bias"]

    def norm(self, x, name):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-6)
        return x * self.w[f"{name}.weight"] + self.w[f"{name}.bias"]

    def mlp(self, x, name):
        x = self.linear(x, f"{name}.fc1")
        return self.linear(x * (1 + erf(x / 2**0.5)) / 2, f"{name}.fc2")

    def attend(self, *parts):
        heads = zip(*(np.split(part, tiny.HEADS, axis=1) for part in parts), strict=True)
        return np.hstack([softmax(q @ k.T / q.shape[1] ** 0.5, axis=1) @ v for q, k, v in heads])

    def patches(self, mean, spread, name):
        x, grid = (PIXELS / 255 - mean) / spread, 224 // tiny.PATCH
        x = x.reshape(grid, tiny.PATCH, grid, tiny.PATCH, 3).transpose(0, 2, 4, 1, 3)
        return self.linear(x.reshape(grid**2, -1), name)

    def dinov2(self):
        mean, spread = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
        x = self.patches(mean, spread, "embeddings.patch_embeddings.projection")
        x = np.vstack([self.w["embeddings.cls_token"][0], x])
        x += self.w["embeddings.position_embeddings"][0]
        for layer in (f"encoder.layer.{number}" for number in range(tiny.LAYERS)):
            normed, names = self.norm(x, f"{layer}.norm1"), ("query", "key", "value")
            y = self.attend(
                *(self.linear(normed, f"{layer}.attention.attention.{n}") for n in names)
            )
            y = self.linear(y, f"{layer}.attention.output.dense")
            x += y * self.w[f"{layer}.layer_scale1.lambda1"]
            y = self.mlp(self.norm(x, f"{layer}.norm2"), f"{layer}.mlp")
            x += y * self.w[f"{layer}.layer_scale2.lambda1"]
        x = self.norm(x, "layernorm")
        return CLASS_SHARE * x[0] + x[1:].mean(axis=0)

    def siglip_layers(self, x, tower):
        x = x + self.w[f"{tower}.embeddings.position_embedding.weight"]
        for layer in (f"{tower}.encoder.layers.{number}" for number in range(tiny.LAYERS)):
            normed = self.norm(x, f"{layer}.layer_norm1")
            y = self.attend(*(self.linear(normed, f"{layer}.self_attn.{n}_proj") for n in "qkv"))
            x += self.linear(y, f"{layer}.self_attn.out_proj")
            x += self.mlp(self.norm(x, f"{layer}.layer_norm2"), f"{layer}.mlp")
        return x

    def siglip(self, patches=slice(None)):
        x = self.patches(0.5, 0.5, "vision_model.embeddings.patch_embedding")
        x = self.norm(self.siglip_layers(x, "vision_model"), "vision_model.post_layernorm")[patches]
        head = "vision_model.head"
        weights = np.split(self.w[f"{head}.attention.in_proj_weight"], 3)
        biases = np.split(self.w[f"{head}.attention.in_proj_bias"], 3)
        parts = zip([self.w[f"{head}.probe"][0], x, x], weights, biases, strict=True)
        x = self.linear(
            self.attend(*(x @ w.T + b for x, w, b in parts)), f"{head}.attention.out_proj"
        )
        return (x + self.mlp(self.norm(x, f"{head}.layernorm"), f"{head}.mlp"))[0]

    def siglip_text(self):
        x = self.w["text_model.embeddings.token_embedding.weight"][TOKENS[0]]
        x = self.norm(self.siglip_layers(x, "text_model"), "text_model.final_layer_norm")
        return self.linear(x[-1], "text_model.head")


@pytest.mark.parametrize(("quantised", "tolerance"), [(False, 0.003), (True, 0.1)])
@pytest.mark.parametrize(
    ("tower", "save", "plain", "given"),
    [
        ("dinov2", tiny.save_dinov2, Plain.dinov2, PIXELS),
        ("siglip", tiny.save_siglip, Plain.siglip, PIXELS),
        ("siglip-text", tiny.save_siglip, Plain.siglip_text, TOKENS),
    ],
    ids=["dinov2", "siglip", "text"],
)
def test_graph_computes_its_tower(tmp_path, tower, save, plain, given, quantised, tolerance):
    source = save(tmp_path / "model")
    write_tower(tower, source, tmp_path, quantised)
    found = Tower(tmp_path / GRAPH_FILE, threads=1)(given)
    np.testing.assert_allclose(found, plain(Plain(source)), atol=tolerance)


def test_region_is_the_head_with_its_attention_held_to_those_patches(tmp_path):
    source, towers = tiny.save_siglip2(tmp_path / "model"), []
    for tower in ("siglip-patches", "siglip-head"):
        (tmp_path / tower).mkdir()
        write_tower(tower, source, tmp_path / tower, quantised=False)
        towers.append(Tower(tmp_path / tower / GRAPH_FILE, threads=1))
    whole, regions, cells = embed_regions(PIXELS, *towers)
    clusters, plain = cells[::2, ::2].ravel(), Plain(source)
    expected = np.array([plain.siglip(), *(plain.siglip(clusters == n) for n in range(32))])
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    np.testing.assert_allclose([whole, *regions], expected, atol=0.002)


def test_no_pair_of_products_can_saturate_sixteen_bits():
    weight = np.random.default_rng(0).standard_cauchy((64, 64)).astype(np.float32)
    weight[0], weight[1], weight[2] = 3, -3, 0
    steps, scales = quantise(weight)
    assert 255 * np.abs(steps.astype(int)).reshape(32, 2, 64).sum(axis=1).max() <= 2**15 - 1
    assert (np.abs(steps * scales - weight.T) <= 0.501 * scales).all()


def test_smaller_grid_of_positions_samples_the_same_places():
    rows, columns = np.mgrid[:37, :37]
    positions = np.column_stack([rows.ravel(), columns.ravel()]).astype(np.float32)
    centres = (np.arange(16) + 0.5) * 37 / 16 - 0.5
    expected = np.stack(np.meshgrid(centres, centres, indexing="ij"), axis=-1).reshape(-1, 2)
    np.testing.assert_allclose(_resize_positions(positions, 16), expected, atol=0.1)


def test_tags_are_worded_by_their_last_part_with_a_hint_of_the_parent():
    prompts = tag_prompts(("Places", "Austria", "Vienna"))
    assert all("Vienna" in prompt and "Places" not in prompt for prompt in prompts)
    assert sum("Austria" in prompt for prompt in prompts) == 1
    assert tag_prompts(("plant_life",)) == tag_prompts(("plant life",))
    assert tag_prompts(("Pets", "Rex"), " A brown terrier") == tag_prompts(("brown terrier",))
