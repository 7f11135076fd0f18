"""Running the papers' protocols: cross-validation, learning curves, a fixed split, and sweeps."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.errors import AnnotoolError
from annotool.evaluation import variants
from annotool.models import protocols, splits
from annotool.models.base import TagModel
from annotool.models.protocols import Measures, Task
from annotool.progress import Report, silent
from annotool.terms import Verdict

PAPER_GRID = "1e-4,1e-2,1,1e2,1e4"


@dataclass(frozen=True)
class Protocol:
    """One way to divide the photos, in rounds. The splits of a round are measured as one."""

    name: str
    rounds: Sequence[Sequence[splits.Split]]

    @property
    def tagged(self) -> float:
        """How many photos a model learns from."""
        return float(np.mean([len(split.train) for each in self.rounds for split in each]))


@dataclass(frozen=True)
class Entrant:
    """A model as the user named it and, in a sweep, the setting that differs and its value."""

    name: str
    model: TagModel
    setting: str = ""
    value: str = ""


@dataclass(frozen=True)
class Result:
    """An entrant's measures in each round of a protocol, and its mean α."""

    entrant: Entrant
    protocol: Protocol
    rounds: Sequence[Measures]
    alpha: FloatArray


def entrants(models: Sequence[str], sweeps: Sequence[str] = ()) -> list[Entrant]:
    """Return the named models, and then their variations for each sweep, `mu` or `mu=0.1,1`."""
    plain = [Entrant(name, variants.model_named(name)) for name in dict.fromkeys(models)]
    swept = []
    for sweep in sweeps:
        setting, _, values = sweep.partition("=")
        # If no model has the setting, the first one says so.
        having = [each for each in plain if setting in variants.settings_of(each.model)] or plain
        swept += [
            Entrant(each.name, variants.with_setting(each.model, setting, value), setting, value)
            for each in having
            for value in (values or PAPER_GRID).split(",")
        ]
    return plain + swept


def choose_protocols(
    task: Task,
    sizes: Sequence[int] = (),
    per_tag: Sequence[int] = (),
    test: IntArray | None = None,
    repeats: int = 5,
    seed: int = 0,
) -> list[Protocol]:
    """Return a protocol for each size, or else the fixed split, or else cross-validation.

    sizes, per_tag: how many photos to learn from, in all or for each tag.
    test: the photos to measure on, which are never learned from.
    repeats: how many random samples of each size, or how many folds.
    """
    labels, groups = task.labels.copy(), task.geometry.groups
    if not (labels == Verdict.YES).any():
        raise AnnotoolError("There is nothing to evaluate, because no photo has a tag.")
    if test is not None:
        labels[test] = Verdict.UNKNOWN

    def finished(split: splits.Split) -> splits.Split:
        if test is not None:
            return splits.Split(split.train, test)
        # The twin of a training photo would be right for the wrong reason.
        return splits.Split(
            split.train, split.test[~np.isin(groups[split.test], groups[split.train])]
        )

    available = splits.labelled_rows(labels)
    if max(sizes, default=0) > len(available) - (test is None):
        raise AnnotoolError(
            f"{max(sizes):,} tagged photos cannot be drawn from {len(available):,} labelled ones."
        )
    samples = [(f"{size} tagged", splits.random_split, size) for size in sorted(sizes)]
    samples += [(f"{size} per tag", splits.per_tag_split, size) for size in sorted(per_tag)]
    if samples:
        return [
            Protocol(name, [[finished(draw(labels, size, seed + n))] for n in range(repeats)])
            for name, draw, size in samples
        ]
    if test is not None:
        return [Protocol(f"{len(test)} held out", [[splits.Split(available, test)]])]
    folds = splits.group_folds(labels, groups, max(repeats, 2), seed)
    return [Protocol(f"{len(folds)} folds", [folds])]


def run(
    task: Task, entered: Sequence[Entrant], chosen: Sequence[Protocol], report: Report = silent
) -> list[Result]:
    """Measure each entrant under each protocol."""
    total = len(entered) * sum(len(each) for protocol in chosen for each in protocol.rounds)
    results, done = [], 0
    for protocol, entrant in product(chosen, entered):
        rounds, alphas = [], []
        for each in protocol.rounds:
            part = protocols.as_part(report, "Evaluating", done, total)
            measures, alpha = protocols.measure_splits(entrant.model, task, each, part)
            if np.isnan(measures.mean_average_precision):
                raise AnnotoolError(
                    f"With {protocol.name}, no tag has a yes to learn from and both a yes and a no "
                    "to be measured on."
                )
            rounds.append(measures)
            alphas.append(alpha)
            done += len(each)
        results.append(Result(entrant, protocol, rounds, np.mean(alphas, axis=0)))
    return results
