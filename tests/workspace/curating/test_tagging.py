import numpy as np

from annotool.terms import Verdict
from annotool.workspace.curating import tagging
from annotool.workspace.curating.finding import Query, matches_files, matches_labels
from annotool.workspace.workspace import Workspace

COUNT = 250_000


def test_tagging_all_of_250000_photos_is_one_step_that_undo_takes_back(tmp_path):
    with Workspace(tmp_path) as workspace, workspace.catalog.database.writing() as connection:
        connection.executemany("INSERT INTO photos (id) VALUES (?)", zip(range(COUNT)))
        connection.execute(
            """INSERT INTO files (photo, path, kind, size, mtime_ns, fingerprint, orientation,
                                  width, height, missing, problem)
               SELECT id, CAST(id || '.jpg' AS BLOB), 'image', 1, 1, printf('%032x', id), 1,
                      0, 0, FALSE, '' FROM photos"""
        )

    with Workspace(tmp_path) as workspace:
        catalog = workspace.catalog
        tagging.add_tags(workspace, [], [("sea",)])
        assert catalog.undoable.title == "Add “sea”"
        [sea] = tagging.add_tags(workspace, [7], [("sea",)])
        tagging.decide(workspace, [8], sea, Verdict.NO)
        before = workspace.labels.column(sea)
        shown = matches_files(Query(), catalog.photos) & matches_labels(Query(), catalog.labels)
        tagging.add_tags(workspace, np.flatnonzero(shown), [("sea",)])
        assert workspace.labels.yes_counts[sea] == catalog.undoable.size == COUNT
        assert catalog.undo().title == "Add “sea” on 250,000 photos"
        assert np.array_equal(workspace.labels.column(sea), before)

    with Workspace(tmp_path) as workspace:
        assert np.array_equal(workspace.labels.column(sea), before)
        workspace.catalog.redo()
        assert (workspace.labels.column(sea) == Verdict.YES).all()
