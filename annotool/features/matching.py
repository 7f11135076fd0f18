"""Matching names from a user's file to the photos of a collection.

A wrong match is worse than none, so a name that could mean two photos matches neither.
"""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from annotool.arrays import BoolArray, IntArray
from annotool.pacing import paced

UNMATCHED = -1


@dataclass(frozen=True)
class NameMatches:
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
    name_folders: str = ""
    path_folders: str = ""


_EXACT = 1_000_000
_AMBIGUOUS = _Match(UNMATCHED, 0)


def match_names(names: Sequence[str], files: Iterable[tuple[str, int]]) -> NameMatches:
    """Match names by relative path, else by the longest ending that only one photo has.

    files: the relative path of each file, with its photo. A name may lack its extension, differ
    in letter case or kind of space, use backslashes, or start with folders from another computer.
    """
    paths = dict(files)
    exact = [paths.get(name) for name in names]
    endings = _Endings(paths if None in exact else {})
    found = [
        endings.find(name) if photo is None else _Match(photo, _EXACT)
        for name, photo in paced(zip(names, exact, strict=True))
    ]
    # Where some names place their photos by folder, a name in other folders is another photo.
    layouts = {match[2:] for match in found if match and match.closeness > 1}
    matches = NameMatches(
        np.full(len(names), UNMATCHED),
        np.zeros(len(names), np.int64),
        np.array([match is _AMBIGUOUS for match in found], bool),
        np.zeros(len(names), bool),
    )
    for row, match in enumerate(paced(found)):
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
        self._spelled: dict[str, int] = {}
        self._files: dict[str, tuple[int, str]] = {}
        for path, photo in paced(paths.items()):
            self._spelled[tidy := _tidy(path)] = photo
            for folders, ending in _splits(_loose(tidy)):
                self._add(ending, photo, folders)
                stem, _, extension = ending.rpartition(".")
                if stem and "/" not in extension:
                    self._add(stem, photo, folders)

    def _add(self, ending: str, photo: int, folders: str) -> None:
        rival, rival_folders = self._files.setdefault(ending, (photo, folders))
        # A photo whose whole path is this ending comes before deeper ones.
        if rival_folders and not folders:
            self._files[ending] = photo, folders
        elif rival != photo and bool(rival_folders) == bool(folders):
            self._files[ending] = UNMATCHED, folders

    def find(self, name: str) -> _Match | None:
        if (photo := self._spelled.get(name := _tidy(name))) is not None:
            return _Match(photo, _EXACT)
        for folders, ending in _splits(_loose(name)):
            if ending in self._files:
                photo, path_folders = self._files[ending]
                closeness = ending.count("/") + 1 if folders or path_folders else _EXACT - 1
                match = _Match(photo, closeness, folders, path_folders)
                return _AMBIGUOUS if photo == UNMATCHED else match
        return None


def _tidy(name: str) -> str:
    parts = unicodedata.normalize("NFC", name).strip().replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", "."))


def _loose(path: str) -> str:
    return " ".join(path.casefold().split())


def _splits(path: str) -> Iterator[tuple[str, str]]:
    """Yield each way to part a path into leading folders and an ending, longest ending first."""
    start = 0
    yield "", path
    while start := path.find("/", start) + 1:
        yield path[:start], path[start:]
