"""Other catalogs: finding one that the curator names, and noticing those that are due a merge."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from annotool.catalog.merging import other as copies
from annotool.catalog.merging.other import CatalogCopy
from annotool.errors import AnnotoolError
from annotool.exchange.decision_lines import BACKUP_SUFFIXES, read_decision_lines
from annotool.pacing import paced
from annotool.workspace.location import (
    CATALOG_NAME,
    LIBRARY_NAME,
    libraries_elsewhere,
    locate,
    noted_root,
)
from annotool.workspace.workspace import Workspace

_INSIDE = "libraries inside"


@dataclass(frozen=True)
class OtherCatalog:
    file: Path
    """A catalog, or a full backup."""
    root: Path | None
    """The folder that its paths are relative to, if that is known."""
    folder: Path | None = None
    """The part of `root` that was asked for, if not all."""

    @property
    def name(self) -> Path:
        """What the curator would call it."""
        library = self.file.parent.name
        is_conflicted = library != LIBRARY_NAME and library.startswith(LIBRARY_NAME)
        is_plain = self.file.name == CATALOG_NAME and not is_conflicted
        return self.folder or (self.root if is_plain and self.root else self.file)

    def read(self) -> CatalogCopy:
        """Return a private copy of it."""
        if self.file.suffix.lower() not in BACKUP_SUFFIXES:
            return copies.copy_of_file(self.file)
        if not (history := read_decision_lines(self.file).history):
            raise AnnotoolError(
                f"{self.file} has no history, or was changed since it was written, so it cannot "
                "be merged; `annotool import` takes its decisions."
            )
        return copies.from_history_lines(history, self.file)


def _of_file(file: Path) -> OtherCatalog:
    library = file.parent
    root = library.parent if library.name.startswith(LIBRARY_NAME) else noted_root(library)
    return OtherCatalog(file, root)


def find_other(path: Path) -> OtherCatalog:
    """path: a collection's folder, a library, a catalog file or a full backup."""
    if not path.exists():
        raise AnnotoolError(f"{path} does not exist.")
    path = path.resolve()
    if path.is_file():
        return _of_file(path)
    libraries = [path / LIBRARY_NAME, path]
    libraries += [library for library, root in libraries_elsewhere() if root == path]
    for library in libraries:
        if (library / CATALOG_NAME).is_file():
            return _of_file(library / CATALOG_NAME)
    location = locate(path, widen=True)
    if not location.catalog.exists():
        raise AnnotoolError(f"{path} has no catalog to merge.")
    return OtherCatalog(location.catalog, location.root, location.folder)


def look_for_libraries(workspace: Workspace, known: Iterable[Path] = ()) -> None:
    """Note the other libraries in the `known` folders, and beside or above any of the photos."""
    root, photos = workspace.root, workspace.photos
    folders = {path.rpartition("/")[0] for path in paced(photos.paths[~photos.missing])}
    tree = {above for folder in folders for above in (Path(folder), *Path(folder).parents)}
    found = [root / folder / LIBRARY_NAME for folder in paced([*tree, *known])]
    found += root.glob(f"{LIBRARY_NAME}?*")  # A cloud drive's conflicted copy of the whole library.
    others = sorted(
        library.relative_to(root).as_posix()
        for library in set(found)
        if library != workspace.location.library and os.path.isdir(library)  # noqa: PTH112
    )
    if others != workspace.catalog.settings.get(_INSIDE, []):
        workspace.catalog.settings.set(_INSIDE, others)


def merges_due(workspace: Workspace) -> list[OtherCatalog]:
    """Return the conflicted copies, and the catalogs of subfolders, with work that is not here."""
    location = workspace.location
    libraries = [location.library]
    libraries += [workspace.root / path for path in workspace.catalog.settings.get(_INSIDE, [])]
    libraries += [
        library
        for library, root in libraries_elsewhere()
        if root != workspace.root and root.is_relative_to(workspace.root) and os.path.isdir(root)  # noqa: PTH112
    ]
    return [
        _of_file(file)
        for library in libraries
        for file in sorted(library.glob("catalog*.sqlite"))
        if file != location.catalog and copies.file_has_news(workspace.catalog.database, file)
    ]


def merge_notice(other: OtherCatalog) -> str:
    return f"{other.name} holds work that is not here; `annotool merge` brings it in."
