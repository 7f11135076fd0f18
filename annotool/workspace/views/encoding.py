"""The collection's learned encoders: which are chosen, and keeping their features complete."""

from pathlib import Path

import numpy as np

from annotool.catalog.catalog import Catalog
from annotool.errors import AnnotoolError
from annotool.features.encoders.photos import encode_photos
from annotool.features.encoders.prepare import identify
from annotool.features.encoders.published import ENCODERS, Model, find_model
from annotool.progress import Report
from annotool.terms import Verdict

_CHOICE = "encoder"
_FOLDER = "encoder_folder"
_FOUND = "encoder_weights"


class Encoding:
    """Any thread may call. Only `encode` takes time."""

    def __init__(self, catalog: Catalog, cache_folder: Path) -> None:
        self._catalog = catalog
        self._settings = catalog.settings
        self._cache_folder = cache_folder

    @property
    def choice(self) -> str | None:
        """One of `ENCODERS`, or None until the curator has chosen."""
        choice: str | None = self._settings.get(_CHOICE)
        return choice

    def choose(self, choice: str, folder: Path | None = None) -> None:
        """Choose an encoder, and consent to its download unless its models are in `folder`.

        Choosing the same encoder again without a folder keeps the folder named before.
        """
        if folder is not None:
            for model in ENCODERS[choice]:
                find_model(model, folder)
        if folder is not None or choice != self.choice:
            self._settings.set(_FOLDER, folder and str(folder.resolve()))
            self._settings.set(_FOUND, {})
        self._settings.set(_CHOICE, choice)

    def models(self) -> list[Model]:
        """Return the chosen models, less those from a folder that `encode` has yet to check."""
        chosen = ENCODERS[self.choice or "none"]
        if not self._settings.get(_FOLDER):
            return list(chosen)
        found = self._settings.get(_FOUND, {})
        return [
            model.with_weights(checksum, width, Path(folder))
            for model in chosen
            if model.view in found
            for checksum, width, folder in [found[model.view]]
        ]

    def encode(self, report: Report, switched_off: list[str]) -> list[str]:
        """Bring each chosen model's features up to date, and return what kept any from it."""
        problems = []
        for published in ENCODERS[self.choice or "none"]:
            try:
                if published.view not in switched_off:
                    model = self._with_chosen_weights(published, report)
                    encode_photos(model, self._cache_folder, self._keys_in_order(), report)
            except AnnotoolError as error:
                problems.append(str(error))
        return problems

    def _with_chosen_weights(self, published: Model, report: Report) -> Model:
        if not (named := self._settings.get(_FOLDER)):
            return published
        found = self._settings.get(_FOUND, {})
        if published.view not in found:
            folder, width = find_model(published, Path(named))
            found[published.view] = identify(folder, report), width, str(folder)
            self._settings.set(_FOUND, found)
        checksum, width, folder = found[published.view]
        return published.with_weights(checksum, width, Path(folder))

    def _keys_in_order(self) -> list[str]:
        """Put photos with decisions first: without them, a half-finished view teaches nothing."""
        photos, labels = self._catalog.photos, self._catalog.labels
        decided = labels.photos_with(Verdict.YES) | labels.photos_with(Verdict.NO)
        order = np.argsort(~decided[: len(photos)], kind="stable")
        return [photos.keys[photo] for photo in order[~photos.missing[order]].tolist()]
