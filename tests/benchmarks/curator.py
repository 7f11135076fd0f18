"""A simulated curator: python -m tests.benchmarks.curator DATA RESULTS INDEXED

INDEXED holds the photos in `mirflickr3k/` and `corel5k/`, each indexed with `--encoder best` and
without tags. They are not changed.

For each tag the curator types one yes, and then answers pages of five photos. Every pair counts as
a decision. mAP is taken on a third of the photos, which nobody is ever asked about.
"""

import shutil
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from annotool.models import Geometry
from annotool.models.metrics import mean_average_precision
from annotool.workspace.curating import tagging
from annotool.workspace.curating.reviewing import ReviewOrder, next_page
from annotool.workspace.learning import fitting
from annotool.workspace.workspace import Workspace
from tests.benchmarks.datasets import photo_set, with_tags
from tests.benchmarks.results import Results, argument_parser, print_table

SETS = ("mirflickr3k", "corel5k")
PAGE = 5
DECISIONS = range(PAGE, 101, PAGE)
SHOWN = (5, 10, 25, 50, 75, 100)
MOST_TAGS = 50
ENCODER_VIEWS = ("DINOv2", "SigLIP")
PEERS = {
    "logistic regression": partial(LogisticRegression, C=10, class_weight="balanced"),
    "random forest": partial(RandomForestClassifier, random_state=0),
}


@dataclass(frozen=True)
class Sitting:
    """What all methods start from. `truth` is (photos, tags), by photo id."""

    truth: np.ndarray
    askable: np.ndarray
    typed: list

    @classmethod
    def draw(cls, truth, seed):
        rng = np.random.default_rng(seed)
        askable = rng.permutation(len(truth)) >= len(truth) // 3
        return cls(truth, askable, [rng.choice(np.flatnonzero(askable & yes)) for yes in truth.T])

    def measure(self, scores):
        return 100 * mean_average_precision(self.truth[~self.askable], scores[~self.askable])


def with_annotool(folder, names, sitting):
    """Return mAP after each number of `DECISIONS`, reviewing in the order "teach the model"."""
    with scratch_workspace(folder) as workspace:
        tags = [
            tagging.add_tags(workspace, photo, [(name,)])[0]
            for photo, name in zip(sitting.typed, names, strict=True)
        ]
        suggestions, curve, order = fitting.fit(workspace), [], ReviewOrder.TEACH
        for decisions in DECISIONS:
            for tag, truth in zip(tags, sitting.truth.T, strict=True):
                count = min(PAGE, decisions - 1)
                page = next_page(workspace, suggestions, tag, order, count, sitting.askable)
                shown = suggestions.column(tag, workspace.labels)[page]
                tagging.review_page(workspace, tag, page, truth[page], shown, order)
            suggestions = fitting.fit(workspace)
            columns = [suggestions.column(tag, workspace.labels) for tag in tags]
            curve.append(sitting.measure(np.column_stack(columns)))
    return curve


def with_peer(classifier, features, sitting):
    """The same by uncertainty sampling, with random photos until there is a no to learn from."""
    rng = np.random.default_rng(0)
    scores = np.zeros((len(DECISIONS), *sitting.truth.shape))
    for tag, truth in enumerate(sitting.truth.T):
        asked, doubt = [sitting.typed[tag]], rng.random(len(truth))
        for step, decisions in enumerate(DECISIONS):
            doubt[asked] = doubt[~sitting.askable] = -np.inf
            asked += np.argsort(-doubt)[: decisions - len(asked)].tolist()
            if not truth[asked].all():
                model = classifier().fit(features[asked], truth[asked])
                scores[step, :, tag] = model.predict_proba(features)[:, 1]
                doubt = -np.abs(scores[step, :, tag] - 0.5)
    return list(map(sitting.measure, scores))


@contextmanager
def scratch_workspace(folder):
    with TemporaryDirectory() as scratch:
        library = Path(scratch) / "library"
        shutil.copytree(folder / ".annotool", library, ignore=shutil.ignore_patterns("thumbnails"))
        with Workspace(folder, library) as workspace:
            yield workspace


@cache
def peer_features(folder):
    """The encoders' views as annotool scales them. The basic views would only mislead a peer."""
    with scratch_workspace(folder) as workspace:
        views = workspace.views.current()
        arrays = [views.arrays[views.names.index(name)] for name in ENCODER_VIEWS]
        return Geometry.of(arrays).points.joined(np.full(len(arrays), 1 / len(arrays)))


def truth_for(data, folder):
    """Return the commonest tags, and which photos have them."""
    dataset = photo_set(data, folder.name)
    commonest = np.argsort(-dataset.labels.sum(axis=0), kind="stable")[:MOST_TAGS]
    dataset = with_tags(dataset, [dataset.tags[tag] for tag in commonest])
    rows = {file: row for row, file in enumerate(dataset.files)}
    with scratch_workspace(folder) as workspace:
        return dataset.tags, dataset.labels[[rows[path] for path in workspace.photos.paths]] == 1


def report(data, results, folder, seeds):
    names, truth = truth_for(data, folder)
    nonsense = [f"set-{chr(97 + tag // 26)}{chr(97 + tag % 26)}" for tag in range(len(names))]
    methods = {
        "annotool": partial(with_annotool, folder, names),
        "annotool, meaningless names": partial(with_annotool, folder, nonsense),
    }
    methods |= {name: partial(with_peer, p, peer_features(folder)) for name, p in PEERS.items()}
    curves = {
        name: np.mean(
            [
                results.get(
                    name, f"curator {folder.name} {s}", partial(run, Sitting.draw(truth, s))
                )
                for s in range(seeds)
            ],
            axis=0,
        )
        for name, run in methods.items()
    }
    goal = max(curves[name][-1] for name in PEERS)
    print_table(
        f"{folder.name}: mAP by decisions a tag",
        ["method", *SHOWN, f"decisions to reach {goal:.1f}"],
        [
            [
                name,
                *(curve[DECISIONS.index(count)] for count in SHOWN),
                next((n for n, at in zip(DECISIONS, curve, strict=True) if at >= goal), "over 100"),
            ]
            for name, curve in curves.items()
        ],
    )


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("indexed", type=Path, help="the folder of indexed photo folders")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--only", nargs="+", choices=SETS, default=SETS)
    arguments = parser.parse_args()
    results = Results(arguments.results, arguments.redo)
    for name in arguments.only:
        report(arguments.data, results, arguments.indexed / name, arguments.seeds)


if __name__ == "__main__":
    main()
