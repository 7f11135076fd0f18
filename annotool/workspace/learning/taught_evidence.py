"""What tags were taught in another collection, as evidence in this one."""

from collections.abc import Sequence

import numpy as np

from annotool.arrays import FloatArray
from annotool.catalog.labels import Labels
from annotool.catalog.vocabulary import TagId, Vocabulary
from annotool.errors import AnnotoolError
from annotool.exchange.taught_file import parse_taught
from annotool.features import basic
from annotool.models.text_prior.matching import Matches
from annotool.models.text_prior.taught import TaughtTag
from annotool.workspace.views.sources import BUILT_IN_NAMES
from annotool.workspace.workspace import Workspace

FEATURE_FILE = "feature file"


def view_kinds(workspace: Workspace) -> dict[str, str]:
    """Return what made each view that is on, if it means the same in every collection."""
    views = workspace.views
    kinds = dict.fromkeys(basic.WIDTHS, basic.KIND)
    kinds |= {name: model.kind for model in views.encoding.models() for name in model.views}
    names, off = views.all_names(), views.switched_off()
    from_files = zip(
        (n for n in names if n not in BUILT_IN_NAMES), views.files.views(), strict=False
    )
    kinds |= {name: f"{FEATURE_FILE} {view.width}" for name, view in from_files}
    return {name: kind for name, kind in kinds.items() if name in names and name not in off}


def usable_taught_tags(
    workspace: Workspace, vocabulary: Vocabulary, tags: Sequence[TagId]
) -> dict[int, TaughtTag]:
    """Return, by place in `tags`, what was taught with views that this collection has."""
    texts = {place: vocabulary[tag].taught for place, tag in enumerate(tags)}
    here, found = view_kinds(workspace) if any(texts.values()) else {}, {}
    for place, text in texts.items():
        try:
            taught, kinds = parse_taught(text)
        except AnnotoolError:
            continue
        if kinds.items() <= here.items():
            found[place] = taught
    return found


def with_taught(
    workspace: Workspace,
    labels: Labels,
    tags: Sequence[TagId],
    evidence: Matches | FloatArray | None,
    count: int,
) -> Matches | FloatArray | None:
    """Put the taught scores in the place of the names', or beside those of boxes drawn here."""
    if not (taught_tags := usable_taught_tags(workspace, labels.vocabulary, tags)):
        return evidence
    current = workspace.views.current()
    views = dict(zip(current.names, current.arrays, strict=True))
    taught_tags = {
        place: taught
        for place, taught in taught_tags.items()
        if all(views[name].shape[1] == len(own) for name, own in taught.weights.items())
    }
    if evidence is None:
        evidence = np.full((count, len(tags)), np.nan, np.float32, order="F")
    scores = evidence.scores if isinstance(evidence, Matches) else evidence
    boxed = {place: scores[:, place].copy() for place in taught_tags if labels.boxes(tags[place])}
    scores[:, list(taught_tags)] = 0
    for name, view in views.items():
        if places := [place for place, taught in taught_tags.items() if name in taught.weights]:
            scores[:, places] += (
                view[:count] @ np.array([taught_tags[p].weights[name] for p in places]).T
            )
    matches: dict[int, FloatArray] = {}
    if isinstance(evidence, Matches):
        width = evidence.directions.shape[1]
        seen = [place for place, taught in taught_tags.items() if len(taught.direction) == width]
        # Learning afresh from a few photos' regions would drown what hundreds have taught.
        evidence.directions[list(taught_tags)] = 0
        for place in taught_tags:
            evidence.odds.pop(place, None)
        directions = np.reshape([taught_tags[p].direction for p in seen], (-1, width))
        found = evidence.index.matches(directions, count).scores
        matches = dict(zip(seen, found.T, strict=True))
    for place, taught in taught_tags.items():
        scores[:, place] = taught.scores(scores[:, place], matches.get(place))
    for place, own in boxed.items():
        if np.isfinite(own).any():
            scores[:, place] += own * np.nanstd(scores[:, place]) / (np.nanstd(own) + 1e-9)
    return evidence
