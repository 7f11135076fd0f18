"""NumPy, HDF5, safetensors and INRIA feature files. Nothing is ever unpickled."""

import json
import zipfile
from collections import defaultdict
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np

from annotool.errors import AnnotoolError
from annotool.features.precomputed import naming
from annotool.features.precomputed.matrix import (
    Features,
    check_size,
)
from annotool.features.precomputed.named_arrays import (
    NOT_NUMBERS,
    NamedArrays,
    is_by_photo,
    sort_out,
)


def read_npy(path: Path) -> Features:
    with path.open("rb") as file:
        shape, dtype = _read_header(file)
    if dtype.hasobject:
        raise _pickled(path, path.stem)
    check_size(path, shape)
    # Not mapped: a program that rewrote the file would then crash this one.
    return sort_out(path, {path.stem: np.load(path, allow_pickle=False)})


def read_npz(path: Path) -> Features:
    arrays: NamedArrays = {}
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
                arrays[key] = NOT_NUMBERS
    return sort_out(path, arrays)


def read_hdf5(path: Path) -> Features:
    """A group that names its own rows, such as `train`, is read like a file of its own."""
    import h5py

    with h5py.File(path, "r", locking=False) as file:
        names: list[str] = []
        file.visit(names.append)
        if any("pandas_type" in file[name].attrs for name in names if "/" not in name):
            raise AnnotoolError(f"{path} is a pandas store, which is not read: use to_parquet.")
        datasets = {name: node for name in names if isinstance(node := file[name], h5py.Dataset)}
        check_size(path, *[node.shape or () for node in datasets.values()])
        arrays: NamedArrays = {}
        for name, node in datasets.items():
            is_text = h5py.check_string_dtype(node.dtype)
            array = np.asarray(node.asstr("utf-8")[()], str) if is_text else np.asarray(node[()])
            members = array.dtype.names or ()
            arrays |= {f"{name}/{m}": array[m] for m in members} or {name: array}
        if is_by_photo(arrays):
            return sort_out(path, arrays)
        for name, node in {"": file, **datasets}.items():
            for key in filter(naming.names_rows, node.attrs):
                if (texts := np.asarray(node.attrs[key])).ndim == 1 and texts.dtype.kind in "OS":
                    texts = texts.astype(str) if texts.dtype.hasobject else texts
                    arrays.setdefault(str(PurePosixPath(name).parent / key), texts)
    parents = (key.rpartition("/") for key, array in arrays.items() if array.dtype.kind in "SU")
    naming_groups = {group for group, _, name in parents if naming.names_rows(name)} - {""}
    groups: dict[str, NamedArrays] = defaultdict(dict)
    for key, array in arrays.items():
        group, _, name = key.rpartition("/")
        group = group if group in naming_groups else ""
        groups[group][name if group and naming.names_rows(name) else key.replace("/", " ")] = array
    parts = [sort_out(path, group) for group in groups.values()]
    return Features(
        [view for part in parts for view in part.views],
        [labels for part in parts for labels in part.labels],
        [note for part in parts for note in part.notes],
    )


def read_safetensors(path: Path) -> Features:
    """The format has no arrays of text, so row names are a JSON list in its metadata."""
    import ml_dtypes  # noqa: F401  It teaches NumPy bfloat16.
    from safetensors import safe_open

    with safe_open(path, "numpy") as file:
        keys = file.keys()
        check_size(path, *[tuple(file.get_slice(key).get_shape()) for key in keys])
        tensors = {key: file.get_tensor(key) for key in keys}
        metadata = file.metadata() or {}
    arrays = {k: t.astype(np.float32) if t.dtype.kind == "V" else t for k, t in tensors.items()}
    for key, text in metadata.items():
        with suppress(ValueError):
            if naming.names_rows(key) and isinstance(names := json.loads(text), list):
                arrays[key] = np.array(names, str)
    return sort_out(path, arrays)


def read_vectors(path: Path) -> Features:
    """Read INRIA's format, in which each row is its width followed by its values."""
    width_type, value_type = ("<u2", "<u2") if path.suffix.lower() == ".hvecs" else ("<i4", "<f4")
    check_size(path, (path.stat().st_size // np.dtype(value_type).itemsize,))
    cells = np.frombuffer(path.read_bytes(), width_type)
    width = int(cells[0])
    if width < 1 or len(cells) % (width + 1) or (cells[:: width + 1] != width).any():
        raise AnnotoolError(f"{path} is cut short, or its rows are not all of one width.")
    return sort_out(path, {path.stem: cells.view(value_type).reshape(-1, width + 1)[:, 1:]})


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
