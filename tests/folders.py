"""Small collections for tests, and the user's folders that they write to."""

from annotool.catalog.files import FileRecord
from annotool.workspace.workspace import Workspace

# What platformdirs reads on Linux and macOS, and on Windows.
_USER_FOLDERS = (
    "XDG_DATA_HOME",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_STATE_HOME",
    "WIN_PD_OVERRIDE_LOCAL_APPDATA",
)


def move_user_folders(monkeypatch, home):
    """Keep backups, caches and window settings out of the real user's folders."""
    for name in _USER_FOLDERS:
        monkeypatch.setenv(name, str(home / name.lower()))


def listed_workspace(folder, count=6, library=None):
    """Return a workspace whose catalog lists `0.jpg`, `1.jpg`, ... that are not on disk."""
    workspace = Workspace(folder, library)
    with workspace.catalog.changing_files() as files:
        for number in range(count):
            photo = files.new_photo()
            files.save(FileRecord(None, photo, f"{number}.jpg", "image", 1, 1, f"{number:032x}"))
    return workspace


def file_of(files, photo):
    (file,) = [file for file in files.each() if file.photo == photo]
    return file
