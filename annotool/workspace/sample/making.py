"""A synthetic collection that the program draws itself, to try it without any photos."""

from pathlib import Path

from annotool.atomic import replacing
from annotool.errors import AnnotoolError
from annotool.progress import Report, silent
from annotool.terms import Source, Verdict
from annotool.workspace.indexing.stages import index
from annotool.workspace.location import data_folder
from annotool.workspace.sample.scenes import draw_scene
from annotool.workspace.workspace import Workspace

PHOTOS = 216

_TAG_EVERY = 8


def sample_folder() -> Path:
    """Return where the sample is kept."""
    return data_folder() / "Sample (synthetic)"


def make_sample(report: Report = silent, folder: Path | None = None, count: int = PHOTOS) -> Path:
    """Draw, index and partly tag the sample, and return its folder, ready to open.

    What is there from an earlier call stays, with the curator's decisions.
    """
    folder = folder or sample_folder()
    starters: dict[str, set[str]] = {}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for number in range(count):
            report("Drawing the sample", number, count)
            path, tagged = folder / f"sample-{number + 1:03}.jpg", number % _TAG_EVERY == 1
            if tagged or not path.exists():
                picture, tags = draw_scene(number)
                if tagged:
                    starters[path.name] = tags
                if not path.exists():
                    with replacing(path) as draft:
                        picture.save(draft, quality=92, subsampling=0)
    except OSError as error:
        raise AnnotoolError(f"The sample cannot be drawn in {folder}: {error.strerror}.") from error
    with Workspace(folder) as workspace:
        index(workspace, report)
        if not workspace.catalog.history():
            _tag(workspace, starters)
    return folder


def _tag(workspace: Workspace, starters: dict[str, set[str]]) -> None:
    photos = {name: photo for photo, name in enumerate(workspace.photos.paths) if name in starters}
    with workspace.catalog.action("Add the sample's tags", undoable=False) as edit:
        for name, photo in photos.items():
            tags = [edit.tag((tag,)) for tag in sorted(starters[name])]
            edit.decide(photo, tags, Verdict.YES, Source.IMPORTED)
        edit.mark_done(list(photos.values()))
