import json

import numpy as np
import pytest

from annotool import open_collection
from annotool.errors import AnnotoolError
from annotool.models.metrics import mean_average_precision
from annotool.workspace.curating.organising import change_tag
from tests.clusters import NAMES, clustered_rows, clustered_workspace

ROWS = clustered_rows(240, noise=1.5)


def collection_in(folder, rows, done=0):
    folder.mkdir()
    clustered_workspace(folder, rows, done).close()
    collection = open_collection(folder)
    collection.prepare = lambda: None  # The photos are listed, and not on disk.
    return collection


@pytest.fixture
def teacher(tmp_path):
    with collection_in(tmp_path / "first", ROWS[:120], done=90) as collection:
        yield collection


@pytest.fixture
def pupil(tmp_path):
    with collection_in(tmp_path / "second", ROWS[120:]) as collection:
        yield collection


@pytest.fixture
def saved(teacher, tmp_path):
    teacher.save_taught(tmp_path / "tags.annotags")
    return tmp_path / "tags.annotags"


def precision(collection, name, cluster):
    found = collection.confidences(name)
    truth = np.array([[int(file[:-4]) % 3 == cluster] for file in found])
    return mean_average_precision(truth, np.array([*found.values()])[:, None])


def change(collection, name, **settings):
    vocabulary = collection.workspace.labels.vocabulary
    tag = vocabulary[vocabulary.find((name,))]
    change_tag(collection.workspace, type(tag)(**vars(tag) | settings))


@pytest.mark.parametrize("by_file", [True, False])
def test_taught_tags_are_suggested_at_once_and_undone_in_one_step(teacher, pupil, saved, by_file):
    pupil.learn()

    pupil.use_taught(saved if by_file else teacher.workspace.folder)

    assert all(precision(pupil, name, cluster) > 0.9 for cluster, name in enumerate(NAMES))
    assert not len(pupil.workspace.labels.standing())
    assert not any(tag.calibrated for tag in pupil._current().by_tag.values())
    pupil.undo()
    assert not pupil.workspace.labels.vocabulary


def test_local_decisions_take_over(pupil, saved):
    pupil.use_taught(saved, tags="BEACH")
    pupil.add_tags("beach", [f"{photo}.jpg" for photo in range(1, 60, 3)])
    pupil.remove_tags("beach", [f"{photo}.jpg" for photo in range(60) if photo % 3 != 1])
    pupil.learn()

    assert len(pupil.workspace.labels.vocabulary) == 1
    assert precision(pupil, "beach", 1) > 0.9


def test_file_has_settings_and_needs_but_no_private_tag_or_path(teacher, pupil, tmp_path):
    change(teacher, "city", private=True)
    change(teacher, "beach", synonyms=("shore",))
    teacher.save_taught(file := tmp_path / "tags.annotags")
    text = file.read_text(encoding="utf-8")

    assert "city" not in text and ".jpg" not in text and tmp_path.name not in text
    assert json.loads(text)["needs"] == "a feature file with the view 'look' of 24 numbers"
    with pytest.raises(AnnotoolError, match="is private"):
        teacher.save_taught(file, tags="city")
    pupil.use_taught(file)
    assert precision(pupil, "shore", 0) > 0.9


def test_backup_keeps_what_was_taught(pupil, saved, tmp_path):
    pupil.use_taught(saved)
    pupil.export(tmp_path / "backup.jsonl")

    with collection_in(tmp_path / "third", ROWS[120:]) as restored:
        restored.import_tags(tmp_path / "backup.jsonl")
        assert precision(restored, "forest", 2) > 0.9


def test_commands_name_what_the_other_collection_lacks(annotool, folder, saved):
    result = annotool("use-taught", folder, saved, "--tag", "city")

    assert "indexed with a feature file with the view 'look'" in result.stderr
    assert "the basic descriptors" in annotool("save-taught", folder).stdout
    assert "not among" in annotool("use-taught", folder, saved, "--tag", "x", fails=True).stderr


def test_a_view_of_the_same_name_and_another_width_is_named(saved, tmp_path):
    told = []
    with collection_in(tmp_path / "other", ROWS[:30, :20]) as other:
        other._tell = told.append
        other.use_taught(saved)

        assert "the view 'look'" in told[-1]
        assert len({*other.confidences("beach").values()}) == 1


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"tags": [', '"tags": [1,'),
        ('"path": ["beach"]', '"path": "beach"'),
        ('"private": false', '"private": "no"'),
        ('"curve": [', '"curve": [NaN, '),
        ('"regions": "', '"regions": "?'),
        ("annotool taught tags", "other"),
        ("\n]}", ""),
    ],
)
def test_a_damaged_file_is_refused_and_changes_nothing(pupil, saved, old, new):
    saved.write_text(saved.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")

    with pytest.raises(AnnotoolError, match="is damaged"):
        pupil.use_taught(saved)
    assert not pupil.workspace.labels.vocabulary
