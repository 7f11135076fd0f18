"""Finding a folder's catalog, so that one collection never gets two by accident."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

from annotool.atomic import can_write_in, replacing
from annotool.catalog.backups import Backups
from annotool.errors import AnnotoolError
from annotool.terms import name_key

LIBRARY_NAME = ".annotool"
_CATALOG_NAME = "catalog.sqlite"
_ROOT_NOTE_NAME = "folder.txt"


def data_folder() -> Path:
    """Return the user's directory for annotool's backups, logs and libraries kept elsewhere."""
    return user_data_path("annotool", appauthor=False)


def _name_for(path: Path) -> str:
    return hashlib.sha256(os.fsencode(os.path.normcase(path))).hexdigest()[:16]


@dataclass(frozen=True)
class Location:
    folder: Path
    """The folder that was asked for: `root`, or one below it."""
    root: Path
    """The folder that the catalog's paths are relative to."""
    library: Path
    """The folder with the catalog and the cache."""

    @property
    def catalog(self) -> Path:
        return self.library / _CATALOG_NAME

    @property
    def backups(self) -> Backups:
        return Backups(self.catalog, data_folder() / "backups" / _name_for(self.library))

    def remember_root(self) -> None:
        """Note whose library this is, if it is kept away from its photos."""
        if self.library != self.root / LIBRARY_NAME and noted_root(self.library) != self.root:
            with replacing(self.library / _ROOT_NOTE_NAME) as draft:
                draft.write_bytes(os.fsencode(self.root))


def noted_root(library: Path) -> Path | None:
    note = library / _ROOT_NOTE_NAME
    return Path(os.fsdecode(note.read_bytes())) if note.is_file() else None


def locate(folder: Path, library: Path | None = None) -> Location:
    """Return where the folder's catalog is or, if it has none, where it belongs."""
    if not folder.is_dir():
        cause = "is a file, not a folder" if folder.exists() else "does not exist"
        raise AnnotoolError(f"{folder} {cause}.")
    folder = _as_listed(folder.resolve())
    if library is not None:
        library = _as_listed(library.resolve())
        root = noted_root(library) or (library.parent if library.name == LIBRARY_NAME else folder)
        return Location(folder, root if folder.is_relative_to(root) else folder, library)
    for root in (folder, *folder.parents):
        for candidate in _libraries_for(root):
            if os.path.isfile(candidate / _CATALOG_NAME):  # noqa: PTH113  False if forbidden.
                return Location(folder, root, candidate)
    inside, elsewhere = _libraries_for(folder)
    if (below := next(_catalogs_below(folder), None)) is not None:
        raise AnnotoolError(
            f"The subfolder {below.root} already has a catalog: open that folder, or move "
            f"{below.library} to {inside} to widen the collection."
        )
    return Location(folder, folder, inside if can_write_in(folder) else elsewhere)


def _as_listed(path: Path) -> Path:
    """Spell a path as the scan does: macOS finds it in any case, and with accents in any form."""
    if path.parent == path:
        return path
    parent, name = _as_listed(path.parent), path.name
    with suppress(OSError):
        names = os.listdir(parent)  # noqa: PTH208
        if name not in names and path.is_dir():
            name = next((each for each in names if name_key(each) == name_key(name)), name)
    return parent / name


def _libraries_for(root: Path) -> tuple[Path, Path]:
    return root / LIBRARY_NAME, data_folder() / "libraries" / _name_for(root)


def _catalogs_below(folder: Path) -> Iterator[Location]:
    for catalog in (data_folder() / "libraries").glob(f"*/{_CATALOG_NAME}"):
        root = noted_root(catalog.parent)
        if root is not None and root.is_relative_to(folder) and root.is_dir():
            yield Location(root, root, catalog.parent)
    for parent, names, _ in os.walk(folder):
        root = Path(parent)
        if LIBRARY_NAME in names and (root / LIBRARY_NAME / _CATALOG_NAME).is_file():
            yield Location(root, root, root / LIBRARY_NAME)
        names[:] = [name for name in names if not name.startswith(".")]
