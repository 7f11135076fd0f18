"""Parsed feature files, kept as plain arrays so that each is read once and then memory-mapped."""

import hashlib
from collections.abc import Collection, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from annotool.cache import Arrays, Cache
from annotool.errors import AnnotoolError
from annotool.features.precomputed.files import SECONDS_A_FILE, crash_error, may_crash, read_file
from annotool.features.precomputed.matrix import Features, Matrix
from annotool.media.formats import Unreadable
from annotool.media.pool import run_isolated
from annotool.progress import Report
from annotool.windows_files import change_time

_QUICK_BYTES = 1 << 18


class ParsedFiles:
    """A folder with an entry for each version of each file. It may be deleted at any time."""

    def __init__(self, folder: Path) -> None:
        self._cache = Cache(folder)
        self._failures: dict[str, AnnotoolError] = {}
        self.checksums: dict[Path, str] = {}
        """Of the contents of each file that was read."""

    def parse(self, files: Iterable[Path], report: Report) -> None:
        """Parse the new and changed files: all but a little in another process, for the GIL."""
        jobs = [(file, self._cache, _entry(file)) for file in files if not self._is_parsed(file)]
        is_quick = sum(stamp(file)[1] for file, *_ in jobs) < _QUICK_BYTES
        if is_quick and not any(may_crash(file) for file, *_ in jobs):
            self._failures.update({job[2]: error for job in jobs if (error := _parse(job))})
            return
        done = 0

        def show_progress() -> None:
            report("Reading features", done, len(jobs))

        errors = run_isolated(_parse, jobs, show_progress, processes=1, seconds=SECONDS_A_FILE)
        with closing(errors):
            for (file, _, entry), error in zip(jobs, errors, strict=True):
                if isinstance(error, Unreadable):
                    error = crash_error(file)
                if error:
                    self._failures[entry] = error
                done += 1

    def read(self, file: Path) -> Features:
        """Return what `read_file` would, with memory-mapped values. Label arrays are left empty."""
        if error := self._failures.get(_entry(file)):
            raise error
        if (loaded := self._load(file)) is None:
            raise AnnotoolError(f"{file} changed while it was being read.")
        self.checksums[file], found = loaded
        return found

    def keep_only(self, files: Collection[Path]) -> None:
        self._cache.keep_only(set(map(_entry, files)))

    def _is_parsed(self, file: Path) -> bool:
        return _entry(file) in self._failures or self._load(file) is not None

    def _load(self, file: Path) -> tuple[str, Features] | None:
        def build(facts: Any, arrays: Arrays) -> tuple[str, Features]:
            row_names = [tuple(names or ()) or None for names in facts["lists of row names"]]
            views = [
                Matrix(name, values, row_names[at], file, either_way)
                for (name, at, either_way), values in zip(
                    facts["views"], arrays.values(), strict=True
                )
            ]
            labels = [Matrix(name, np.empty((0, 0)), None, file) for name in facts["labels"]]
            return facts["checksum"], Features(views, labels, facts["notes"])

        return self._cache.load(_entry(file), build)


def _entry(file: Path) -> str:
    return xxhash.xxh3_128_hexdigest(ascii(stamp(file)).encode())


def stamp(file: Path) -> tuple[str, int, int, int]:
    """Return what changes when a file does."""
    try:
        status = file.stat()
    except OSError:
        return str(file), 0, 0, 0
    return str(file), status.st_size, status.st_mtime_ns, change_time(file, status)


def _parse(job: tuple[Path, Cache, str]) -> AnnotoolError | None:
    file, cache, entry = job
    try:
        found = read_file(file)
        with file.open("rb") as content:
            checksum = hashlib.file_digest(content, "sha256").hexdigest()
        lists = list(dict.fromkeys(matrix.row_names for matrix in found.views))
        facts = {
            "checksum": checksum,
            "lists of row names": lists,
            "views": [(m.name, lists.index(m.row_names), m.either_way) for m in found.views],
            "labels": [matrix.name for matrix in found.labels],
            "notes": found.notes,
        }
        cache.store(entry, facts, {str(n): matrix.values for n, matrix in enumerate(found.views)})
    except AnnotoolError as error:
        return error
    except OSError as error:
        return AnnotoolError(f"{file} cannot be copied into the cache: {error.strerror}.")
    return None
