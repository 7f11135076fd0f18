"""Matching names from a user's file to the photos of a collection.

A wrong match is worse than none, so a name that could mean two photos matches neither.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from annotool.arrays import BoolArray, IntArray

UNMATCHED = -1

_Parts: TypeAlias = tuple[str, ...]


@dataclass(frozen=True)
class Matches:
    """For each name, shape (names,): its photo or `UNMATCHED`, and how sure that is.

    closeness: higher for a name that agrees with more of its photo's path.
    ambiguous: unmatched because several photos fit.
    moved: matched on the base name, although the folders differ.
    """

    photos: IntArray
    closeness: IntArray
    ambiguous: BoolArray
    moved: BoolArray


class _Match(NamedTuple):
    """A photo, and the leading folders of the name and of its path that the two do not share."""

    photo: int
    closeness: int
    name_folders: _Parts = ()
    path_folders: _Parts = ()


_EXACT = 1_000_000
_AMBIGUOUS = _Match(UNMATCHED, 0)


def match_names(names: Sequence[str], files: Iterable[tuple[str, int]]) -> Matches:
    """Match names by relative path, else by the longest ending that only one photo has.

    files: the relative path of each file, with its photo. A name may lack its extension, differ
    in letter case, use backslashes, or start with folders from another computer.
    """
    paths = dict(files)
    exact = [paths.get(name) for name in names]
    endings = _Endings(paths if None in exact else {})
    found = [
        endings.find(name) if photo is None else _Match(photo, _EXACT)
        for name, photo in zip(names, exact, strict=True)
    ]
    # Where some names place their photos by folder, a name in other folders is another photo.
    layouts = {match[2:] for match in found if match and match.closeness > 1}
    matches = Matches(
        np.full(len(names), UNMATCHED),
        np.zeros(len(names), np.int64),
        np.array([match is _AMBIGUOUS for match in found], bool),
        np.zeros(len(names), bool),
    )
    for row, match in enumerate(found):
        if not match or (match.name_folders and layouts and match[2:] not in layouts):
            continue
        matches.photos[row], matches.closeness[row] = match.photo, match.closeness
        matches.moved[row] = bool(
            match.name_folders and match.path_folders and match.closeness == 1
        )
    return matches


class _Endings:
    """The photos' paths, looked up by their last parts, with or without the extension."""

    def __init__(self, paths: dict[str, int]) -> None:
        self._spelled = {_split(path): photo for path, photo in paths.items()}
        self._files: dict[_Parts, list[tuple[_Parts, int]]] = defaultdict(list)
        for path, photo in paths.items():
            *folders, base = _split(path.casefold())
            for last in {base, base.rpartition(".")[0] or base}:
                for start in range(len(folders) + 1):
                    self._files[*folders[start:], last].append((tuple(folders[:start]), photo))

    def find(self, name: str) -> _Match | None:
        if (photo := self._spelled.get(_split(name))) is not None:
            return _Match(photo, _EXACT)
        parts = _split(name.casefold())
        for start in range(len(parts)):
            if files := self._files.get(parts[start:]):
                # A photo whose whole path the name ends with comes before deeper ones.
                whole = [file for file in files if not file[0]]
                fitting = whole or files
                folders, photo = fitting[0]
                if any(other != photo for _, other in fitting):
                    return _AMBIGUOUS
                is_same = bool(whole) and start == 0
                closeness = _EXACT - 1 if is_same else len(parts) - start
                return _Match(photo, closeness, parts[:start], folders)
        return None


def _split(name: str) -> _Parts:
    parts = unicodedata.normalize("NFC", name).strip().replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in ("", ".")) or ("",)
