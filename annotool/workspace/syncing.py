"""Collections in a folder that a cloud drive keeps in step with other computers."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from uuid import UUID, uuid4

from platformdirs import user_cache_path

from annotool.media.placeholders import is_placeholder
from annotool.media.scan import scan
from annotool.progress import Report

_FOLDER_NAME = re.compile(
    r"(dropbox|onedrive|nextcloud|owncloud)( ?[-(].*|\d*)|google ?drive|my drive|icloud ?drive"
    r"|mobile documents|cloudstorage|pcloud ?drive|synologydrive|seafile|megasync",
    re.IGNORECASE,
)
_MARKER = re.compile(r"\.dropbox\.cache|\.stfolder|\.tmp\.drivedownload|\._?sync_.*\.db")
_NOTE = "cache-name.txt"


def is_synced(folder: Path) -> bool:
    """Tell by the names and marker files that the common services give their top folder."""
    for above in (folder, *folder.parents):
        # In the home folder, a `.dropbox` that is a folder holds settings.
        if _FOLDER_NAME.fullmatch(above.name) or os.path.isfile(above / ".dropbox"):  # noqa: PTH113
            return True
        with suppress(OSError):
            if any(name[0] == "." and _MARKER.fullmatch(name) for name in os.listdir(above)):  # noqa: PTH208
                return True
    return False


def cache_of(library: Path, *, may_write: bool = False) -> Path:
    """Return a library's cache, which is in the user's own folders if the library is synced.

    may_write: move it there if that is still to be done. A note in the library names it, so that
    it outlasts a rename.
    """
    inside, note = library / "cache", library / _NOTE
    caches = user_cache_path("annotool", appauthor=False) / "collections"
    with suppress(OSError, ValueError):
        if may_write and not note.exists() and is_synced(library):
            note.write_text(uuid4().hex, encoding="ascii")
        outside = caches / UUID(note.read_text(encoding="ascii")).hex
        if may_write and not outside.exists():
            caches.mkdir(parents=True, exist_ok=True)
            shutil.move(inside, outside, _copy_if_here) if inside.exists() else outside.mkdir()
        return outside
    return inside


def _copy_if_here(source: str, target: str) -> None:
    if not is_placeholder(Path(source)):
        shutil.copy2(source, target)


def fetch_placeholders(root: Path, report: Report) -> None:
    """Have the cloud drive download the photos and sidecars that it only lists."""
    photos = [root / path for path in scan(root, report).stamps]
    sidecars = (each for path in photos for each in (Path(f"{path}.xmp"), path.with_suffix(".xmp")))
    wanted = list(filter(is_placeholder, [*photos, *sidecars]))
    for done, path in enumerate(wanted):
        report("Downloading photos", done, len(wanted))
        with suppress(OSError), path.open("rb") as file:  # Indexing lists what stays unreadable.
            while file.read(1 << 22):
                pass
