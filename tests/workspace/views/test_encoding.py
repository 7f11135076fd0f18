import shutil
import time
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from annotool import open_collection
from annotool.errors import AnnotoolError, Cancelled
from annotool.features import basic
from annotool.features.encoders.photos import squash
from annotool.features.encoders.published import WEIGHTS
from annotool.features.encoders.regions import embed_regions
from annotool.features.encoders.runtime import Tower, pool
from annotool.features.encoders.terms import everyday_subjects
from annotool.features.encoders.texts import TextTower
from annotool.media.thumbnails import Thumbnails
from annotool.models import tuning
from annotool.terms import Box
from annotool.workspace.curating.locating import where
from annotool.workspace.curating.organising import change_tag
from annotool.workspace.curating.pointing import add_box
from annotool.workspace.curating.searching import like_box, more_like
from annotool.workspace.indexing import early_encoding, refreshing
from annotool.workspace.indexing.stages import index
from annotool.workspace.learning.fitting import fit, update
from annotool.workspace.workspace import Workspace
from tests.exchange.keyworded import xmp
from tests.features.encoders import tiny
from tests.media.pictures import photo_folder, save_video
from tests.name_matches import name_matches

TAGS = [(("beach",), ""), (("Pets", "Rex"), "a brown terrier")]


@pytest.fixture
def models(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub cache"))
    tiny.save_dinov2(tmp_path / "models" / "small")
    tiny.save_siglip(tmp_path / "models" / "large")
    return tmp_path / "models"


@pytest.fixture
def folder(tmp_path):
    return photo_folder(tmp_path / "photos")


def view(workspace, name):
    views = workspace.views.current()
    return views.arrays[views.names.index(name)]


def test_best_encoder_gives_views_tag_names_and_search(annotool, folder, models, monkeypatch):
    save_video(folder / "clip.mp4")
    tiny.save_siglip2(models / "second")
    annotool("index", folder, "--encoder", "best", "--encoder-folder", models)
    shutil.rmtree(models)
    annotool("index", folder)

    with Workspace(folder) as workspace:
        views, (model,) = workspace.views, workspace.views.encoding.models()
        assert views.current().names[-2:] == ["SigLIP 2", "SigLIP 2 regions"]
        towers = [Tower(model.graph(tower), 1) for tower in model.photo_towers]
        frames = list(map(Thumbnails(workspace.cache).frames, workspace.photos.keys))
        assert max(map(len, frames)) > 1
        wholes = [[embed_regions(squash(frame), *towers)[0] for frame in each] for each in frames]
        np.testing.assert_allclose(view(workspace, "SigLIP 2"), list(map(pool, wholes)), atol=0.005)

        prior = name_matches(views, TAGS)
        assert prior.shape == (7, 2)
        assert not np.allclose(prior[:, 0], prior[:, 1])
        np.testing.assert_allclose(views.search("brown terrier"), prior[:, 1], atol=1e-5)
        assert np.isfinite(views.search("long \udce9 " * 10_000)).all()
        for on in (False, True):
            for name in model.views:
                views.switch(name, on)
            assert (name_matches(views, TAGS) is not None) == on

    monkeypatch.setattr(TextTower, "__init__", lambda *_: pytest.fail("The names were not cached."))
    with Workspace(folder) as workspace:
        np.testing.assert_allclose(name_matches(workspace.views, TAGS), prior, atol=1e-6)


def test_earlier_best_serves_until_its_successor_has_seen_every_photo(annotool, folder, models):
    annotool("index", folder, "--encoder", "best", "--encoder-folder", models)
    with Workspace(folder) as workspace:
        # As the first release left it.
        workspace.catalog.settings.set("encoder_wants_regions", None)
    tiny.save_siglip2(models / "second")
    annotool("index", folder)

    def stop_at_two(stage, done, total):
        if stage.startswith("Encoding") and done == 2:
            raise Cancelled

    with Workspace(folder) as workspace:
        views = workspace.views
        assert views.current().names[-2:] == ["DINOv2", "SigLIP"]
        found = views.search("beach")
        views.encoding.choose("best")
        with pytest.raises(Cancelled):
            views.encode(stop_at_two)
        np.testing.assert_array_equal(views.search("beach"), found)
        assert views.encode() == []
        assert views.current().names[-2:] == ["SigLIP 2", "SigLIP 2 regions"]
        assert "DINOv2" not in views.all_names()


def test_photos_on_screen_are_encoded_first_and_can_be_searched_at_once(folder, models):
    def stop_at_two(stage, done, total):
        if stage.startswith("Encoding") and done == 2:
            raise Cancelled

    tiny.save_siglip2(models / "second")
    with Workspace(folder) as workspace:
        index(workspace)
        views, last = workspace.views, np.argsort(workspace.photos.keys)[-2:]
        views.encoding.choose("best", models)
        views.encoding.encode_first(last)
        with pytest.raises(Cancelled):
            views.encode(stop_at_two)
        assert {*np.flatnonzero(np.isfinite(views.search("beach")))} == {*last}


def test_photos_from_all_over_a_large_folder_are_encoded_while_it_is_read(
    folder, models, monkeypatch
):
    monkeypatch.setattr(early_encoding, "_MANY_FILES", 10)
    monkeypatch.setattr(early_encoding, "_FIRST_FILES", 4)
    monkeypatch.setattr(refreshing, "_BATCH_FILES", 1)
    found = []

    def hold_reading(stage, done, total):
        deadline = time.monotonic() + 60
        while (stage, done) == (refreshing.READING, 4) and not found:
            assert time.monotonic() < deadline
            if (regions := workspace.views.region_index()) and regions.regions.encoded.all():
                found.extend(workspace.photos.paths[-4:])
            time.sleep(0.05)

    tiny.save_siglip2(models / "second")
    (folder / "new").mkdir()
    with Workspace(folder) as workspace:
        workspace.views.encoding.choose("best", models)
        index(workspace)
        for number in range(12):
            Image.new("RGB", (64, 64), (20 * number, 0, 0)).save(folder / f"new/{number:02}.png")
        index(workspace, hold_reading)
        assert found == [f"new/{number:02}.png" for number in (0, 3, 6, 9)]
        assert np.isfinite(workspace.views.search("red")).sum() == 18


def test_box_finds_its_photo_teaches_at_once_and_is_where_the_tag_is(folder, models):
    tiny.save_siglip2(models / "second")
    box = Box(0.0, 0.0, 0.3, 0.3)
    with Workspace(folder) as workspace:
        workspace.views.encoding.choose("best", models)
        index(workspace)
        assert sorted(like_box(workspace, 2, box)) == list(range(6))
        add_box(workspace, 2, ("logo",), box)
        (tag,), suggestions = workspace.labels.vocabulary, fit(workspace)
        assert sorted(more_like(workspace, suggestions, np.array([2]))) == list(range(6))
        places = where(workspace, suggestions, tag, np.arange(6))
        assert places[2] == pytest.approx(box)
        assert all(0 <= place.left < place.right <= 1 for place in places)

        add_box(workspace, 2, ("logo",), Box(0.6, 0.6, 1.0, 1.0))
        taught = update(workspace, suggestions)
        before, after = (each.column(tag, workspace.labels) for each in (suggestions, taught))
        assert np.abs(after - before).max() > 0.01


def test_a_name_that_fits_nothing_marks_only_the_photo_whose_caption_has_it(
    folder, models, monkeypatch
):
    # What random weights match is chance, so no name may fit.
    monkeypatch.setattr(tuning, "NAME_ODDS", (*tuning.NAME_ODDS[:2], 8))
    tiny.save_siglip2(models / "second")
    with open_collection(folder) as collection:
        collection.index(encoder="best", encoder_folder=models)
        files = collection.files()
        for file, words in zip(files, ["Anna", "b", "c", "d", "e", "f"], strict=True):
            caption = f"<dc:description>with {words} today</dc:description>"
            (folder / f"{file}.xmp").write_bytes(xmp(caption))
        collection.index()
        collection.add_tags(["Anna", "walrus"])
        collection.learn()
        assert [item.file for item in collection.review("Anna") if item.marked] == files[:1]
        assert max(collection.confidences("walrus").values()) < 0.1


def test_themes_are_named_from_the_keyword_list_if_there_is_one(
    tmp_path, folder, models, monkeypatch
):
    # Random weights match nothing well.
    monkeypatch.setattr(tuning, "THEME_MATCH", -9)
    tiny.save_siglip2(models / "second")
    (tmp_path / "list.txt").write_text("Birds\n\theron\n\twren\nboat\n")
    with open_collection(folder) as collection:
        collection.index(encoder="best", encoder_folder=models)
        (subject,) = collection.discover()
        assert subject in everyday_subjects()
        collection.add_tags(subject)
        assert subject not in collection.discover()
        file = collection.files()[0]
        assert len(collection.where(subject, collection.files())) == 6
        assert len(collection.search(like=file, box=(0, 0, 0.5, 0.5))) == 6

        collection.import_tags(tmp_path / "list.txt")
        (term,) = collection.discover()
        assert term in {"Birds", "Birds|heron", "Birds|wren", "boat"}
        workspace = collection.workspace
        change_tag(
            workspace, *(replace(t, private=True) for t in workspace.labels.vocabulary.values())
        )
        assert collection.discover() == {}


def test_encoding_resumes_repairs_and_never_mixes_weights(folder, models):
    def stop_at_two(stage, done, total):
        if stage.startswith("Encoding") and done == 2:
            raise Cancelled

    totals = set()
    with Workspace(folder) as workspace:
        index(workspace)
        views = workspace.views
        views.encoding.choose("fast", models)
        with pytest.raises(Cancelled):
            views.encode(stop_at_two)
        assert np.isfinite(view(workspace, "DINOv2")).all(axis=1).sum() == 2

        views.encoding.models()[0].graph("dinov2").write_bytes(b"damaged")
        assert views.encode(lambda stage, done, total: totals.add(total)) == []
        assert totals - {0} == {4}
        assert np.isfinite(view(workspace, "DINOv2")).all()

        tiny.save_dinov2(models / "small", seed=1)
        views.encoding.choose("fast", models)
        with pytest.raises(Cancelled):
            views.encode(stop_at_two)
        assert np.isfinite(view(workspace, "DINOv2")).all(axis=1).sum() == 2


def test_offline_all_else_works(annotool, folder, models):
    result = annotool("index", folder, "--encoder", "fast", fails=True)
    assert "facebook/dinov2-small could not be downloaded" in result.stderr
    with Workspace(folder) as workspace:
        assert "texture" in workspace.views.current().names
        assert name_matches(workspace.views, [(("sea",), "")]) is None
        assert name_matches(workspace.views, TAGS) is None
        with pytest.raises(AnnotoolError, match="best encoder"):
            workspace.views.search("beach")


def test_folder_without_a_sound_model_is_named(annotool, folder, models):
    arguments = "index", folder, "--encoder-folder", models / "small", "--encoder"
    assert "holds no copy of google/siglip" in annotool(*arguments, "best", fails=True).stderr
    (models / "small" / WEIGHTS).write_bytes(b"cut short")
    assert "not a model of the same design" in annotool(*arguments, "fast", fails=True).stderr


def test_a_name_can_be_switched_off_and_taught_tags_name_their_encoder(folder, models, tmp_path):
    tiny.save_siglip2(models / "second")
    with open_collection(folder) as collection:
        collection.index(encoder="best", encoder_folder=models, view_off=list(basic.WIDTHS))
        collection.add_tags("beach")
        by_name = collection.confidences("beach")

        collection.use_name("beach", False)
        collection.learn()
        assert (
            np.ptp([*collection.confidences("beach").values()]) < 1e-4 < np.ptp([*by_name.values()])
        )

        collection.undo()
        collection.add_tags("beach", collection.files()[:2])
        collection.save_taught(file := tmp_path / "tags.annotags")
        assert "siglip2" in file.read_text(encoding="utf-8").splitlines()[0]
        collection.undo()
        collection.use_name("beach", False)
        collection.use_taught(file)
        assert np.ptp([*collection.confidences("beach").values()]) > 1e-4
