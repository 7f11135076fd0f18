"""HDF5, MATLAB 7.3, Parquet, safetensors, and files with a vector for each photo."""

import json
import struct
from itertools import starmap

import h5py
import ml_dtypes
import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
import scipy.io
from safetensors.numpy import save_file

from annotool.errors import AnnotoolError
from annotool.features.precomputed.files import read_features, read_file
from annotool.features.precomputed.stacking import stack

VALUES = np.array([[0.5, -1.25], [2.5, 3], [4.75, 5]], np.float32)
NAMES = ("c.jpg", "sub/a b.jpg", "é.jpg")
BY_PHOTO = dict(zip(NAMES, VALUES, strict=True))


def hdf5(path, arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)


def parquet(path, columns):
    pyarrow.parquet.write_table(pa.table(columns), path, row_group_size=2)


def matlab_7_3(path):
    """As MATLAB does: transposed, with text as UTF-16 and cells as references."""
    with h5py.File(path, "w", userblock_size=512) as file:

        def put(name, value, kind):
            file[name] = value
            file[name].attrs["MATLAB_class"] = np.bytes_(kind)
            return file[name].ref

        texts = [np.frombuffer(name.encode("utf-16-le"), "<u2")[:, None] for name in NAMES]
        cells = [put(f"#refs#/{at}", text, "char") for at, text in enumerate(texts)]
        put("files", np.array([cells], h5py.ref_dtype), "cell")
        put("data/view", VALUES.T, "single")
        put("note", np.zeros((1, 6), np.uint32), "string")
        file["data"].attrs["MATLAB_class"] = np.bytes_("struct")
        file["note"].attrs["MATLAB_object_decode"] = 3
        file.create_group("f").attrs["MATLAB_class"] = np.bytes_("function_handle")


def struct_array(path):
    scipy.io.savemat(path, {"s": np.array([*BY_PHOTO.items()], [("file", "O"), ("view", "O")])})


def names_in_attributes(path):
    with h5py.File(path, "w") as file:
        file.update({"view": VALUES, "ids": [7, 8, 9], "gone": h5py.SoftLink("/nowhere")})
        file["view"].attrs["files"] = NAMES


WRITERS = {
    "attributes.h5": names_in_attributes,
    "plain.h5": lambda p: hdf5(p, {"view": VALUES, "files": list(NAMES), "y": [0, 1, 0]}),
    "shards.hdf5": lambda p: hdf5(
        p,
        {
            "test/view": VALUES[:1],
            "test/paths": NAMES[:1],
            "train/view": VALUES[1:],
            "train/paths": NAMES[1:],
        },
    ),
    "view.h5": lambda p: hdf5(p, BY_PHOTO),
    "groups.h5": lambda p: hdf5(p, {f"{name}/view": row for name, row in BY_PHOTO.items()}),
    "view.npz": lambda p: np.savez(p, **{name: row[None] for name, row in BY_PHOTO.items()}),
    "view.safetensors": lambda p: save_file(BY_PHOTO, p),
    "half.safetensors": lambda p: save_file(
        {"view": VALUES.astype(ml_dtypes.bfloat16)}, p, {"files": json.dumps(NAMES)}
    ),
    "lists.parquet": lambda p: parquet(
        p, {"id": list("xyz"), "uri": NAMES, "view": VALUES.tolist(), "width": [1, 2, 3]}
    ),
    "view.parquet": lambda p: parquet(
        p, {"0": VALUES[:, 0], "1": VALUES[:, 1], "label": [0, 1, 0], "__index_level_0__": NAMES}
    ),
    "new.mat": matlab_7_3,
    "structs.mat": struct_array,
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_same_view_or_says_that_it_is_damaged(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    (view,) = stack(read_file(path).views)
    assert view.name == "view"
    assert dict(zip(view.row_names, view.values.tolist(), strict=True)) == {
        name: row.tolist() for name, row in BY_PHOTO.items()
    }
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(AnnotoolError, match="damaged"):
        read_file(path)


def test_a_missing_list_is_a_missing_row_and_uneven_ones_are_refused(tmp_path):
    parquet(path := tmp_path / "a.parquet", {"file": NAMES, "v": [[1.0, 2.0], None, [3.0, 4.0]]})
    assert np.isnan(read_file(path).views[0].values).any(axis=1).tolist() == [False, True, False]
    parquet(path, {"file": NAMES, "v": [[1.0, 2.0], [1.0], [3.0, 4.0, 5.0]]})
    with pytest.raises(AnnotoolError, match="not all of one length"):
        read_file(path)
    np.savez(path := tmp_path / "a.npz", **{"a.jpg": [1.0], "b.jpg": [1.0, 2.0]})
    with pytest.raises(AnnotoolError, match="1 numbers for one photo and 2"):
        read_file(path)


def element(kind, data):
    return struct.pack("<II", kind, len(data)) + data + bytes(-len(data) % 8)


@pytest.mark.parametrize("kind", ["string", "function handle"])
def test_a_matlab_object_beside_the_features_is_skipped(tmp_path, kind):
    scipy.io.savemat(path := tmp_path / "a.mat", {"x": [[1]]})
    inner = path.read_bytes()[128:]
    if kind == "string":
        head = [(6, struct.pack("<II", 17, 0)), (1, b"note"), (1, b"MCOS"), (1, b"string")]
    else:
        head = [(6, struct.pack("<II", 16, 0)), (5, struct.pack("<ii", 1, 1)), (1, b"f")]
    scipy.io.savemat(path, {"view": VALUES})
    path.write_bytes(path.read_bytes() + element(14, b"".join(starmap(element, head)) + inner))
    found = read_features([path])
    assert [view.name for view in found.views] == ["view"]
    assert "skipped" in found.notes[0]
