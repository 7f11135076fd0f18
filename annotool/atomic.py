"""Writing files: whether a folder allows it, and so that a crash leaves the old or the new."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write to, which takes the place of `path` if the block succeeds."""
    if path.exists() and not path.is_file():
        yield path  # A device or a pipe, such as /dev/null, is written to and never replaced.
        return
    target = path.resolve()
    draft = target.with_name(f".annotool-{uuid4().hex}{target.suffix}")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        # The file may be new, and network shares and memory cards refuse to change modes.
        with suppress(OSError):
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def can_write_in(folder: Path) -> bool:
    """Tell whether a folder takes new files. On Windows `os.access` says yes to every folder."""
    trial = folder / ".annotool-trial"  # One name, so the next call clears what a kill has left.
    try:
        trial.touch()
        trial.unlink(missing_ok=True)
    except PermissionError:
        return False
    except OSError:
        pass  # A full disk is reported when something is saved.
    return os.access(folder, os.W_OK)
