"""Other programs' tables: read rightly, or refused with the options that settle them."""

import json
import shutil

import openpyxl
import pytest

from annotool import open_collection
from tests.media.pictures import save_photo

NAMES = ["box 1/1975.10.tif", "box 1/IMG_1.jpg", "box 2/IMG_1.jpg", "a.jpg", "b.jpg"]
STUDIO = "annotation_id,annotator,choice,id,image\n7,1,cat,1,a.jpg\n8,1,dog,2,b.jpg\n"


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    for seed, name in enumerate(NAMES):
        save_photo(folder / name, seed)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        with open_collection(folder) as collection:
            collection.index()
    return folder


@pytest.fixture
def photos(indexed, tmp_path):
    return shutil.copytree(indexed, tmp_path / "photos")


def tags_of(annotool, photos):
    rows = annotool("export", photos).stdout.splitlines()[1:]
    return {name: tags.strip('"') for name, tags in (row.split(",", 1) for row in rows) if tags}


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("image,labels\na.jpg,\"['cat', 'dog']\"\nb.jpg,[]", {"a.jpg": "cat;dog"}),
        ("image,labels\na.jpg,['cat' 'dog']\nb.jpg,nan", {"a.jpg": "cat;dog"}),
        ('image,label\na.jpg,"{""choices"": [""cat"", ""a, b""]}"', {"a.jpg": "a, b;cat"}),
        ("image,label\na.jpg,[untitled]", {"a.jpg": "[untitled]"}),
        ('file,tags\na.jpg,"a, b"\nb.jpg,"B|R|S;R|S"', {"a.jpg": "a, b", "b.jpg": "B|R|S;R|S"}),
        ("SourceFile,XMP-lr:HierarchicalSubject\n./a.jpg,P|Rome", {"a.jpg": "P|Rome"}),
        ("Accession Number,Name,Subject\n1975.10,A mill,mill", {NAMES[0]: "mill"}),
        ("Folder,File name,Keywords\nbox 2,IMG_1.jpg,sea", {NAMES[2]: "sea"}),
        ("Folder,File name,Keywords\nshelf 9,a.jpg,sea", {"a.jpg": "sea"}),
        ("path,filename,tags\nbox 2/IMG_1.jpg,IMG_1.jpg,sea", {NAMES[2]: "sea"}),
        ("id,image,cat,dog\n17,a.jpg,1,0\n18,b.jpg,0,1", {"a.jpg": "cat", "b.jpg": "dog"}),
    ],
)
def test_a_plain_table_needs_no_options(photos, annotool, tmp_path, table, expected):
    (tmp_path / "t.csv").write_text(table)
    annotool("import", photos, tmp_path / "t.csv")
    assert tags_of(annotool, photos) == expected


@pytest.mark.parametrize(
    ("table", "options", "expected"),
    [
        (
            "file,batch,kind\na.jpg,1,cat\nb.jpg,1,dog",
            "--tag-column kind",
            {"a.jpg": "cat", "b.jpg": "dog"},
        ),
        (STUDIO, "--tag-column choice", {"a.jpg": "cat", "b.jpg": "dog"}),
        ('SourceFile,Subject\na.jpg,"beach, sea"', "--separator ,", {"a.jpg": "beach;sea"}),
        ('image,label\na.jpg,"Smith, Jo"', "--separator none", {"a.jpg": "Smith, Jo"}),
        ("image,tag\na.jpg,B|R|S\nb.jpg,R|S", "--separator |", {"a.jpg": "B;R;S", "b.jpg": "R;S"}),
        ("photo,keywords\na.jpg,P|Rome", "--separator ;", {"a.jpg": "P|Rome"}),
        ("image,kind,blurred\na.jpg,cat,1", "--tag-column blurred", {"a.jpg": "blurred"}),
        (
            "a.jpg,cat\nb.jpg,dog",
            "--file-column 1 --tag-column 2",
            {"a.jpg": "cat", "b.jpg": "dog"},
        ),
        (
            "My list\nBox,Scan,Type,Who,Where\nbox 2\\,IMG_1,jpg,Jo,Rome",
            "--file-column box --file-column 2 --file-column Type --tag-column Who --tag-column 5",
            {NAMES[2]: "Jo;Rome"},
        ),
    ],
)
def test_an_ambiguous_table_is_refused_until_the_options_settle_it(
    photos, annotool, tmp_path, table, options, expected
):
    (tmp_path / "t.csv").write_text(table)
    assert options.split()[0] in annotool("import", photos, tmp_path / "t.csv", fails=True).stderr
    assert json.loads(annotool("status", photos, "--json").stdout)["tags"] == 0
    annotool("import", photos, tmp_path / "t.csv", *options.split())
    assert tags_of(annotool, photos) == expected


@pytest.mark.parametrize(
    "text",
    [
        "x.RAF beach\ny.mov sea",
        "a.jpg\n\tone\n\ttwo\n\tthree",
        "Scan,Words\n1975.10,mill\n1975.10,sea",
    ],
)
def test_a_file_about_photos_is_no_keyword_list(photos, annotool, tmp_path, text):
    (tmp_path / "t.txt").write_text(text)
    assert "lists photos" in annotool("import", photos, tmp_path / "t.txt", fails=True).stderr


def test_a_column_of_folders_keeps_a_row_from_a_namesake_elsewhere(annotool, tmp_path):
    save_photo((photos := tmp_path / "photos") / "2020/IMG_0001.jpg")
    annotool("index", photos)
    (tmp_path / "t.csv").write_text("Folder,Filename,Keywords\n2019,IMG_0001.jpg,sea")
    assert "2019/IMG_0001" in annotool("import", photos, tmp_path / "t.csv", fails=True).stderr


def test_a_workbook_is_read_as_it_is_shown(photos, annotool, tmp_path):
    path, rows = tmp_path / "t.xlsx", [["Holdings"], [], ["Accession No.", "Tags"], [1975.1, 2024]]
    book = workbook(path, Notes=[["Read me"]], Prints=rows)
    book["Prints"]["A4"].number_format = "0.00"
    book.save(path)
    annotool("import", photos, path)
    assert tags_of(annotool, photos) == {NAMES[0]: "2024"}

    workbook(path, One=[["file", "tags"], ["a.jpg", "x"]], Two=[["file", "tags"], ["b.jpg", "y"]])
    assert (
        "One, Two. Choose one with --sheet" in annotool("import", photos, path, fails=True).stderr
    )
    annotool("import", photos, path, "--sheet", "two")
    assert tags_of(annotool, photos).keys() == {NAMES[0], "b.jpg"}
    path.write_bytes(path.read_bytes()[:200])
    assert "is damaged" in annotool("import", photos, path, fails=True).stderr


def test_a_merged_cell_counts_in_each_of_its_rows_and_an_error_in_none(photos, annotool, tmp_path):
    rows = [["Prints"], ["file", "tags"], [], ["a.jpg", "sea"], ["b.jpg"], [None, "sand"]]
    book = workbook(path := tmp_path / "t.xlsx", Prints=[*rows, [NAMES[0], "#REF!"]])
    for cells in ("A1:B1", "A2:A3", "B2:B3", "B4:B5", "A5:A6"):
        book["Prints"].merge_cells(cells)
    book.save(path)
    assert "no photo" not in annotool("import", photos, path).output
    assert tags_of(annotool, photos) == {"a.jpg": "sea", "b.jpg": "sand;sea"}


def test_a_workbook_is_written_as_text_and_reads_back(photos, indexed, annotool, tmp_path):
    with open_collection(photos) as collection:
        collection.add_tags("=SUM(A1)", "a.jpg")
        collection.add_tags("007", "b.jpg")
    annotool("export", photos, "-o", path := tmp_path / "tags.xlsx")
    cells = [row[1] for row in openpyxl.load_workbook(path).active.iter_rows(min_row=2, max_row=3)]
    assert [(cell.value, cell.data_type) for cell in cells] == [("=SUM(A1)", "s"), ("007", "s")]
    annotool("import", again := shutil.copytree(indexed, tmp_path / "again"), path)
    assert tags_of(annotool, again) == tags_of(annotool, photos)
    assert (
        "only a table"
        in annotool("export", photos, "--format", "jsonl", "-o", path, fails=True).stderr
    )
