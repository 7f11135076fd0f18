"""The label-free work on the views, kept on disk and extended when photos are added."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import xxhash

from annotool.arrays import FloatArray
from annotool.cache import Arrays, Cache
from annotool.errors import AnnotoolError
from annotool.models.preprocessing.geometry import Geometry
from annotool.progress import Report
from annotool.workspace.workspace import Workspace

_log = logging.getLogger(__name__)

_ENTRY = "geometry"
# Below this size a fresh start costs little, and gives the same result whatever came before.
_MIN_PHOTOS_TO_EXTEND = 20_000
_MAX_GROWTH = 1.25
_MIN_PHOTOS_TO_MAP = 20_000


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
    cache = Cache(workspace.cache)
    cached = known or cache.load(_ENTRY, _from_cache)
    if cached is not None and cached.signature == workspace.views.signature():
        yield cached
        return
    prepared = _prepare(workspace, cached, report)
    yield prepared
    try:
        cache.store(_ENTRY, _facts(prepared), prepared.geometry.to_arrays())
    except OSError as error:
        _log.warning("The geometry was not cached: %s.", error.strerror or error)


def mapped(workspace: Workspace, views: PreparedViews) -> PreparedViews:
    """Return large views from the cache if it has them, where they take no memory until read."""
    if len(views.geometry) < _MIN_PHOTOS_TO_MAP:
        return views
    cached = Cache(workspace.cache).load(_ENTRY, _from_cache)
    return cached if cached is not None and _facts(cached) == _facts(views) else views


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


def _facts(views: PreparedViews) -> dict[str, object]:
    return {name: value for name, value in vars(views).items() if name != "geometry"}


def _from_cache(facts: Any, arrays: Arrays) -> PreparedViews:
    geometry = Geometry.from_arrays(arrays)
    return PreparedViews(geometry=geometry, **facts | {"names": tuple(facts["names"])})
