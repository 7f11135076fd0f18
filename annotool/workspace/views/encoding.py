"""The collection's learned encoders: which are chosen, and keeping their features complete."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np

from annotool.catalog.catalog import Catalog
from annotool.catalog.photos import PhotoId
from annotool.errors import AnnotoolError
from annotool.features.encoders.photos import encode_photos
from annotool.features.encoders.prepare import identify
from annotool.features.encoders.published import EARLIER_BEST, ENCODERS, Model, find_model
from annotool.progress import Report
from annotool.terms import Verdict

_CHOICE = "encoder"
_FOLDER = "encoder_folder"
_FOUND = "encoder_weights"
_WANTS_REGIONS = "encoder_wants_regions"
"""Absent where `best` was chosen in the first release, and so means `EARLIER_BEST`."""
_UPGRADING = "encoder_upgrading"
"""`EARLIER_BEST` goes on serving until its successor has seen every photo."""
_MOST_URGENT = 200


class Encoding:
    """Any thread may call. Only `encode` takes time."""

    def __init__(self, catalog: Catalog, cache_folder: Path) -> None:
        self._catalog = catalog
        self._settings = catalog.settings
        self._cache_folder = cache_folder
        self._urgent: list[str] = []

    @property
    def choice(self) -> str | None:
        """One of `ENCODERS`, or None until the curator has chosen."""
        choice: str | None = self._settings.get(_CHOICE)
        return choice

    @property
    def is_earlier_best(self) -> bool:
        """Whether choosing `best` again would bring a better model."""
        return self.choice == "best" and not self._settings.get(_WANTS_REGIONS)

    @property
    def reads_text(self) -> bool:
        return self.choice == "best"

    @property
    def has_regions(self) -> bool:
        return any(model.has_regions for model in self.models())

    @property
    def is_at_hand(self) -> bool:
        """Whether encoding could start now, with nothing to download or build."""
        ready = [model.view for model in self.models() if model.is_built]
        return bool(ready) and ready == [model.view for model in self._chosen()]

    def choose(self, choice: str, folder: Path | None = None) -> None:
        """Choose an encoder, and consent to its download unless its models are in `folder`.

        Choosing the same encoder again without a folder keeps the folder named before.
        """
        is_best, was_earlier = choice == "best", self._serving() == EARLIER_BEST
        named = self._settings.get(_FOLDER) if choice == self.choice else None
        source = folder or (Path(named) if named else None)
        # A folder that was filled for the first release goes on serving, with no download.
        stays_earlier = bool(is_best and source and not _holds(source, ENCODERS["best"])) and (
            _holds(folder, EARLIER_BEST) if folder else self.is_earlier_best
        )
        if folder is not None and not stays_earlier:
            for model in ENCODERS[choice]:
                find_model(model, folder)
        upgrades = is_best and was_earlier and not stays_earlier
        if folder is not None or choice != self.choice:
            found = self._settings.get(_FOUND, {})
            kept = [model.view for model in EARLIER_BEST if upgrades and model.view in found]
            self._settings.set(_FOLDER, folder and str(folder.resolve()))
            self._settings.set(_FOUND, {view: found[view] for view in kept})
        self._settings.set(_UPGRADING, upgrades)
        self._settings.set(_WANTS_REGIONS, not stays_earlier)
        self._settings.set(_CHOICE, choice)

    def models(self) -> list[Model]:
        """Return the models in use, less those from a folder that `encode` has yet to check."""
        found = self._settings.get(_FOUND, {})
        is_published = not self._settings.get(_FOLDER) or self._settings.get(_UPGRADING)
        return [
            _with_weights(model, found) if model.view in found else model
            for model in self._serving()
            if model.view in found or is_published
        ]

    def encode_first(self, photos: Iterable[PhotoId]) -> None:
        """Put these photos, such as those on screen, ahead of all that wait to be encoded."""
        self._urgent = list(map(self._catalog.photos.key, islice(photos, _MOST_URGENT)))

    def encode(self, report: Report, switched_off: list[str]) -> list[str]:
        """Bring each chosen model's features up to date, and return what kept any from it."""
        problems = []
        for published in self._chosen():
            try:
                if not {*published.views} <= {*switched_off}:
                    model = self._with_chosen_weights(published, report)
                    keys = self._keys_in_order()
                    encode_photos(model, self._cache_folder, keys, report, lambda: self._urgent)
            except AnnotoolError as error:
                problems.append(str(error))
        if not problems and self._settings.get(_UPGRADING):
            self._settings.set(_UPGRADING, False)
        return problems

    def _chosen(self) -> tuple[Model, ...]:
        return EARLIER_BEST if self.is_earlier_best else ENCODERS[self.choice or "none"]

    def _serving(self) -> tuple[Model, ...]:
        return EARLIER_BEST if self._settings.get(_UPGRADING) else self._chosen()

    def _with_chosen_weights(self, published: Model, report: Report) -> Model:
        if not (named := self._settings.get(_FOLDER)):
            return published
        found = self._settings.get(_FOUND, {})
        if published.view not in found:
            folder, width = find_model(published, Path(named))
            found[published.view] = identify(folder, report), width, str(folder)
            self._settings.set(_FOUND, found)
        return _with_weights(published, found)

    def _keys_in_order(self) -> list[str]:
        """Put photos with decisions first: without them, a half-finished view teaches nothing.

        The others go by their keys, which are hashes, and so are spread over the collection.
        """
        photos, labels = self._catalog.photos, self._catalog.labels
        decided = labels.photos_with(Verdict.YES) | labels.photos_with(Verdict.NO)
        keys = np.array(photos.keys, str)
        order = np.lexsort([keys, ~decided[: len(photos)]])
        return list(keys[order[~photos.missing[order]]].tolist())


def _with_weights(published: Model, found: dict[str, tuple[str, int, str]]) -> Model:
    checksum, width, folder = found[published.view]
    return published.with_weights(checksum, width, Path(folder))


def _holds(folder: Path, models: Iterable[Model]) -> bool:
    try:
        return all(find_model(model, folder) for model in models)
    except AnnotoolError:
        return False
