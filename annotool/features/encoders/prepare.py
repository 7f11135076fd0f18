"""Getting a model from its publisher or a folder into graphs that are ready to run."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from annotool.errors import AnnotoolError, os_errors_as
from annotool.features.encoders.download import (
    bytes_downloaded,
    cached_copy,
    download,
    download_folder,
)
from annotool.features.encoders.published import (
    GRAPH_FILE,
    WEIGHTS,
    Model,
    checksum_of,
)
from annotool.locking import turn
from annotool.media.formats import Unreadable
from annotool.media.pool import run_isolated
from annotool.progress import Report

Job = TypeVar("Job")
Result = TypeVar("Result")

_A_WEEK = 7 * 24 * 3600.0


class DamagedModel(AnnotoolError):
    """Files that are not the model they should be."""


def prepare(model: Model, report: Report) -> None:
    """Download and build whatever is missing. The work is done in another process, so that
    cancelling is immediate and the window is never held up."""
    if model.is_built:
        return

    def preparing() -> None:
        report(f"Preparing {model.view}", 0, 0)

    def build(source: Path) -> None:
        _aside(_build, (model, source), preparing)

    waiting = f"Waiting for another annotool to prepare {model.view}"
    with os_errors_as(f"{model.home} cannot be written"):
        model.home.mkdir(parents=True, exist_ok=True)
        with turn(model.home / "preparing.lock", waiting, report):
            if model.is_built:
                return
            if model.folder:
                build(model.folder)
            elif copy := _aside(cached_copy, model, preparing):
                # A damaged copy is passed over. It belongs to other programs, so it stays.
                with suppress(DamagedModel):
                    build(copy)
            if not model.is_built:
                try:
                    build(_aside(download, model, lambda: _report_bytes(model, report)))
                except DamagedModel:
                    shutil.rmtree(download_folder(model), ignore_errors=True)
                    raise
            shutil.rmtree(download_folder(model), ignore_errors=True)


def identify(folder: Path, report: Report) -> str:
    """Return the checksum of the weights in a folder."""
    return _aside(checksum_of, folder / WEIGHTS, lambda: report("Checking the encoder", 0, 0))


def discard(model: Model) -> None:
    """Forget a model's graphs, so that they are built again."""
    for tower in model.towers:
        model.graph(tower).unlink(missing_ok=True)


def _report_bytes(model: Model, report: Report) -> None:
    total = sum(model.sizes.values())
    report(f"Downloading {model.view} (MB)", bytes_downloaded(model) // 10**6, total // 10**6)


def _aside(function: Callable[[Job], Result], job: Job, waiting: Callable[[], None]) -> Result:
    (result,) = run_isolated(function, [job], waiting, processes=1, seconds=_A_WEEK)
    if isinstance(result, Unreadable):
        raise AnnotoolError("Preparing the encoder crashed, perhaps for lack of memory.")
    return result


def _build(job: tuple[Model, Path]) -> None:
    from annotool.features.encoders.runtime import Tower
    from annotool.features.encoders.texts import TextTower
    from annotool.features.encoders.towers import write_tower

    model, source = job
    if checksum_of(source / WEIGHTS) != model.checksum:
        remedy = "choose the folder again" if model.folder else "try again"
        raise DamagedModel(f"{source / WEIGHTS} is damaged or has changed: {remedy}.")
    for tower in model.towers:
        folder = model.graph(tower).parent
        folder.mkdir(exist_ok=True)
        if tower == model.text_tower:
            shutil.copyfile(source / model.tokenizer, folder / model.tokenizer)
        try:
            write_tower(tower, source, folder)
            if tower == model.text_tower:
                TextTower(folder / GRAPH_FILE, model.tokenizer)("")
            else:
                Tower(folder / GRAPH_FILE, threads=1).try_out()
        except OSError:
            raise
        except Exception as error:
            discard(model)
            raise DamagedModel(
                f"{source} is not a model of the same design as {model.repository}."
            ) from error
