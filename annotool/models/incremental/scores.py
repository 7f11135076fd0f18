"""Every tag's present scores: those of the last full fit, and the decisions since.

A small linear model is fitted to the labels of the full fit and again to the present ones, and the
difference is added. So errors never pile up, and an undone decision leaves no trace:

    score = base + Φ · change of coefficients + slope · name + Σ known-tag slope · residual

Only `base` and the names are kept for all photos. Confidences are worked out when asked for.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csc_array

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.models import tuning
from annotool.models.calibration import thresholds
from annotool.models.calibration.platt import Calibration, HeldOut, confidences_of
from annotool.models.context.known_tags import held_out_residuals
from annotool.models.kernel_ridge import Kernel
from annotool.models.labels import TrainingLabels
from annotool.models.numerics.blocks import StageReport, blocks, quiet
from annotool.models.numerics.ridge import WeightedRidge
from annotool.models.text_prior.names import NamePrior, zero_shot_scores
from annotool.models.text_prior.slopes import Regression, SlopePrior, regress

CACHED_NUMBERS = 10_000_000


def update_features(kernel: Kernel, z: FloatArray, g: FloatArray) -> FloatArray:
    """Return Φ: rows whose products are the linear part of the fitting model's kernel."""
    features = np.full((len(z), z.shape[1] + g.shape[1] + 1), tuning.INTERCEPT**0.5, np.float32)
    np.multiply(z, (0.8 * kernel.broad + 0.3 * kernel.sharp) ** 0.5, out=features[:, : z.shape[1]])
    np.multiply(g, kernel.graph**0.5, out=features[:, z.shape[1] : -1])
    return features


@dataclass(frozen=True)
class FittedTag:
    """What the full fit left of one tag.

    base: shape (photos,): its scores, less the linear model's term for the name.
    coefficients: the linear model's.
    held_out_offsets: for the fit's labelled photos, its held-out scores less the linear model's.
        It is NaN where the tag had no label.
    """

    base: FloatArray
    coefficients: FloatArray
    held_out_offsets: FloatArray


@dataclass(frozen=True)
class TagState:
    """One tag as it stands.

    change, name, slope: the linear model's coefficients less those of the full fit, and its name.
    platt: the tag's calibration.
    residuals: the photos whose verdicts inform other tags, and their held-out residuals.
    """

    fitted: FittedTag
    change: FloatArray
    name: NamePrior | None
    slope: float
    platt: FloatArray
    held_out: HeldOut
    residuals: tuple[IntArray, FloatArray]
    is_calibrated: bool
    threshold: float = np.inf


@dataclass(frozen=True, eq=False)
class IncrementalScores(Sequence[FloatArray]):
    """An unchanging value, which also reads as a list of each tag's confidences for all photos.

    features: Φ, for all photos. ridge, noise, slope_prior: the linear model.
    photos: the labelled photos of the full fit. finished: those with every tag decided.
    known_tags: see `known_tag_slopes`. is_partly_tagged: the photos that those may apply to.
    """

    features: FloatArray
    ridge: WeightedRidge
    noise: float
    slope_prior: SlopePrior | None
    calibration: Calibration
    photos: IntArray
    finished: IntArray
    known_tags: csc_array
    is_partly_tagged: BoolArray
    tags: tuple[TagState, ...] = ()
    _cache: dict[int, FloatArray] = field(default_factory=dict)

    @classmethod
    def empty(cls, features: FloatArray, labels: TrainingLabels, kernel: Kernel) -> Self:
        """Return the linear model's system for these labels, as yet with no tag."""
        # What the linear model cannot express of the kernel is noise to it.
        noise = kernel.noise + (kernel.broad + kernel.sharp) / 4
        ridge = WeightedRidge.of(features[labels.photos], labels.weights / noise, quiet)
        calibration = Calibration(np.reshape(tuning.PLATT, (2, 2)))
        finished = labels.photos[labels.decided.all(axis=1)]
        no_known_tags = csc_array((0, 0), dtype=np.float32), np.zeros(len(features), bool)
        return cls(
            features, ridge, noise, None, calibration, labels.photos, finished, *no_known_tags
        )

    def after_fit(
        self,
        labels: TrainingLabels,
        names: list[NamePrior | None],
        scores: FloatArray,
        held_out: FloatArray,
        known_tags: csc_array,
        report: StageReport,
    ) -> Self:
        """Take in a full fit's scores, which are overwritten, and its held-out scores."""
        zero_shot = zero_shot_scores(names, labels.photos)
        linear = regress(self.ridge, self.noise, labels, labels.targets, zero_shot, None, report)
        held_out_offsets = np.where(labels.observed, held_out - linear.held_out, np.nan)
        for tag, name in enumerate(names):
            if name:
                scores[:, tag] -= linear.slopes[tag] * name.zero_shot
        fitted = list(map(FittedTag, scores.T, linear.coefficients.T, held_out_offsets.T))
        calibration = Calibration.fit(labels, held_out)
        new = replace(
            self, slope_prior=linear.prior, calibration=calibration, known_tags=known_tags
        )
        return new._with(range(len(names)), labels, names, fitted, linear, held_out, report)

    def updated(
        self,
        tags: Sequence[int],
        labels: TrainingLabels,
        names: list[NamePrior | None],
        report: StageReport = quiet,
    ) -> Self:
        """Take in some tags' present labels, whose first photos are `photos`."""
        if not len(tags):
            return self
        sizes = *self.features.shape, len(self.photos)
        zeros = (np.broadcast_to(np.float32(0), size) for size in sizes)
        blank = FittedTag(*zeros)
        fitted = [self.tags[tag].fitted if tag < len(self) else blank for tag in tags]
        features, old = self.features[labels.photos], slice(len(self.photos))
        # A new label's target is its residual under the full fit, not under the linear model.
        offsets = np.array([each.base[labels.photos] for each in fitted], np.float32).T
        offsets -= features @ np.array([each.coefficients for each in fitted]).T
        held_out_offsets = np.array([each.held_out_offsets for each in fitted]).T
        is_new = labels.observed.copy()
        is_new[old] &= np.isnan(held_out_offsets)
        offsets *= is_new
        ridge, zero_shot = (
            self.ridge.extended(features[old.stop :]),
            zero_shot_scores(names, labels.photos),
        )
        targets = labels.targets - offsets
        linear = regress(ridge, self.noise, labels, targets, zero_shot, self.slope_prior, report)
        held_out = linear.held_out + offsets
        held_out[old] += np.nan_to_num(held_out_offsets)
        return self._with(tags, labels, names, fitted, linear, held_out, report)

    def _with(
        self,
        tags: Sequence[int],
        labels: TrainingLabels,
        names: list[NamePrior | None],
        fitted: list[FittedTag],
        linear: Regression,
        held_out: FloatArray,
        report: StageReport,
    ) -> Self:
        """Return the scores with these tags calibrated afresh, and given thresholds."""
        platt = self.calibration.platt_parameters(labels, held_out, report)
        enough, states = thresholds.has_enough_labels(labels), list(self.tags)
        order, is_open = np.argsort(labels.photos), ~np.isin(labels.photos, self.finished)
        for place, tag in enumerate(tags):
            rows = order[labels.decided[order, place]]
            photos, yes, scores = (
                labels.photos[rows],
                labels.yes[rows, place],
                held_out[rows, place],
            )
            state = TagState(
                fitted[place],
                linear.coefficients[:, place] - fitted[place].coefficients,
                names[place],
                float(linear.slopes[place]),
                platt[place],
                HeldOut(photos, yes, confidences_of(scores, platt[place])),
                (photos[is_open[rows]], held_out_residuals(yes, scores)[is_open[rows]]),
                bool(enough[place]),
            )
            states[tag : tag + 1] = [state]
        stale = {*tags, *self.informed_by(tags)}
        cache = {tag: column for tag, column in self._cache.copy().items() if tag not in stale}
        is_partly_tagged = self.is_partly_tagged.copy()
        is_partly_tagged[labels.photos[is_open & labels.decided.any(axis=1)]] = True
        new = replace(self, tags=tuple(states), is_partly_tagged=is_partly_tagged, _cache=cache)
        for tag, confidences in zip(tags, new.columns(tags, report), strict=True):
            states[tag] = replace(states[tag], threshold=_threshold(states[tag], confidences))
        return replace(new, tags=tuple(states))

    def informed_by(self, tags: Sequence[int]) -> list[int]:
        """Return the tags whose scores depend on the verdicts of any of these."""
        known = [tag for tag in tags if tag < self.known_tags.shape[0]]
        return np.unique(self.known_tags[known].tocoo().col).tolist()  # type: ignore[no-any-return]

    def __len__(self) -> int:
        return len(self.tags)

    def __iter__(self) -> Iterator[FloatArray]:
        return self.columns(range(len(self)))

    def __getitem__(self, tag: Any) -> Any:
        tags = range(len(self))[tag]
        return list(self.columns(tags)) if isinstance(tags, range) else next(self.columns([tags]))

    def columns(self, tags: Sequence[int], report: StageReport = quiet) -> Iterator[FloatArray]:
        """Yield the tags' confidences for all photos. The latest few are kept."""
        for part in blocks(len(tags), 1_000 * len(self.features), report):
            found = {tag: self._cache.get(tag) for tag in tags[part]}
            if lacking := [tag for tag, column in found.items() if column is None]:
                for tag, scores in zip(lacking, self.scores(slice(None), lacking).T, strict=True):
                    found[tag] = self._cache[tag] = confidences_of(scores, self.tags[tag].platt)
            for tag in list(self._cache)[: -CACHED_NUMBERS // len(self.features)]:
                self._cache.pop(tag, None)
            yield from (column for column in found.values() if column is not None)

    def at(self, photos: IntArray | slice, tags: Sequence[int] | None = None) -> FloatArray:
        """Return the confidences (photos, tags) of some photos, by default for all tags."""
        tags = range(len(self)) if tags is None else tags
        return self.calibrated(self.scores(photos, tags), tags)

    def calibrated(self, scores: FloatArray, tags: Sequence[int]) -> FloatArray:
        """Return the confidences for scores (photos, tags)."""
        return confidences_of(scores, np.reshape([self.tags[tag].platt for tag in tags], (-1, 2)))

    def scores(self, photos: IntArray | slice, tags: Sequence[int]) -> FloatArray:
        """Return shape (photos, tags)."""
        features, states = self.features[photos], [self.tags[tag] for tag in tags]
        by_tag = np.array([state.fitted.base[photos] for state in states], np.float32)
        by_tag = by_tag.reshape(len(states), len(features))
        changes = np.array([state.change for state in states]).reshape(-1, features.shape[1])
        if len(moved := np.flatnonzero(changes.any(axis=1))):
            by_tag[moved] += changes[moved] @ features.T
        if named := [(place, s.slope, s.name) for place, s in enumerate(states) if s.name]:
            places, slopes_of_names, names = map(list, zip(*named, strict=True))
            zero_shot = np.array([name.zero_shot[photos] for name in names], np.float32)
            by_tag[places] += np.array(slopes_of_names, np.float32)[:, None] * zero_shot
        scores = by_tag.T
        if self.is_partly_tagged[photos].any():
            self._add_known_tags(scores, photos, np.array(tags, int))
        return scores

    def _add_known_tags(self, scores: FloatArray, photos: IntArray | slice, tags: IntArray) -> None:
        if not len(known := np.flatnonzero(tags < self.known_tags.shape[1])):
            return
        own = tags[known]
        slopes: Any = self.known_tags[:, own]
        residuals = self.residual_matrix(photos, {*own.tolist(), *slopes.indices.tolist()})
        terms, decided = (residuals @ slopes).tocoo(), residuals[:, own].tocoo()
        # The other tags inform only the pairs that are undecided.
        kept = scores[decided.row, known[decided.col]]
        scores[terms.row, known[terms.col]] += terms.data
        scores[decided.row, known[decided.col]] = kept

    def residual_matrix(self, photos: IntArray | slice, tags: set[int]) -> csc_array:
        """Return shape (photos, tags of the full fit), with entries for these tags' verdicts."""
        shape, order = (len(self.features), self.known_tags.shape[0]), sorted(tags)
        rows, values = zip(*(self.tags[tag].residuals for tag in order), strict=True)
        sizes = np.zeros(shape[1] + 1, int)
        sizes[1:][order] = [len(each) for each in rows]
        parts: Any = np.concatenate(values), np.concatenate(rows), sizes.cumsum()
        return csc_array(parts, shape)[photos]


def _threshold(state: TagState, confidences: FloatArray) -> float:
    if not (state.held_out.yes.any() or (state.name and state.slope > tuning.WEAKEST_NAME)):
        return np.inf
    if state.is_calibrated:
        return thresholds.best_threshold(confidences)
    floor = confidences_of(np.array([tuning.WEAKEST_LOOK_ALIKE]), state.platt)[0]
    return max(thresholds.opening_threshold(confidences, state.held_out), float(floor))
