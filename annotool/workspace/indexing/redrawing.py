"""Having files read again when the decoders have become better at them."""

from collections.abc import Mapping

from annotool.features.cache import forget_rows
from annotool.media.thumbnails import Thumbnails
from annotool.pacing import paced
from annotool.workspace.workspace import Workspace

TRY_AGAIN = -1
"""In place of a file's time: no scan will find this, so the next one reads the file again."""

_SETTING, _VERSION = "version of the decoders", 2
_ONCE_MISDRAWN = (".tif", ".tiff", ".psd", ".hif", ".avif")


def forget_old_pictures(workspace: Workspace, stamps: Mapping[str, tuple[int, int]]) -> None:
    """Drop what older decoders refused or may have drawn wrongly. No decision is touched.

    A file that has changed or gone keeps its thumbnail, by which it may yet be recognised.
    """
    catalog = workspace.catalog
    if catalog.settings.get(_SETTING) == _VERSION:
        return
    files = [f for f in paced(catalog.files.each()) if stamps.get(f.path) == (f.size, f.mtime_ns)]
    suspects = [file for file in files if file.path.lower().endswith(_ONCE_MISDRAWN)]
    if keys := [f.key for f in suspects if not f.problem]:
        for path in map(Thumbnails(workspace.cache).path, keys):
            path.unlink(missing_ok=True)
        forget_rows(workspace.cache, keys)
    if refused := [file for file in files if file.problem]:
        with catalog.changing_files() as changes:
            for file in refused:
                changes.save(file._replace(mtime_ns=TRY_AGAIN))
    catalog.settings.set(_SETTING, _VERSION)
