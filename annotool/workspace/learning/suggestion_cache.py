"""The leading suggestions of the last fit, kept so that a reopened collection has them at once."""

import json
import logging
from dataclasses import asdict
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import xxhash

from annotool.arrays import LOADING_ERRORS
from annotool.atomic import replacing
from annotool.workspace.learning.suggestions import Suggestions, TagSuggestions, WeightRound
from annotool.workspace.workspace import Workspace

_log = logging.getLogger(__name__)

_LOWEST_KEPT = 0.1


def _path(workspace: Workspace) -> Path:
    return workspace.cache / "suggestions.npz"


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
    note = {
        "count": learned.photo_count,
        "identity": _identity(workspace, learned.photo_count),
        "tags": tags,
        "rounds": [asdict(past) for past in suggestions.rounds],
    }
    try:
        with replacing(_path(workspace)) as draft:
            np.savez(
                draft,
                note=json.dumps(note),
                photos=np.concatenate(photos),
                confidences=np.concatenate(confidences),
            )
    except OSError as error:
        _log.warning("The suggestions were not cached: %s.", error.strerror or error)


def load_suggestions(workspace: Workspace) -> Suggestions:
    """Return the saved suggestions, or none if they are missing, damaged or for other photos."""
    try:
        with _path(workspace).open("rb") as file, np.load(file) as stored:
            note = json.loads(str(stored["note"]))
            photos, confidences = stored["photos"], stored["confidences"]
    except (*LOADING_ERRORS, BadZipFile, RuntimeError):  # The last for a strange zip flag.
        return Suggestions()
    if note["identity"] != _identity(workspace, note["count"]):
        return Suggestions()
    by_tag, start = {}, 0
    for path, threshold, calibrated, size in note["tags"]:
        if (tag := workspace.labels.vocabulary.find(tuple(path))) is not None:
            column = np.zeros(note["count"], np.float32)
            column[photos[start : start + size]] = confidences[start : start + size]
            by_tag[tag] = TagSuggestions(column, threshold, calibrated)
        start += size
    return Suggestions(by_tag, tuple(WeightRound(**past) for past in note["rounds"]))
