"""Derived arrays on disk, which may be deleted at any time and never outlive their version."""

import json
import shutil
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from annotool import __version__
from annotool.arrays import LOADING_ERRORS
from annotool.atomic import replacing

Value = TypeVar("Value")
Arrays = Mapping[str, NDArray[Any]]

_INDEX = "entry.json"


class Cache:
    """A folder of named entries, each some JSON facts and arrays. Any process may call."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def store(self, name: str, facts: Mapping[str, object], arrays: Arrays) -> None:
        """Replace an entry, whole or not at all. A failure is an `OSError`, and takes no room."""
        entry = self._folder / name
        # Nothing higher is made, as the collection may have been moved away.
        self._folder.parent.mkdir(exist_ok=True)
        entry.mkdir(parents=True, exist_ok=True)
        # The arrays get a new folder, as Windows cannot replace files that are still mapped.
        own = entry / uuid4().hex
        index = {"version": __version__, "folder": own.name, "arrays": [*arrays], "facts": facts}
        with FileLock(entry / "storing.lock"):
            try:
                own.mkdir()
                for number, array in enumerate(arrays.values()):
                    with replacing(own / f"{number}.npy") as draft:
                        np.save(draft, array, allow_pickle=False)
                with replacing(entry / _INDEX) as draft:
                    draft.write_text(json.dumps(index), encoding="ascii")
            except OSError:
                shutil.rmtree(own, ignore_errors=True)
                raise
            Cache(entry).keep_only([own.name])

    def load(self, name: str, build: Callable[[Any, Arrays], Value]) -> Value | None:
        """Return `build(facts, arrays)`, with the arrays memory-mapped.

        None if the entry is missing, damaged, from another version, or not what `build` expects.
        """
        entry = self._folder / name
        try:
            index = json.loads((entry / _INDEX).read_bytes())
            if index["version"] != __version__:
                return None
            arrays = {
                key: np.asarray(np.load(entry / index["folder"] / f"{number}.npy", mmap_mode="r"))
                for number, key in enumerate(index["arrays"])
            }
            return build(index["facts"], arrays)
        except LOADING_ERRORS:
            return None

    def keep_only(self, names: Collection[str]) -> None:
        for entry in self._folder.glob("*/"):
            if entry.name not in names:
                shutil.rmtree(entry, ignore_errors=True)
