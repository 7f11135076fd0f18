"""The leading suggestions of the last fit, kept so that a reopened collection has them at once."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import xxhash

from annotool.arrays import FloatArray, IntArray
from annotool.cache import Arrays, Cache
from annotool.catalog.vocabulary import TagId
from annotool.workspace.learning.suggestions import Suggestions, TagSuggestions, WeightRound
from annotool.workspace.workspace import Workspace

_log = logging.getLogger(__name__)

_ENTRY = "suggestions"
_LOWEST_KEPT = 0.1


class _SavedConfidences:
    """For each tag its leading photos, ascending, with their confidences. The others have 0."""

    def __init__(self, photo_count: int) -> None:
        self.photo_count = photo_count
        self.leading: dict[TagId, tuple[IntArray, FloatArray]] = {}

    def column(self, tag: TagId) -> FloatArray:
        column, (photos, confidences) = np.zeros(self.photo_count, np.float32), self.leading[tag]
        column[photos] = confidences
        return column

    def rows(self, photos: IntArray, tags: Sequence[TagId]) -> FloatArray:
        rows = np.zeros((len(photos), len(tags)), np.float32)
        for column, (kept, confidences) in zip(
            rows.T, map(self.leading.__getitem__, tags), strict=True
        ):
            if len(kept):
                places = kept[:-1].searchsorted(photos.astype(kept.dtype))
                column[:] = confidences[places] * (kept[places] == photos)
        return rows


def _identity(workspace: Workspace, count: int) -> str:
    """Return what ties photo ids to this catalog, which a restored or new one may not share."""
    return xxhash.xxh3_128_hexdigest("".join(workspace.photos.fingerprints[:count]).encode())


def save_suggestions(workspace: Workspace, suggestions: Suggestions) -> None:
    if (learned := suggestions.learned) is None or not suggestions.by_tag:
        return
    photos, confidences, tags = [], [], []
    for tag, own in suggestions.by_tag.items():
        column = own.confidences
        kept = np.flatnonzero(column >= min(own.threshold, _LOWEST_KEPT))
        photos.append(kept.astype(np.int32))
        confidences.append(column[kept])
        tags.append((learned.labels.vocabulary.path(tag), own.threshold, own.calibrated, len(kept)))
    facts = {
        "count": learned.photo_count,
        "identity": _identity(workspace, learned.photo_count),
        "tags": tags,
        "rounds": [asdict(past) for past in suggestions.rounds],
    }
    arrays = {"photos": np.concatenate(photos), "confidences": np.concatenate(confidences)}
    try:
        Cache(workspace.cache).store(_ENTRY, facts, arrays)
    except OSError as error:
        _log.warning("The suggestions were not cached: %s.", error.strerror or error)


def load_suggestions(workspace: Workspace) -> Suggestions:
    """Return the saved suggestions, or none if they are missing, damaged or for other photos."""

    def build(facts: Any, arrays: Arrays) -> Suggestions | None:
        if facts["identity"] != _identity(workspace, facts["count"]):
            return None
        by_tag, start, saved = {}, 0, _SavedConfidences(facts["count"])
        for path, threshold, calibrated, size in facts["tags"]:
            if (tag := workspace.labels.vocabulary.find(tuple(path))) is not None:
                own = slice(start, start + size)
                saved.leading[tag] = arrays["photos"][own], arrays["confidences"][own]
                by_tag[tag] = TagSuggestions(saved, tag, threshold, calibrated)
            start += size
        return Suggestions(by_tag, tuple(WeightRound(**past) for past in facts["rounds"]))

    return Cache(workspace.cache).load(_ENTRY, build) or Suggestions()
