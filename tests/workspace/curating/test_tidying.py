import numpy as np
import pytest

from annotool.errors import AnnotoolError
from annotool.terms import Verdict
from annotool.workspace.curating import tagging
from annotool.workspace.curating.tidying import Relation, dismiss, propose_tidying, tidy
from annotool.workspace.inspecting.tag_views import views_of_tag
from annotool.workspace.learning.fitting import fit
from tests.clusters import clustered_rows, clustered_workspace

PHOTOS = np.arange(240)


@pytest.fixture
def workspace(tmp_path):
    """Three subjects. The first has two names, and a third of the second has a narrower tag."""
    with clustered_workspace(tmp_path, clustered_rows(len(PHOTOS))) as workspace:
        first, second, third = PHOTOS.reshape(-1, 3).T
        tags = {"sea": first[:50], "ocean": first[50:], "bear": second, "grizzly": second[::3]}
        for name, photos in (tags | {"town": third}).items():
            tagging.add_tags(workspace, photos, [(name,)])
        yield workspace


def proposed(workspace):
    vocabulary = workspace.labels.vocabulary
    proposals = propose_tidying(workspace, fit(workspace).learned)
    return {(each.relation, *(vocabulary[t].name for t in each.tags)): each for each in proposals}


def paths(workspace):
    return {
        "|".join(map(str, workspace.labels.vocabulary.path(t))) for t in workspace.labels.vocabulary
    }


def test_each_proposal_is_one_step_that_undo_takes_back(workspace):
    before, proposals = paths(workspace), proposed(workspace)
    heading = "bear or town or sea"
    results = {
        (Relation.SAME, "ocean", "sea"): before - {"ocean"},
        (Relation.INSIDE, "grizzly", "bear"): before - {"grizzly"} | {"bear|grizzly"},
        (Relation.EXCLUSIVE, "bear", "town", "sea"): {"ocean", "grizzly", heading}
        | {f"{heading}|{name}" for name in ("bear", "town", "sea")},
    }
    assert list(proposals) == list(results)
    for key, after in results.items():
        tidy(workspace, proposals[key])
        assert paths(workspace) == after
        assert key not in proposed(workspace)
        with pytest.raises(AnnotoolError, match="no longer fits"):
            tidy(workspace, proposals[key])
        workspace.catalog.undo()
        assert paths(workspace) == before


def test_exclusive_tags_say_no_to_each_other(workspace):
    group = proposed(workspace)[Relation.EXCLUSIVE, "bear", "town", "sea"]
    tidy(workspace, group)
    assert workspace.labels.verdicts(1, group.tags).tolist() == [
        [Verdict.YES, Verdict.NO, Verdict.NO]
    ]


def test_dismissed_proposal_stays_away(workspace):
    dismiss(workspace, proposed(workspace)[Relation.SAME, "ocean", "sea"])
    assert Relation.SAME not in {relation for relation, *_ in proposed(workspace)}


def test_a_view_finds_a_subject_but_not_an_arbitrary_tag(workspace):
    (arbitrary,) = tagging.add_tags(workspace, PHOTOS[::4], [("arbitrary",)])
    learned = fit(workspace).learned
    bear = workspace.labels.vocabulary.find(("bear",))
    assert min(views_of_tag(learned, bear).values()) > 0.95
    assert max(views_of_tag(learned, arbitrary).values()) < 0.62


def test_tags_reviewed_one_at_a_time_are_exclusive_only_once_noes_say_so(tmp_path):
    with clustered_workspace(tmp_path, clustered_rows(len(PHOTOS))) as workspace:
        tags = tagging.add_tags(workspace, [], [("sky",), ("bird",), ("car",)])
        subjects = PHOTOS.reshape(-1, 3).T
        for tag, photos in zip(tags, subjects, strict=True):
            tagging.decide(workspace, photos, tag, Verdict.YES)
        assert not proposed(workspace)
        tagging.decide(workspace, subjects[1:].ravel(), tags[0], Verdict.NO)
        assert [relation for relation, *_ in proposed(workspace)] == [Relation.EXCLUSIVE]
