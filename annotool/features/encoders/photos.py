"""Encoding photos from their cached thumbnails, in other processes."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cache, partial
from itertools import compress, filterfalse
from pathlib import Path

import numpy as np
from PIL import Image

from annotool.arrays import Pixels
from annotool.errors import AnnotoolError, os_errors_as
from annotool.features.cache import FeatureCache, Rows
from annotool.features.encoders.prepare import discard, prepare
from annotool.features.encoders.published import SIDE, Model
from annotool.features.encoders.regions import embed_regions
from annotool.features.encoders.runtime import DamagedGraph, Tower, pool
from annotool.features.encoders.stored_regions import StoredRegions
from annotool.media.formats import Unreadable
from annotool.media.pool import run_isolated, usable_cores
from annotool.media.thumbnails import Thumbnails, poster_of
from annotool.models.text_prior.regions import Regions, record_type
from annotool.progress import Report

SECONDS_BETWEEN_SAVES = 10.0
MOST_IN_MEMORY = 20_000

# Each holds its own copy of the weights. Further cores become threads within them.
_MOST_PROCESSES = 4
_PHOTOS_WORTH_A_PROCESS = 16
_CRASHES_IN_A_ROW = 3


def encoder_cache(cache_folder: Path, model: Model) -> FeatureCache:
    """Return a model's rows: features or, if it has regions, the bytes of `Regions` records."""
    if model.has_regions:
        return FeatureCache(cache_folder, model.kind, record_type(model.width).itemsize, "u1")
    return FeatureCache(cache_folder, model.kind, model.width)


def load_regions(cache_folder: Path, model: Model, keys: Sequence[str]) -> Regions:
    """Return these photos' regions. With a model that has none, each photo is one region."""
    store = encoder_cache(cache_folder, model)
    if not model.has_regions:
        return Regions.undivided(store.rows(keys))
    stored = StoredRegions(np.empty(0, record_type(model.width)), store.stored_rows(keys))
    return stored if len(keys) > MOST_IN_MEMORY else stored[:]


def encode_photos(
    model: Model,
    cache_folder: Path,
    keys: Sequence[str],
    report: Report,
    urgent: Callable[[], Sequence[str]] = tuple,
) -> None:
    """Give a row to each of these photos that has a thumbnail and no row yet, in their order.

    urgent: is asked before each photo for keys that are to go first.
    """
    prepare(model, report)
    try:
        _encode_missing(model, cache_folder, keys, report, urgent)
    except DamagedGraph:
        discard(model)
        prepare(model, report)
        _encode_missing(model, cache_folder, keys, report, urgent)


def squash(picture: Image.Image) -> Pixels:
    """Return the whole picture as a square: a crop could cut off what a tag is about."""
    return np.asarray(picture.resize((SIDE, SIDE), Image.Resampling.BICUBIC))


def _encode_missing(
    model: Model,
    cache_folder: Path,
    keys: Sequence[str],
    report: Report,
    urgent: Callable[[], Sequence[str]],
) -> None:
    store = encoder_cache(cache_folder, model)
    wanted = list(dict.fromkeys(compress(keys, store.missing(keys))))
    if not wanted:
        return
    cores = usable_cores()
    processes = min(cores, _MOST_PROCESSES, math.ceil(len(wanted) / _PHOTOS_WORTH_A_PROCESS))
    graphs = tuple(map(model.graph, model.photo_towers))
    encode = partial(_encode, graphs, cores // processes, cache_folder)
    jobs = _urgent_first(wanted, {*keys} - {*wanted}, urgent)
    fresh: dict[str, Rows] = {}
    done = crashes = 0

    def show_progress() -> None:
        report(f"Encoding with {model.view}", min(done, len(wanted)), len(wanted))

    def save() -> None:
        with os_errors_as(f"{cache_folder} cannot be written"):
            store.add(list(fresh), np.reshape(list(fresh.values()), (-1, store.width)))
        fresh.clear()

    save_at = time.monotonic() + SECONDS_BETWEEN_SAVES / 2
    results = run_isolated(encode, jobs, show_progress, processes=processes, ahead=4 * processes)
    try:
        with closing(results):
            for result in results:
                crashes = crashes + 1 if isinstance(result, Unreadable) else 0
                if crashes == _CRASHES_IN_A_ROW:
                    raise AnnotoolError(f"{model.view} keeps crashing, perhaps for lack of memory.")
                if isinstance(result, dict):
                    fresh.update(result)
                if time.monotonic() > save_at:
                    save()
                    save_at = time.monotonic() + SECONDS_BETWEEN_SAVES
                done += 1
                show_progress()
    finally:
        save()


def _urgent_first(
    wanted: list[str], begun: set[str], urgent: Callable[[], Sequence[str]]
) -> Iterator[str]:
    for key in wanted:
        while key not in begun:
            chosen = next(filterfalse(begun.__contains__, urgent()), key)
            begun.add(chosen)
            yield chosen


_tower = cache(Tower)


def _encode(graphs: Sequence[Path], threads: int, cache_folder: Path, key: str) -> dict[str, Rows]:
    """Return a photo's row under its key, or nothing without a thumbnail.

    A video's whole is the mean of its frames. Its regions are those of the frame that is shown.
    """
    towers = [_tower(graph, threads) for graph in graphs]
    if not (frames := list(map(squash, Thumbnails(cache_folder).frames(key)))):
        return {}
    if len(towers) == 1:
        return {key: pool(list(map(towers[0], frames)))}
    wholes, regions, cells = zip(*(embed_regions(frame, *towers) for frame in frames), strict=True)
    poster = poster_of(len(frames))
    packed = Regions.pack(pool(list(wholes))[None], regions[poster][None], cells[poster][None])
    return {key: packed.records.view(np.uint8)}
