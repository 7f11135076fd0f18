"""Every tag's present confidences: the full fit, plus the decisions since, plus hints."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.models.blocks import blocks
from annotool.models.calibration import Calibration
from annotool.models.columns import Baseline, Column
from annotool.models.hints import Hints
from annotool.models.labels import Labels
from annotool.models.names import Name
from annotool.models.quick import TAGS_AT_ONCE, QuickModel
from annotool.models.results import HeldOut, Refined
from annotool.models.thresholds import best_threshold, has_enough_labels, opening_threshold
from annotool.progress import Report, silent

STAGE = "Working out confidences"
WEAKEST_LOOK_ALIKE = 0.08
"""However few suggestions a new tag has, a score below this is not one."""
WEAKEST_NAME = 0.02


@dataclass(frozen=True)
class Scoreboard:
    """An immutable value: taking in labels gives a new one that shares the untouched columns.

    photos: the labelled photos of the full fit. slack: see `Limits`.
    """

    quick: QuickModel
    calibration: Calibration
    hints: Hints
    photos: IntArray
    slack: float
    columns: tuple[Column, ...] = ()

    @classmethod
    def of(
        cls,
        quick: QuickModel,
        hints: Hints,
        labels: Labels,
        refined: Refined,
        names: list[Name | None],
        slack: float,
        report: Report,
    ) -> Self:
        """Return the board of a full fit."""
        calibration, lines = Calibration.learn(labels, refined.held_out, report)
        board = cls(quick, calibration, hints, labels.photos, slack)
        small, columns = quick.learn(labels, names, report), []
        for tags in blocks(len(lines), 5_000 * len(labels.photos), report, STAGE):
            baselines = [
                Baseline(
                    scores=refined.scores[tag],
                    name=names[tag],
                    slope=float(small.slopes[tag]),
                    coefficients=small.coefficients[tag],
                    observed=labels.observed[tag],
                    held_out=refined.held_out[tag],
                    surplus=refined.held_out[tag] - small.held_out[tag],
                    line=lines[tag],
                )
                for tag in range(tags.start, tags.stop)
            ]
            now = names[tags], small.slopes[tags], np.zeros_like(small.coefficients[tags])
            columns += board._columns(labels.of_tags(tags), refined.held_out[tags], baselines, *now)
        for tag, column in enumerate(columns):
            report(STAGE, tag, len(columns))
            columns[tag] = board._published(tag, column, refined.scores[tag].copy())
        return replace(board, columns=tuple(columns))

    def updated(self, tags: Sequence[int], labels: Labels, names: list[Name | None]) -> Self:
        """Return the board with these tags' present labels. New tags follow the old in order."""
        baselines = [self._baseline(tag) for tag in tags]
        steady = np.array([baseline.slope for baseline in baselines], np.float32)
        expected, surplus, is_new = self._expectations(baselines, labels.photos)
        # A new label teaches only as far as it surprises the full fit, not the quick model.
        small = self.quick.learn(
            labels, names, silent, steady, surplus * (is_new & labels.observed)
        )
        changes = small.coefficients - np.array([baseline.coefficients for baseline in baselines])
        board = replace(self, hints=self.hints.updated(tags, labels, expected))
        held_out = small.held_out + surplus
        changed = self._columns(labels, held_out, baselines, names, small.slopes, changes)
        columns, due = list(self.columns), []
        for row, (tag, column) in enumerate(zip(tags, changed, strict=True)):
            if len(tags) > TAGS_AT_ONCE and self._has_hardly_moved(tag, column):
                old = columns[tag]
                columns[tag] = replace(
                    column, confidences=old.confidences, threshold=old.threshold, shown=old.shown
                )
            else:
                due.append(row)
        for row, scores in zip(due, self.quick.moves(changes[due]), strict=True):
            tag, column = tags[row], changed[row]
            scores += column.baseline.scores
            if column.name is not column.baseline.name or column.slope != column.baseline.slope:
                scores += column.name_change(slice(None))
            columns[tag : tag + 1] = [board._published(tag, column, scores)]
        board = replace(board, columns=tuple(columns))
        informed, photos = board.hints.moved(self.hints, tags)
        for tag, column in board._hinted(
            np.setdiff1d(informed, [tags[row] for row in due]), photos
        ):
            columns[tag] = column
        return replace(board, columns=tuple(columns))

    def _has_hardly_moved(self, tag: int, column: Column) -> bool:
        if not (self.slack and tag < len(self.columns)):
            return False
        return column.drift(self.columns[tag], self.quick.reach) < self.slack

    def recent(self, tag: int, photos: IntArray | slice) -> FloatArray:
        """Return what the decisions since the full fit add to some photos' scores."""
        column = self.columns[tag]
        return self.quick.ridge.whitened[photos] @ column.change + column.name_change(photos)

    def scores(self, tag: int) -> FloatArray:
        """Return all photos' present scores."""
        scores = self.columns[tag].baseline.scores + self.recent(tag, slice(None))
        self.hints.add_to(tag, scores)
        return scores

    def _baseline(self, tag: int) -> Baseline:
        if tag < len(self.columns):
            return self.columns[tag].baseline
        sizes = *self.quick.ridge.whitened.shape, len(self.photos)
        scores, coefficients, held_out = (np.zeros(size, np.float32) for size in sizes)
        line = self.calibration.pooled[:, 0]
        return Baseline(scores, None, 0.0, coefficients, held_out > 0, held_out, held_out, line)

    def _expectations(
        self, baselines: list[Baseline], photos: IntArray
    ) -> tuple[FloatArray, FloatArray, BoolArray]:
        """Return the full fit's held-out scores, their surplus, and the pairs it had no label for.

        For a photo that the fit knew nothing of, its plain score is a held-out one.
        """
        was_fitted = np.isin(photos, self.photos, kind="table")
        fresh = photos[~was_fitted]
        features = self.quick.ridge.whitened[fresh]
        expected, surplus = np.empty((2, len(baselines), len(photos)), np.float32)
        expected[:, was_fitted] = [baseline.held_out for baseline in baselines]
        surplus[:, was_fitted] = [baseline.surplus for baseline in baselines]
        expected[:, ~was_fitted] = [baseline.scores[fresh] for baseline in baselines]
        surplus[:, ~was_fitted] = expected[:, ~was_fitted] - [
            features @ b.coefficients + (np.float32(b.slope) * b.name.fits[fresh] if b.name else 0)
            for b in baselines
        ]
        is_new = np.ones(surplus.shape, bool)
        is_new[:, was_fitted] = [~baseline.observed for baseline in baselines]
        return expected, surplus, is_new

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
        columns = []
        for row, decided in enumerate(labels.decided):
            confidences = self.calibration.confidences(held_out[row][decided], lines[row])
            column = Column(
                baseline=baselines[row],
                name=names[row],
                slope=float(slopes[row]),
                change=changes[row],
                line=lines[row],
                held_out=HeldOut(labels.photos[decided], labels.yes[row][decided], confidences),
                is_calibrated=bool(enough[row]),
                confidences=confidences[:0],
                shown=(changes[row], lines[row]),
            )
            columns.append(column)
        return columns

    def _published(self, tag: int, column: Column, scores: FloatArray) -> Column:
        """Return the column with its confidences and threshold. The scores are overwritten."""
        self.hints.add_to(tag, scores)
        confidences = self.calibration.confidences(scores, column.line)
        if not (column.held_out.yes.any() or (column.name and column.slope > WEAKEST_NAME)):
            threshold = np.inf
        elif column.is_calibrated:
            threshold = best_threshold(confidences)
        else:
            floor = self.calibration.confidences(np.array([WEAKEST_LOOK_ALIKE]), column.line)[0]
            threshold = max(opening_threshold(confidences, column.held_out), float(floor))
        return replace(column, confidences=confidences, threshold=threshold)

    def _hinted(self, tags: IntArray, photos: IntArray) -> Iterator[tuple[int, Column]]:
        """Yield the columns of tags whose hints on some photos have changed."""
        if not (len(tags) and len(photos)):
            return
        for tag, hints in zip(tags.tolist(), self.hints.totals(tags, photos), strict=True):
            column, decided = self.columns[tag], self.hints.decided[tag]
            is_open = decided.searchsorted(photos) == decided.searchsorted(photos, "right")
            if is_open.any():
                scores = column.baseline.scores[photos] + self.recent(tag, photos) + hints
                confidences = column.confidences.copy()
                confidences[photos[is_open]] = self.calibration.confidences(
                    scores[is_open], column.line
                )
                yield tag, replace(column, confidences=confidences)
