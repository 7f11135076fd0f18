"""Finding the photo files under a folder."""

import os
from collections import Counter, deque
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from annotool.errors import AnnotoolError
from annotool.media.formats import UNNAMED_SIGNATURES, medium_of
from annotool.progress import Report, silent
from annotool.windows_files import change_time, is_hidden

STAGE = "Looking for photos"

_HOUSEKEEPING = frozenset(
    {
        "#recycle",
        "#snapshot",
        "$recycle.bin",
        "@eadir",
        "@recently-snapshot",
        "@recycle",
        "@sharebin",
        "@tmp",
        "__macosx",
        "lost+found",
        "network trash folder",
        "recycler",
        "system volume information",
        "temporary items",
    }
)
_BUNDLES = (".lrdata", ".lrcat-data", ".photoslibrary")
_COMPANIONS = (".xmp", "thumbs.db", "desktop.ini")
_REPORT_EVERY = 500


@dataclass
class Listing:
    """What a scan found. Paths are relative to the scanned folder and joined by `/`."""

    stamps: dict[str, tuple[int, int]] = field(default_factory=dict)
    """Each photo file's size, and its time of last change in nanoseconds."""
    closed: dict[str, str] = field(default_factory=dict)
    """The folders and links that could not be opened, with the reason."""
    passed_over: Counter[str] = field(default_factory=Counter)
    """How many files that are neither photos nor XMP sidecars have each extension."""
    sidecars: list[str] = field(default_factory=list)
    """The XMP and JSON files."""
    _first_with: dict[tuple[int, int], tuple[str, os.DirEntry[str]]] = field(default_factory=dict)

    def add(self, path: str, file: os.DirEntry[str]) -> None:
        """Stamp a file with its size and modification time.

        Files that share both could swap names unnoticed, so those get their status time instead,
        which a rename changes. The rest do not, as it changes also when the collection is copied.
        """
        status = file.stat()
        stamp = size, _ = status.st_size, status.st_mtime_ns
        first = self._first_with.setdefault(stamp, (path, file))
        self.stamps[path] = stamp
        if first[0] != path:
            for name, entry in (first, (path, file)):
                self.stamps[name] = (size, change_time(entry.path, entry.stat()))


def scan(root: Path, report: Report = silent) -> Listing:
    """List the photo files under `root`, following links but entering no folder twice."""
    listing = Listing()
    real_root = root.resolve()
    visited = set(real_root.parents)
    # Links wait until the real folders are done, so that a photo is known by its real path.
    pending = deque([""])
    while pending:
        prefix = pending.popleft()
        try:
            real = Path(os.path.realpath(root / prefix))
            if real not in visited:
                visited.add(real)
                _list_folder(real, prefix, listing, pending, report)
        except OSError as error:
            if not prefix:
                raise AnnotoolError(f"Cannot open the folder {root}: {error.strerror}.") from error
            listing.closed[prefix.rstrip("/")] = str(error.strerror).lower()
    return listing


def _list_folder(
    folder: Path, prefix: str, listing: Listing, pending: deque[str], report: Report
) -> None:
    links = []
    with os.scandir(folder) as entries:
        for count, entry in enumerate(entries):
            if count % _REPORT_EVERY == 0:
                report(STAGE, len(listing.stamps), 0)
            if entry.name.startswith("."):
                continue
            path = prefix + entry.name
            try:
                if entry.is_dir():
                    if _is_skipped(entry):
                        continue
                    if entry.is_symlink():
                        links.append(path + "/")
                    else:
                        pending.appendleft(path + "/")
                    continue
                if entry.is_file() and (medium_of(entry.name) or _is_unnamed_photo(entry)):
                    listing.add(path, entry)
                    continue
                if entry.name.lower().endswith((".xmp", ".json")):
                    listing.sidecars.append(path)
                if not entry.name.lower().endswith(_COMPANIONS):
                    listing.passed_over[os.path.splitext(entry.name)[1].lower()] += 1  # noqa: PTH122
            except OSError as error:
                listing.closed[path] = str(error.strerror).lower()
    pending.extend(sorted(links))


def _is_skipped(folder: os.DirEntry[str]) -> bool:
    name = folder.name.lower()
    return is_hidden(folder.stat()) or name in _HOUSEKEEPING or name.endswith(_BUNDLES)


def _is_unnamed_photo(file: os.DirEntry[str]) -> bool:
    """Tell whether a file is a JPEG or PNG that has lost its extension."""
    if "." not in file.name:
        with suppress(OSError), Path(file).open("rb", buffering=0) as content:
            return content.read(4).startswith(UNNAMED_SIGNATURES)
    return False
