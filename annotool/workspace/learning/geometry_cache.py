"""The label-free work on the views, kept on disk and extended when photos are added."""

import json
import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import numpy as np
import xxhash

from annotool import __version__
from annotool.arrays import LOADING_ERRORS, FloatArray
from annotool.atomic import replacing
from annotool.errors import AnnotoolError
from annotool.models.geometry import Geometry
from annotool.progress import Report
from annotool.workspace.workspace import Workspace

_log = logging.getLogger(__name__)

# Below this size a fresh start costs little, and gives the same result whatever came before.
_MIN_PHOTOS_TO_EXTEND = 20_000
_MAX_GROWTH = 1.25


@dataclass(frozen=True, eq=False)
class PreparedViews:
    names: tuple[str, ...]
    signature: str
    geometry: Geometry
    founded_on: int
    """How many photos there were when the geometry was last made afresh."""
    checksum: str


@contextmanager
def prepared_views(
    workspace: Workspace, report: Report, known: PreparedViews | None = None
) -> Iterator[PreparedViews]:
    """Yield the geometry of the collection's present views, which may be the `known` one.

    A new one is cached when the block ends, so that first suggestions need not wait for the disk.
    """
    folder = workspace.cache / "geometry"
    cached = known or _load(folder)
    if cached is not None and cached.signature == workspace.views.signature():
        yield cached
        return
    prepared = _prepare(workspace, cached, report)
    yield prepared
    # Each geometry gets a new folder, as Windows cannot replace the files that are still mapped.
    own = folder / uuid4().hex
    try:
        _save(own, prepared)
    except OSError as error:
        # On a full disk, decisions need the room.
        shutil.rmtree(own, ignore_errors=True)
        _log.warning("The geometry was not cached in %s: %s.", folder, error.strerror or error)


def _prepare(workspace: Workspace, cached: PreparedViews | None, report: Report) -> PreparedViews:
    views = workspace.views.current()
    if not views.arrays:
        raise AnnotoolError(
            f"There is nothing to learn from, as {workspace.folder} has no view on."
        )
    names, count = tuple(views.names), len(views.arrays[0])
    if (
        cached is not None
        and cached.names == names
        and _MIN_PHOTOS_TO_EXTEND <= (known := len(cached.geometry)) < count
        and count <= _MAX_GROWTH * cached.founded_on
        and _checksum(views.arrays, known, report) == cached.checksum
    ):
        geometry = cached.geometry.extended([view[known:] for view in views.arrays], report)
        founded_on = cached.founded_on
    else:
        geometry, founded_on = Geometry.of(views.arrays, report), count
    checksum = _checksum(views.arrays, count, report)
    return PreparedViews(names, views.signature, geometry, founded_on, checksum)


def _checksum(views: Sequence[FloatArray], count: int, report: Report) -> str:
    digest = xxhash.xxh3_128()
    for view in views:
        for start in range(0, count, 4096):
            report("Checking features", start, count)
            digest.update(np.ascontiguousarray(view[start : min(start + 4096, count)]).data)
    return digest.hexdigest()


def _save(own: Path, prepared: PreparedViews) -> None:
    folder = own.parent
    own.mkdir(parents=True)
    arrays = prepared.geometry.to_arrays()
    for name, array in arrays.items():
        with replacing(own / f"{name}.npy") as draft:
            np.save(draft, array, allow_pickle=False)
    facts = {name: value for name, value in vars(prepared).items() if name != "geometry"}
    note = {"version": __version__, "folder": own.name, "arrays": list(arrays), "facts": facts}
    with replacing(folder / "current.json") as draft:
        draft.write_text(json.dumps(note), encoding="utf-8")
    for old in folder.iterdir():
        if old.is_dir() and old != own:
            shutil.rmtree(old, ignore_errors=True)


def _load(folder: Path) -> PreparedViews | None:
    try:
        note = json.loads((folder / "current.json").read_text(encoding="utf-8"))
        if note["version"] != __version__:
            return None
        arrays = {
            name: np.asarray(np.load(folder / note["folder"] / f"{name}.npy", mmap_mode="r"))
            for name in note["arrays"]
        }
        facts = note["facts"] | {"names": tuple(note["facts"]["names"])}
        return PreparedViews(geometry=Geometry.from_arrays(arrays), **facts)
    except LOADING_ERRORS:
        return None
