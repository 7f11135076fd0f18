import numpy as np
import pytest
from scipy.spatial.distance import squareform

from annotool.models.context.exemplars import AnchorGraph
from annotool.models.context.objective import ContextObjective
from annotool.models.numerics.blocks import quiet

TAGS, EXEMPLARS = 4, 8


@pytest.fixture(params=range(3))
def objective(request, monkeypatch):
    monkeypatch.setattr("annotool.models.context.objective.TOLERANCE", 1e-6)
    rng = np.random.default_rng(request.param)
    points = rng.normal(size=(30, 3)).astype(np.float32)
    anchors = AnchorGraph.of(points, np.arange(EXEMPLARS), 3, 0.1, quiet)
    return ContextObjective(
        anchors,
        coefficients=anchors.coefficients[5:17],
        targets=rng.integers(2, size=(12, TAGS)).astype(float),
        weights=rng.choice([0, 0.2, 1], size=(12, TAGS)),
        start=rng.normal(size=(EXEMPLARS, TAGS)),
        concept_start=squareform(rng.uniform(size=6)),
        visual=2.0,
        semantic=0.7,
    )


def test_h_step_solves_the_dense_linear_system(objective):
    anchors, graph = objective.anchors, objective.concept_start
    a, degrees = objective.coefficients.toarray(), np.diag(anchors.degrees[:, 0])
    system = np.kron(np.eye(TAGS), degrees + 2.0 * anchors.laplacian)
    system += 0.7 * np.kron(np.diag(graph.sum(axis=1)) - graph, degrees)
    labelled, u = np.kron(np.eye(TAGS), a), objective.weights.T.ravel()
    system += labelled.T * u @ labelled
    pull = labelled.T @ (u * objective.targets.T.ravel()) + (objective.start.T @ degrees).ravel()

    scores = objective.best_scores(graph, objective.start)

    np.testing.assert_allclose(scores.T.ravel(), np.linalg.solve(system, pull), atol=1e-3)


def test_no_nudge_improves_on_the_h_step(objective):
    graph = objective.concept_start
    scores = objective.best_scores(graph, objective.start)

    for nudge in 0.01 * np.eye(scores.size).reshape(-1, *scores.shape):
        nudged = min(objective.value(scores + nudge, graph), objective.value(scores - nudge, graph))
        assert nudged > objective.value(scores, graph)


def test_neither_step_raises_the_objective(objective):
    scores, graph = objective.start, objective.concept_start
    values = [objective.value(scores, graph)]
    for _ in range(5):
        graph = objective.best_concepts(scores)
        values.append(objective.value(scores, graph))
        scores = objective.best_scores(graph, scores)
        values.append(objective.value(scores, graph))

    assert np.diff(values).max() <= 1e-6
    assert values[2] < values[1] < values[0]
