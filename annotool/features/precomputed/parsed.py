"""Parsed feature files, kept as plain arrays so that each is read once and then memory-mapped."""

import hashlib
import json
import shutil
from collections.abc import Collection, Iterable
from contextlib import closing
from pathlib import Path

import numpy as np
import xxhash

from annotool.arrays import LOADING_ERRORS
from annotool.atomic import replacing
from annotool.errors import AnnotoolError
from annotool.features.precomputed.files import SECONDS_A_FILE, crash_error, may_crash, read_file
from annotool.features.precomputed.matrix import Features, Matrix
from annotool.media.formats import Unreadable
from annotool.media.pool import run_isolated
from annotool.progress import Report

_INDEX = "index.json"
_QUICK_BYTES = 1 << 18


class ParsedFiles:
    """A folder with an entry for each version of each file. It may be deleted at any time."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._failures: dict[Path, AnnotoolError] = {}
        self.checksums: dict[Path, str] = {}
        """Of the contents of each file that was read."""

    def parse(self, files: Iterable[Path], report: Report) -> None:
        """Parse the new and changed files: all but a little in another process, for the GIL."""
        entries = [(file, self._entry(file)) for file in files]
        jobs = [(file, entry) for file, entry in entries if not self._is_parsed(entry)]
        is_quick = sum(stamp(file)[1] for file, _ in jobs) < _QUICK_BYTES
        if is_quick and not any(may_crash(file) for file, _ in jobs):
            self._failures.update({job[1]: error for job in jobs if (error := _parse(job))})
            return
        done = 0

        def show_progress() -> None:
            report("Reading features", done, len(jobs))

        errors = run_isolated(_parse, jobs, show_progress, processes=1, seconds=SECONDS_A_FILE)
        with closing(errors):
            for (file, entry), error in zip(jobs, errors, strict=True):
                if isinstance(error, Unreadable):
                    error = crash_error(file)
                if error:
                    self._failures[entry] = error
                done += 1

    def read(self, file: Path) -> Features:
        """Return what `read_file` would, with memory-mapped values. Label arrays are left empty."""
        entry = self._entry(file)
        if error := self._failures.get(entry):
            raise error
        try:
            checksum, found = _load(file, entry)
        except LOADING_ERRORS:
            raise AnnotoolError(f"{file} changed while it was being read.") from None
        self.checksums[file] = checksum
        return found

    def keep_only(self, files: Collection[Path]) -> None:
        for entry in set(self._folder.glob("*")) - set(map(self._entry, files)):
            shutil.rmtree(entry, ignore_errors=True)

    def _entry(self, file: Path) -> Path:
        return self._folder / xxhash.xxh3_128_hexdigest(ascii(stamp(file)).encode())

    def _is_parsed(self, entry: Path) -> bool:
        try:
            return entry in self._failures or bool(_load(entry, entry))
        except LOADING_ERRORS:
            return False


def stamp(file: Path) -> tuple[str, int, int, int]:
    """Return what changes when a file does."""
    try:
        status = file.stat()
    except OSError:
        return str(file), 0, 0, 0
    return str(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _parse(job: tuple[Path, Path]) -> AnnotoolError | None:
    file, entry = job
    try:
        found = read_file(file)
        with file.open("rb") as content:
            checksum = hashlib.file_digest(content, "sha256").hexdigest()
        entry.mkdir(parents=True, exist_ok=True)
        for number, matrix in enumerate(found.views):
            with replacing(entry / f"{number}.npy") as draft:
                np.save(draft, matrix.values)
        index = {
            "checksum": checksum,
            "row_names": next((matrix.row_names for matrix in found.views), None),
            "views": [(matrix.name, matrix.either_way) for matrix in found.views],
            "labels": [matrix.name for matrix in found.labels],
            "notes": found.notes,
        }
        with replacing(entry / _INDEX) as draft:
            draft.write_text(json.dumps(index), encoding="ascii")
    except AnnotoolError as error:
        return error
    except OSError as error:
        return AnnotoolError(f"{file} cannot be copied into {entry.parent}: {error.strerror}.")
    return None


def _load(file: Path, entry: Path) -> tuple[str, Features]:
    index = json.loads((entry / _INDEX).read_bytes())
    row_names = tuple(index["row_names"] or ()) or None
    views = [
        Matrix(name, np.load(entry / f"{number}.npy", mmap_mode="r"), row_names, file, either_way)
        for number, (name, either_way) in enumerate(index["views"])
    ]
    labels = [Matrix(name, np.empty((0, 0)), None, file) for name in index["labels"]]
    return index["checksum"], Features(views, labels, index["notes"])
