"""Files that a cloud drive lists, and would download if they were opened."""

from contextlib import suppress
from pathlib import Path

IN_THE_CLOUD = "it is only in the cloud, and `annotool index --fetch` downloads it"

# Windows' FILE_ATTRIBUTE_OFFLINE, RECALL_ON_OPEN and RECALL_ON_DATA_ACCESS; macOS's SF_DATALESS.
_WINDOWS = 0x1000 | 0x40000 | 0x400000
_MACOS = 0x40000000


def is_placeholder(path: Path) -> bool:
    with suppress(OSError):
        status = path.stat()
        attributes, flags = (
            getattr(status, name, 0) for name in ("st_file_attributes", "st_flags")
        )
        return bool(attributes & _WINDOWS or flags & _MACOS)
    return False
