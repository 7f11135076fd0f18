"""A tag's name in a caption, as evidence for the tag."""

from collections.abc import Sequence

import numpy as np

from annotool.arrays import FloatArray
from annotool.catalog.vocabulary import TagId, Vocabulary
from annotool.features import captions
from annotool.pacing import paced
from annotool.workspace.workspace import Workspace

MENTION_DEVIATIONS = 3.0
"""A mention lifts a photo's match with the name by this many standard deviations."""


def with_mentions(
    workspace: Workspace,
    vocabulary: Vocabulary,
    tags: Sequence[TagId],
    matches: FloatArray | None,
    count: int,
) -> FloatArray | None:
    """Raise the matches, shape (count, tags), where a title or caption has a name or a synonym.

    Without a text model, the mentions are the only matches. Labels decide how much either counts.
    """
    texts = workspace.views.photo_texts(workspace.photos)
    if not texts.has_captions or captions.VIEW in workspace.views.switched_off():
        return matches
    for column, tag in paced(enumerate(tags)):
        named = texts.captions.mentions([vocabulary[tag].name, *vocabulary[tag].synonyms])
        if len(named := named[named < count]):
            if matches is None:
                matches = np.full((count, len(tags)), np.nan, np.float32, order="F")
            own = matches[:, column]
            known = own[np.isfinite(own)].astype(np.float32)
            usual, spread = (known.mean(), known.std()) if len(known) else (0, 0)
            own[np.isnan(own)] = usual
            own[named] += MENTION_DEVIATIONS * (spread or 1)
    return matches
