"""From the names that scripts give files and tags to the catalog's ids, and back."""

import unicodedata
from collections.abc import Iterable
from os import PathLike
from pathlib import PurePath
from typing import TypeAlias, TypeVar

import numpy as np

from annotool.arrays import IntArray
from annotool.catalog.photos import PhotoId, Photos
from annotool.catalog.vocabulary import TagId
from annotool.errors import AnnotoolError
from annotool.exchange.spelling import parse_tags
from annotool.terms import TagPath
from annotool.workspace.workspace import Workspace

AnyPath: TypeAlias = str | PathLike[str]
Name = TypeVar("Name", bound=AnyPath)


def one_or_many(names: Name | Iterable[Name]) -> list[Name]:
    """Take a lone name for a list of one, and not for its letters."""
    return [names] if isinstance(names, str | PathLike) else list(names)


class Names:
    """A file is named by its exact path from the open folder: a near miss is another picture."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._indexed: Photos | None = None
        self._by_path: dict[str, PhotoId] = {}

    def files(self, photos: IntArray) -> list[str]:
        prefix = self._workspace.prefix
        return [path.removeprefix(prefix) for path in self._workspace.photos.paths[photos]]

    def photos(self, files: AnyPath | Iterable[AnyPath]) -> IntArray:
        return np.array(list(map(self._photo, one_or_many(files))), np.int64)

    def paths(self, tags: str | Iterable[str]) -> list[TagPath]:
        """Return the tags in these cells, whether or not they exist."""
        cells = [parse_tags(cell) for cell in one_or_many(tags)]
        if not all(cells):
            raise AnnotoolError("A tag needs a name.")
        return [path for cell in cells for path in cell]

    def tag(self, name: str) -> TagId:
        paths = parse_tags(name)
        tag = self._workspace.labels.vocabulary.find(paths[0]) if len(paths) == 1 else None
        if tag is None:
            raise AnnotoolError(f"{self._workspace.folder} has no tag “{name}”.")
        return tag

    def _photo(self, file: AnyPath) -> PhotoId:
        workspace = self._workspace
        if (photos := workspace.photos) is not self._indexed:
            # A photo that is present takes the path from a missing one.
            order = np.argsort(~photos.missing, kind="stable")
            meant = np.where(photos.retired[order], photos.heirs[order], order)
            self._by_path = dict(zip(photos.paths[order], meant.tolist(), strict=True))
            self._indexed = photos
        path = workspace.prefix + PurePath(file).as_posix()
        for spelling in (path, *(unicodedata.normalize(form, path) for form in ("NFC", "NFD"))):
            if spelling in self._by_path:
                return self._by_path[spelling]
        raise AnnotoolError(f"{file} is not the path of an indexed photo in {workspace.folder}.")
