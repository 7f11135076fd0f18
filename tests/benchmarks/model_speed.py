"""The models alone on large collections: what their approximations cost, and the largest fit.

python -m tests.benchmarks.model_speed DATA_FOLDER [--only approximations many-tags largest]
"""

import argparse
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from annotool.models import OptimalGraph, SemanticContext
from annotool.models.algebra import unit_rows
from annotool.models.embedding import Embedding
from annotool.models.limits import EXACT, Limits
from annotool.models.metrics import mean_average_precision
from annotool.models.neighbours import nearest, nearest_others
from annotool.progress import silent
from tests.benchmarks.large import Mixture
from tests.benchmarks.results import print_table

MODELS = {"OGL": OptimalGraph, "context": SemanticContext}
TAGGED = 2_000
UPDATES = 500


def first_tagged(truth, count):
    y = np.full(truth.shape, -1, np.int8, order="F")
    y[:count] = truth[:count]
    return y


def precision(model, truth, y):
    """Return the mAP on the undecided pairs of the last 5,000 photos."""
    last = slice(-5_000, None)
    confidences = np.column_stack([column[last] for column in model.confidences_])
    return 100 * mean_average_precision(np.where(y[last] < 0, truth[last], -1), confidences)


def approximations(data):
    """Give 10,000 photos the limits that 100,000 get, and compare with no limits at all."""
    mixture = Mixture(data, 10_000)
    views, truth = mixture.views(), mixture.labels()[1]
    limits, rows = Limits.for_size(100_000), []
    for name, estimator in MODELS.items():
        y, reviewed = first_tagged(truth, TAGGED), np.zeros(truth.shape, bool)
        model = estimator(limits=limits).fit(views, y)
        row = [name, precision(estimator(limits=EXACT).fit(views, y), truth, y)]
        row.append(precision(model, truth, y))
        # Four decisions in five answer a tag's leading suggestion, and the fifth finishes a photo.
        for step in range(UPDATES):
            tags = [step % truth.shape[1]] if step % 5 else list(range(truth.shape[1]))
            photo = TAGGED + step
            if len(tags) == 1:
                photo = np.argmax(model.confidences_[tags[0]] * (y[:, tags[0]] < 0))
                reviewed[photo, tags] = True
            y[photo, tags] = truth[photo, tags]
            model.update(tags, y[:, tags], reviewed=reviewed[:, tags])
        refit = replace(model).fit(model.geometry_, y, reviewed=reviewed)
        rows.append([*row, precision(model, truth, y), precision(refit, truth, y)])
    header = ["model", "exact", "approximate", f"after {UPDATES} updates", "refit"]
    print_table("mAP at 10,000 photos, 2,000 tagged", header, rows)


def search_recall(model):
    """Return the share of the 20 true nearest neighbours that the graph's search finds."""
    points, limits = model.geometry_.points, Limits.for_size(len(model.geometry_))
    embedding = Embedding.learn(points, model.alpha_, limits.search_width, silent)
    rows = unit_rows(embedding.apply(points, silent))
    found, truth = nearest_others(rows, 20)[0][:500], nearest(rows[:500], rows, 21)[0][:, 1:]
    return (found[:, :, None] == truth[:, None]).any(axis=2).mean()


def timed_fit(data, name, photos, tagged, tags, width):
    mixture = Mixture(data, photos)
    views, truth = mixture.views(width), mixture.labels(tags)[1]
    y, given = first_tagged(truth, tagged), sum(view.nbytes for view in views) + truth.nbytes
    moments = [time.perf_counter()]
    model = MODELS[name]().fit(views, y, report=lambda *_: moments.append(time.perf_counter()))
    moments.append(time.perf_counter())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    longest = max(after - before for before, after in pairwise(moments))
    sizes = [f"{size / 1e9:.2f}" for size in (peak, given)]
    quality = [precision(model, truth, y), f"{search_recall(model):.3f}"]
    return [name, moments[-1] - moments[0], f"{longest:.2f}", *sizes, *quality]


def large_fits(data, photos, tagged, tags, width):
    rows = []
    for name in MODELS:
        # A process of its own gives each fit its own peak of memory.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            rows.append(pool.submit(timed_fit, data, name, photos, tagged, tags, width).result())
    title = f"{photos:,} photos, {tagged:,} tagged, {tags:,} tags, {width:,} numbers"
    header = ["model", "seconds", "longest block", "peak GB", "of it input", "mAP", "search recall"]
    print_table(title, header, rows)


PARTS = {
    "approximations": approximations,
    "many-tags": lambda data: large_fits(data, 100_000, TAGGED, 1_000, 1_152),
    "largest": lambda data: large_fits(data, 269_648, 161_789, 81, 1_536),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("--only", nargs="+", choices=list(PARTS), default=list(PARTS))
    arguments = parser.parse_args()
    for part in arguments.only:
        PARTS[part](arguments.data)
