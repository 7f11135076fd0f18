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


def overwrite(path: Path, content: Path) -> None:
    """Give a file the bytes of another, and keep its dates, owner, attributes and hard links.

    Only writing in place keeps all those. So that the name never stands for half a file, a
    finished copy takes it meanwhile.
    """
    path = path.resolve()
    status = path.stat()
    held = path.with_name(f".annotool-{uuid4().hex}")
    with suppress(OSError):  # A memory card has no links, and then the copy stays.
        held.hardlink_to(path)
    try:
        with replacing(path) as draft:
            shutil.copyfile(content, draft)
            with suppress(OSError):
                shutil.copystat(path, draft)
        if held.exists():
            with content.open("rb") as source, held.open("rb+") as target:
                # Growing comes first, so that a full disk fails before a byte is lost.
                target.seek(0, os.SEEK_END)
                target.write(bytes(max(0, content.stat().st_size - status.st_size)))
                target.seek(0)
                shutil.copyfileobj(source, target)
                target.truncate()
                target.flush()
                os.fsync(target.fileno())
            held.replace(path)
        with suppress(PermissionError):  # Only a file's owner may set its dates.
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    finally:
        held.unlink(missing_ok=True)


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
