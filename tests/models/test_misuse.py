import numpy as np
import pytest

from annotool.errors import AnnotoolError
from annotool.models import OptimalGraph, SemanticContext
from tests.models.scenes import SCENES


@pytest.mark.parametrize(
    ("model", "setting", "value"),
    [
        (OptimalGraph, "graph_strength", -1),
        (OptimalGraph, "mu", np.nan),
        (OptimalGraph, "gamma", 0),
        (OptimalGraph, "neighbours", 0),
        (OptimalGraph, "graph_rule", "lle"),
        (SemanticContext, "graph_strength", -1),
        (SemanticContext, "visual_weight", -5),
        (SemanticContext, "exemplars", 0),
    ],
)
def test_impossible_settings_are_refused_by_name(model, setting, value):
    with pytest.raises(AnnotoolError, match=setting):
        model(**{setting: value}).fit(SCENES.views, SCENES.labels(9))


@pytest.mark.parametrize("method", ["predict", "predict_proba", "decision_function"])
@pytest.mark.parametrize("views", [None, SCENES.views])
def test_predicting_before_a_fit_is_refused(method, views):
    with pytest.raises(AnnotoolError, match="not been fitted"):
        getattr(OptimalGraph(), method)(views)


def test_only_pairs_that_exist_are_explained():
    model = OptimalGraph().fit(SCENES.views, SCENES.labels(9))

    with pytest.raises(AnnotoolError, match="no photo 400"):
        model.explain(400, 0)
