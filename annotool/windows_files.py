"""What Windows keeps about a file where Python does not look."""

import ctypes
import os
import sys
from pathlib import Path

_HIDDEN = 0x2
_READ_ATTRIBUTES, _SHARE_ALL, _OPEN_EXISTING = 0x80, 0x7, 3
_TICKS_BEFORE_1970 = 116_444_736_000_000_000

if sys.platform == "win32":
    _kernel = ctypes.WinDLL("kernel32")
    _kernel.CreateFileW.restype = ctypes.c_void_p


def change_time(path: Path | str, status: os.stat_result) -> int:
    """Return when a file's content, name or attributes last changed, in nanoseconds.

    No editor can put this time back. On Windows `st_ctime` is the time of creation instead.
    """
    if sys.platform == "win32":
        # Only the attributes are opened, which fetches no file from the cloud.
        opening = _READ_ATTRIBUTES, _SHARE_ALL, None, _OPEN_EXISTING, 0, None
        handle = ctypes.c_void_p(_kernel.CreateFileW(str(path), *opening))
        basic_info = (ctypes.c_int64 * 5)()  # Created, accessed, written, changed, attributes.
        _kernel.GetFileInformationByHandleEx(handle, 0, basic_info, ctypes.sizeof(basic_info))
        _kernel.CloseHandle(handle)
        if basic_info[3]:
            return 100 * (basic_info[3] - _TICKS_BEFORE_1970)
    return status.st_ctime_ns


def is_hidden(status: os.stat_result) -> bool:
    return bool(getattr(status, "st_file_attributes", 0) & _HIDDEN)


def hide(path: Path) -> None:
    """Hide a folder if that is allowed. Elsewhere, the dot that begins its name does."""
    if sys.platform == "win32" and not is_hidden(status := path.stat()):
        _kernel.SetFileAttributesW(str(path), status.st_file_attributes | _HIDDEN)
