import numpy as np

from annotool.terms import Source, Verdict
from annotool.workspace.curating import tagging
from annotool.workspace.learning.fitting import fit
from tests.clusters import NAMES, clustered_rows, clustered_workspace


def test_accepts_by_threshold_do_not_move_a_model_of_imported_keywords(tmp_path):
    with clustered_workspace(tmp_path, clustered_rows(90)) as workspace:
        with workspace.catalog.action("Import") as edit:
            for cluster, name in enumerate(NAMES):
                tag = edit.tag((name,))
                edit.decide(np.arange(cluster, 60, 3), tag, Verdict.YES, Source.IMPORTED)
        before = fit(workspace).by_tag[tag].confidences
        tagging.accept_by_threshold(workspace, tag, np.arange(90), 0.9)
        assert np.array_equal(fit(workspace).by_tag[tag].confidences, before)
