from dataclasses import replace

import pytest

from annotool.gui.panels.weights import WeightsPanel
from annotool.workspace.curating import tagging
from annotool.workspace.learning.model_settings import ModelKind, ModelSettings


@pytest.mark.parametrize("kind", ModelKind)
def test_charts_show_the_weights_their_course_and_the_convergence(show, rest, collection, kind):
    panel, workspace = show(WeightsPanel), collection.workspace
    assert not panel.course.lines.series
    first = collection.suggestions.learned.model.alpha_

    replace(ModelSettings(), kind=kind, graph_strength=1.0).save(workspace.catalog.settings)
    collection.write(tagging.add_tags, workspace, [2, 10, 18, 26], [("mine",)])
    rest(panel)

    learned = collection.suggestions.learned
    assert learned.settings.kind is kind
    weights = dict(zip(learned.views, learned.model.alpha_, strict=True))
    assert {bar.name: bar.value for bar in panel.weights.bars} == pytest.approx(weights)
    assert f"{max(weights, key=weights.get)} {max(weights.values()):.0%}" in (
        panel.weights.accessibleDescription()
    )
    for view, course in panel.course.lines.series.items():
        assert course[[0, -1]] == pytest.approx([first[view], learned.model.alpha_[view]])
    assert len(panel.course.lines.series) == len(weights)
    (objective,) = panel.convergence.lines.series.values()
    assert len(objective) == len(learned.model.objective_)
    assert objective[-1] < objective[0]
