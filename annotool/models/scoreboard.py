"""Every tag's present confidences: the full fit, plus the decisions since, plus known tags."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.models.blocks import blocks
from annotool.models.calibration import Calibration
from annotool.models.known_tags import KnownTags, surprises
from annotool.models.labels import Labels
from annotool.models.names import Name
from annotool.models.quick import QuickModel
from annotool.models.results import HeldOut
from annotool.models.thresholds import best_threshold, has_enough_labels, opening_threshold
from annotool.progress import Report, silent

STAGE = "Working out confidences"
WEAKEST_LOOK_ALIKE = np.float32(0.08)
"""However few suggestions a new tag has, a score below this is not one."""
WEAKEST_NAME = 0.02


@dataclass(frozen=True)
class Baseline:
    """What the full fit left of one tag.

    scores: shape (photos,).
    name, slope, coefficients: the quick model, on the labels of that fit.
    surplus: the fit's held-out scores less the quick model's, on the photos of that fit.
    line: its calibration.
    """

    scores: FloatArray
    name: Name | None
    slope: float
    coefficients: FloatArray
    surplus: FloatArray
    line: FloatArray


@dataclass(frozen=True)
class Column:
    """One tag as it stands.

    name, slope, change: the quick model now; `change` is its coefficients less the baseline's.
    line: the tag's calibration.
    surprises: for each photo in `held_out`, the verdict less the held-out score.
    """

    baseline: Baseline
    name: Name | None
    slope: float
    change: FloatArray
    line: FloatArray
    held_out: HeldOut
    surprises: FloatArray
    is_calibrated: bool
    confidences: FloatArray
    threshold: float = np.inf

    def name_change(self, photos: IntArray | slice) -> FloatArray | float:
        """Return how far the name's term has moved since the full fit."""
        before = self.baseline
        change: FloatArray | float = 0.0
        if self.name is before.name:
            if self.name and self.slope != before.slope:
                change = np.float32(self.slope - before.slope) * self.name.fits[photos]
            return change
        for name, slope in ((self.name, self.slope), (before.name, -before.slope)):
            if name:
                change = change + np.float32(slope) * name.fits[photos]
        return change


@dataclass(frozen=True)
class Scoreboard:
    """An immutable value: taking in labels gives a new one that shares the untouched columns.

    photos: the labelled photos of the full fit.
    """

    quick: QuickModel
    calibration: Calibration
    known_tags: KnownTags | None
    photos: IntArray
    columns: tuple[Column, ...] = ()

    def filled(
        self,
        labels: Labels,
        scores: FloatArray,
        held_out: FloatArray,
        lines: FloatArray,
        names: list[Name | None],
        report: Report,
    ) -> Self:
        """Return the board of a full fit, whose scores are (tags, photos)."""
        quick = self.quick.learn(labels, names, report)
        columns: list[Column] = []
        for tags in blocks(len(scores), 5_000 * len(labels.photos), report, STAGE):
            baselines = [
                Baseline(
                    scores[tag],
                    names[tag],
                    float(quick.slopes[tag]),
                    quick.coefficients[tag],
                    held_out[tag] - quick.held_out[tag],
                    lines[tag],
                )
                for tag in range(tags.start, tags.stop)
            ]
            unchanged = np.zeros_like(quick.coefficients[tags])
            columns += self._columns(
                labels.of_tags(tags),
                held_out[tags],
                baselines,
                names[tags],
                quick.slopes[tags],
                unchanged,
            )
        board = replace(self, columns=tuple(columns))
        for tag in range(len(columns)):
            report(STAGE, tag, len(columns))
            columns[tag] = board._published(tag, scores[tag].copy())
        return replace(self, columns=tuple(columns))

    def updated(self, tags: Sequence[int], labels: Labels, names: list[Name | None]) -> Self:
        """Return the board with these tags' present labels. New tags follow the old in order."""
        quick = self.quick.learn(labels, names, silent)
        whitened = self.quick.ridge.whitened
        baselines = [self._baseline(tag) for tag in tags]
        before = np.array([baseline.coefficients for baseline in baselines])
        changes = quick.coefficients - before

        was_fitted = np.isin(labels.photos, self.photos, kind="table")
        fresh = labels.photos[~was_fitted]
        held_out = quick.held_out
        for row, baseline, plain in zip(
            held_out, baselines, before @ whitened[fresh].T, strict=True
        ):
            named = baseline.slope * baseline.name.fits[fresh] if baseline.name else 0
            row[was_fitted] += baseline.surplus
            row[~was_fitted] += baseline.scores[fresh] - plain - named

        columns = list(self.columns)
        changed = self._columns(labels, held_out, baselines, names, quick.slopes, changes)
        for tag, column in zip(tags, changed, strict=True):
            columns[tag : tag + 1] = [column]
        board = replace(self, columns=tuple(columns))
        for tag, scores in zip(tags, _moves(changes, whitened), strict=True):
            scores += columns[tag].baseline.scores
            if columns[tag].name or columns[tag].baseline.name:
                scores += columns[tag].name_change(slice(None))
            columns[tag] = board._published(tag, scores)
        if informed := self._informed_by(tags):
            earlier = [self.columns[tag] for tag in tags if tag < len(self.columns)]
            touched = np.unique(np.concatenate([c.held_out.photos for c in earlier + changed]))
            for tag in informed:
                columns[tag] = board._patched(tag, touched)
        return replace(self, columns=tuple(columns))

    def recent(self, tag: int, photos: IntArray | slice) -> FloatArray:
        """Return what the decisions since the full fit add to some photos' scores."""
        column = self.columns[tag]
        return self.quick.ridge.whitened[photos] @ column.change + column.name_change(photos)

    def scores(self, tag: int, photos: IntArray) -> FloatArray:
        """Return some photos' present scores."""
        own = self.columns[tag].baseline.scores[photos] + self.recent(tag, photos)
        return np.asarray(own + self.tag_terms(tag, photos)[1].sum(axis=0))

    def tag_terms(self, tag: int, photos: IntArray) -> tuple[IntArray, FloatArray]:
        """Return the related tags, and what their verdicts add, shape (related, photos)."""
        related, slopes = self._related(tag)
        terms = np.zeros((len(related), len(photos)), np.float32)
        for row, other, slope in zip(terms, related.tolist(), slopes.tolist(), strict=True):
            column = self.columns[other]
            places, found = _find(photos, column.held_out.photos)
            row[found] = slope * column.surprises[places[found]]
        terms[:, _find(photos, self.columns[tag].held_out.photos)[1]] = 0
        return related, terms

    def _related(self, tag: int) -> tuple[IntArray, FloatArray]:
        if self.known_tags is None or tag >= len(self.known_tags.related):
            return np.zeros(0, int), np.zeros(0, np.float32)
        slopes = self.known_tags.slopes[tag]
        return self.known_tags.related[tag][slopes != 0], slopes[slopes != 0]

    def _informed_by(self, tags: Sequence[int]) -> set[int]:
        if self.known_tags is None:
            return set()
        return {*self.known_tags.informed_by(np.array(tags)).tolist()} - {*tags}

    def _baseline(self, tag: int) -> Baseline:
        if tag < len(self.columns):
            return self.columns[tag].baseline
        nothing = (
            np.zeros(size, np.float32)
            for size in (*self.quick.ridge.whitened.shape, len(self.photos))
        )
        scores, coefficients, surplus = nothing
        return Baseline(scores, None, 0.0, coefficients, surplus, self.calibration.pooled[:, 0])

    def _columns(
        self,
        labels: Labels,
        held_out: FloatArray,
        baselines: list[Baseline],
        names: list[Name | None],
        slopes: FloatArray,
        changes: FloatArray,
    ) -> list[Column]:
        """Return columns that still lack their confidences and thresholds."""
        near = np.array([baseline.line for baseline in baselines])
        lines, enough = self.calibration.lines(labels, held_out, near), has_enough_labels(labels)
        errors = surprises(labels.verdicts, held_out)
        columns = []
        for row, decided in enumerate(labels.decided):
            confidences = self.calibration.confidences(held_out[row, decided], lines[row])
            columns.append(
                Column(
                    baseline=baselines[row],
                    name=names[row],
                    slope=float(slopes[row]),
                    change=changes[row],
                    line=lines[row],
                    held_out=HeldOut(labels.photos[decided], labels.yes[row, decided], confidences),
                    surprises=errors[row, decided],
                    is_calibrated=bool(enough[row]),
                    confidences=confidences[:0],
                )
            )
        return columns

    def _published(self, tag: int, scores: FloatArray) -> Column:
        """Return the column with its confidences and threshold. The scores are overwritten."""
        column = self.columns[tag]
        decided = column.held_out.photos
        own = scores[decided]
        for other, slope in zip(*self._related(tag), strict=True):
            if not np.array_equal(self.columns[other].held_out.photos, decided):
                scores[self.columns[other].held_out.photos] += slope * self.columns[other].surprises
        scores[decided] = own
        confidences = self.calibration.confidences(scores, column.line)
        threshold = np.inf
        if column.held_out.yes.any() or (column.name and column.slope > WEAKEST_NAME):
            threshold = best_threshold(confidences)
            if not column.is_calibrated:
                floor = self.calibration.confidences(np.array([WEAKEST_LOOK_ALIKE]), column.line)
                opening = max(opening_threshold(confidences, decided), float(floor[0]))
                threshold = min(threshold, opening)
        return replace(column, confidences=confidences, threshold=threshold)

    def _patched(self, tag: int, touched: IntArray) -> Column:
        """Return the column after other tags' verdicts on some photos have changed."""
        column = self.columns[tag]
        photos = touched[~_find(touched, column.held_out.photos)[1]]
        if not len(photos):
            return column
        confidences = column.confidences.copy()
        confidences[photos] = self.calibration.confidences(self.scores(tag, photos), column.line)
        return replace(column, confidences=confidences)


def _moves(changes: FloatArray, whitened: FloatArray) -> FloatArray:
    return changes @ whitened.T


def _find(photos: IntArray, among: IntArray) -> tuple[IntArray, BoolArray]:
    """Return where each photo stands in an ascending list, and whether it is there at all."""
    places = np.searchsorted(among, photos)
    return places, np.append(among, -1)[places] == photos
