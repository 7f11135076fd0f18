"""What a tag's name and its boxes say of each photo."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from annotool.arrays import FloatArray
from annotool.catalog.labels import Labels
from annotool.catalog.vocabulary import TagId, Vocabulary
from annotool.models.text_prior.matching import Matches, RegionIndex
from annotool.progress import Report, silent
from annotool.terms import TagPath
from annotool.workspace.learning.tag_selection import select_tags
from annotool.workspace.workspace import Workspace

_STAGE = "Looking inside photos"
_TYPICAL_NAMES = 100
_MOST_BOXES = 200


def tag_matches(
    workspace: Workspace,
    labels: Labels,
    tags: Sequence[TagId],
    count: int,
    report: Report = silent,
    *,
    boxes: bool = True,
) -> Matches | None:
    """Return how well the first photos match each tag, if an encoder understands text."""
    if (index := workspace.views.region_index()) is None:
        return None
    texts, named = _named(workspace, index, labels, tags, report)
    directions = _with_boxes(index, labels, tags, named) if boxes else named
    matches = index.matches(directions, count, partial(report, _STAGE))
    # The odds were measured for names alone, and on the model that has regions.
    if index.regions.count > 1:
        plain = np.flatnonzero(named.any(axis=1) & (directions == named).all(axis=1))
        odds = index.odds(texts[plain], named[plain], partial(report, _STAGE))
        matches.odds.update(zip(plain.tolist(), odds, strict=True))
    return matches


def tag_directions(
    workspace: Workspace, index: RegionIndex, labels: Labels, tags: Sequence[TagId]
) -> FloatArray:
    """Return what to look for in regions, shape (tags, d); zero where nothing says."""
    return _with_boxes(index, labels, tags, _named(workspace, index, labels, tags, silent)[1])


def _named(
    workspace: Workspace, index: RegionIndex, labels: Labels, tags: Sequence[TagId], report: Report
) -> tuple[FloatArray, FloatArray]:
    """Return the embeddings of the tags' names, and their directions."""
    typical = select_tags(labels)[:_TYPICAL_NAMES]
    wordings = [wording(labels.vocabulary, tag) for tag in (*tags, *typical)]
    encoder = workspace.views.texts()
    if not encoder or (texts := encoder.of_tags(wordings, report)) is None:
        nothing = np.zeros((len(tags), index.regions.width), np.float32)
        return nothing, nothing
    own, among = np.split(texts, [len(tags)])
    own = own * np.array([labels.vocabulary[tag].by_name for tag in tags])[:, None]
    return own, index.of_texts(own, among, partial(report, _STAGE))


def _with_boxes(
    index: RegionIndex, labels: Labels, tags: Sequence[TagId], named: FloatArray
) -> FloatArray:
    directions = named.copy()
    for place, tag in enumerate(tags if index.regions.count > 1 else ()):
        if drawn := labels.boxes(tag)[-_MOST_BOXES:]:
            photos, corners = map(np.array, zip(*drawn, strict=True))
            if (seen := index.has(photos)).any():
                directions[place] = index.of_boxes(photos[seen], corners[seen], named[place])
    return directions


def wording(vocabulary: Vocabulary, tag: TagId) -> tuple[TagPath, str]:
    return vocabulary.path(tag), vocabulary[tag].description
