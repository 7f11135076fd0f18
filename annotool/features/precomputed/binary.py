"""NumPy, MATLAB and INRIA feature files. Nothing is ever unpickled."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from annotool.errors import AnnotoolError
from annotool.features.precomputed import naming
from annotool.features.precomputed.matrix import (
    Features,
    Matrix,
    as_rows,
    as_texts,
    check_size,
    is_numeric,
)

Arrays: TypeAlias = dict[str, NDArray[Any]]


def read_npy(path: Path) -> Features:
    with path.open("rb") as file:
        shape, dtype = _read_header(file)
    if dtype.hasobject:
        raise _pickled(path, path.stem)
    check_size(path, shape)
    # Not mapped: a program that rewrote the file would then crash this one.
    return _sort_out(path, {path.stem: np.load(path, allow_pickle=False)})


def read_npz(path: Path) -> Features:
    arrays: Arrays = {}
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if name.endswith(".npy")]
        headers = {}
        for member in members:
            with archive.open(member) as file:
                headers[member] = _read_header(file)
        check_size(
            path, *[(*shape, max(dtype.itemsize // 8, 1)) for shape, dtype in headers.values()]
        )
        for member, (shape, dtype) in headers.items():
            key = member.removesuffix(".npy")
            if key.startswith("arr_"):
                key = path.stem if key == "arr_0" else f"{path.stem} {key}"
            if not dtype.hasobject:
                with archive.open(member) as file:
                    arrays[key] = np.lib.format.read_array(file, allow_pickle=False)
            elif shape and not naming.is_label(key):
                # It may name the rows, and matching without those names could go wrong unseen.
                raise _pickled(path, key)
            else:
                arrays[key] = np.empty(0)
    return _sort_out(path, arrays)


def read_mat(path: Path) -> Features:
    import scipy.io

    if scipy.io.matlab.matfile_version(str(path))[0] == 2:
        raise AnnotoolError(
            f"{path} is in MATLAB's 7.3 format, which is not read: save it again with -v7."
        )
    check_size(path, *[shape for _, shape, _ in scipy.io.whosmat(str(path))])
    variables = scipy.io.loadmat(str(path))
    arrays = {
        name: array
        for key, value in variables.items()
        if not key.startswith("__")
        for name, array in _unpack(key, value)
    }
    check_size(path, *[array.shape for array in arrays.values()])
    dense = {
        name: array if isinstance(array, np.ndarray) else _densify(array)
        for name, array in arrays.items()
    }
    count = _shared_length(dense)
    turned = {
        name: array.T if array.ndim == 2 and len(array) != count == array.shape[1] else array
        for name, array in dense.items()
    }
    return _sort_out(path, turned, either_way=count is None)


def read_vectors(path: Path) -> Features:
    """Read INRIA's format, in which each row is its width followed by its values."""
    width_type, value_type = ("<u2", "<u2") if path.suffix.lower() == ".hvecs" else ("<i4", "<f4")
    check_size(path, (path.stat().st_size // np.dtype(value_type).itemsize,))
    cells = np.frombuffer(path.read_bytes(), width_type)
    width = int(cells[0])
    if width < 1 or len(cells) % (width + 1) or (cells[:: width + 1] != width).any():
        raise AnnotoolError(f"{path} is cut short, or its rows are not all of one width.")
    return _sort_out(path, {path.stem: cells.view(value_type).reshape(-1, width + 1)[:, 1:]})


def _read_header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    if np.lib.format.read_magic(file) == (1, 0):
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    else:
        shape, _, dtype = np.lib.format.read_array_header_2_0(file)
    return shape, dtype


def _pickled(path: Path, key: str) -> AnnotoolError:
    return AnnotoolError(
        f"{path}: '{key}' holds pickled Python objects, which are never loaded; "
        "save names with dtype=str and features with dtype=float32."
    )


def _unpack(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Yield the plain arrays in a MATLAB variable, opening its cells and structs."""
    if value.dtype.names and value.size == 1:
        for member in value.dtype.names:
            yield from _unpack(member, value.flat[0][member])
    elif not value.dtype.hasobject:
        yield key, value
    elif all(cell.dtype.kind == "U" and cell.size <= 1 for cell in value.flat):
        yield key, np.array(["".join(cell.flat) for cell in value.flat], dtype=str)
    else:
        for number, cell in enumerate(value.flat, 1):
            name = f"{key} {number}" if naming.is_label(key) else f"{key}{number}"
            yield from _unpack(name, cell)


def _densify(sparse: Any) -> NDArray[Any]:
    columns = sparse.tocsc()
    # Unchecked indices would be written past the end of the dense array.
    columns.check_format(full_check=True)
    return np.asarray(columns.toarray())


def _shared_length(arrays: Arrays) -> int | None:
    """Return the number of photos that a MATLAB file describes, if its shapes settle that."""
    lengths = [
        set(array.shape[:2]) - {1}
        for key, array in arrays.items()
        if array.size > 1 and (is_numeric(array) or naming.names_rows(key))
    ]
    shared = set.intersection(*lengths) if lengths else set()
    return shared.pop() if len(shared) == 1 else None


def _sort_out(path: Path, arrays: Arrays, either_way: bool = False) -> Features:
    """Tell a file's views from its labels, its row names and whatever else it holds."""
    names_key, row_names = _find_row_names(arrays)
    found = Features()
    for key, array in arrays.items():
        if key == names_key:
            continue
        if either_way and row_names and array.ndim == 2 and len(array) != len(row_names):
            array = array.T
        if not is_numeric(array) or (array.size == 1 and len(arrays) > 1):
            found.notes.append(f"{path}: skipped '{key}', which is not an array of numbers.")
        elif row_names and len(array) != len(row_names):
            found.notes.append(
                f"{path}: skipped '{key}', which has {len(array):,} rows "
                f"for {len(row_names):,} names."
            )
        else:
            is_label = naming.is_label(key) or (len(arrays) == 1 and naming.is_label(path.stem))
            matrix = Matrix(key, as_rows(array), row_names, path, either_way and not row_names)
            (found.labels if is_label else found.views).append(matrix)
    if row_names and found.notes and not found.views and not found.labels:
        raise AnnotoolError(
            f"{path} names {len(row_names):,} photos, but no array has as many rows."
        )
    return found


def _find_row_names(arrays: Arrays) -> tuple[str | None, tuple[str, ...] | None]:
    """Return the key of the array that names the rows, and the names."""
    lengths = {length for array in arrays.values() if is_numeric(array) for length in array.shape}
    candidates = []
    for key, array in arrays.items():
        is_text, is_named = array.dtype.kind in "SU", naming.names_rows(key)
        if len(arrays) == 1 or array.size not in array.shape or naming.is_label(key):
            continue
        if is_text and (is_named or array.size in lengths - {1}):
            candidates.append((key != "files", not is_named, False, key))
        elif is_named and array.dtype.kind in "iu":
            candidates.append((True, False, True, key))
    if not candidates:
        return None, None
    key = min(candidates)[-1]
    return key, naming.as_row_names(key, as_texts(arrays[key]))
