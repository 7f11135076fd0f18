"""Binding the rows of feature files to photos, once."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from annotool.arrays import IntArray
from annotool.catalog.catalog import Catalog
from annotool.errors import AnnotoolError
from annotool.features.matching import UNMATCHED
from annotool.features.precomputed.binding import bind
from annotool.features.precomputed.matrix import Matrix
from annotool.pacing import paced
from annotool.workspace.views.digests import digest


class Binder:
    """Looks up the photos of a set of rows, and matches those that have none yet.

    A binding is stored under a digest of the file's contents and row names. So it outlives moving
    the file or the photos, and a file with other contents is matched afresh.
    """

    def __init__(self, catalog: Catalog, notes: list[str], match: bool, save: bool) -> None:
        self._catalog = catalog
        self._notes = notes
        self._match = match
        self._save = save and not catalog.database.read_only
        self._files = cache(self._files_within)
        self._bound: dict[str, IntArray] = {}

    def photos(self, matrix: Matrix, rows: str, prefix: str) -> IntArray:
        if rows not in self._bound:
            self._bound[rows] = self._look_up(matrix, rows, prefix)
        photos = self._bound[rows]
        if self._match and matrix.row_names and (photos == UNMATCHED).all():
            raise AnnotoolError(
                f"{matrix.path}: none of its {len(photos):,} rows names one of these photos and "
                f"no other (the first is '{matrix.row_names[0]}')."
            )
        return photos

    def _look_up(self, matrix: Matrix, rows: str, prefix: str) -> IntArray:
        matched_to, photos = self._catalog.bindings.get(rows) or ("", None)
        if photos is not None and (not self._match or (photos != UNMATCHED).all()):
            return photos
        if not self._match:
            return np.full(len(matrix.values), UNMATCHED)
        present = self._catalog.photos
        now = digest(prefix, *present.paths[~present.missing])
        if photos is not None and matched_to == now and self._save:
            return photos
        binding = bind(matrix, self._files(prefix), photos)
        if (binding.photos != UNMATCHED).any():
            self._notes.extend(note for note in binding.notes if note not in self._notes)
            if self._save:
                self._catalog.bindings.set(rows, now, binding.photos)
        return binding.photos

    def _files_within(self, prefix: str) -> Sequence[tuple[str, int]]:
        return [
            (file.path.removeprefix(prefix), file.photo)
            for file in paced(self._catalog.files.each())
            if file.photo is not None and not file.missing and file.path.startswith(prefix)
        ]
