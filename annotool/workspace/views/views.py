"""The collection's views, from all their sources, as the arrays that the models take."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from annotool.arrays import FloatArray
from annotool.catalog import details
from annotool.catalog.catalog import Catalog
from annotool.catalog.photos import Photos
from annotool.errors import AnnotoolError
from annotool.features.encoders.published import Model
from annotool.features.encoders.texts import TextEncoder
from annotool.features.precomputed.stacking import unused_name
from annotool.progress import Report, silent
from annotool.workspace.views.digests import digest
from annotool.workspace.views.encoding import Encoding
from annotool.workspace.views.feature_files import FeatureFiles, Reading
from annotool.workspace.views.photo_texts import PhotoTexts
from annotool.workspace.views.sources import BUILT_IN_NAMES, ViewSource, ViewSources, caption_source
from annotool.workspace.wording import shortened

if TYPE_CHECKING:
    from annotool.models.text_prior.matching import RegionIndex

_SWITCHED_OFF = "views_off"
_MOST_NOTES = 30


@dataclass(frozen=True, eq=False)
class ViewSet:
    """The views that are on, each float32 of shape (photos, width) with NaN rows for photos that
    it lacks. The arrays are shared and must not be written to."""

    names: list[str]
    arrays: list[FloatArray]
    signature: str


class Views:
    """Any thread may call. Those methods that take a `report`, and `current`, can take seconds;
    so can the first call of `signature` or `all_names`, which opens the feature files."""

    def __init__(self, catalog: Catalog, cache_folder: Path, root: Path, prefix: str) -> None:
        self._catalog = catalog
        self._cache_folder = cache_folder
        self.files = FeatureFiles(catalog, cache_folder, root, prefix)
        self.encoding = Encoding(catalog, cache_folder)
        self._latest: ViewSources | None = None
        self._texts: tuple[Photos, PhotoTexts] | None = None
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
        notes, problems = (
            shortened(list(dict.fromkeys(lines)), _MOST_NOTES)
            for lines in (gaps + reading.notes, reading.problems)
        )
        return replace(reading, notes=notes, problems=problems)

    def refresh(self, report: Report = silent) -> list[str]:
        """Take in changed feature files and match new photos, after a whole scan; return notes."""
        reading = self.add_features([], report)
        return reading.notes + reading.problems

    def encode(self, report: Report = silent) -> list[str]:
        """Download, build and run the chosen encoders on what they lack; return any problems."""
        return self.encoding.encode(report, self.switched_off())

    def all_names(self) -> list[str]:
        """Return the names of the views, including those that are switched off."""
        return [name for source in self._sources() for name in source.names]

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
        return _signature(self._sources(), self.switched_off())

    def current(self) -> ViewSet:
        """Load the views that are on. They are not kept, as the models make their own copy."""
        sources, off = self._sources(), self.switched_off()
        wanted = [source for source in sources if not set(source.names) <= set(off)]
        views = {
            name: array
            for source in wanted
            for name, array in zip(source.names, source.load(), strict=True)
            if name not in off
        }
        return ViewSet(list(views), list(views.values()), _signature(sources, off))

    def region_index(self) -> "RegionIndex | None":
        """Return what texts are compared with, or None without an encoder that reads text."""
        model = self._text_model()
        return None if model is None else self._offer().region_index(model)

    def texts(self) -> TextEncoder | None:
        """Return the text tower that goes with `region_index`."""
        if (model := self._text_model()) is None:
            return None
        if (encoder := self._text_encoder) is None or encoder.model != model:
            encoder = self._text_encoder = TextEncoder(model, self._cache_folder)
        return encoder

    def search(self, text: str) -> FloatArray:
        """Return how well each photo matches a text, shape (photos,); NaN if it is not encoded."""
        index, encoder = self.region_index(), self.texts()
        if index is None or encoder is None or not encoder.model.is_built:
            raise AnnotoolError("Searching by text needs the photos indexed with the best encoder.")
        return index.match(index.of_texts(encoder.of_search(text)[None])[0])

    def photo_texts(self, photos: Photos) -> PhotoTexts:
        """Return the captions and other texts, which are read again only after a scan."""
        known = self._texts
        if known is None or known[0] is not photos:
            stamp = details.version(self._catalog.database), len(photos)
            if known is None or known[1].stamp != stamp:
                known = photos, PhotoTexts(self._catalog.database, len(photos))
            known = self._texts = photos, known[1]
        return known[1]

    def _text_model(self) -> Model | None:
        model = next((model for model in self.encoding.models() if model.text_tower), None)
        return None if model is None or {*model.views} <= {*self.switched_off()} else model

    def _sources(self) -> list[ViewSource]:
        offer = self._offer()
        sources = [offer.basic(), *map(offer.encoded, self.encoding.models()), offer.metadata]
        sources.append(caption_source(self.photo_texts(offer.photos)))
        # Reserved whether or not they are there yet, so that a view keeps its name and its switch.
        taken = set(BUILT_IN_NAMES)
        for view in self.files.views():
            taken.add(name := unused_name(view.name, taken))
            sources.append(offer.from_files(view, name))
        return [source for source in sources if source]

    def _offer(self) -> ViewSources:
        photos = self._catalog.photos
        if (latest := self._latest) is None or latest.photos is not photos:
            latest = self._latest = ViewSources(photos, self._cache_folder)
        return latest


def _signature(sources: list[ViewSource], off: list[str]) -> str:
    return digest(
        *(name + source.version for source in sources for name in source.names if name not in off)
    )
