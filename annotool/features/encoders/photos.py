"""Encoding photos from their cached thumbnails, in other processes."""

import math
import time
from collections.abc import Sequence
from contextlib import closing
from functools import cache, partial
from itertools import compress
from pathlib import Path

import numpy as np
from PIL import Image

from annotool.arrays import FloatArray, Pixels
from annotool.errors import AnnotoolError
from annotool.features.cache import FeatureCache
from annotool.features.encoders.prepare import discard, prepare
from annotool.features.encoders.published import SIDE, Model
from annotool.features.encoders.runtime import DamagedGraph, Tower, pool
from annotool.media.formats import Unreadable
from annotool.media.pool import run_isolated, usable_cores
from annotool.media.thumbnails import Thumbnails
from annotool.progress import Report

SECONDS_BETWEEN_SAVES = 10.0

# Each holds its own copy of the weights. Further cores become threads within them.
_MOST_PROCESSES = 4
_PHOTOS_WORTH_A_PROCESS = 16
_CRASHES_IN_A_ROW = 3


def encoder_cache(cache_folder: Path, model: Model) -> FeatureCache:
    return FeatureCache(cache_folder, model.kind, model.width)


def encode_photos(model: Model, cache_folder: Path, keys: Sequence[str], report: Report) -> None:
    """Give a row to each of these photos that has a thumbnail and no row yet, in their order."""
    prepare(model, report)
    try:
        _encode_missing(model, cache_folder, keys, report)
    except DamagedGraph:
        discard(model)
        prepare(model, report)
        _encode_missing(model, cache_folder, keys, report)


def squash(picture: Image.Image) -> Pixels:
    """Return the whole picture as a square: a crop could cut off what a tag is about."""
    return np.asarray(picture.resize((SIDE, SIDE), Image.Resampling.BICUBIC))


def _encode_missing(model: Model, cache_folder: Path, keys: Sequence[str], report: Report) -> None:
    store = encoder_cache(cache_folder, model)
    wanted = list(dict.fromkeys(compress(keys, store.missing(keys))))
    if not wanted:
        return
    cores = usable_cores()
    processes = min(cores, _MOST_PROCESSES, math.ceil(len(wanted) / _PHOTOS_WORTH_A_PROCESS))
    encode = partial(_encode, model.graph(model.architecture), cores // processes, cache_folder)
    fresh: dict[str, FloatArray] = {}
    done = crashes = 0

    def show_progress() -> None:
        report(f"Encoding with {model.view}", done, len(wanted))

    def save() -> None:
        try:
            store.add(list(fresh), np.reshape(list(fresh.values()), (-1, model.width)))
        except OSError as error:
            raise AnnotoolError(f"{cache_folder} cannot be written: {error.strerror}.") from error
        fresh.clear()

    saved_at = time.monotonic()
    try:
        with closing(run_isolated(encode, wanted, show_progress, processes=processes)) as rows:
            for key, row in zip(wanted, rows, strict=True):
                crashes = crashes + 1 if isinstance(row, Unreadable) else 0
                if crashes == _CRASHES_IN_A_ROW:
                    raise AnnotoolError(f"{model.view} keeps crashing, perhaps for lack of memory.")
                if isinstance(row, np.ndarray):
                    fresh[key] = row
                if time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
                    save()
                    saved_at = time.monotonic()
                done += 1
                show_progress()
    finally:
        save()


_tower = cache(Tower)


def _encode(graph: Path, threads: int, cache_folder: Path, key: str) -> FloatArray | None:
    """Return a photo's features, pooled over a video's frames, or None without a thumbnail."""
    tower = _tower(graph, threads)
    frames = Thumbnails(cache_folder).frames(key)
    return pool([tower(squash(frame)) for frame in frames]) if frames else None
