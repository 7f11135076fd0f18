import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from annotool.models import OptimalGraph
from annotool.models.labels import TrainingLabels
from annotool.models.limits import Limits
from annotool.models.numerics.blocks import quiet
from annotool.models.numerics.ridge import WeightedRidge
from annotool.models.tuning import INTERCEPT
from tests.models.scenes import SCENES


def dense(features, weights, targets):
    weighed = features.T * weights
    return np.linalg.solve(weighed @ features + np.eye(features.shape[1]), weighed @ targets)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(seed=st.integers(0, 999), width=st.sampled_from([3, 12, 40]), bursts=st.booleans())
def test_every_tag_gets_its_own_solution_and_held_out_scores(seed, width, bursts):
    random = np.random.default_rng(seed)
    features = random.normal(size=(24, width)) / width**0.5
    weights = np.tile(random.choice([0, 1, 3], 24), (9, 1)).astype(np.float32)
    # From a tag that differs on one photo to one with nothing in common, and one with no label.
    for tag, changed in enumerate([1, 5, 24]):
        weights[tag, :changed] = random.choice([0, 0.5, 3], changed)
    weights[3] = np.arange(24) < seed % 4
    targets = random.random((2, 9, 24), np.float32)
    groups = random.integers(0, 14, 24) if bursts else np.arange(24)

    ridge = WeightedRidge.of(features.astype(np.float32), weights.T, quiet)
    coefficients, hidden = ridge.solve(weights.T, targets.T.copy(), groups, quiet)

    for tag, own in enumerate(weights[:5]):
        scores = features @ dense(features, own, targets[:, tag].T)
        held_out = [
            row @ dense(features, own * (groups != group), targets[:, tag].T)
            for row, group in zip(features, groups, strict=True)
        ]
        assert_allclose(features @ coefficients[:, tag], scores, atol=2e-4)
        assert_allclose(hidden[:, tag][own > 0], np.array(held_out)[own > 0], atol=1e-3)


def test_fitting_model_is_exact_kernel_ridge_while_all_labels_are_landmarks():
    y = SCENES.labels(30)
    y[40:50, 1] = SCENES.truth[40:50, 1]
    model = OptimalGraph(graph_strength=0, known_tags=False).fit(SCENES.views, y)

    kernel, points = model._state.kernel, model._state.embedding.apply(model.geometry_.points)
    labels = TrainingLabels.of(y, None, None, model.geometry_.groups, model._seed)
    matrix = kernel(points, points[:, :0], points, points[:, :0])[:, labels.photos] + INTERCEPT
    for tag, weights in enumerate(labels.weights.T):
        used = weights > 0
        system = matrix[labels.photos[used]][:, used] + np.diag(kernel.noise / weights[used])
        expected = matrix[:, used] @ np.linalg.solve(system, labels.targets[used, tag])
        assert_allclose(model.decision_function()[:, tag], expected, atol=3e-3)


def test_fewer_landmarks_than_labels_cost_little():
    whole, reduced = (
        OptimalGraph(limits=Limits(landmarks=count)).fit(SCENES.views, SCENES.labels(250))
        for count in (400, 100)
    )

    assert SCENES.precision(reduced, 250) > SCENES.precision(whole, 250) - 0.01
