"""What the models' approximations cost on large collections."""

from dataclasses import replace

import numpy as np

from annotool.models import Geometry, OptimalGraph, SemanticContext
from annotool.models.limits import EXACT, Limits
from annotool.models.metrics import mean_average_precision
from annotool.models.numerics.algebra import unit_rows
from annotool.models.numerics.blocks import quiet
from annotool.models.numerics.neighbours import nearest, nearest_others
from annotool.models.preprocessing.points import Embedding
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
    confidences = model.confidences_.at(last)
    return 100 * mean_average_precision(np.where(y[last] < 0, truth[last], -1), confidences)


def cost(data):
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


def search_recall(data, photos=100_000):
    """Return the share of the 20 true nearest neighbours that the graph's search finds."""
    geometry, limits = Geometry.of(Mixture(data, photos).views()), Limits.for_size(photos)
    embedding = Embedding.fit(geometry.points, geometry.prior, limits.search_width, quiet)
    rows = unit_rows(embedding.apply(geometry.points))
    found = nearest_others(rows, 20, probes=limits.probes)[0][:500]
    truth = nearest(rows[:500], rows, 21)[0][:, 1:]
    return (found[:, :, None] == truth[:, None]).any(axis=2).mean()
