"""Sidecars that a picture left behind, whose keywords are not those of the next file there."""

import os
from pathlib import Path

from annotool.exchange.keyword_files import FileRow, Memory, Place, stamp_of


def sidecar_stems(path: str) -> dict[Place, str]:
    """Return the paths of a file's possible sidecars, without `.xmp`."""
    stem = os.path.splitext(path)[0]  # noqa: PTH122  Quicker, for every file of a collection.
    return {Place.LONG_SIDECAR: path, Place.SHORT_SIDECAR: stem}


def left_by(root: Path, row: FileRow, is_moved: bool) -> dict[str, str]:
    """Return a memory of each sidecar that stays at the path which a file has left, by stem.

    Where files were moved, a sidecar that is not as it was came with another of them.
    """
    memory, left = Memory.of(row), {}
    for place, stem in sidecar_stems(row.path).items():
        stamp = _stamp(root, stem) if memory.keywords.get(place) else ""
        if stamp and (not is_moved or stamp.split()[:2] == memory.stamps[place].split()[:2]):
            alone = Memory({Place.EMBEDDED: memory.keywords[place]}, ["", "", ""], {}, True)
            left[stem] = str(alone.stored_in(row).memory)
    return left


def taking_over(root: Path, row: FileRow, left: dict[str, str]) -> FileRow:
    """Return a file's row, with the keywords in these sidecars remembered as old news."""
    memory = Memory.of(row)
    for place, stem in sidecar_stems(row.path).items():
        if stem in left and _stamp(root, stem):
            memory.put(place, Memory.of(row._replace(memory=left[stem])).keywords[Place.EMBEDDED])
            row = memory.stored_in(row)
    return row


def _stamp(root: Path, stem: str) -> str:
    return stamp_of(root / f"{stem}.xmp") or stamp_of(root / f"{stem}.XMP")
