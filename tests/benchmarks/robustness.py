"""On mirflickr3k: useless and rescaled views, honest confidences, and planted mistakes."""

from dataclasses import asdict, replace
from functools import partial

import numpy as np

from annotool.evaluation.variants import model_named
from annotool.models import metrics
from annotool.models.inspection.label_errors import find_label_errors
from annotool.models.splits import random_split
from annotool.terms import Verdict
from tests.benchmarks.datasets import photo_set
from tests.benchmarks.results import print_table
from tests.benchmarks.trials import OURS, fitted, mean_of, task_of

NOISE_WIDTHS = (8, 32, 128, 384, 768)


def views(trials):
    plain = photo_set(trials.data, "mirflickr3k")
    rng = np.random.default_rng(0)
    noise = [rng.standard_normal((len(plain.labels), width), np.float32) for width in NOISE_WIDTHS]
    noisy = replace(plain, views=plain.views + noise)
    rescaled = replace(plain, views=[plain.views[0] * 1000, plain.views[1] / 777])

    def measure(method, seed):
        split = random_split(plain.labels, 200, seed)
        models = [fitted(method, dataset, split) for dataset in (plain, noisy, rescaled)]
        confidences = [model.predict_proba()[split.test] for model in models]
        maps = [metrics.mean_average_precision(plain.labels[split.test], c) for c in confidences]
        return {
            "mAP lost to noise": 100 * (maps[0] - maps[1]),
            "α of the noise": float(models[1].alpha_[2:].sum()),
            "mAP moved by rescaling": 100 * abs(maps[0] - maps[2]),
            "largest change of a confidence": float(np.abs(confidences[0] - confidences[2]).max()),
        }

    results = {name: trials.over_splits(name, "views", partial(measure, name)) for name in OURS}
    keys = list(results[OURS[0]][0])
    print_table(
        "Five views of noise, and rescaled views, at 200 tagged",
        ["model", *keys],
        [[name, *(f"{mean_of(results[name], key):.3f}" for key in keys)] for name in OURS],
    )


def calibration(trials):
    dataset = photo_set(trials.data, "mirflickr3k")

    def measure(method, seed):
        split = random_split(dataset.labels, 200, seed)
        model, shown = fitted(method, dataset, split), split.shown(dataset.labels)
        truth = np.where(shown == Verdict.UNKNOWN, dataset.labels, Verdict.UNKNOWN)
        return list(map(asdict, metrics.calibration_bands(truth, model.predict_proba())))

    rows = []
    for method in OURS:
        results = trials.over_splits(method, "bands 200 tagged", partial(measure, method))
        rows.append([method, "200 tagged", *map(_band_cell, zip(*results, strict=True))])
    print_table(
        "Mean confidence shown / share that is right, in each band",
        ["model", "labels from", "0.5 to 0.7", "0.7 to 0.9", "above 0.9"],
        rows,
    )


def _band_cell(bands):
    filled = [band for band in bands if band["count"]]
    if not filled:
        return "none"
    counts = [band["count"] for band in filled]
    shown, right = (
        np.average([b[k] for b in filled], weights=counts) for k in ("confidence", "right")
    )
    return f"{shown:.2f} / {right:.2f}"


def planted_mistakes(trials):
    dataset = photo_set(trials.data, "mirflickr3k")

    def measure(method, seed):
        shown = moved_yeses(dataset.labels, seed)
        model = model_named(method).fit(task_of(dataset).geometry, shown)
        first = find_label_errors(model.held_out_, model.confidences_)[:50]
        return int(np.sum(first.yes != dataset.labels[first.photos, first.tags]))

    print_table(
        "Planted mistakes among the first 50 of Check my tags, in each split",
        ["model", "planted"],
        [[name, trials.over_splits(name, "planted", partial(measure, name))] for name in OURS],
    )


def moved_yeses(labels, seed):
    """Return 1,000 photos' labels, with 5% of the yeses moved to photos that lack the tag."""
    rng, split = np.random.default_rng(seed), random_split(labels, 1000, seed)
    shown = split.shown(labels)
    yeses = np.argwhere(shown == Verdict.YES)
    for photo, tag in rng.choice(yeses, len(yeses) // 20, replace=False):
        lacking = (shown[:, tag] == Verdict.NO) & (labels[:, tag] == Verdict.NO)
        shown[rng.choice(np.flatnonzero(lacking)), tag] = Verdict.YES
        shown[photo, tag] = Verdict.NO
    return shown
