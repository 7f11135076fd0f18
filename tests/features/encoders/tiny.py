"""Models of the published designs with a few random weights."""

import json
import string
from dataclasses import replace

import numpy as np
from safetensors.numpy import save_file
from sentencepiece import SentencePieceTrainer

from annotool.features.encoders.published import WEIGHTS, checksum_of

WIDTH, HEADS, LAYERS, PATCH, TEXT_LENGTH = 16, 2, 2, 32, 40
SHAPE = {"hidden_size": WIDTH, "num_attention_heads": HEADS, "num_hidden_layers": LAYERS}
PIECES = ["<pad>", "</s>", "<unk>", "▁", *string.ascii_lowercase]


class _Tensors(dict):
    def __init__(self, seed):
        self._random = np.random.default_rng(seed)

    def add(self, name, *shape, around=0.0, spread=0.3):
        self[name] = self._random.normal(around, spread, shape).astype(np.float32)

    def linear(self, name, *shape):
        self.add(f"{name}.weight", *shape, spread=np.prod(shape[1:]) ** -0.5)
        self.add(f"{name}.bias", shape[0], spread=0.1)

    def norm(self, name):
        self.add(f"{name}.weight", WIDTH, around=1)
        self.add(f"{name}.bias", WIDTH, spread=0.1)

    def mlp(self, name):
        self.linear(f"{name}.fc1", 4 * WIDTH, WIDTH)
        self.linear(f"{name}.fc2", WIDTH, 4 * WIDTH)


def save_dinov2(folder, seed=0):
    tensors = _Tensors(seed)
    tensors.add("embeddings.cls_token", 1, 1, WIDTH)
    tensors.add("embeddings.position_embeddings", 1, 1 + (224 // PATCH) ** 2, WIDTH)
    tensors.linear("embeddings.patch_embeddings.projection", WIDTH, 3, PATCH, PATCH)
    tensors.norm("layernorm")
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        for part in ("attention.query", "attention.key", "attention.value", "output.dense"):
            tensors.linear(f"{layer}.attention.{part}", WIDTH, WIDTH)
        for number in (1, 2):
            tensors.norm(f"{layer}.norm{number}")
            tensors.add(f"{layer}.layer_scale{number}.lambda1", WIDTH, around=0.5)
        tensors.mlp(f"{layer}.mlp")
    return _save(folder, tensors, {"model_type": "dinov2", "hidden_act": "gelu", **SHAPE})


def save_siglip(folder, seed=0, second=False):
    tensors = _Tensors(seed)
    for tower, length in (("vision_model", (224 // PATCH) ** 2), ("text_model", TEXT_LENGTH)):
        tensors.add(f"{tower}.embeddings.position_embedding.weight", length, WIDTH)
        for layer in (f"{tower}.encoder.layers.{number}" for number in range(LAYERS)):
            for part in ("q", "k", "v", "out"):
                tensors.linear(f"{layer}.self_attn.{part}_proj", WIDTH, WIDTH)
            tensors.norm(f"{layer}.layer_norm1")
            tensors.norm(f"{layer}.layer_norm2")
            tensors.mlp(f"{layer}.mlp")
    tensors.linear("vision_model.embeddings.patch_embedding", WIDTH, 3, PATCH, PATCH)
    tensors.norm("vision_model.post_layernorm")
    tensors.add("vision_model.head.probe", 1, 1, WIDTH)
    tensors.add("vision_model.head.attention.in_proj_weight", 3 * WIDTH, WIDTH)
    tensors.add("vision_model.head.attention.in_proj_bias", 3 * WIDTH)
    tensors.linear("vision_model.head.attention.out_proj", WIDTH, WIDTH)
    tensors.norm("vision_model.head.layernorm")
    tensors.mlp("vision_model.head.mlp")
    tensors.add("text_model.embeddings.token_embedding.weight", len(PIECES), WIDTH, spread=1)
    tensors.norm("text_model.final_layer_norm")
    tensors.linear("text_model.head", WIDTH, WIDTH)
    text = SHAPE | {"vocab_size": 256_000} if second else SHAPE
    _save(folder, tensors, {"model_type": "siglip", "vision_config": SHAPE, "text_config": text})
    if second:
        with (folder / "tokenizer.model").open("wb") as file:
            SentencePieceTrainer.train(
                sentence_iterator=iter(string.ascii_lowercase),
                model_writer=file,
                model_type="char",
                vocab_size=len(PIECES),
                pad_id=0,
                eos_id=1,
                unk_id=2,
                bos_id=-1,
                minloglevel=2,
            )
    else:
        (folder / "tokenizer.json").write_text(json.dumps(_TOKENIZER))
    return folder


def save_siglip2(folder, seed=0):
    return save_siglip(folder, seed, second=True)


def published_as(model, folder):
    """Return `model` as it would be pinned if its publisher's files were those in `folder`."""
    sizes = {name: (folder / name).stat().st_size for name in model.sizes}
    return replace(model, checksum=checksum_of(folder / WEIGHTS), sizes=sizes, width=WIDTH)


def _save(folder, tensors, config):
    folder.mkdir(parents=True, exist_ok=True)
    save_file(dict(tensors), folder / WEIGHTS)
    (folder / "config.json").write_text(json.dumps(config))
    return folder


_TEXT_THEN_END = [
    {"Sequence": {"id": "A", "type_id": 0}},
    {"SpecialToken": {"id": "</s>", "type_id": 0}},
]
_TOKENIZER = {
    "version": "1.0",
    "added_tokens": [],
    "normalizer": {"type": "Lowercase"},
    "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"},
    "post_processor": {
        "type": "TemplateProcessing",
        "single": _TEXT_THEN_END,
        "pair": [*_TEXT_THEN_END, {"Sequence": {"id": "B", "type_id": 0}}],
        "special_tokens": {"</s>": {"id": "</s>", "ids": [1], "tokens": ["</s>"]}},
    },
    "model": {"type": "Unigram", "unk_id": 2, "vocab": [[piece, -1.0] for piece in PIECES]},
}
