import numpy as np
import pytest

from annotool.terms import Source, Verdict
from annotool.workspace.curating import tagging
from annotool.workspace.learning import tag_selection
from annotool.workspace.learning.fitting import fit, update
from tests.clusters import NAMES, clustered_rows, clustered_workspace
from tests.guesses import add_guesses


def test_accepts_by_threshold_do_not_move_a_model_of_imported_keywords(tmp_path):
    with clustered_workspace(tmp_path, clustered_rows(90)) as workspace:
        with workspace.catalog.action("Import") as edit:
            for cluster, name in enumerate(NAMES):
                tag = edit.tag((name,))
                edit.decide(np.arange(cluster, 60, 3), tag, Verdict.YES, Source.IMPORTED)
        before = fit(workspace).by_tag[tag].confidences
        add_guesses(workspace, tag, np.arange(90), 0.9)
        assert np.array_equal(fit(workspace).by_tag[tag].confidences, before)


@pytest.fixture
def with_thesaurus(tmp_path, monkeypatch):
    """One tag is in use, and then a vocabulary far past the limit is imported."""
    monkeypatch.setattr(tag_selection, "MOST_TAGS", 8)
    monkeypatch.setattr(tag_selection, "MOST_UNUSED_TAGS", 2)
    with clustered_workspace(tmp_path, clustered_rows(90)) as workspace:
        (used,) = tagging.add_tags(workspace, [0, 3], [("mine",)])
        suggestions = fit(workspace)
        paths = [(f"heading {number // 10}", f"term {number}") for number in range(50)]
        terms = tagging.add_tags(workspace, [], paths)
        yield workspace, update(workspace, suggestions), used, terms


def test_of_a_huge_vocabulary_the_used_and_the_newest_tags_are_learned(with_thesaurus):
    workspace, updated, used, terms = with_thesaurus
    heading = workspace.labels.vocabulary[terms[-1]].parent
    tagging.set_done(workspace, 0, True)

    for suggestions in (update(workspace, updated), fit(workspace)):
        assert set(suggestions.by_tag) == {used, heading, *terms[-2:]}


def test_an_unlearned_tag_has_suggestions_from_its_first_yes(with_thesaurus):
    workspace, suggestions, _, terms = with_thesaurus
    tagging.decide(workspace, 1, terms[0], Verdict.YES)

    for after in (update(workspace, suggestions), fit(workspace)):
        proposed = np.flatnonzero(after.proposed(terms[0], workspace.labels))
        assert set(proposed % 3) == {1}
        assert workspace.labels.vocabulary[terms[0]].parent in after.by_tag


def test_past_the_limit_the_most_used_tags_and_the_latest_are_learned(with_thesaurus):
    workspace, _, used, terms = with_thesaurus
    for photo, term in enumerate(terms[:10]):
        tagging.decide(workspace, photo, term, Verdict.YES)

    assert set(fit(workspace).by_tag) & {used, *terms} == {used, *terms[4:10]}


def test_finishing_one_child_does_not_hide_the_rest_of_its_parent(tmp_path, monkeypatch):
    random, kinds = np.random.default_rng(0), np.arange(900) % 12
    rows = random.normal(size=(12, 40))[kinds] + random.normal(size=(900, 40))
    names = np.column_stack([kinds < 2, kinds == 0]) + 0.2 * random.normal(size=(900, 2))
    monkeypatch.setattr("annotool.workspace.learning.fitting.name_evidence", lambda *_: names)
    with clustered_workspace(tmp_path, rows) as workspace:
        tagging.add_tags(workspace, np.flatnonzero(kinds == 0), [("bear", "polar bear")])
        bear, polar_bear = workspace.labels.vocabulary
        tagging.decide(workspace, np.flatnonzero(kinds == 1)[:30], polar_bear, Verdict.NO)

        confidences = fit(workspace).column(bear, workspace.labels)

    assert np.median(confidences[kinds == 1]) > 0.5 > np.quantile(confidences[kinds > 1], 0.95)


@pytest.mark.parametrize("others", [0, 300])
def test_a_done_mark_among_many_tags_updates_those_that_it_surprises(tmp_path, monkeypatch, others):
    monkeypatch.setattr("annotool.workspace.learning.fitting._MOST_PAIRS_TO_UPDATE", 720)
    with clustered_workspace(tmp_path, clustered_rows(360), done=30) as workspace:
        before = fit(workspace)
        tagging.add_tags(workspace, 60, [("city",)])  # It looks like a beach.
        tagging.set_done(workspace, [60], True)
        reviewed = np.setdiff1d(np.arange(30, 360), 60)[:others]
        tagging.decide(workspace, reviewed, workspace.labels.vocabulary.find(("city",)), Verdict.NO)

        held_out = update(workspace, before).learned.model.held_out_

    assert [60 in each.photos for each in held_out] == [True, True, False]


def test_a_table_agrees_with_the_columns_whatever_was_asked_before(tmp_path, monkeypatch):
    monkeypatch.setattr("annotool.workspace.learning.coherence._KEPT_ROWS", 12)
    with clustered_workspace(tmp_path, clustered_rows(60), done=15) as workspace:
        suggestions, labels, random = fit(workspace), workspace.labels, np.random.default_rng(0)
        columns = np.array(
            [suggestions.column(t, labels) for t in suggestions.offered_tags(labels)]
        )

        for _ in range(60):
            photos = random.integers(10, 30, random.integers(16))
            found = suggestions.table(photos, labels).confidences
            np.testing.assert_allclose(found, columns.T[photos], atol=1e-5)
