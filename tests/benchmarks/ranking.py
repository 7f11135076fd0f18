"""mAP against the peers, with each term taken out, and over the OGL paper's sweeps."""

from functools import partial

import numpy as np

from annotool.evaluation.running import PAPER_GRID
from annotool.models.metrics import f_scores
from annotool.models.splits import random_split
from tests.benchmarks.datasets import photo_set
from tests.benchmarks.peers import PEERS
from tests.benchmarks.results import print_table
from tests.benchmarks.trials import OURS, SCALED, fitted

SIZES = (20, 50, 200, 1000)
CLASS_SETS = ("Handwritten", "MSRC-v5")
PRINTED_CONTEXT = "context:graph_view=false,graph_strength=inf,reconstruction_ridge=0"
ABLATIONS = {
    "ogl": "OGL",
    "ogl:graph_strength=0": "fitting model alone",
    "ogl:graph_view=false": "graph smooths the scores only",
    "ogl:graph_strength=1e-4": "graph smooths the features only",
    "ogl:mu=1e4": "no label term in the S step",
    "ogl:rounds=1": "no alternation",
    "ogl:beta=1": "printed α (Eq. 15) in the graph",
    "ogl:gamma=1e-4": "printed γ",
    "ogl:graph_rule=lle": "LLE graph (Eq. 22)",
    "ogl:graph_rule=l1": "L1 graph (Eq. 23)",
    "ogl:graph_rule=low-rank": "low-rank graph (Eq. 24)",
    "ogl:fitting_model=ridge": "ridge as the fitting model",
    "ogl:fitting_model=svm": "SVM as the fitting model",
    "ogl:fitting_model=fasttag": "FastTag as the fitting model",
    "ogl:fitting_weight=0": "no fitting model, noisy labels (Eq. 21)",
    "ogl:fitting_weight=0,trust_labels=true": "no fitting model, hard labels (Eq. 10)",
    "ogl:joint_linear=true": "printed linear fitting term (Eq. 19)",
    "context": "Semantic context",
    "context:graph_strength=0": "classifier start alone",
    "context:visual_weight=0": "no visual context (θ₁ = 0)",
    "context:semantic_weight=0": "no semantic context (θ₂ = 0)",
    "context:graph_view=false": "no smoothing of the features",
    PRINTED_CONTEXT: "scores from exemplars alone (Eq. 3)",
    "context:fitting_model=svm": "SVM as the start",
    "context:fitting_model=tagprop": "TagProp as the start",
}


def peers(trials):
    cases = (*SIZES, *CLASS_SETS)
    table = {name: [trials.mean_map(name, case) for case in cases] for name in OURS}
    for suffix, caption in (("", "peer"), (SCALED, "peer of either kind")):
        table |= {p + suffix: [trials.mean_map(p + suffix, case) for case in cases] for p in PEERS}
        best = np.fmax.reduce([row for n, row in table.items() if n.removesuffix(SCALED) in PEERS])
        table |= {f"{name} less the best {caption}": table[name] - best for name in OURS}
    print_table(
        "mAP on mirflickr3k by tagged photos, and on two sets with 3 rows a class",
        ["method", *SIZES, "mean", *CLASS_SETS],
        [[name, *row[:4], np.mean(row[:4]), *row[4:]] for name, row in table.items()],
    )


def ablation(trials):
    cases = (*SIZES[:3], "MSRC-v5")
    print_table(
        "mAP with one thing changed",
        ["variant", "`--model`", *cases],
        [
            [caption, f"`{method}`", *(trials.mean_map(method, case) for case in cases)]
            for method, caption in ABLATIONS.items()
        ],
    )


def sweeps(trials):
    values = PAPER_GRID.split(",")
    print_table(
        "mAP of OGL without a fitting model over the paper's grid",
        ["setting", "data", *values],
        [
            [
                setting,
                case if case in CLASS_SETS else f"mirflickr3k, {case} tagged",
                *(trials.mean_map(f"ogl:fitting_weight=0,{setting}={v}", case) for v in values),
            ]
            for setting in ("mu", "beta", "gamma")
            for case in (50, "MSRC-v5")
        ],
    )


def f_by_tag(trials):
    """The context paper's comparison. Its rivals get the same α, calibration and thresholds."""
    dataset = photo_set(trials.data, "mirflickr3k")
    methods = {
        "Semantic context": "context",
        "as printed": PRINTED_CONTEXT + ",fitting_model=svm",
        "SVM": "context:graph_strength=0,fitting_model=svm",
        "TagProp": "context:graph_strength=0,fitting_model=tagprop",
    }

    def measure(method, seed):
        split = random_split(dataset.labels, 200, seed)
        suggested = fitted(method, dataset, split).predict()[split.test]
        return f_scores(dataset.labels[split.test], suggested).tolist()

    kept = {name: trials.over_splits(m, "F", partial(measure, m)) for name, m in methods.items()}
    if any(None in splits for splits in kept.values()):
        return
    f = {name: 100 * np.mean(splits, axis=0) for name, splits in kept.items()}
    print_table(
        "F score by tag on mirflickr3k at 200 tagged",
        ["method", "mean F", "tags ahead of SVM", "tags ahead of TagProp"],
        [[n, f[n].mean(), np.sum(f[n] > f["SVM"]), np.sum(f[n] > f["TagProp"])] for n in methods],
    )
