import io
import zipfile

import numpy as np
import pytest
import scipy.io
import scipy.sparse

from annotool.errors import AnnotoolError
from annotool.features.precomputed.files import read_features
from annotool.features.precomputed.stacking import stack

VALUES = np.array([[0.5, -1.25], [2.5, 3], [4.75, 5]], np.float32)
NAMES = ("c.jpg", "sub/a b.jpg", "é.jpg")


def read(*paths):
    return {matrix.name: matrix for matrix in stack(read_features(paths).views)}


def write(path, text):
    path.write_text(text, encoding="utf-8", newline="")
    return path


def lines(template):
    rows = zip(NAMES, VALUES.tolist(), strict=True)
    return "".join(template.format(name, *row, n=n) for n, (name, row) in enumerate(rows))


@pytest.mark.parametrize(
    "text",
    [
        "file,f0,f1\n" + lines("{},{},{}\n"),
        lines("{},{},{}\r\n\r\n"),
        "\ufeffMy features, 2024\n\nFoto;A;B\n"
        + lines("{};{};{}\n").replace(".", ",").replace(",j", ".j"),
        "Export,,\n,,\nFile Name,0,1\n" + lines('"{}", {} ,{}\n') + "3 rows\n",
        ",0,1\n" + lines("{},{},{}\n"),
        ",path,0,1\n" + lines("{n},{},{},{}\n"),
        "id\tx\ty\timage\tlabel\tsplit\n" + lines("{n}\t{1}\t{2}\t{0}\t{n}\ttrain\t\n"),
        '"V1","V2"\n' + lines('"{}",{},{}\n'),
        "```\nfile,a,b\n" + lines("{},{},{}\n") + "```\n",
    ],
)
def test_table_reads_the_same_however_it_was_saved(tmp_path, text):
    matrix = read(write(tmp_path / "view.CSV", text))["view"]
    assert matrix.row_names == NAMES
    np.testing.assert_array_equal(matrix.values, VALUES)


@pytest.mark.parametrize("header", ["", ",a,b\n", "image_id,a,b\n"])
def test_whole_numbers_that_name_photos_are_not_features(tmp_path, header):
    names = tuple(str(1000 - 7 * number) for number in range(12))
    text = header + "".join(f"{name},0.5,{name}\n" for name in names)
    matrix = read(write(tmp_path / "view.csv", text))["view"]
    assert (matrix.row_names, matrix.values.shape) == (names, (12, 2))


@pytest.mark.parametrize("header", ["", "# a b\n", "a b\n"])
def test_white_space_table_takes_its_names_from_the_list_for_its_split(tmp_path, header):
    write(tmp_path / "TrainImagelist.txt", "\n".join(NAMES))
    write(tmp_path / "TestImagelist.txt", "x\ny\nz")
    write(tmp_path / "Imagelist.txt", "\n".join([*NAMES, *"xyz"]))
    matrix = read(write(tmp_path / "Train_CH.dat", header + lines("{1}  {2} \n")))["Train_CH"]
    assert matrix.row_names == NAMES
    np.testing.assert_array_equal(matrix.values, VALUES)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,a,b\nx,1,2\ny,1\nz,3,4\n", "line 3: other rows have 3 cells, and this one has 2"),
        ("file,a,b\nx,1,2\ny,1,oops\n", "line 3: 'oops' is not a number"),
        ("file;a\nx;1,234\ny;17\n", "decimals or thousands"),
        (
            "file;a;b\nx;0,5;0,25\ny;1.234;1\n",
            "line 3: '1.234' is not a number with a decimal comma",
        ),
        ("file,a,b\n", "no array or table of numbers"),
    ],
)
def test_doubtful_table_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(AnnotoolError, match=message):
        read(write(tmp_path / "view.csv", text))


def test_npz_is_sorted_into_views_labels_and_the_rest(tmp_path):
    arrays = {"deep": VALUES[:, None], "huge": VALUES.astype(float) * 1e200, "y_train": [1, 2, 3]}
    np.savez(tmp_path / "f.npz", files=NAMES, mean=VALUES[0], model="vit", **arrays)
    found = read_features([tmp_path / "f.npz"])
    assert [(view.name, view.row_names) for view in found.views] == [
        ("deep", NAMES),
        ("huge", NAMES),
    ]
    np.testing.assert_array_equal(found.views[0].values, VALUES)
    np.testing.assert_allclose(found.views[1].values, VALUES / 5)
    assert found.labels[0].values.tolist() == [[1], [2], [3]]
    assert ["'mean'" in found.notes[0], "'model'" in found.notes[1]] == [True, True]


def test_gaps_and_constant_views_are_reported(tmp_path):
    gappy = np.array([[1, np.nan], [np.inf, np.nan], [2, np.nan]])
    np.savez(tmp_path / "f.npz", gappy=gappy, flat=np.ones((3, 2)))
    found = read_features([tmp_path / "f.npz"])
    assert "in 1 of 3 rows" in found.notes[0]
    assert "'flat' is constant" in found.notes[1]
    assert np.isfinite(found.views[0].values).all(axis=1).tolist() == [True, False, True]


class Trap:
    def __reduce__(self):
        return pytest.fail, ("It was unpickled.",)


def test_nothing_is_unpickled(tmp_path):
    np.save(tmp_path / "a.npy", np.array([Trap()]))
    np.savez(tmp_path / "b.npz", files=np.array([Trap()] * 3), view=VALUES)
    for name in ("a.npy", "b.npz"):
        with pytest.raises(AnnotoolError, match="pickled"):
            read(tmp_path / name)


def test_size_is_refused_from_the_header_alone(tmp_path):
    header = io.BytesIO()
    fields = {"descr": "<f4", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(header, fields)
    (tmp_path / "a.npy").write_bytes(header.getvalue())
    with zipfile.ZipFile(tmp_path / "b.npz", "w") as archive:
        archive.writestr("view.npy", header.getvalue())
    cell = np.empty(1, object)
    cell[0] = scipy.sparse.csc_array((10**8, 100))
    scipy.io.savemat(tmp_path / "c.mat", {"X": cell})
    for path in tmp_path.iterdir():
        with pytest.raises(AnnotoolError, match="the limit for one file"):
            read(path)


def test_mat_cells_are_views_dense_or_sparse_and_either_way_round(tmp_path):
    cells = np.empty(2, object)
    cells[:] = [VALUES.T, scipy.sparse.csc_array(np.hstack([VALUES, VALUES]).astype(float))]
    variables = {"X": cells, "gt": [1, 2, 3], "files": np.array(NAMES, object)}
    scipy.io.savemat(tmp_path / "set.mat", variables)
    found = read_features([tmp_path / "set.mat"])
    assert [(view.name, view.row_names) for view in found.views] == [("X1", NAMES), ("X2", NAMES)]
    np.testing.assert_array_equal(found.views[0].values, VALUES)
    np.testing.assert_array_equal(found.views[1].values[:, 2:], VALUES)
    assert found.labels[0].values.shape == (3, 1)


def test_inria_folder_stacks_its_splits_and_keeps_annotations_apart(tmp_path):
    for split, rows in (("test", slice(0, 1)), ("train", slice(1, 3))):
        write(tmp_path / f"set_{split}_list.txt", "\n".join(NAMES[rows]))
        gist = b"".join(b"\2\0\0\0" + row.tobytes() for row in VALUES[rows])
        (tmp_path / f"set_{split}_Gist.fvec").write_bytes(gist)
        counts = np.array([[2, 7, 0], [2, 8, 0], [2, 9, 1]], "<u2")[rows]
        for name in ("Hue", "annot"):
            counts.tofile(tmp_path / f"set_{split}_{name}.hvecs")
    write(tmp_path / "set_dictionary.txt", "sky\nsea\n")
    views = read(tmp_path)
    assert {name: view.row_names for name, view in views.items()} == {
        "set_Gist": NAMES,
        "set_Hue": NAMES,
    }
    np.testing.assert_array_equal(views["set_Gist"].values, VALUES)
    assert views["set_Hue"].values.tolist() == [[7, 0], [8, 0], [9, 1]]


def test_files_stack_only_if_they_do_not_contradict_each_other(tmp_path):
    np.savez(tmp_path / "1.npz", files=NAMES[:2], deep=VALUES[:2])
    np.savez(tmp_path / "2.npz", files=NAMES[1:], deep=VALUES[1:])
    np.savez(tmp_path / "3.npz", files=NAMES, deep=-VALUES)
    views = read(tmp_path)
    assert {name: len(view.values) for name, view in views.items()} == {
        "deep (1.npz)": 4,
        "deep (3.npz)": 3,
    }


@pytest.mark.parametrize(
    "name", ["view.txt", "view.npy.lst", "files.csv", "order.txt", "paths.npy"]
)
def test_list_beside_a_file_names_its_rows(tmp_path, name):
    np.save(tmp_path / "view.npy", VALUES)
    write(tmp_path / "tags.csv", "file,tags\na,x\nb,y\nc,z\n")
    if name.endswith(".npy"):
        np.save(tmp_path / name, NAMES)
    else:
        write(tmp_path / name, "file\n" * name.endswith(".csv") + "\r\n".join(NAMES) + "\r\n\r\n")
    assert read(tmp_path / "view.npy")["view"].row_names == NAMES


@pytest.mark.parametrize(
    "text",
    [
        "My list\n\nfile\n" + lines("{}\n"),
        "id,file\n" + lines("{n},{}\n"),
        "file,id\n" + lines("{},{n}\n"),
        "Export,\n,path\n" + lines("{n},{}\n"),
    ],
)
def test_list_is_read_past_its_title_and_its_ids(tmp_path, text):
    np.save(tmp_path / "view.npy", VALUES)
    write(tmp_path / "view_list.csv", text)
    assert read(tmp_path / "view.npy")["view"].row_names == NAMES


def test_one_bare_column_is_read(tmp_path):
    found = read_features([write(tmp_path / "y.txt", "1\n2\n1\n")])
    assert found.labels[0].values.tolist() == [[1], [2], [1]]


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ({"view_list.txt": "a\nb"}, "has 3 rows, but .* lists 2 photos"),
        ({"view_list.txt": ""}, "is empty"),
        ({"view_list.csv": "file\n"}, "is empty"),
        ({"files.txt": "a\nb\nc", "names.txt": "c\nb\na"}, "Both .* could name the rows"),
    ],
)
def test_list_that_does_not_fit_is_never_passed_over(tmp_path, lists, message):
    np.save(tmp_path / "view.npy", VALUES)
    for name, text in lists.items():
        write(tmp_path / name, text)
    with pytest.raises(AnnotoolError, match=message):
        read(tmp_path / "view.npy")


@pytest.mark.parametrize("suffix", [".npz", ".npy", ".mat", ".fvec", ".hvecs", ".csv", ".h5"])
def test_damaged_file_is_named(tmp_path, suffix):
    (tmp_path / f"bad{suffix}").write_bytes(bytes(range(100, 256)))
    with pytest.raises(AnnotoolError, match=f"bad{suffix}"):
        read(tmp_path / f"bad{suffix}")
