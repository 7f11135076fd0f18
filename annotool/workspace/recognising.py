"""Telling by its pictures whether a folder is the collection that a catalog or a backup is of."""

import os
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from annotool.catalog.backups import Sample, count_known
from annotool.media.formats import Unreadable
from annotool.media.placeholders import is_placeholder
from annotool.media.scan import scan

_SAMPLE = 24
_LOOKED_AT = 6


class FolderPictures:
    """Reads only as many of a folder's files as the questions call for."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._fingerprints: dict[str, str] = {}

    @cached_property
    def stamps(self) -> dict[str, tuple[int, int]]:
        return scan(self._root).stamps

    def are_in_place(self, sample: Sample) -> bool:
        """Tell, without a scan, whether most of these pictures are at their paths."""
        some = sample[:_LOOKED_AT]
        return 2 * sum(self._fingerprint(path) == picture for path, _, picture in some) > len(some)

    def belong_to(self, catalog: Path, sample: Sample) -> bool:
        """Tell whether half of the catalog's pictures are in the folder, or the reverse."""
        if 2 * sum(self._has(*file) for file in sample) >= len(sample) > 0:
            return True
        some = sorted(self.stamps)[:: max(1, len(self.stamps) // _SAMPLE)]
        pictures = list(set(map(self._fingerprint, some)) - {""})
        return 2 * count_known(catalog, pictures) >= len(pictures) > 0

    @cached_property
    def _by_clue(self) -> dict[str | int, list[str]]:
        paths: dict[str | int, list[str]] = defaultdict(list)
        for path, (size, _) in self.stamps.items():
            paths[path.rpartition("/")[2]].append(path)
            paths[size].append(path)
        return paths

    def _has(self, path: str, size: int, fingerprint: str) -> bool:
        likely = [path, *self._by_clue[size][:3], *self._by_clue[path.rpartition("/")[2]][:3]]
        return fingerprint in map(self._fingerprint, likely)

    def _fingerprint(self, path: str) -> str:
        if path not in self._fingerprints:
            self._fingerprints[path] = _fingerprint_of(self._root / path)
        return self._fingerprints[path]


def _fingerprint_of(path: Path) -> str:
    if not os.path.isfile(path) or is_placeholder(path):  # noqa: PTH113  False if forbidden.
        return ""
    from annotool.media.decode import open_original

    try:
        with open_original(path) as original:
            return original.identify().fingerprint
    except Unreadable:
        return ""
