"""Reading feature files and folders of them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from natsort import natsorted

from annotool.errors import AnnotoolError
from annotool.features.precomputed import binary, matlab, naming, parquet, tables
from annotool.features.precomputed.lists import LIST_SUFFIXES, RowLists
from annotool.features.precomputed.matrix import MAX_FILE_BYTES, Features, Matrix
from annotool.media.formats import Unreadable
from annotool.media.pool import run_isolated
from annotool.progress import Report, silent

SECONDS_A_FILE = 3600.0
READERS: dict[str, Callable[[Path], Features]] = {
    ".npz": binary.read_npz,
    ".npy": binary.read_npy,
    ".mat": matlab.read_mat,
    ".h5": binary.read_hdf5,
    ".hdf5": binary.read_hdf5,
    ".parquet": parquet.read_parquet,
    ".safetensors": binary.read_safetensors,
    ".fvec": binary.read_vectors,
    ".fvecs": binary.read_vectors,
    ".hvecs": binary.read_vectors,
    ".csv": tables.read_table,
    ".tsv": tables.read_table,
    ".dat": tables.read_table,
    ".txt": tables.read_table,
}


def read_features(
    paths: Iterable[Path],
    report: Report = silent,
    read: Callable[[Path], Features] | None = None,
    on_error: Callable[[Path, AnnotoolError], None] | None = None,
) -> Features:
    """Read files and folders of features, with the row names from any lists beside them.

    read: takes the place of `read_file`, to put a cache before it.
    on_error: hears of each bad file, so that the rest carry on; without it the first one raises.
    """
    found = Features()
    files: dict[Path, bool] = {}

    def fail(path: Path, error: AnnotoolError) -> None:
        if on_error is None:
            raise error
        on_error(path, error)

    for path in paths:
        try:
            files.update({file: file == path for file in feature_files(path)})
        except AnnotoolError as error:
            fail(path, error)
    lists = RowLists(list(files))
    list_files = []
    for done, (file, is_named) in enumerate(files.items()):
        report("Reading features", done, len(files))
        try:
            if lists.read(file):
                list_files.append(file)
            else:
                _add(found, file, (read or _read_safely)(file), lists, is_named)
        except AnnotoolError as error:
            fail(file, error)
    found.notes.extend(
        f"Skipped {file}, which holds no numbers and names no file's rows."
        for file in list_files
        if file not in lists.used
    )
    return found


def feature_files(path: Path) -> list[Path]:
    """Return the file itself, or those in a folder and its subfolders that may hold features."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise AnnotoolError(f"The feature file or folder {path} does not exist.")
    files = [
        file
        for file in path.rglob("*")
        if file.suffix.lower() in READERS.keys() | LIST_SUFFIXES
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
        and file.is_file()
    ]
    if not files:
        raise AnnotoolError(f"{path} holds no feature files ({', '.join(READERS)}).")
    return natsorted(files)


def read_file(path: Path) -> Features:
    """Read the arrays of one file, with only the row names that it holds itself."""
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        raise AnnotoolError(f"{path} is not a kind of feature file ({', '.join(READERS)}).")
    try:
        size = path.stat().st_size
        if size > MAX_FILE_BYTES:
            raise AnnotoolError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 30} GB.")
        found = reader(path) if size else Features()
        views = [_with_blank_columns_zeroed(matrix) for matrix in found.views]
        flaws = [flaw for matrix in views for flaw in _flaws(matrix)]
        return Features(views, found.labels, found.notes + flaws)
    except AnnotoolError:
        raise
    except MemoryError as error:
        raise AnnotoolError(f"{path} is too large for the memory that is free.") from error
    except Exception as error:
        # The libraries that parse these formats answer damage with any kind of exception.
        if isinstance(error, OSError) and error.strerror:
            raise AnnotoolError(f"{path} cannot be read: {error.strerror}.") from error
        raise AnnotoolError(f"{path} is damaged, or is not a {path.suffix} file.") from error


def crash_error(path: Path) -> AnnotoolError:
    """Return the error for a file that ended the process reading it."""
    return AnnotoolError(f"{path} is damaged, or too large for the free memory.")


def may_crash(path: Path) -> bool:
    """Return whether a file needs a process of its own: damage can crash these libraries."""
    return path.suffix.lower() in (".mat", ".h5", ".hdf5", ".parquet")


def _read_safely(path: Path) -> Features:
    if not may_crash(path):
        return read_file(path)
    (found,) = run_isolated(read_file, [path], processes=1, seconds=SECONDS_A_FILE)
    if isinstance(found, Unreadable):
        raise crash_error(path)
    return found


def _add(found: Features, path: Path, held: Features, lists: RowLists, is_named: bool) -> None:
    if not held.views and not held.labels:
        if is_named:
            raise AnnotoolError(f"{path} holds no array or table of numbers.")
        cause = "holds labels" if naming.is_label(path.stem) else "holds no numbers"
        found.notes.append(f"Skipped {path}, which {cause}.")
        return
    views = [lists.name_rows(matrix) for matrix in held.views]
    labels = [lists.name_rows(matrix) for matrix in held.labels]
    found.views.extend(views)
    found.labels.extend(labels)
    found.notes.extend(held.notes)


def _with_blank_columns_zeroed(matrix: Matrix) -> Matrix:
    """A row with a gap counts as missing, so one column of gaps would cost the whole view."""
    blank = ~np.isfinite(matrix.values).any(axis=0)
    if matrix.either_way or not blank.any() or blank.all():
        return matrix
    return replace(matrix, values=np.where(blank, np.float32(0), matrix.values))


def _flaws(matrix: Matrix) -> Iterator[str]:
    whole = np.isfinite(matrix.values).all(axis=1)
    if not whole.all():
        yield (
            f"{matrix.path}: '{matrix.name}' has blank, NaN or infinite values in "
            f"{(~whole).sum():,} of {len(matrix.values):,} rows, which are left out."
        )
    if (
        whole.sum() > 1
        and (matrix.values == matrix.values[whole.argmax()]).all(axis=1)[whole].all()
    ):
        yield f"{matrix.path}: '{matrix.name}' is constant, so it cannot tell photos apart."
