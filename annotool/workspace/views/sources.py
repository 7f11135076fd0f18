"""Where each view comes from, and how to tell that it has changed without loading it."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import xxhash

from annotool.arrays import FloatArray
from annotool.catalog.photos import Photos
from annotool.features import basic, captions, metadata_view
from annotool.features.cache import FeatureCache
from annotool.features.encoders.photos import encoder_cache, load_regions
from annotool.features.encoders.published import EARLIER_BEST, ENCODERS, Model
from annotool.workspace.views.digests import digest
from annotool.workspace.views.feature_files import FileView
from annotool.workspace.views.photo_texts import PhotoTexts

if TYPE_CHECKING:
    from annotool.models.text_prior.matching import RegionIndex

BUILT_IN_NAMES = {
    *basic.WIDTHS,
    metadata_view.VIEW,
    captions.VIEW,
    *(name for model in (*EARLIER_BEST, *ENCODERS["best"]) for name in model.views),
}


class ViewSource(NamedTuple):
    """Views that are loaded together, and a token that changes when they do."""

    names: list[str]
    version: str
    load: Callable[[], list[FloatArray]]


class ViewSources:
    """The sources for one snapshot of the photos. A source with nothing to give is None."""

    def __init__(self, photos: Photos, cache_folder: Path) -> None:
        self.photos = photos
        self._cache_folder = cache_folder
        self._pictures = digest(*photos.keys)
        self._has_rows: dict[str, bool] = {}
        self._regions: dict[str, RegionIndex] = {}
        self._loading = threading.Lock()
        self.metadata = _metadata(photos)

    def basic(self) -> ViewSource | None:
        store = basic.basic_cache(self._cache_folder)

        def load() -> list[FloatArray]:
            return list(basic.split_views(store.rows(self.photos.keys)).values())

        version = self._version(store, basic.KIND)
        return ViewSource(list(basic.WIDTHS), version, load) if version else None

    def encoded(self, model: Model) -> ViewSource | None:
        store = encoder_cache(self._cache_folder, model)

        def load() -> list[FloatArray]:
            if model.has_regions and (index := self.region_index(model)) is not None:
                return [index.regions.wholes(), index.regions.means()]
            return [store.rows(self.photos.keys)]

        version = self._version(store, model.kind)
        return ViewSource(model.views, version, load) if version else None

    def region_index(self, model: Model) -> "RegionIndex | None":
        """Return what texts are compared with, which is kept for the next text."""
        from annotool.models.text_prior.matching import RegionIndex

        if (source := self.encoded(model)) is None:
            return None
        with self._loading:
            if source.version not in self._regions:
                self._regions.clear()
                loaded = load_regions(self._cache_folder, model, self.photos.keys)
                self._regions[source.version] = RegionIndex(loaded)
            return self._regions[source.version]

    def from_files(self, view: FileView, name: str) -> ViewSource:
        count = len(self.photos)
        version = digest(view.version, view.name, str(count))
        return ViewSource([name], version, lambda: [view.arrange(count)])

    def _version(self, store: FeatureCache, kind: str) -> str | None:
        version = digest(kind, store.version(), self._pictures)
        if version not in self._has_rows:
            self._has_rows[version] = not store.missing(self.photos.keys).all()
        return version if self._has_rows[version] else None


def caption_source(texts: PhotoTexts) -> ViewSource | None:
    if texts.caption_version is None:
        return None
    return ViewSource([captions.VIEW], texts.caption_version, lambda: [texts.captions.view()])


def _metadata(photos: Photos) -> ViewSource | None:
    folders = [path.rpartition("/")[0] for path in photos.paths]
    columns = photos.taken, photos.latitudes, photos.longitudes
    numbers = np.nan_to_num(columns)
    if len(set(folders)) <= 1 and (numbers == numbers[:, :1]).all():
        return None
    return ViewSource(
        [metadata_view.VIEW],
        digest(xxhash.xxh3_64_hexdigest(numbers.tobytes()), *folders),
        lambda: [metadata_view.describe_metadata(*columns, folders)],
    )
