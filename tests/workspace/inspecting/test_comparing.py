import numpy as np
import pytest

from annotool.errors import AnnotoolError, Cancelled
from annotool.workspace.curating import tagging
from annotool.workspace.inspecting.comparing import compare_models
from annotool.workspace.learning.model_settings import ModelKind
from tests.clusters import clustered_rows, clustered_workspace


def test_both_models_are_measured_on_every_labelled_photo(tmp_path):
    with clustered_workspace(tmp_path, clustered_rows(90), done=66) as workspace:
        comparison = compare_models(workspace)
    assert comparison.photos == 66 and comparison.better is None
    for kind in ModelKind:
        assert comparison.measures[kind].mean_average_precision > 0.95


def test_copies_do_not_vouch_for_a_meaningless_tag(tmp_path):
    rng = np.random.default_rng(1)
    with clustered_workspace(tmp_path, rng.normal(size=(80, 24)).repeat(2, axis=0)) as workspace:
        tagging.add_tags(workspace, np.arange(48), [("random",)])
        tagging.set_done(workspace, np.arange(160), True)
        measures = compare_models(workspace).measures
    assert all(each.mean_average_precision < 0.55 for each in measures.values())


@pytest.mark.parametrize("yeses", [[], [0], [0, 3, 6]])
def test_labels_without_a_no_are_refused(tmp_path, yeses):
    with clustered_workspace(tmp_path, clustered_rows(30)) as workspace:
        tagging.add_tags(workspace, yeses, [("beach",)])
        with pytest.raises(AnnotoolError, match="too few labels"):
            compare_models(workspace)


def test_a_handful_of_labels_gives_no_figure(tmp_path):
    workspace = clustered_workspace(tmp_path, clustered_rows(90), done=12)
    with workspace, pytest.raises(AnnotoolError, match="too few labels"):
        compare_models(workspace)


def test_comparison_can_be_cancelled(tmp_path):
    def report(stage, done, total):
        if stage == "Comparing the models":
            raise Cancelled

    with clustered_workspace(tmp_path, clustered_rows(90), done=66) as w, pytest.raises(Cancelled):
        compare_models(w, report)
