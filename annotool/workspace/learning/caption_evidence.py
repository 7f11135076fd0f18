"""A tag's name in a caption, as evidence for the tag."""

from collections.abc import Sequence

import numpy as np

from annotool.arrays import FloatArray
from annotool.catalog.labels import Labels
from annotool.catalog.vocabulary import TagId
from annotool.features import captions
from annotool.models.text_prior.matching import Matches
from annotool.pacing import paced
from annotool.progress import Report, silent
from annotool.workspace.learning.tag_matches import tag_matches
from annotool.workspace.learning.taught_evidence import with_taught
from annotool.workspace.workspace import Workspace

MENTION_DEVIATIONS = 3.0
"""A mention lifts a photo's match with the name by this many standard deviations."""
MENTION_ODDS = 1.5
"""It lifts an average photo to these log-odds at least: no picture looks like a person's name."""


def name_evidence(
    workspace: Workspace,
    labels: Labels,
    tags: Sequence[TagId],
    count: int,
    report: Report = silent,
    *,
    boxes: bool = True,
) -> Matches | FloatArray | None:
    """Return `tag_matches`, raised where a title or caption has a tag's name or synonym.

    Without a text model, the mentions are the only matches. Labels decide how much either counts.
    What a tag was taught elsewhere takes the place of both.
    """
    found = tag_matches(workspace, labels, tags, count, report, boxes=boxes)
    vocabulary, matches = labels.vocabulary, None if found is None else found.scores
    texts = workspace.views.photo_texts(workspace.photos)
    if not texts.has_captions or captions.VIEW in workspace.views.switched_off():
        return with_taught(workspace, labels, tags, found, count)
    for column, tag in paced(enumerate(tags)):
        named = texts.captions.mentions([vocabulary[tag].name, *vocabulary[tag].synonyms])
        if vocabulary[tag].by_name and len(named := named[named < count]):
            if matches is None:
                matches = np.full((count, len(tags)), np.nan, np.float32, order="F")
            own = matches[:, column]
            known = own[np.isfinite(own)].astype(np.float32)
            usual, spread = (known.mean(), known.std()) if len(known) else (0, 0)
            own[np.isnan(own)] = usual
            lift = MENTION_DEVIATIONS * (spread or 1)
            if found and (odds := found.odds.get(column)):
                lift = max(lift, (MENTION_ODDS - odds.offset) / odds.gain - usual)
            own[named] += lift
            if found:
                found.mentions[column] = named
    return with_taught(workspace, labels, tags, found or matches, count)
