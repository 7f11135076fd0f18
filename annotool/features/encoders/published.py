"""The published models that the encoders are made from, and the choices between them."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from annotool.errors import AnnotoolError, os_errors_as

CONFIG = "config.json"
WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.json"
SENTENCEPIECE = "tokenizer.model"

GRAPH_FILE = "graph.onnx"
INPUT = "input"
SIDE = 224

# Names the graphs and the preprocessing. Change it with them, and everything is computed again.
RECIPE = "squashed-224-int8-1"


@dataclass(frozen=True)
class Model:
    """One model's weights.

    architecture: what `_architecture` makes of its configuration.
    revision: a commit of the repository or, for other weights from a folder, their checksum.
    checksum: the SHA-256 of the weights.
    sizes: the bytes in each file that is needed.
    photo_towers: the graphs that a photo passes through. With two, it is given regions.
    folder: where the files are, if they are not to be downloaded.
    """

    view: str
    architecture: str
    repository: str
    revision: str
    checksum: str
    sizes: Mapping[str, int]
    width: int
    photo_towers: tuple[str, ...]
    text_tower: str | None = None
    folder: Path | None = None

    @property
    def kind(self) -> str:
        """What features must have in common to be compared."""
        return f"{self.repository} {self.revision} {RECIPE}"

    @property
    def home(self) -> Path:
        """The folder in the user's cache for this model's download and graphs."""
        return (
            user_cache_path("annotool") / "encoders" / f"{self.architecture}-{self.revision[:12]}"
        )

    @property
    def has_regions(self) -> bool:
        return len(self.photo_towers) > 1

    @property
    def views(self) -> list[str]:
        """The view of whole photos, then that of the mean of their regions."""
        return [self.view, f"{self.view} regions"][: 1 + self.has_regions]

    @property
    def towers(self) -> list[str]:
        return [*self.photo_towers, *filter(None, [self.text_tower])]

    @property
    def tokenizer(self) -> str:
        return SENTENCEPIECE if SENTENCEPIECE in self.sizes else TOKENIZER

    def graph(self, tower: str) -> Path:
        return self.home / f"{tower}-{RECIPE}" / GRAPH_FILE

    @property
    def is_built(self) -> bool:
        return all(self.graph(tower).exists() for tower in self.towers)

    def with_weights(self, checksum: str, width: int, folder: Path) -> "Model":
        revision = self.revision if checksum == self.checksum else checksum
        return replace(self, revision=revision, checksum=checksum, width=width, folder=folder)


DINOV2 = Model(
    view="DINOv2",
    architecture="dinov2",
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    checksum="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    sizes={CONFIG: 547, WEIGHTS: 88_249_960},
    width=384,
    photo_towers=("dinov2",),
)
SIGLIP = Model(
    view="SigLIP",
    architecture="siglip",
    repository="google/siglip-base-patch16-224",
    revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    checksum="2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
    sizes={CONFIG: 432, TOKENIZER: 2_399_357, WEIGHTS: 812_672_320},
    width=768,
    photo_towers=("siglip",),
    text_tower="siglip-text",
)
SIGLIP2 = Model(
    view="SigLIP 2",
    architecture="siglip2",
    repository="google/siglip2-base-patch16-224",
    revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    checksum="612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
    sizes={CONFIG: 253, SENTENCEPIECE: 4_241_003, WEIGHTS: 1_500_800_904},
    width=768,
    photo_towers=("siglip-patches", "siglip-head"),
    text_tower="siglip-text",
)
ENCODERS: dict[str, tuple[Model, ...]] = {"none": (), "fast": (DINOV2,), "best": (SIGLIP2,)}
EARLIER_BEST = (DINOV2, SIGLIP)
"""What `best` was in the first release. A collection keeps these until `best` is chosen again."""


def download_size(encoder: str) -> int:
    """Return the bytes that choosing an encoder would download, at most."""
    return sum(sum(model.sizes.values()) for model in ENCODERS[encoder] if not model.is_built)


def find_model(model: Model, folder: Path) -> tuple[Path, int]:
    """Return where a model of this architecture is, in or below a folder, and its width."""
    found = []
    for config in sorted(folder.rglob(CONFIG)):
        try:
            settings = json.loads(config.read_bytes())
            is_wanted = _architecture(settings) == model.architecture
            width = int(settings.get("vision_config", settings).get("hidden_size", 768))
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            continue
        if is_wanted and all((config.parent / name).is_file() for name in model.sizes):
            found.append((config.parent, width))
    if not found:
        raise AnnotoolError(
            f"{folder} holds no copy of {model.repository}: "
            f"it needs a folder with that model's {', '.join(model.sizes)}."
        )
    return min(found, key=lambda each: (each[0] / WEIGHTS).stat().st_size != model.sizes[WEIGHTS])


def _architecture(settings: dict[str, Any]) -> str:
    """Return the `model_type`. SigLIP 2 shares SigLIP's, and is known by its many tokens."""
    is_multilingual = settings.get("text_config", {}).get("vocab_size", 0) >= 256_000
    return "siglip2" if is_multilingual else str(settings["model_type"])


def checksum_of(path: Path) -> str:
    with os_errors_as(f"{path} cannot be read"), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
