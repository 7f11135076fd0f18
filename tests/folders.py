"""Small collections for tests."""

from annotool.catalog.files import FileRecord
from annotool.workspace.workspace import Workspace


def listed_workspace(folder, count=6, library=None):
    """Return a workspace whose catalog lists `0.jpg`, `1.jpg`, ... that are not on disk."""
    workspace = Workspace(folder, library)
    with workspace.catalog.changing_files() as files:
        for number in range(count):
            photo = files.new_photo()
            files.save(FileRecord(None, photo, f"{number}.jpg", "image", 1, 1, f"{number:032x}"))
    return workspace
