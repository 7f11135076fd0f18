"""Large collections, made by mixing and perturbing Corel5k's photos and features.

Each photo is mostly one original, whose tags it takes, blended with a second one.
"""

import io
import os
import shutil
import tarfile
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from annotool.features.encoders.photos import encode_photos, encoder_cache, load_regions
from annotool.features.encoders.published import ENCODERS
from annotool.progress import silent
from annotool.terms import Source, Verdict
from annotool.workspace.indexing.stages import index_in_stages
from annotool.workspace.location import locate
from annotool.workspace.workspace import Workspace
from tests.benchmarks.datasets import photo_set

_BLOCK = 10_000
_NOISE = 0.35
_SIZE = (96, 64)
_ENCODED = 1_000


@dataclass(frozen=True)
class Mixture:
    data: Path
    count: int

    def _recipe(self):
        """Return each photo's two originals and the first one's share. Counts share a beginning."""
        draws = np.random.default_rng(7).random((self.count, 3))
        first, second = (draws[:, :2] * len(photo_set(self.data, "corel5k").files)).astype(int).T
        return first, second, (0.5 + 0.3 * draws[:, 2]).astype(np.float32)

    def views(self, width=1152):
        """Return views with 1,152 numbers in all, or 1,536 with a third, nonlinear one."""
        sources = photo_set(self.data, "corel5k").views
        random = np.random.default_rng(8)
        if width > 1152:
            siglip = (sources[1] - sources[1].mean(0)) / sources[1].std()
            turn = random.standard_normal((768, width - 1152), np.float32) / 28
            sources = [*sources, np.tanh(siglip @ turn)]
        first, second, share = self._recipe()
        views = [np.empty((self.count, source.shape[1]), np.float32) for source in sources]
        for source, view in zip(sources, views, strict=True):
            for start in range(0, self.count, _BLOCK):
                part = slice(start, start + _BLOCK)
                weight = share[part, None]
                view[part] = weight * source[first[part]] + (1 - weight) * source[second[part]]
                view[part] += _NOISE * source.std(0) * random.standard_normal(view[part].shape, "f")
        return views

    def labels(self, tags=81):
        """Return names and complete labels for the commonest words.

        Past the 250th, tags are the common words again, each for a part of the second originals.
        """
        corel = photo_set(self.data, "corel5k")
        first, second, _ = self._recipe()
        common = np.argsort(-corel.labels.sum(0), kind="stable")[:250]
        labels, names = np.empty((self.count, tags), np.int8, order="F"), []
        for tag in range(tags):
            part, word = divmod(tag, len(common))
            labels[:, tag] = corel.labels[first, common[word]] & (
                (part == 0) | (second % 3 == part - 1)
            )
            names.append(corel.tags[common[word]] + (f" {part}" if part else ""))
        return names, labels

    def names(self):
        return [f"{number // 1000:03}/{number:06}.jpg" for number in range(self.count)]

    def write_photos(self, folder):
        with tarfile.open(self.data / "corel5k" / "photos.tar") as archive:
            stored = {
                Path(m.name).name: archive.extractfile(m).read() for m in archive if m.isfile()
            }
        originals = [
            Image.open(io.BytesIO(stored[file])).convert("RGB").resize(_SIZE)
            for file in photo_set(self.data, "corel5k").files
        ]
        for name, first, second, share in zip(self.names(), *self._recipe(), strict=True):
            if not (path := folder / name).exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                Image.blend(originals[second], originals[first], float(share)).save(path)


def build(data, folder, count, width=1152):
    """Write and index the photos, with the mixed features. It resumes."""
    mixture = Mixture(data, count)
    mixture.write_photos(folder / "photos")
    features = folder / "features.npz"
    if not features.exists():
        views = {f"mixed{number}": view for number, view in enumerate(mixture.views(width))}
        np.savez(features, files=mixture.names(), **views)
    with Workspace(folder / "photos") as workspace:
        index_in_stages(workspace, features=[features])
    return folder / "photos"


def retag(data, photos, tags, tagged):
    """Replace a built collection's labels: its first `tagged` photos are imported as complete."""
    with Workspace(photos) as workspace:
        while workspace.catalog.undo():
            pass
        names, labels = Mixture(data, tagged).labels(tags)
        with workspace.catalog.action("Import") as edit:
            ids = np.array([edit.tag((name,)) for name in names])
            rows, columns = np.nonzero(labels)
            edit.decide(rows, ids[columns], Verdict.YES, Source.IMPORTED)
            edit.mark_done(np.arange(tagged))


def choose_views(photos, regions):
    """Learn from the mixed features, or from `best`, which sees only the first photos.

    Each of the others gets half of the regions of two of those, and a blend of their wholes.
    """
    with Workspace(photos) as workspace:
        views, keys, (model,) = workspace.views, workspace.photos.keys, ENCODERS["best"]
        views.encoding.choose("best" if regions else "none")
        store = encoder_cache(workspace.cache, model)
        if regions and store.missing(keys).any():
            encode_photos(model, workspace.cache, keys[:_ENCODED], silent)
            real = load_regions(workspace.cache, model, keys[:_ENCODED]).records
            random = np.random.default_rng(9)
            for start in range(_ENCODED, len(keys), 2_500):
                some = keys[start : start + 2_500]
                one, other = real[random.integers(len(real), size=(2, len(some)))]
                for field in ("scales", "signs"):
                    one[field][:, ::2] = other[field][:, ::2]
                one["whole_and_mean"] = one["whole_and_mean"] // 2 + other["whole_and_mean"] // 2
                store.add(some, one.view(np.uint8).reshape(len(some), -1))
        wanted = model.views if regions else [v for v in views.all_names() if "mixed" in v]
        for name in sorted(views.all_names(), key=lambda name: name not in wanted):
            views.switch(name, name in wanted)


@contextmanager
def copied_library(photos):
    """Yield a copy of a collection's library, in a folder of its own. The thumbnails are shared."""
    original = locate(photos).library
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        library = Path(scratch, "library")
        shutil.copytree(original, library, ignore=shutil.ignore_patterns("thumbnails"))
        (library / "cache" / "thumbnails").symlink_to(original / "cache" / "thumbnails")
        os.sync()
        yield library
