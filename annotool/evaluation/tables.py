"""An evaluation's results as tables. Measures are percentages, and means over the rounds."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from annotool.arrays import FloatArray
from annotool.evaluation.running import Result
from annotool.evaluation.subjects import Subject
from annotool.models.metrics import RECALL_LEVELS, defined_mean
from annotool.spreadsheets import guard
from annotool.user_files import create_text

_WHO = ("model", "protocol")


@dataclass(frozen=True)
class ResultTable:
    header: Sequence[str]
    rows: Sequence[Sequence[str | int | float]]

    def as_text(self) -> str:
        """Return the table in aligned columns."""
        lines = [self.header, *([_text(cell, 1) or "-" for cell in row] for row in self.rows)]
        columns = [
            [cell.ljust(width) if isinstance(first, str) else cell.rjust(width) for cell in column]
            for first, column in zip(self.rows[0], zip(*lines, strict=True), strict=True)
            for width in [max(map(len, column))]
        ]
        return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))

    def save(self, path: Path) -> None:
        with create_text(path) as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(self.header)
            writer.writerows([guard(_text(cell, 3)) for cell in row] for row in self.rows)


def tabulate(subject: Subject, results: Sequence[Result]) -> dict[str, ResultTable]:
    """Return the tables that have rows, by name."""
    plain = [result for result in results if not result.entrant.setting]
    tables = {
        "summary": ResultTable(
            (*_WHO, "mAP", "sd", "mean F", "P@5", "R@5", "F1@5", "N+"), list(map(_summary, plain))
        ),
        "sweeps": ResultTable(
            (*_WHO, "setting", "value", "mAP", "sd"),
            [
                (*_who(each), each.entrant.setting, each.entrant.value, *mean_and_spread(each))
                for each in results
                if each.entrant.setting
            ],
        ),
        "weights": ResultTable(
            (*_WHO, *(f"α {view}" for view in subject.views)),
            [(*_who(each), *(100 * each.alpha).tolist()) for each in plain],
        ),
        "calibration": ResultTable(
            (*_WHO, "confidence", "pairs", "mean shown", "right"),
            [row for each in plain for row in _bands(each)],
        ),
        "tags": ResultTable(
            (*_WHO, "tag", "AP", "F"),
            [row for each in plain for row in _rows(each, subject.tags, *by_tag(each))],
        ),
        "precision-recall": ResultTable(
            (*_WHO, "recall", "precision"),
            [row for each in plain for row in _rows(each, 100 * RECALL_LEVELS, mean_curve(each))],
        ),
    }
    return {name: table for name, table in tables.items() if table.rows}


def mean_and_spread(result: Result) -> tuple[float, float]:
    """Return mAP, and its standard deviation over the rounds."""
    values = [100 * each.mean_average_precision for each in result.rounds]
    return float(np.mean(values)), float(np.std(values, ddof=1)) if len(values) > 1 else np.nan


def by_tag(result: Result) -> tuple[FloatArray, FloatArray]:
    """Return each tag's average precision and F score."""
    return (
        _percent([each.average_precisions for each in result.rounds]),
        _percent([each.f_scores for each in result.rounds]),
    )


def mean_curve(result: Result) -> FloatArray:
    """Return the mean precision over tags at each of `RECALL_LEVELS`."""
    return _percent([curve for each in result.rounds for curve in each.curves])


def _percent(rows: Sequence[FloatArray]) -> FloatArray:
    return np.array([100 * defined_mean(column) for column in np.transpose(rows)])


def _who(result: Result) -> tuple[str, str]:
    return result.entrant.name, result.protocol.name


def _rows(
    result: Result, keys: Iterable[str | float], *columns: FloatArray
) -> list[tuple[str | float, ...]]:
    return [
        (*_who(result), *cells) for cells in zip(keys, *(c.tolist() for c in columns), strict=True)
    ]


def _summary(result: Result) -> tuple[str | float, ...]:
    shares = [
        np.array([defined_mean(each.f_scores), each.top.precision, each.top.recall, each.top.f1])
        for each in result.rounds
    ]
    recalled = round(np.mean([each.top.recalled for each in result.rounds]))
    return *_who(result), *mean_and_spread(result), *_percent(shares).tolist(), recalled


def _bands(result: Result) -> Iterable[tuple[str | float, ...]]:
    for bands in zip(*(each.bands for each in result.rounds), strict=True):
        if pairs := sum(band.count for band in bands):
            shown = sum(band.count * band.confidence for band in bands if band.count) / pairs
            right = sum(band.count * band.right for band in bands if band.count) / pairs
            span = f"{100 * bands[0].low:g} to {100 * bands[0].high:g}"
            yield *_who(result), span, pairs, 100 * shown, 100 * right


def _text(cell: str | int | float, decimals: int) -> str:
    if isinstance(cell, float):
        return "" if np.isnan(cell) else f"{cell:.{decimals}f}"
    return str(cell)
