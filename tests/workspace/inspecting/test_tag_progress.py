import numpy as np

from annotool.workspace.curating import tagging
from annotool.workspace.inspecting.tag_progress import tag_progress
from annotool.workspace.learning.fitting import fit
from tests.clusters import clustered_rows, clustered_workspace


def test_unlearned_tags_come_before_the_well_known_ones(tmp_path):
    with clustered_workspace(tmp_path, clustered_rows(200), done=90) as workspace:
        tagging.add_tags(workspace, np.arange(30), [("random",)])
        tagging.set_done(workspace, np.arange(90), True)
        tagging.add_tags(workspace, 5, [("new",)])
        rows = tag_progress(workspace, fit(workspace))
        names = [workspace.labels.vocabulary[row.tag].name for row in rows]
    assert names[:2] == ["new", "random"]
    assert (rows[0].yes, rows[0].no, rows[0].quality) == (1, 0, None)
    assert rows[1].quality.precision.value < 0.6
    for row in rows[2:]:
        assert (row.yes, row.no) == (30, 60)
        assert row.quality.precision.value > 0.85 and row.quality.recall.value > 0.85
