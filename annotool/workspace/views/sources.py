"""Where each view comes from, and how to tell that it has changed without loading it."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xxhash

from annotool.arrays import FloatArray
from annotool.catalog.photos import Photos
from annotool.features import basic, metadata_view
from annotool.features.cache import FeatureCache
from annotool.features.encoders.photos import encoder_cache
from annotool.features.encoders.published import ENCODERS, Model
from annotool.workspace.views.digests import digest
from annotool.workspace.views.feature_files import FileView

BUILT_IN_NAMES = {*basic.WIDTHS, metadata_view.VIEW, *(model.view for model in ENCODERS["best"])}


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
        self.metadata = _metadata(photos)

    def basic(self) -> ViewSource | None:
        store = basic.basic_cache(self._cache_folder)

        def load() -> list[FloatArray]:
            return list(basic.split_views(store.rows(self.photos.keys)).values())

        version = self._version(store, basic.KIND)
        return ViewSource(list(basic.WIDTHS), version, load) if version else None

    def encoded(self, model: Model) -> ViewSource | None:
        store = encoder_cache(self._cache_folder, model)
        if version := self._version(store, model.kind):
            return ViewSource([model.view], version, lambda: [store.rows(self.photos.keys)])
        return None

    def from_files(self, view: FileView, name: str) -> ViewSource:
        count = len(self.photos)
        version = digest(view.version, view.name, str(count))
        return ViewSource([name], version, lambda: [view.arrange(count)])

    def _version(self, store: FeatureCache, kind: str) -> str | None:
        version = digest(kind, store.version(), self._pictures)
        if version not in self._has_rows:
            self._has_rows[version] = not store.missing(self.photos.keys).all()
        return version if self._has_rows[version] else None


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
