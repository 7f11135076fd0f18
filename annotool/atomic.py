"""Writing a file so that a crash leaves either the old one or the new one."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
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
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
