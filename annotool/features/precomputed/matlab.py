"""MATLAB's files: up to version 7 through SciPy, and version 7.3, which is HDF5, through h5py."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotool.features.precomputed import naming
from annotool.features.precomputed.matrix import Features, check_size, is_numeric
from annotool.features.precomputed.named_arrays import NOT_NUMBERS, NamedArrays, sort_out


def read_mat(path: Path) -> Features:
    import h5py

    variables = _version_7_3(path) if h5py.is_hdf5(path) else _version_7(path)
    arrays = {
        name: array for key, value in variables.items() for name, array in _unpack(key, value)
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
    found = sort_out(path, turned, either_way=count is None)
    if any(array is NOT_NUMBERS and naming.names_rows(key) for key, array in arrays.items()):
        found.notes.append(f"{path}: a MATLAB string cannot name the rows; save it with cellstr.")
    return found


def _version_7(path: Path) -> dict[str, Any]:
    import scipy.io

    with suppress(TypeError):  # An object has no shape to list.
        check_size(path, *[shape for _, shape, _ in scipy.io.whosmat(str(path))])
    with warnings.catch_warnings(action="ignore"):
        return {k: v for k, v in scipy.io.loadmat(str(path)).items() if not k.startswith("__")}


def _version_7_3(path: Path) -> dict[str, Any]:
    """Return the variables as SciPy would, but with a dict for a struct."""
    import h5py
    import scipy.sparse

    def value_of(node: Any) -> Any:
        kind = bytes(node.attrs.get("MATLAB_class", b"")).decode()
        if "MATLAB_object_decode" in node.attrs or node.attrs.get("MATLAB_empty"):
            return NOT_NUMBERS
        if "MATLAB_sparse" in node.attrs:
            shape = int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1
            parts = (
                np.asarray(node.get(name, ()), float if name == "data" else int)
                for name in ("data", "ir", "jc")
            )
            return scipy.sparse.csc_array(tuple(parts), shape)
        if isinstance(node, h5py.Group):
            if kind != "struct":
                return NOT_NUMBERS
            return {name: value_of(member) for name, member in node.items()}
        check_size(path, node.shape)
        stored = node[()].T
        if stored.dtype.hasobject:
            cells = np.fromiter((value_of(file[cell]) for cell in stored.flat), object)
            # The field of a struct array has no class of its own.
            return cells if kind else _by_row(cells)
        if kind == "char":
            rows = np.atleast_2d(stored).astype("<u2")
            return np.array([row.tobytes().decode("utf-16-le").rstrip() for row in rows])
        return stored

    with h5py.File(path, "r", locking=False) as file:
        return {name: value_of(node) for name, node in file.items() if not name.startswith("#")}


def _unpack(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Yield the plain arrays in a MATLAB variable, opening its cells and structs."""
    if isinstance(value, dict):
        for member, part in value.items():
            yield from _unpack(member, part)
    elif not hasattr(value, "dtype") or type(value).__name__.startswith("Matlab"):
        yield key, NOT_NUMBERS  # A function handle, a string or another object.
    elif value.dtype.names and value.dtype.hasobject:
        for member in value.dtype.names:
            cells = value[member].ravel()
            yield from _unpack(member, cells[0] if len(cells) == 1 else _by_row(cells))
    elif not value.dtype.hasobject:
        yield key, value
    elif all(_is_plain(cell, "U") and cell.size <= 1 for cell in value.flat):
        yield key, np.array(["".join(cell.flat) for cell in value.flat], dtype=str)
    else:
        for number, cell in enumerate(value.flat, 1):
            name = f"{key} {number}" if naming.is_label(key) else f"{key}{number}"
            yield from _unpack(name, cell)


def _by_row(cells: NDArray[Any]) -> NDArray[Any]:
    """A struct array may have an element for each photo, and then its vectors are rows."""
    if all(_is_plain(c, "biuf") and c.size == cells[0].size and c.size in c.shape for c in cells):
        return np.stack([cell.ravel() for cell in cells])
    return cells


def _is_plain(cell: Any, kinds: str) -> bool:
    return isinstance(cell, np.ndarray) and cell.dtype.kind in kinds


def _densify(sparse: Any) -> NDArray[Any]:
    columns = sparse.tocsc()
    # Unchecked indices would be written past the end of the dense array.
    columns.check_format(full_check=True)
    return np.asarray(columns.toarray())


def _shared_length(arrays: NamedArrays) -> int | None:
    """Return the number of photos that a MATLAB file describes, if its shapes settle that."""
    lengths = [
        set(array.shape[:2]) - {1}
        for key, array in arrays.items()
        if array.size > 1 and (is_numeric(array) or naming.names_rows(key))
    ]
    shared = set.intersection(*lengths) if lengths else set()
    return shared.pop() if len(shared) == 1 else None
