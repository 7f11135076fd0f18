"""Finding a folder's catalog, so that one collection never gets two by accident."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from platformdirs import user_data_path

from annotool.atomic import can_write_in, replacing
from annotool.catalog.backups import Backups, sample_of
from annotool.errors import AnnotoolError
from annotool.terms import name_key
from annotool.workspace.recognising import FolderPictures

LIBRARY_NAME = ".annotool"
CATALOG_NAME = "catalog.sqlite"
_ROOT_NOTE_NAME = "folder.txt"
_MERGED_NOTE_NAME = "merged.txt"


def data_folder() -> Path:
    """Return the user's directory for annotool's backups, logs and libraries kept elsewhere."""
    return user_data_path("annotool", appauthor=False)


def prefix_of(folder: Path, root: Path) -> str:
    """Return what the paths from `root` into a folder begin with: nothing, or `sub/folder/`."""
    return "".join(f"{part}/" for part in folder.relative_to(root).parts)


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
        return self.library / CATALOG_NAME

    @property
    def backups(self) -> Backups:
        return Backups(self.catalog, data_folder() / "backups" / _name_for(self.library))

    def remember_root(self) -> None:
        """Note whose library this is, if it is kept away from its photos."""
        if self.library != self.root / LIBRARY_NAME and noted_root(self.library) != self.root:
            with replacing(self.library / _ROOT_NOTE_NAME) as draft:
                draft.write_bytes(os.fsencode(self.root))


class CollectionsBelow(AnnotoolError):
    """A folder has no catalog, but some of its subfolders do."""

    def __init__(self, folder: Path, below: list[Path]) -> None:
        commands = "".join(f'\n  annotool merge "{folder}" "{root}"' for root in below)
        super().__init__(
            f"The subfolder {below[0]} already has a catalog: open that folder, or make one "
            f"collection of it all with{commands}"
        )
        self.folder, self.below = folder, below


def mark_merged(library: Path) -> None:
    """Let the library's folder open the catalog of the collection around it from now on."""
    with suppress(OSError):
        text = "This catalog was merged into that of a folder above, which opens in its place.\n"
        (library / _MERGED_NOTE_NAME).write_text(text, encoding="ascii")


def libraries_elsewhere() -> list[tuple[Path, Path]]:
    """Return each library in the user's data directory, with the folder that it last served."""
    catalogs = sorted((data_folder() / "libraries").glob(f"*/{CATALOG_NAME}"))
    return [(each.parent, root) for each in catalogs if (root := noted_root(each.parent))]


def noted_root(library: Path) -> Path | None:
    note = library / _ROOT_NOTE_NAME
    return Path(os.fsdecode(note.read_bytes())) if note.is_file() else None


def locate(folder: Path, library: Path | None = None, *, widen: bool = False) -> Location:
    """Return where the folder's catalog is or, if it has none, where it belongs.

    widen: allow a new catalog above those of subfolders, which are to be merged into it.
    """
    if not folder.is_dir():
        cause = "is a file, not a folder" if folder.exists() else "does not exist"
        raise AnnotoolError(f"{folder} {cause}.")
    folder = _as_listed(folder.resolve())
    if library is not None:
        library = _as_listed(library.resolve())
        root = noted_root(library) or (library.parent if library.name == LIBRARY_NAME else folder)
        return Location(folder, root if folder.is_relative_to(root) else folder, library)
    merged = None
    for location in catalogs_around(folder):
        if not (location.library / _MERGED_NOTE_NAME).exists():
            return location
        merged = location
    if found := merged or _remounted(folder):
        return found
    if not widen and (below := sorted(set(_collections_below(folder)))):
        raise CollectionsBelow(folder, below)
    if can_write_in(folder):
        return Location(folder, folder, folder / LIBRARY_NAME)
    # Another drive may have been mounted under this name before.
    places = (data_folder() / "libraries" / (_name_for(folder) + "+" * n) for n in count())
    return Location(folder, folder, next(p for p in places if not (p / CATALOG_NAME).exists()))


def catalogs_around(folder: Path) -> Iterator[Location]:
    """Yield the catalogs of the folder and of those above it, the nearest first."""
    elsewhere = libraries_elsewhere()
    for root in (folder, *folder.parents):
        if os.path.isfile(root / LIBRARY_NAME / CATALOG_NAME):  # noqa: PTH113  False if forbidden.
            yield Location(folder, root, root / LIBRARY_NAME)
        for library, noted in elsewhere:
            if noted == root and _may_serve(library, root):
                yield Location(folder, root, library)


def _may_serve(library: Path, root: Path) -> bool:
    """Tell that the pictures at a library's old address are not those of another drive."""
    catalog, pictures = library / CATALOG_NAME, FolderPictures(root)
    sample = sample_of(catalog)
    if not sample or pictures.are_in_place(sample):
        return True
    return not pictures.stamps or pictures.belong_to(catalog, sample)


def _remounted(folder: Path) -> Location | None:
    """Find the library of a read-only drive that now has another name."""
    for library, noted in libraries_elsewhere():
        sample = sample_of(library / CATALOG_NAME)
        for root in (folder, *folder.parents):
            if FolderPictures(root).are_in_place(sample):
                # A copy that can hold a catalog does not take over from a drive that is there.
                is_copy = can_write_in(root) and FolderPictures(noted).are_in_place(sample)
                if not is_copy:
                    return Location(folder, root, library)
    return None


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


def _collections_below(folder: Path) -> Iterator[Path]:
    for _, root in libraries_elsewhere():
        if root != folder and root.is_relative_to(folder) and root.is_dir():
            yield root
    for parent, names, _ in os.walk(folder):
        if LIBRARY_NAME in names and Path(parent, LIBRARY_NAME, CATALOG_NAME).is_file():
            yield Path(parent)
        names[:] = [name for name in names if not name.startswith(".")]
