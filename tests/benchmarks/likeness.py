"""How often edits and copies of real photos are recognised, and other photos mistaken for them.

python -m tests.benchmarks.likeness FOLDER [COUNT]
"""

import io
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance, ImageOps

from annotool.features.basic import describe, split_views
from annotool.media.likeness import is_copy, is_edit


def saved(picture, quality=90):
    picture.save(content := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(content).convert("RGB")


def thumbnail(picture):
    return saved(ImageOps.cover(picture, (256, 256)) if min(picture.size) > 256 else picture)


def cropped(picture, *box):
    return picture.crop(np.multiply(box, picture.size * 2).astype(int).tolist())


CHANGES = {
    "half size": lambda p: saved(p.resize((p.width // 2, p.height // 2)), 75),
    "128 pixels": lambda p: saved(ImageOps.contain(p, (128, 128)), 75),
    "squashed": lambda p: saved(p.resize((200, 200), Image.Resampling.NEAREST), 75),
    "256 colours": lambda p: p.quantize().convert("RGB"),
    "quality 40": lambda p: saved(p, 40),
    "brighter": lambda p: ImageEnhance.Brightness(p).enhance(1.3),
    "black and white": lambda p: p.convert("L").convert("RGB"),
    "turned": lambda p: p.transpose(Image.Transpose.ROTATE_90),
    "cropped to 80%": lambda p: cropped(p, 0.05, 0.12, 0.85, 0.92),
    "cropped to 55%": lambda p: cropped(p, 0.3, 0.1, 0.85, 0.7),
    "straightened": lambda p: cropped(p.rotate(3), 0.05, 0.05, 0.95, 0.95),
}


def main(folder, count="100"):
    paths = sorted(Path(folder).rglob("*.jpg"))
    originals = [Image.open(path).convert("RGB") for path in paths[: int(count)]]
    small = [thumbnail(picture) for picture in originals]

    def moments(pictures):
        return split_views(np.array([describe([p]) for p in pictures]))["colour moments"]

    def show(name, others):
        copies, edits = (np.mean(list(map(test, small, others))) for test in (is_copy, is_edit))
        apart = np.quantile(np.linalg.norm(own - moments(others), axis=1), [0, 0.5, 1]).round(2)
        print(f"{name:20} copy {copies:4.0%}  edit {edits:4.0%}  colour moments apart {apart}")

    own = moments(small)
    for name, change in CHANGES.items():
        show(name, [thumbnail(change(picture)) for picture in originals])
    distances = np.linalg.norm(own[:, None] - own, axis=2) + np.diag(np.full(len(own), np.inf))
    show("the likest other", [small[other] for other in distances.argmin(axis=1)])


if __name__ == "__main__":
    main(*sys.argv[1:])
