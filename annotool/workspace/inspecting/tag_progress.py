"""How far each tag has come, and which needs work next."""

from dataclasses import dataclass

import numpy as np

from annotool.catalog.vocabulary import TagId
from annotool.models.quality import Quality, estimate_quality
from annotool.progress import Report, silent
from annotool.workspace.learning.suggestions import Suggestions
from annotool.workspace.workspace import Workspace


@dataclass(frozen=True)
class TagProgress:
    """The counts are of verdicts that the model has learned from, implied ones included."""

    tag: TagId
    yes: int
    no: int
    quality: Quality | None
    """None while the tag has too few labels to tell."""


def tag_progress(
    workspace: Workspace, suggestions: Suggestions, report: Report = silent
) -> list[TagProgress]:
    """Return the tags that may be suggested, the one that needs work most first.

    It takes a few milliseconds a tag at 100,000 photos, and any thread may call.
    """
    learned = suggestions.learned
    if learned is None:
        return []
    model, tags, rows = learned.model, suggestions.offered_tags(workspace.labels), []
    for done, tag in enumerate(tags):
        report("Measuring progress", done, len(tags))
        held_out, own = model.held_out_[learned.columns[tag]], suggestions.by_tag[tag]
        quality = None
        if own.calibrated:
            groups = model.geometry_.groups
            quality = estimate_quality(held_out, own.confidences, own.threshold, groups)
        yes = int(np.count_nonzero(held_out.yes))
        rows.append(TagProgress(tag, yes, len(held_out.yes) - yes, quality))
    return sorted(rows, key=urgency)


def urgency(row: TagProgress) -> tuple[float, int]:
    """Sort key: first the tags with too few labels to tell, then by falling need."""
    return -(row.quality.need if row.quality else 2), row.yes
