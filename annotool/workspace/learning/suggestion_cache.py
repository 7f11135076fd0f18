"""The leading suggestions of the last fit, kept so that a reopened collection has them at once."""

import logging
from dataclasses import asdict
from typing import Any

import numpy as np
import xxhash

from annotool.cache import Arrays, Cache
from annotool.workspace.learning.suggestions import Suggestions, TagSuggestions, WeightRound
from annotool.workspace.workspace import Workspace

_log = logging.getLogger(__name__)

_ENTRY = "suggestions"
_LOWEST_KEPT = 0.1


def _identity(workspace: Workspace, count: int) -> str:
    """Return what ties photo ids to this catalog, which a restored or new one may not share."""
    return xxhash.xxh3_128_hexdigest("".join(workspace.photos.fingerprints[:count]).encode())


def save_suggestions(workspace: Workspace, suggestions: Suggestions) -> None:
    if (learned := suggestions.learned) is None or not suggestions.by_tag:
        return
    photos, confidences, tags = [], [], []
    for tag, own in suggestions.by_tag.items():
        kept = np.flatnonzero(own.confidences >= min(own.threshold, _LOWEST_KEPT))
        photos.append(kept.astype(np.int32))
        confidences.append(own.confidences[kept])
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
        by_tag, start = {}, 0
        for path, threshold, calibrated, size in facts["tags"]:
            if (tag := workspace.labels.vocabulary.find(tuple(path))) is not None:
                column, own = np.zeros(facts["count"], np.float32), slice(start, start + size)
                column[arrays["photos"][own]] = arrays["confidences"][own]
                by_tag[tag] = TagSuggestions(column, threshold, calibrated)
            start += size
        return Suggestions(by_tag, tuple(WeightRound(**past) for past in facts["rounds"]))

    return Cache(workspace.cache).load(_ENTRY, build) or Suggestions()
