import errno
import shutil
import threading
import time
from contextlib import nullcontext

import numpy as np
import pytest

import annotool
from annotool.terms import Verdict
from annotool.workspace.curating import tagging
from annotool.workspace.learning import fitting
from annotool.workspace.learning.model_settings import ModelKind, ModelSettings
from annotool.workspace.learning.suggestion_cache import load_suggestions, save_suggestions
from annotool.workspace.learning.worker import Worker
from annotool.workspace.workspace import Workspace


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.fixture
def failures():
    return []


@pytest.fixture
def workspace(folder):
    with Workspace(folder) as workspace:
        yield workspace


@pytest.fixture
def worker(workspace, failures, eager_worker):
    worker = Worker(workspace, lambda: None, failures.append)
    worker.thread.start()
    wait_until(lambda: worker.settled)
    yield worker
    worker.stop()
    worker.thread.join()


@pytest.fixture
def slow_fit(monkeypatch):
    """Makes each fit dwell in its blocks, from `started` until `released`."""
    started, released, fit = threading.Event(), threading.Event(), fitting.fit

    def dwelling(workspace, settings, report, **options):
        fitted = fit(workspace, settings, report, **options)
        started.set()
        while not released.wait(0.002):
            report("Dwelling", 0, 1)
        return fitted

    monkeypatch.setattr(fitting, "fit", dwelling)
    return started, released


def test_decisions_are_taken_in_while_a_fit_runs_and_the_fit_is_kept(workspace, worker, slow_fit):
    started, released = slow_fit
    ModelSettings(ModelKind.CONTEXT).save(workspace.catalog.settings)
    assert started.wait(60)
    (tag,) = tagging.add_tags(workspace, [0], [("new",)])
    wait_until(lambda: tag in worker.suggestions.by_tag)
    assert worker.meter.progress.stage == "Dwelling"
    assert worker.suggestions.learned.settings.kind is ModelKind.OGL
    released.set()
    wait_until(lambda: worker.suggestions.learned.settings.kind is ModelKind.CONTEXT)
    assert worker.suggestions.column(tag, workspace.labels).argmax() == 0


def test_cancelled_fit_delivers_nothing_and_is_not_restarted(worker, slow_fit):
    before = worker.suggestions
    worker.refit()
    assert slow_fit[0].wait(60)
    worker.cancel()
    wait_until(lambda: worker.settled)
    assert worker.suggestions is before


def test_model_that_raises_is_reported_once_and_recovers(workspace, worker, failures, monkeypatch):
    def broken(*args, **kwargs):
        raise np.linalg.LinAlgError("Singular matrix")

    with monkeypatch.context() as patch:
        patch.setattr("annotool.models.base.TagModel.fit", broken)
        patch.setattr("annotool.models.base.TagModel.update", broken)
        for photo in (0, 2):
            (tag,) = tagging.add_tags(workspace, [photo], [("new",)])
            wait_until(lambda: worker.settled)
    assert failures == ["Learning failed: Singular matrix"]
    tagging.add_tags(workspace, [3], [("new",)])
    wait_until(lambda: worker.settled and tag in worker.suggestions.by_tag)
    assert workspace.labels.yes_counts[tag] == 3


def test_decision_by_another_process_is_learned(workspace, worker):
    with Workspace(workspace.folder) as other:
        (tag,) = tagging.add_tags(other, [0], [("new",)])
    wait_until(lambda: tag in worker.suggestions.by_tag)


def test_last_suggestions_come_back_without_what_was_rejected_since(workspace, worker):
    sea = workspace.labels.vocabulary.find(("sea",))
    proposed = worker.suggestions.proposed(sea, workspace.labels)
    cached = load_suggestions(workspace)
    assert proposed.any()
    assert (cached.proposed(sea, workspace.labels) == proposed).all()
    assert cached.rounds == worker.suggestions.rounds
    tagging.decide(workspace, np.flatnonzero(proposed), sea, Verdict.NO)
    assert not cached.proposed(sea, workspace.labels).any()


def test_damaged_cache_is_rebuilt(workspace):
    first = fitting.fit(workspace)
    save_suggestions(workspace, first)
    damaged = shutil.copytree(workspace.folder, workspace.folder.with_name("damaged"))
    for path in (damaged / ".annotool" / "cache").rglob("*.npy"):
        path.write_bytes(path.read_bytes()[:-9])
    with Workspace(damaged) as reopened:
        assert not load_suggestions(reopened).by_tag
        again = fitting.fit(reopened)
    assert np.allclose(again.by_tag[0].confidences, first.by_tag[0].confidences, atol=1e-4)


def test_cache_that_lacks_a_key_or_is_of_another_version_is_passed_over(workspace):
    save_suggestions(workspace, fitting.fit(workspace))
    saved = workspace.cache / "suggestions" / "entry.json"
    content = saved.read_text()
    assert load_suggestions(workspace).by_tag
    for key in ("identity", "count", "tags", "rounds", "photos", "folder", annotool.__version__):
        saved.write_text(content.replace(f'"{key}"', '"other"'))
        assert not load_suggestions(workspace).by_tag


def test_idle_worker_sleeps_until_features_arrive(workspace, worker, monkeypatch, tmp_path):
    looks, signature = [], workspace.views.signature
    time.sleep(0.2)
    monkeypatch.setattr(workspace.views, "signature", lambda: looks.append(1) or signature())
    time.sleep(0.6)
    assert not looks
    features = np.random.default_rng(0).normal(size=(64, 8))
    np.savez(tmp_path / "own.npz", own=features, files=workspace.photos.paths.astype(str))
    with annotool.open_collection(workspace.folder) as other:
        other.index(tmp_path / "own.npz")
    wait_until(lambda: "own" in worker.suggestions.learned.views)


def test_a_large_geometry_moves_to_the_disk_and_gives_the_same_suggestions(workspace, monkeypatch):
    monkeypatch.setattr("annotool.workspace.learning.geometry_cache._MIN_PHOTOS_TO_MAP", 0)
    first = fitting.fit(workspace)
    assert not any(view.flags.writeable for view in first.learned.model.geometry_.points.views)
    second = fitting.fit(workspace, previous=first)
    assert first.by_tag
    for tag, own in first.by_tag.items():
        assert second.by_tag[tag].confidences == pytest.approx(own.confidences, abs=1e-4)


def test_damaged_array_header_is_passed_over(workspace):
    fitting.fit(workspace)
    for path in (workspace.cache / "geometry").rglob("*.npy"):
        with path.open("rb+") as file:
            file.seek(10)
            file.write(b"((")
    assert fitting.fit(workspace).by_tag


def test_geometry_that_does_not_fit_on_the_disk_leaves_the_room_to_decisions(
    workspace, monkeypatch
):
    save, saved = np.save, []

    def save_only_one(path, *arguments, **options):
        if saved:
            raise OSError(errno.ENOSPC, "No space left on device")
        saved.append(save(path, *arguments, **options))

    monkeypatch.setattr(np, "save", save_only_one)
    assert fitting.fit(workspace).by_tag
    assert saved
    assert not list((workspace.cache / "geometry").glob("*/"))


@pytest.mark.parametrize("fails", [False, True])
def test_a_decision_is_learned_while_it_is_saved_and_counts_only_if_it_is(
    worker, workspace, monkeypatch, fails
):
    update, learned, before = fitting.update, threading.Event(), worker.suggestions

    def slow_disk(*_):
        assert learned.wait(30)
        assert worker.suggestions is before
        if fails:
            raise OSError(errno.ENOSPC, "full")

    monkeypatch.setattr(fitting, "update", lambda *given: (update(*given), learned.set())[0])
    workspace.catalog.saving_listeners.append(slow_disk)
    with pytest.raises(OSError) if fails else nullcontext():
        tagging.decide(workspace, 2, 0, Verdict.YES)
    workspace.catalog.saving_listeners.remove(slow_disk)
    wait_until(lambda: worker.settled and worker.suggestions.learned.labels is workspace.labels)
    assert (worker.suggestions is before) == fails


def test_an_update_leaves_the_other_tags_suggestions_equal(workspace):
    before = fitting.fit(workspace)
    tagging.decide(workspace, 2, 0, Verdict.YES)
    after = fitting.update(workspace, before)
    assert [tag for tag, own in after.by_tag.items() if own != before.by_tag[tag]] == [0]
