"""Accuracy with tag names: python -m tests.benchmarks.curator DATA RESULTS INDEXED

INDEXED holds the photos in `mirflickr3k/` and `coco1600/`, each indexed with `--encoder best` and
without tags. They are not changed. mAP is taken on a third of the photos, which nobody is ever
asked about, after some photos are fully tagged, or after one typed yes and some pages of review.

The peers get the encoder's views as annotool scales them, and the same match of each photo with
each name. Each is run with all its settings, and its best figure for each column is shown.
"""

import shutil
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import scale

from annotool.models import Geometry
from annotool.models.metrics import mean_average_precision
from annotool.terms import Source
from annotool.workspace.curating import tagging
from annotool.workspace.curating.page_marks import Marks, save_page
from annotool.workspace.curating.review_pages import next_page
from annotool.workspace.curating.review_progress import PAGE_SIZE
from annotool.workspace.learning import fitting
from annotool.workspace.workspace import Workspace
from tests.benchmarks.datasets import true_tags
from tests.benchmarks.results import Results, argument_parser, print_table
from tests.benchmarks.shared_work import SharedWork
from tests.name_matches import name_matches

SETS = ("mirflickr3k", "coco1600")
TAGGED = (20, 200, 1000)
PAGES = (1, 2, 3, 4)
MOST_TAGS = 40


@dataclass(frozen=True)
class Sitting:
    """What all methods start from. `truth` is (photos, tags); `askable` is in random order."""

    truth: np.ndarray
    askable: np.ndarray

    @classmethod
    def draw(cls, truth, seed):
        return cls(truth, np.random.default_rng(seed).permutation(len(truth))[len(truth) // 3 :])

    @property
    def within(self):
        return np.isin(np.arange(len(self.truth)), self.askable)

    @property
    def typed(self):
        return self.askable[self.truth[self.askable].argmax(axis=0)]

    def measure(self, scores):
        return 100 * mean_average_precision(self.truth[~self.within], scores[~self.within])


def annotool_curve(folder, names, sitting):
    """Return mAP for each of `TAGGED`, and then for each of `PAGES`."""
    curve = []

    def fit_and_measure():
        suggestions = fitting.fit(workspace)
        columns = [suggestions.column(tag, workspace.labels) for tag in tags]
        curve.append(sitting.measure(np.column_stack(columns)))
        return suggestions

    with scratch_workspace(folder) as workspace:
        tags = tagging.add_tags(workspace, [], [(name,) for name in names])
        for count in TAGGED:
            photos = sitting.askable[:count]
            with workspace.catalog.action("Tag") as edit:
                edit.decide(photos[:, None], tags, sitting.truth[photos], Source.TYPED)
            fit_and_measure()
            workspace.catalog.undo()
        for photo, name in zip(sitting.typed, names, strict=True):
            tagging.add_tags(workspace, photo, [(name,)])
        suggestions = fitting.fit(workspace)
        for _ in PAGES:
            for tag, truth in zip(tags, sitting.truth.T, strict=True):
                page = next_page(workspace, suggestions, tag, PAGE_SIZE, sitting.within)
                save_page(workspace, page, Marks.of(truth[page.photos]))
            suggestions = fit_and_measure()
    return curve


def ridge(features, name, photos, yes, penalty, name_weight):
    """The name is the prior mean, and ridge fits what it leaves."""
    prior = name_weight * expit(1.2 * (name - 2))
    if not yes.any():
        return name
    # With yeses alone, an intercept would take up all that there is to learn.
    model = Ridge(penalty, fit_intercept=not yes.all()).fit(features[photos], yes - prior[photos])
    return prior + model.predict(features)


def logistic(features, name, photos, yes, penalty, name_weight):
    """The name is one more feature."""
    if yes.all() or not yes.any():
        return ridge(features, name, photos, yes, 1, name_weight)
    features = np.column_stack([features, np.float32(name_weight) * name])
    model = LogisticRegression(C=10 / penalty, class_weight="balanced")
    return model.fit(features[photos], yes).predict_proba(features)[:, 1]


PEERS = {
    "ridge": (ridge, "features"),
    "smoothing and ridge": (ridge, "smoothed"),
    "logistic regression": (logistic, "features"),
}


def peer_curve(peer, features, names, sitting):
    """The same, with the best penalty, weight of the name and order of review for each point."""
    curves = []
    for setting in product((1, 4), (0.5, 1) if names.any() else (0,)):
        scores = np.zeros((len(TAGGED) + 2 * len(PAGES), *sitting.truth.shape), np.float32)
        for tag, (truth, name) in enumerate(zip(sitting.truth.T, names.T, strict=True)):
            found = [
                peer(features, name, photos := sitting.askable[:count], truth[photos], *setting)
                for count in TAGGED
            ]
            for aim in (np.inf, 0.5):  # The likeliest first, or the most doubtful.
                asked = sitting.typed[[tag]]
                latest = peer(features, name, asked, truth[asked], *setting)
                for _ in PAGES:
                    rest = np.setdiff1d(sitting.askable, asked)
                    order = np.argsort(np.abs(latest[rest] - min(aim, latest.max())))
                    asked = np.append(asked, rest[order[:PAGE_SIZE]])
                    found.append(latest := peer(features, name, asked, truth[asked], *setting))
            scores[:, :, tag] = found
        tagged, *orders = np.split(list(map(sitting.measure, scores)), [len(TAGGED), -len(PAGES)])
        curves += [[*tagged, *pages] for pages in orders]
    return curves


@contextmanager
def scratch_workspace(folder):
    with TemporaryDirectory() as scratch:
        library = Path(scratch) / "library"
        shutil.copytree(folder / ".annotool", library, ignore=shutil.ignore_patterns("thumbnails"))
        with Workspace(folder, library) as workspace:
            yield workspace


@cache
def peer_inputs(folder, names):
    """Return the shared work on the encoder's views, and the standardised match of each name."""
    with scratch_workspace(folder) as workspace:
        views = workspace.views.current()
        # The basic views would only mislead a peer.
        arrays = [a for a, name in zip(views.arrays, views.names, strict=True) if "SigLIP" in name]
        matches = np.float32(name_matches(workspace.views, [((name,), "") for name in names]))
        shared = SharedWork(Geometry.of(arrays).points.views)
    return shared, scale(matches - matches.mean(axis=1, keepdims=True))


def truth_for(data, folder):
    """Return the commonest tags, and which photos have them."""
    given = true_tags(data, folder.name)
    tags, counts = np.unique([tag for each in given.values() for tag in each], return_counts=True)
    tags = tuple(tags[np.argsort(-counts, kind="stable")[:MOST_TAGS]].tolist())
    with scratch_workspace(folder) as workspace:
        return tags, np.array([[t in given[path] for t in tags] for path in workspace.photos.paths])


def report(data, results, folder, seeds):
    names, truth = truth_for(data, folder)
    nonsense = [f"set-{chr(97 + tag // 26)}{chr(97 + tag % 26)}" for tag in range(len(names))]

    def with_peer(name, is_named, sitting):
        (peer, kind), (shared, matches) = PEERS[name], peer_inputs(folder, names)
        return peer_curve(peer, getattr(shared, kind), matches * is_named, sitting)

    methods = {"annotool": lambda sitting: [annotool_curve(folder, names, sitting)]}
    methods |= {f"{name}, with names": partial(with_peer, name, True) for name in PEERS}
    methods["annotool, meaningless names"] = lambda s: [annotool_curve(folder, nonsense, s)]
    methods |= {f"{name}, no names": partial(with_peer, name, False) for name in PEERS}
    rows = []
    for name, run in methods.items():
        runs = [
            results.get(
                name, f"named {folder.name} {seed}", partial(run, Sitting.draw(truth, seed))
            )
            for seed in range(seeds)
        ]
        if None not in runs:
            rows.append([name, *np.mean(runs, axis=0).max(axis=0).tolist()])
    header = ["method", *(f"{n} tagged" for n in TAGGED), *(f"page {n}" for n in PAGES)]
    print_table(f"mAP on {folder.name}", header, rows)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("indexed", type=Path, help="the folder of indexed photo folders")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--only", nargs="+", choices=SETS, default=SETS)
    arguments = parser.parse_args()
    results = Results(arguments.results, arguments.redo, arguments.methods)
    for name in arguments.only:
        report(arguments.data, results, arguments.indexed / name, arguments.seeds)


if __name__ == "__main__":
    main()
