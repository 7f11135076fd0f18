"""Splits a score into the model's own terms."""

import numpy as np

from annotool.models.fitting import Terms
from annotool.models.full_fit import FullFit
from annotool.models.results import Explanation
from annotool.models.scoreboard import Scoreboard


def explain(fit: FullFit, board: Scoreboard, photo: int, tag: int) -> Explanation:
    photos, column = np.array([photo]), board.columns[tag]
    before = column.baseline
    if tag < len(fit.slopes):
        terms = fit.scorer.terms(fit.points[photos], tag)
    else:
        terms = Terms.whole(0.0, len(fit.points.views))
    name = float(fit.slopes[tag] * before.name.fits[photo]) if before.name else 0.0
    renamed, recent = float(np.sum(column.name_change(photos))), float(board.recent(tag, photos)[0])
    related, hints = board.hints.terms(tag, photos)
    by_photo, by_tag = np.argsort(-terms.photo_terms), np.argsort(-hints[:, 0])
    by_tag = by_tag[hints[by_tag, 0] != 0]
    return Explanation(
        score=float(before.scores[photo] + recent + hints.sum()),
        confidence=float(column.confidences[photo]),
        base=terms.base,
        name=name + renamed,
        graph=float(before.scores[photo] - terms.base - name - terms.photo_terms.sum()),
        recent=recent - renamed,
        photos=terms.photos[by_photo],
        photo_terms=terms.photo_terms[by_photo],
        view_terms=terms.view_terms,
        tags=related[by_tag],
        tag_terms=hints[by_tag, 0],
    )
