import numpy as np
import pytest

from annotool.terms import Verdict
from annotool.workspace.curating import tagging
from annotool.workspace.inspecting.concept_layout import NO_LAYOUT, load_layout
from annotool.workspace.inspecting.concept_map import photos_behind
from annotool.workspace.learning.suggestions import Suggestions
from tests.fixed_suggestions import fixed_by_tag
from tests.folders import listed_workspace


@pytest.mark.parametrize(
    ("together", "threshold", "expected"),
    [([3], 0.5, [3, 2, 1]), ([], 0.5, [2, 1]), ([], np.inf, [2, 1, 5, 3, 0])],
)
def test_photos_behind_an_edge_have_both_tags_or_are_likely_to_and_never_a_no(
    tmp_path, together, threshold, expected
):
    with listed_workspace(tmp_path) as workspace:
        pair = tagging.add_tags(workspace, together, [("sea",), ("boats",)])
        tagging.decide(workspace, 1, pair[0], Verdict.YES)
        tagging.decide(workspace, 4, pair[1], Verdict.NO)
        confidences = np.array([[0.1, 0.1, 0.9, 0.2, 0.9, 0.3], [0.9, 0.6, 0.8, 0.2, 0.9, 0.9]])
        by_tag = fixed_by_tag(dict(zip(pair, confidences, strict=True)), threshold)
        photos, both = photos_behind(pair, workspace.labels, Suggestions(by_tag))
    assert (photos.tolist(), both) == (expected, len(together))


@pytest.mark.parametrize("damage", [b"", b"[[1, 2", b'{"a": 1}', b"[[1, 2, 3]]", b"null"])
def test_damaged_layout_cache_is_passed_over(tmp_path, damage):
    with listed_workspace(tmp_path) as workspace:
        (workspace.cache / "concept_layout.json").write_bytes(damage)
        assert load_layout(workspace) is NO_LAYOUT
