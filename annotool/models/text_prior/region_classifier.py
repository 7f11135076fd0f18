"""Learning what a tag looks like in regions: multiple-instance logistic regression.

    log-odds = a + b·thing + c·(scene − thing) + w·u

thing, scene: the photo's standardised match with the tag's direction, by its best regions and by
all of it. So c is how the labels decide which kind the tag is. u: the regions that match best.
The coefficients have Gaussian priors, and are found in the dual (Rasmussen and Williams, "Gaussian
Processes for Machine Learning", section 3.4), which also gives held-out log-odds.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.models import tuning
from annotool.models.calibration.platt import logistic_posterior
from annotool.models.labels import TrainingLabels
from annotool.models.numerics.blocks import StageReport, blocks
from annotool.models.problem import BaseScores
from annotool.models.text_prior.matching import AS_SCENE, AS_THING, Matches, RegionIndex

MOST_EXAMPLES = 320
NEWTON_STEPS = 4
LEAST_TRUST = 0.2


@dataclass(frozen=True)
class RegionTerm:
    """What regions add to one tag's scores (photos,), and the direction (d,) that it is seen in."""

    added: FloatArray
    direction: FloatArray


def add_region_terms(
    base: BaseScores,
    matches: Matches,
    labels: TrainingLabels,
    trust: FloatArray,
    report: StageReport,
) -> dict[int, RegionTerm]:
    """Move the base scores of each tag that has a yes towards its classifier's chances, in place.

    trust: for each tag, the chance that its direction means something.
    """
    index, count, terms = matches.index, len(base.scores), {}
    is_encoded = index.has(labels.photos)
    yeses = labels.yes[is_encoded].sum(axis=0)
    trust = trust * (trust > LEAST_TRUST) * matches.directions.any(axis=1)
    shares = tuning.REGION_SHARE * trust
    tags = np.flatnonzero(yeses * trust * (index.regions.count > 1))
    for part in blocks(len(tags), 100 * count, report):
        classifiers: dict[int, _Classifier] = {}
        for tag in tags[part].tolist():
            report(part.start + len(classifiers), len(tags))
            classifiers[tag] = _Classifier.fit(matches, labels, is_encoded, tag)
        columns = index.columns(np.array([each.query for each in classifiers.values()]), report)
        for (tag, classifier), column in zip(classifiers.items(), columns, strict=True):
            odds = column[:count] + classifier.intercept
            if (named := matches.mentions.get(tag)) is not None:
                odds[named] += _mention_odds(labels, tag, named, odds, classifier.leaving_out)
            held_out = odds[labels.photos] + classifier.leaving_out
            added = np.nan_to_num(shares[tag] * (_scores(odds) - base.scores[:, tag]))
            base.scores[:, tag] += added
            moved = shares[tag] * (_scores(held_out) - base.held_out[:, tag])
            base.held_out[:, tag] += np.nan_to_num(moved)
            terms[tag] = RegionTerm(added.astype(np.float16), classifier.query[0])
    return terms


def _mention_odds(
    labels: TrainingLabels, tag: int, named: IntArray, odds: FloatArray, leaving_out: FloatArray
) -> float:
    """Return the log-odds that a mention adds, as the classifier does not see captions."""
    held_out = odds[labels.photos] + leaving_out
    rows = np.isin(labels.photos, named) & labels.observed[:, tag] & np.isfinite(held_out)
    design = np.column_stack([held_out[rows], np.ones(rows.sum())])
    prior = np.array([1, tuning.MENTION[0]]), np.array([1e-3, tuning.MENTION[1]])
    mode, _ = logistic_posterior(design, labels.yes[rows, tag], labels.weights[rows, tag], *prior)
    return max(float(mode[1]), 0)


def _scores(odds: FloatArray) -> FloatArray:
    """Return chances, tilted a little so that unlikely photos keep their order."""
    return np.asarray(expit(odds) + tuning.ODDS_TILT * (odds - tuning.REGION_PRIOR[0]))


@dataclass(frozen=True)
class _Classifier:
    """Log-odds are `RegionIndex.scan` of the query, plus the intercept.

    leaving_out: how each labelled photo's log-odds change when its label is hidden.
    """

    query: FloatArray
    intercept: float
    leaving_out: FloatArray

    @classmethod
    def fit(
        cls, matches: Matches, labels: TrainingLabels, usable: BoolArray, tag: int
    ) -> "_Classifier":
        index, direction = matches.index, matches.directions[tag]
        weights = labels.weights[:, tag] * usable
        weights[~labels.observed[:, tag]] *= tuning.REGION_BACKGROUND
        scores = matches.scores[:, tag]
        thing = (scores[labels.photos] - np.nanmean(scores)) / (np.nanstd(scores) + 1e-6)
        rows, weights = _examples(labels.yes[:, tag], weights, labels.groups, thing)
        photos, yes = labels.photos[rows], labels.yes[rows, tag]
        cause = np.concatenate([direction, photos, yes, weights], dtype=float)
        (solution,) = index.remembered(
            [cause], lambda _: _solve(index, direction, photos, yes, weights)[None]
        )
        query, (intercept,), changes = np.split(solution, np.cumsum([3 * len(direction), 1]))
        # Near-duplicates are left out together, as one of them stood for all.
        by_group = np.zeros(labels.groups.max() + 1, np.float32)
        by_group[labels.groups[rows]] = changes
        return cls(query.reshape(3, -1), float(intercept), by_group[labels.groups])


def _examples(
    yes: BoolArray, weights: FloatArray, groups: IntArray, thing: FloatArray
) -> tuple[IntArray, FloatArray]:
    """Return the rows to learn from, one for each group, and their weights.

    Of many, a sample is drawn that favours the surprising ones, and is weighted to make up for it.
    """
    rows = np.flatnonzero(weights)
    rows = rows[np.argsort(-weights[rows] - yes[rows], kind="stable")]
    rows = rows[np.unique(groups[rows], return_index=True)[1]]
    if len(rows) <= MOST_EXAMPLES:
        return rows, weights[rows]
    usual = np.average(yes[rows], weights=weights[rows]).clip(1e-3, 1 - 1e-3)
    expected = expit(logit(usual) + tuning.REGION_PRIOR[1] * (thing[rows] - thing[rows].mean()))
    sizes = weights[rows] * (np.abs(yes[rows] - expected) + 0.02)
    # Priority sampling (Duffield, Lund and Thorup, 2007).
    priorities = sizes / (1 - np.random.default_rng(0).random(len(rows)))
    *chosen, next_best = np.argsort(-priorities)[: MOST_EXAMPLES + 1]
    return rows[chosen], weights[rows[chosen]] * np.maximum(
        priorities[next_best] / sizes[chosen], 1
    )


def _solve(
    index: RegionIndex,
    direction: FloatArray,
    photos: IntArray,
    yes: BoolArray,
    weights: FloatArray,
) -> FloatArray:
    """Return the query, the intercept and the examples' held-out changes, end to end."""
    kinds = np.array([AS_THING, AS_SCENE]) * direction
    usual = index.scan(kinds, photos=index.some_photos(256))
    scales = 1 / (usual.std(axis=0) + 1e-3)
    kinds, centres = kinds * scales[:, None, None], usual.mean(axis=0) * scales
    kinds[1], centres[1] = kinds[1] - kinds[0], centres[1] - centres[0]
    u, some = index.attended(photos, direction), index.regions[photos]
    pooled = np.stack([u + index.centre, some.wholes(), some.means()], axis=1)
    named = np.tensordot(pooled, kinds, ((1, 2), (1, 2))) - centres

    a, b = tuning.REGION_PRIOR
    spreads = np.array(tuning.REGION_SPREADS)
    spreads[3] /= np.sqrt(np.mean(np.vecdot(u, u)) + 1e-9)
    prior = np.concatenate([spreads[:3], np.full(u.shape[1], spreads[3])]).astype(np.float32)
    features = np.column_stack([np.ones(len(u)), named, u]).astype(np.float32) * prior
    duals, changes = _laplace(features @ features.T, a + b * named[:, 0], yes, weights)
    (da, db, c), w = np.split(prior * (duals @ features), [3])

    query = np.tensordot([b + db, c], kinds, 1)
    query[0] += w
    intercept = a + da - np.dot([b + db, c], centres) - w @ index.centre
    return np.concatenate([query.ravel(), [intercept], changes]).astype(np.float32)


def _laplace(
    kernel: FloatArray, offsets: FloatArray, yes: BoolArray, weights: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the dual coefficients, and each example's held-out less its fitted log-odds."""
    fitted = np.where(yes, 1, np.minimum(offsets, 0)) - offsets
    for step in range(NEWTON_STEPS):
        chances = expit(offsets + fitted)
        curvature = np.maximum(chances * (1 - chances), 0.003)
        targets = fitted + (yes - chances) / curvature
        system = kernel + np.diag(1 / (curvature * weights))
        if step + 1 < NEWTON_STEPS:
            fitted = kernel @ np.linalg.solve(system, targets)
    inverse = np.linalg.inv(system)
    duals = inverse @ targets
    return duals, targets - duals / inverse.diagonal() - kernel @ duals
