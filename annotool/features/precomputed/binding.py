"""Deciding which photo each row of a feature file describes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from natsort import natsorted, ns

from annotool.arrays import BoolArray, IntArray
from annotool.errors import AnnotoolError
from annotool.features.matching import UNMATCHED, match_names
from annotool.features.precomputed.matrix import Matrix


@dataclass(frozen=True)
class Binding:
    """The photo of each row or `UNMATCHED`, shape (rows,), and what the user should know of it."""

    photos: IntArray
    notes: list[str]


def bind(matrix: Matrix, files: Sequence[tuple[str, int]], earlier: IntArray | None) -> Binding:
    """Give each row its photo, keeping those of an earlier binding.

    files: the relative path of each file that is present, with its photo.
    """
    if matrix.row_names is None:
        return _bind_by_order(matrix, files) if earlier is None else Binding(earlier, [])
    if earlier is not None and (earlier != UNMATCHED).all():
        return Binding(earlier, [])
    matches = match_names(matrix.row_names, files)
    photos, contested = _one_row_a_photo(matrix, matches.photos, matches.closeness)
    moved = matches.moved & (photos != UNMATCHED)
    if earlier is not None:
        is_new = (earlier == UNMATCHED) & ~np.isin(photos, earlier)
        photos, moved = np.where(is_new, photos, earlier), moved & is_new
    unbound = photos == UNMATCHED
    remarks = [
        (unbound & ~matches.ambiguous & ~contested, "match no photo"),
        (unbound & matches.ambiguous, "were left out because several photos have their name"),
        (unbound & contested, "were left out because they give one photo different numbers"),
        (moved, "were matched by base name alone, as their folders differ from the photos'"),
    ]
    notes = [
        f"{matrix.path}: {rows.sum():,} of {len(rows):,} rows {remark} "
        f"(such as '{matrix.row_names[int(rows.argmax())]}')."
        for rows, remark in remarks
        if rows.any()
    ]
    return Binding(photos, notes)


def _one_row_a_photo(
    matrix: Matrix, photos: IntArray, closeness: IntArray
) -> tuple[IntArray, BoolArray]:
    """Keep each photo's closest row. Rows that tie and disagree are all left out, and marked."""
    order = np.lexsort((-closeness, photos))
    distinct, starts = np.unique(photos[order], return_index=True)
    best = order[starts][np.searchsorted(distinct, photos)]
    is_rival = (best != np.arange(len(photos))) & (photos != UNMATCHED)
    is_tied = closeness == closeness[best]
    names = matrix.row_names or ()
    disputed = [
        photos[row]
        for row in np.flatnonzero(is_rival & is_tied)
        if not np.array_equal(matrix.values[row], matrix.values[best[row]], equal_nan=True)
        and not _are_versions(names[row], names[best[row]])
    ]
    contested = np.isin(photos, disputed)
    return np.where(contested | ~is_tied, UNMATCHED, photos), contested


def _are_versions(first: str, second: str) -> bool:
    """Return whether two names differ in their extension alone, as a RAW and its JPEG do."""
    stem, _, extension = first.casefold().rpartition(".")
    other_stem, _, other_extension = second.casefold().rpartition(".")
    return bool(stem) and stem == other_stem and extension != other_extension


def _bind_by_order(matrix: Matrix, files: Sequence[tuple[str, int]]) -> Binding:
    remedy = f"list the rows' files, one a line, in {matrix.path.stem}_list.txt beside it"
    plain = list(dict.fromkeys(photo for _, photo in sorted(files)))
    if len(plain) not in matrix.values.shape[: 1 + matrix.either_way]:
        raise AnnotoolError(
            f"{matrix.path} has {len(matrix.values):,} rows without names for "
            f"{len(plain):,} photos: {remedy}."
        )
    other_orders = (
        natsorted(files, key=lambda file: file[0], alg=ns.IGNORECASE),
        sorted(files, key=lambda file: file[0].split("/")),
    )
    if any(list(dict.fromkeys(photo for _, photo in order)) != plain for order in other_orders):
        raise AnnotoolError(
            f"{matrix.path} has rows without names, and the photos' names sort in more than one "
            f"way (by letter or by number, with or without case): {remedy}."
        )
    note = f"{matrix.path} names no photos, so its rows follow the photos' sorted order."
    return Binding(np.array(plain), [note])
