"""An open collection."""

from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from filelock import FileLock

from annotool.arrays import BoolArray
from annotool.catalog.catalog import Catalog
from annotool.catalog.database import create_catalog
from annotool.catalog.labels import Labels
from annotool.catalog.photos import PhotoId, Photos
from annotool.errors import AnnotoolError, os_errors_as
from annotool.windows_files import hide
from annotool.workspace.author import read_author
from annotool.workspace.location import (
    LIBRARY_NAME,
    Location,
    catalogs_around,
    locate,
    noted_root,
    prefix_of,
)
from annotool.workspace.syncing import cache_of

if TYPE_CHECKING:
    from annotool.workspace.views.views import Views


class Workspace:
    """A folder of photos with its catalog and caches. The other modules here act on it.

    When the folder lies inside a larger collection, the catalog is that collection's. The models
    learn from all of it, and `in_folder` marks the photos to show, import to and export.
    """

    def __init__(
        self, folder: Path, library: Path | None = None, *, create: bool = True, widen: bool = False
    ) -> None:
        self.location = locate(folder, library, widen=widen)
        self.folder = self.location.folder
        self.root = self.location.root
        self.notes: list[str] = []
        """What the user should be told about how the collection was opened."""
        if not self.location.catalog.exists():
            if not create:
                raise AnnotoolError(f"{folder} has no catalog yet; run `annotool index` on it.")
            self._create()
        self.catalog = Catalog(self.location.catalog, self.location.backups)
        self.catalog.author = read_author()
        self.cache = cache_of(self.location.library, may_write=not self.read_only)
        self._in_folder: tuple[Photos | None, BoolArray] = (None, np.empty(0, bool))
        if self.read_only:
            self.notes.append(
                f"The catalog {self.location.catalog} is read-only, so is the collection."
            )
        elif _serves_another_folder(self.location, self.photos):
            self.catalog.close()
            raise AnnotoolError(
                f"The library {library} belongs to {noted_root(self.location.library)}."
            )
        else:
            self.location.remember_root()
            if self.location.library.name.startswith("."):
                hide(self.location.library)
            self.notes += _notes_on_outer_catalog(self.location)

    def _create(self) -> None:
        location = self.location
        with os_errors_as(f"No catalog can be made in {location.library}"):
            (cache := location.library / "cache").mkdir(parents=True, exist_ok=True)
            with FileLock(cache / "creating.lock"):
                if not location.catalog.exists():
                    create_catalog(location.catalog)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.catalog.close()

    def back_up(self) -> None:
        """Copy the catalog to the user's data directory, if it holds work that has no copy."""
        if len(self.labels.vocabulary) or self.catalog.undoable:
            self.catalog.database.back_up()

    def check_in_place(self) -> None:
        """Refuse work that would make files where a folder or its catalog no longer is."""
        if not self.root.is_dir():
            raise AnnotoolError(
                f"{self.root} is gone: plug its drive in again, or open the folder where it is now."
            )
        if self.catalog.database.is_gone():
            self.back_up()
            raise AnnotoolError(
                f"The catalog {self.location.catalog} was deleted or replaced while it was open. "
                "Its work is in a backup: open the folder again."
            )

    @property
    def read_only(self) -> bool:
        return self.catalog.database.read_only

    @property
    def photos(self) -> Photos:
        return self.catalog.photos

    @property
    def labels(self) -> Labels:
        return self.catalog.labels

    @cached_property
    def views(self) -> "Views":
        # Imported here, as commands that only read the catalog should not wait for the readers.
        from annotool.workspace.views.views import Views

        return Views(self.catalog, self.cache, self.root, self.prefix)

    @cached_property
    def prefix(self) -> str:
        """What the paths of the photos in `folder` begin with: nothing, or `sub/folder/`."""
        return prefix_of(self.folder, self.root)

    def in_folder(self, photos: Photos) -> BoolArray:
        """Mark the photos of a snapshot that lie in `folder`."""
        if not self.prefix:
            return ~photos.retired
        if (known := self._in_folder)[0] is not photos:
            inside = np.strings.startswith(photos.paths.astype(str), self.prefix)
            known = self._in_folder = (photos, inside & ~photos.retired)
        return known[1]

    def present(self, photos: Photos) -> BoolArray:
        """Mark the photos of a snapshot that lie in `folder` and are not missing."""
        return self.in_folder(photos) & ~photos.missing

    def name(self, photo: PhotoId) -> str:
        """Return the path of a photo in `folder`, relative to it and with `/`."""
        return str(self.photos.paths[photo]).removeprefix(self.prefix)

    def path(self, photo: PhotoId) -> Path:
        return self.root / str(self.photos.paths[photo])


def _notes_on_outer_catalog(location: Location) -> list[str]:
    if location.library != location.root / LIBRARY_NAME or location.root.parent == location.root:
        return []
    return [
        f"{location.root} has its own catalog, but lies in the collection {outer.root}. To make "
        f'them one: annotool merge "{outer.root}" "{location.root}"'
        for outer in islice(catalogs_around(location.root.parent), 1)
    ]


def _serves_another_folder(location: Location, photos: Photos) -> bool:
    """Tell a library given for the wrong folder from one whose folder was moved or copied."""
    noted = noted_root(location.library)
    if noted is None or noted == location.root or not len(photos):
        return False
    sample = photos.paths[:: max(1, len(photos) // 20)]

    def found_in(root: Path) -> int:
        return sum((root / path).exists() for path in sample)

    return not noted.is_relative_to(location.root) and found_in(noted) > found_in(location.root)
