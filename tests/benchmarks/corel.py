"""Corel5k: five tags a photo on the standard split, and what the concept graph learns and adds."""

from dataclasses import asdict
from functools import partial

import numpy as np

from annotool.evaluation.variants import model_named
from annotool.models import metrics
from annotool.models.splits import random_split
from annotool.terms import Verdict
from tests.benchmarks.datasets import corel_standard
from tests.benchmarks.results import print_table
from tests.benchmarks.trials import OURS, SCALED, fitted, held_out_scores, mean_of, task_of

RIVALS = (
    "logistic regression",
    "ridge",
    "smoothing and ridge",
    "kernel ridge",
    "FastTag",
    "TagProp",
    "JEC",
    "MBRM",
)
WITHOUT_CONCEPTS = "context:semantic_weight=0,known_tags=false"
PSEUDO_COUNT = 6
"""As in the start of our concept graph."""


def five_tags(trials):
    dataset, split = corel_standard(trials.data)
    rows = []
    for method in (*OURS, WITHOUT_CONCEPTS, *RIVALS, *(peer + SCALED for peer in RIVALS)):
        result = trials.results.get(
            method, "corel5k", lambda m=method: _measures(*held_out_scores(m, dataset, split))
        )
        rows.append([method, *_cells(result)])
    print_table("Corel5k, five tags a photo", ["method", "P", "R", "F1", "N+", "mAP"], rows)


def one_tag_given(trials):
    dataset, split = corel_standard(trials.data)

    def measure(method):
        # Each test photo gets one of its true tags, and is measured on the others.
        truth, shown = dataset.labels[split.test], split.shown(dataset.labels)
        given = (np.random.default_rng(0).random(truth.shape) * truth).argmax(axis=1)
        rows = np.flatnonzero(truth.any(axis=1))
        shown[split.test[rows], given[rows]] = Verdict.YES
        model = model_named(method).fit(task_of(dataset).geometry, shown)
        confidences = model.predict_proba()[split.test]
        truth[rows, given[rows]], confidences[rows, given[rows]] = Verdict.UNKNOWN, -1
        return _measures(truth, confidences, count=4)

    print_table(
        "Corel5k with one true tag of each test photo given, and four more suggested",
        ["method", "P", "R", "F1", "N+", "mAP"],
        [
            [method, *_cells(trials.results.get(method, "corel5k given", partial(measure, method)))]
            for method in (*OURS, WITHOUT_CONCEPTS)
        ],
    )


def concept_graph(trials):
    dataset, _ = corel_standard(trials.data)
    whole = _cooccurrence(dataset.labels)

    def measure(method, size, seed):
        split = random_split(dataset.labels, size, seed)
        graph = fitted(method, dataset, split).concept_graph_
        taught = split.taught(dataset.labels)
        pairs = np.triu(np.outer(taught, taught), k=1)
        return {
            f"{name} {measure}": value
            for name, weights in (
                ("learned", graph.weights),
                ("plain", _cooccurrence(dataset.labels[split.train])),
                ("damped", _cooccurrence(dataset.labels[split.train], PSEUDO_COUNT)),
            )
            for measure, value in (
                ("r", np.corrcoef(weights[pairs], whole[pairs])[0, 1]),
                ("error", np.linalg.norm((weights - whole)[pairs]) / np.linalg.norm(whole[pairs])),
            )
        }

    header = [f"{name} {key}" for key in ("r", "error") for name in ("learned", "damped", "plain")]
    rows = []
    for method in OURS:
        for size in (50, 300):
            results = trials.over_splits(method, f"concepts {size}", partial(measure, method, size))
            rows.append([method, size, *(f"{mean_of(results, key):.3f}" for key in header)])
    print_table(
        "The concept graph against that of all Corel5k's labels: correlation and relative error",
        ["model", "tagged", *header],
        rows,
    )


def _cooccurrence(labels, pseudo_count=0):
    """Return 2 n_st / (n_s + n_t + pseudo-count), which takes no learning."""
    both = labels.T.astype(float) @ labels
    return 2 * both / np.maximum(np.diag(both)[:, None] + np.diag(both) + pseudo_count, 1)


def _measures(truth, scores, count=5):
    top = asdict(metrics.top_scores(truth, scores, count))
    return top | {"mAP": metrics.mean_average_precision(truth, scores)}


def _cells(result):
    if result is None:
        return [np.nan] * 5
    shares = [100 * result[key] for key in ("precision", "recall", "f1")]
    return [*shares, result["recalled"], 100 * result["mAP"]]
