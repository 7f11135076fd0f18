"""The published models that the encoders are made from, and the choices between them."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from platformdirs import user_cache_path

from annotool.errors import AnnotoolError

CONFIG = "config.json"
WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.json"

GRAPH_FILE = "graph.onnx"
INPUT = "input"
SIDE = 224

# Names the graphs and the preprocessing. Change it with them, and everything is computed again.
RECIPE = "squashed-224-int8-1"


@dataclass(frozen=True)
class Model:
    """One model's weights, which give one view.

    architecture: its `model_type`, which is also the name of its photo tower.
    revision: a commit of the repository or, for other weights from a folder, their checksum.
    checksum: the SHA-256 of the weights.
    sizes: the bytes in each file that is needed.
    folder: where the files are, if they are not to be downloaded.
    """

    view: str
    architecture: str
    repository: str
    revision: str
    checksum: str
    sizes: Mapping[str, int]
    width: int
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
    def towers(self) -> list[str]:
        return [self.architecture, *filter(None, [self.text_tower])]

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
)
SIGLIP = Model(
    view="SigLIP",
    architecture="siglip",
    repository="google/siglip-base-patch16-224",
    revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    checksum="2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
    sizes={CONFIG: 432, TOKENIZER: 2_399_357, WEIGHTS: 812_672_320},
    width=768,
    text_tower="siglip-text",
)
ENCODERS: dict[str, tuple[Model, ...]] = {"none": (), "fast": (DINOV2,), "best": (DINOV2, SIGLIP)}


def download_size(encoder: str) -> int:
    """Return the bytes that choosing an encoder would download, at most."""
    return sum(sum(model.sizes.values()) for model in ENCODERS[encoder] if not model.is_built)


def find_model(model: Model, folder: Path) -> tuple[Path, int]:
    """Return where a model of this architecture is, in or below a folder, and its width."""
    found = []
    for config in sorted(folder.rglob(CONFIG)):
        try:
            settings = json.loads(config.read_bytes())
            is_wanted = settings["model_type"] == model.architecture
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


def checksum_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise AnnotoolError(f"{path} cannot be read: {error.strerror}.") from error
