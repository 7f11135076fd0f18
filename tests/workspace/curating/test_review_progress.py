import numpy as np
import pytest

from annotool.catalog.files import FileRecord
from annotool.workspace.curating import tagging
from annotool.workspace.curating.page_marks import Marks, accept_in_bulk, save_page
from annotool.workspace.curating.review_pages import ReviewPage, next_page, spot_check
from annotool.workspace.curating.review_progress import review_progress
from annotool.workspace.learning.fitting import fit, update
from annotool.workspace.workspace import Workspace
from tests.clusters import clustered_rows, clustered_workspace

ROWS = clustered_rows(900, noise=1.8)
TRUTH = np.arange(900) % 3 == 0


@pytest.fixture
def workspace(tmp_path):
    with clustered_workspace(tmp_path, ROWS[:600]) as workspace:
        tagging.add_tags(workspace, [0], [("mine",)])
        yield workspace


def review(workspace, pages, within=None):
    suggestions = fit(workspace)
    for _ in range(pages):
        page = ReviewPage.from_json(next_page(workspace, suggestions, 0, 24, within).to_json())
        save_page(workspace, page, Marks.of(TRUTH[page.photos]))
        suggestions = update(workspace, suggestions)
    return suggestions


def holds_the_truth(workspace, progress):
    low, high = progress.left_range
    return low <= TRUTH[: len(workspace.photos)].sum() - progress.found <= high


def test_range_narrows_until_pages_are_not_worth_it(workspace):
    stages = [review_progress(workspace, review(workspace, pages), 0) for pages in (0, 5, 12)]
    assert all(holds_the_truth(workspace, progress) for progress in stages)
    assert stages[0].left_range[1] > 200 and stages[2].left_range[1] < 12
    assert [progress.worth_a_page for progress in stages] == [True, True, False]


def test_pages_outlive_closing_and_follow_undo(workspace):
    review(workspace, 3)
    before = review_progress(workspace, fit(workspace), 0)
    review(workspace, 1)
    workspace.catalog.undo()
    assert review_progress(workspace, fit(workspace), 0) == before
    workspace.catalog.redo()
    assert len(workspace.labels.pages) == 4
    workspace.catalog.undo()
    with Workspace(workspace.folder) as reopened:
        assert review_progress(reopened, fit(reopened), 0).left == pytest.approx(before.left, 0.01)


def test_filtered_page_is_no_evidence_about_the_rest(workspace):
    review(workspace, 2, within=TRUTH[:600])
    assert not workspace.labels.pages


def test_new_photos_add_to_what_is_left(workspace, tmp_path):
    review(workspace, 14)
    with workspace.catalog.changing_files() as files:
        for number in range(600, 900):
            name, fingerprint = f"{number}.jpg", f"{number:032x}"
            files.save(FileRecord(None, files.new_photo(), name, "image", 1, 1, fingerprint))
    np.savez(tmp_path / "features.npz", files=[f"{i}.jpg" for i in range(900)], look=ROWS)
    workspace.views.refresh()
    progress = review_progress(workspace, fit(workspace), 0)
    assert holds_the_truth(workspace, progress) and progress.left_range[0] > 10


def test_guesses_are_not_left_and_their_mistakes_follow_the_spot_check(workspace):
    suggestions = review(workspace, 3)
    confidences = suggestions.column(0, workspace.labels)
    photos = np.flatnonzero((workspace.labels.column(0) < 0) & (confidences > 0.2))
    check = spot_check(workspace, suggestions, 0, photos)
    wrong = np.sum(~TRUTH[np.setdiff1d(photos, check.photos)])
    ranges = []
    for yes in (TRUTH[check.photos], np.zeros(len(check), bool)):
        accept_in_bulk(workspace, photos, confidences[photos], check, Marks.of(yes))
        progress = review_progress(workspace, update(workspace, suggestions), 0)
        ranges.append(progress.wrong_guesses_range)
        assert progress.guessed == len(photos) - len(check) and progress.left < 40
        workspace.catalog.undo()
    assert ranges[0][0] <= wrong <= ranges[0][1] < ranges[1][0]
