"""The collection's views, from all their sources, as the arrays that the models take."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xxhash

from annotool.arrays import FloatArray
from annotool.catalog.catalog import Catalog
from annotool.catalog.photos import Photos
from annotool.errors import AnnotoolError
from annotool.features import basic, circumstances
from annotool.features.cache import FeatureCache
from annotool.features.encoders.photos import encoder_cache
from annotool.features.encoders.published import ENCODERS
from annotool.features.encoders.texts import TextEncoder
from annotool.features.precomputed.stacking import unused_name
from annotool.progress import Report, silent
from annotool.terms import TagPath
from annotool.workspace.encoding import Encoding
from annotool.workspace.feature_files import FeatureFiles, FileView, Reading, digest

_SWITCHED_OFF = "views_off"
_MOST_NOTES = 30


@dataclass(frozen=True, eq=False)
class ViewSet:
    """The views that are on, each float32 of shape (photos, width) with NaN rows for photos that
    it lacks. The arrays are shared and must not be written to."""

    names: list[str]
    arrays: list[FloatArray]
    signature: str
    photo_count: int


class _Source(NamedTuple):
    """Views that are loaded together, and a token that changes when they do."""

    names: list[str]
    version: str
    load: Callable[[], list[FloatArray]]


class Views:
    """Any thread may call. Those methods that take a `report`, and `current`, can take seconds;
    so can the first call of `signature` or `all_names`, which opens the feature files."""

    def __init__(self, catalog: Catalog, cache_folder: Path, root: Path, prefix: str) -> None:
        self._catalog = catalog
        self._cache_folder = cache_folder
        self.files = FeatureFiles(catalog, cache_folder, root, prefix)
        self.encoding = Encoding(catalog, cache_folder)
        self._lock = threading.Lock()
        self._arrays: dict[str, list[FloatArray]] = {}
        self._digests: _PhotoDigests | None = None
        self._text_encoder: TextEncoder | None = None

    def add_features(self, paths: Iterable[Path], report: Report = silent) -> Reading:
        """Remember feature files or folders, and do what `refresh` does for all of them."""
        reading = self.files.add(paths, report)
        photo_count = int((~self._catalog.photos.missing).sum())
        gaps = [
            f"The view '{view.name}' has rows for {view.matched:,} of {photo_count:,} photos."
            for view in reading.views
            if view.matched < photo_count
        ]
        return replace(
            reading, notes=_shortened(gaps + reading.notes), problems=_shortened(reading.problems)
        )

    def refresh(self, report: Report = silent) -> list[str]:
        """Take in changed feature files and match new photos, after a whole scan; return notes."""
        reading = self.add_features([], report)
        return reading.notes + reading.problems

    def encode(self, report: Report = silent) -> list[str]:
        """Download, build and run the chosen encoders on what they lack; return any problems."""
        return self.encoding.encode(report, self.switched_off())

    def all_names(self) -> list[str]:
        """Return the names of the views, including those that are switched off."""
        return [name for source in self._sources(self._catalog.photos) for name in source.names]

    def switched_off(self) -> list[str]:
        return list(self._catalog.settings.get(_SWITCHED_OFF, []))

    def switch(self, name: str, on: bool) -> None:
        names, off = self.all_names(), set(self.switched_off())
        if name not in {*names, *off}:
            raise AnnotoolError(f"There is no view '{name}'; the views are {', '.join(names)}.")
        off = off - {name} if on else off | {name}
        if not on and off >= set(names):
            raise AnnotoolError(f"'{name}' is the only view that is on, so it has to stay on.")
        self._catalog.settings.set(_SWITCHED_OFF, sorted(off))

    def signature(self) -> str:
        """Return the signature that `current` would have, without loading any view."""
        return _signature(self._sources(self._catalog.photos), self.switched_off())

    def current(self) -> ViewSet:
        """Return the views that are on, loading only those that changed since the last call."""
        photos, off = self._catalog.photos, self.switched_off()
        sources = self._sources(photos)
        wanted = [source for source in sources if not set(source.names) <= set(off)]
        with self._lock:
            versions = {source.version for source in wanted}
            self._arrays = {key: self._arrays[key] for key in versions & self._arrays.keys()}
        views = {
            name: array
            for source in wanted
            for name, array in zip(source.names, self._load(source), strict=True)
            if name not in off
        }
        return ViewSet(list(views), list(views.values()), _signature(sources, off), len(photos))

    @property
    def understands_text(self) -> bool:
        """Whether an encoder with a text tower is chosen, switched on, and has seen some photos."""
        encoder = self._texts()
        return encoder is not None and encoder.model.view in (
            set(self.all_names()) - set(self.switched_off())
        )

    def name_prior(
        self,
        tags: Sequence[tuple[TagPath, str]],
        views: ViewSet | None = None,
        report: Report = silent,
    ) -> FloatArray | None:
        """Return the cosine of each photo to each (path, description), shape (photos, tags).

        It is NaN for a photo that is not encoded yet, and None without a text tower.
        """
        views, encoder = views or self.current(), self._texts()
        if encoder is None or encoder.model.view not in views.names:
            return None
        texts = encoder.of_tags(tags, report)
        photos = views.arrays[views.names.index(encoder.model.view)]
        return None if texts is None else (texts @ photos.T).T

    def search(self, text: str) -> FloatArray:
        """Return the cosine of each photo to a text, shape (photos,); NaN if it is not encoded."""
        views, encoder = self.current(), self._texts()
        if encoder is None or encoder.model.view not in views.names or not encoder.model.is_built:
            raise AnnotoolError("Searching by text needs the photos indexed with the best encoder.")
        photos = views.arrays[views.names.index(encoder.model.view)]
        return photos @ encoder.of_search(text)

    def _texts(self) -> TextEncoder | None:
        model = next((model for model in self.encoding.models() if model.text_tower), None)
        if self._text_encoder is None or self._text_encoder.model != model:
            self._text_encoder = TextEncoder(model, self._cache_folder) if model else None
        return self._text_encoder

    def _load(self, source: _Source) -> list[FloatArray]:
        with self._lock:
            if source.version not in self._arrays:
                self._arrays[source.version] = source.load()
            return self._arrays[source.version]

    def _sources(self, photos: Photos) -> list[_Source]:
        if (digests := self._digests) is None or digests.photos is not photos:
            digests = self._digests = _PhotoDigests(photos)
        sources = []
        if version := digests.version_in(
            store := basic.basic_cache(self._cache_folder), basic.KIND
        ):
            sources.append(_Source(list(basic.WIDTHS), version, partial(_basic, store, photos)))
        for model in self.encoding.models():
            if version := digests.version_in(
                store := encoder_cache(self._cache_folder, model), model.kind
            ):
                sources.append(_Source([model.view], version, partial(_encoded, store, photos)))
        if digests.circumstances_differ:
            sources.append(_Source([circumstances.VIEW], digests.circumstances, digests.describe))
        # Reserved whether or not they are there yet, so that a view keeps its name and its switch.
        taken = {*basic.WIDTHS, circumstances.VIEW, *(model.view for model in ENCODERS["best"])}
        for view in self.files.views():
            taken.add(name := unused_name(view.name, taken))
            version = digest(view.version, view.name, str(len(photos)))
            sources.append(_Source([name], version, partial(_arranged, view, len(photos))))
        return sources


class _PhotoDigests:
    """What the views depend on in one snapshot of the photos."""

    def __init__(self, photos: Photos) -> None:
        self.photos = photos
        self._pictures = digest(*photos.keys)
        self._has_rows: dict[str, bool] = {}
        self._folders = [path.rpartition("/")[0] for path in photos.paths]
        columns = np.nan_to_num([photos.taken, photos.latitudes, photos.longitudes])
        self.circumstances = digest(xxhash.xxh3_64_hexdigest(columns.tobytes()), *self._folders)
        self.circumstances_differ = len(set(self._folders)) > 1 or (columns != columns[:, :1]).any()

    def version_in(self, store: FeatureCache, kind: str) -> str | None:
        """Return a token for these photos' rows in a cache, or None if it has none of them."""
        version = digest(kind, store.version(), self._pictures)
        if version not in self._has_rows:
            self._has_rows[version] = not store.missing(self.photos.keys).all()
        return version if self._has_rows[version] else None

    def describe(self) -> list[FloatArray]:
        columns = self.photos.taken, self.photos.latitudes, self.photos.longitudes
        return [circumstances.describe_circumstances(*columns, self._folders)]


def _shortened(notes: list[str]) -> list[str]:
    notes = list(dict.fromkeys(notes))
    rest = len(notes) - _MOST_NOTES
    return [*notes[:_MOST_NOTES], f"And {rest:,} more like these."] if rest > 1 else notes


def _signature(sources: list[_Source], off: list[str]) -> str:
    return digest(
        *(name + source.version for source in sources for name in source.names if name not in off)
    )


def _basic(store: FeatureCache, photos: Photos) -> list[FloatArray]:
    return list(basic.split_views(store.rows(photos.keys)).values())


def _encoded(store: FeatureCache, photos: Photos) -> list[FloatArray]:
    return [store.rows(photos.keys)]


def _arranged(view: FileView, photo_count: int) -> list[FloatArray]:
    return [view.arrange(photo_count)]
