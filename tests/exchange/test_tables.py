import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotool.errors import AnnotoolError
from annotool.exchange.spelling import clean_path, parse_tags, spell_tags
from annotool.exchange.table_reader import read_table
from annotool.exchange.table_writer import PairWriter, write_tags
from annotool.spreadsheets import guard, unguard
from annotool.user_files import create_text

names = st.text("ab|;\\'\"=,-@ é", min_size=1, max_size=5)
tags = st.lists(names, min_size=1, max_size=3).map(clean_path).filter(bool)


@pytest.fixture
def read(tmp_path):
    def run(text):
        (tmp_path / "tags.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(tmp_path / "tags.csv")

    return run


def decisions(records):
    return {
        (records.files[file], records.tags[tag].path, verdict)
        for file, tag, verdict, _ in records.decisions.tolist()
    }


@pytest.mark.parametrize(
    "text",
    [
        "file,tags\na.jpg,sea;Places|Rome\nb.jpg,\n",
        '\ufeffFile ;TAGS\r\na.jpg;"sea;Places|Rome"\r\n\r\nb.jpg;\r\n;\r\n',
        "file;tags\na.jpg;sea;Places|Rome\nb.jpg\n",
        "sep=;\nfile;tags\na.jpg;sea; Places | Rome\nb.jpg;\n",
        "My photos; summer\n\nKeywords\tFile name\nsea;Places|Rome\ta.jpg\n\tb.jpg\n",
        'file,tags,Remarks,\na.jpg, "sea\nPlaces|Rome",checked,\nb.jpg,,,\n',
        "file,tag\ra.jpg,sea\rfile,tag\ra.jpg,Places|Rome\ra.jpg,SEA\rb.jpg,\r",
        "file,sea,Places|Rome\na.jpg,1,1\nb.jpg,NA,NaN\n",
        "image,class\na.jpg,sea\na.jpg,Places|Rome\nb.jpg,\n",
        "file,Tag 1,Tag 2\na.jpg,sea,Places|Rome\nb.jpg,,\n",
        "file,tag,verdict\na.jpg,sea,Yes\na.jpg,Places|Rome,TRUE\nb.jpg,sea,\n",
        ",file,sea,Places|Rome,Remarks\n0,a.jpg,1.0E+00,x,checked\n1,b.jpg,,,\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    records = read(text)
    assert records.files == ["a.jpg", "b.jpg"]
    assert decisions(records) == {("a.jpg", ("sea",), 1), ("a.jpg", ("Places", "Rome"), 1)}


@pytest.mark.parametrize("other", ["sea", "label 2"])
def test_in_a_column_for_each_tag_zero_is_no_and_blank_is_unknown(read, other):
    records = read(f"file,label,{other}\na.jpg,1,0\nb.jpg,0,\n")
    assert decisions(records) == {
        ("a.jpg", ("label",), 1),
        ("a.jpg", (other,), 0),
        ("b.jpg", ("label",), 0),
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,tag,confidence\na.jpg,sea,0.9\n", "suggestions"),
        ("file;tag;p\na.jpg;sea;0,9\n", "suggestions"),
        ("file,tag,confidence,verdict\na.jpg,sea,0.9,\n", "suggestions"),
        ("file,sea,sky\na.jpg,0.9,1\n", "suggestions"),
        ("file,tag,ok\na.jpg,sea,no\n", "name that column verdict"),
        ("file,tag,verdict\na.jpg,sea,maybe\n", "line 2: “maybe”"),
        ("file,sea\na.jpg,1\nb.jpg,2\n", "line 3: “2”"),
        ("file,tags\na.jpg,sea,sky\n", "line 2: it has more cells"),
        ('file,tags\na.jpg,"sea\nb.jpg,sky\n', "line 2: a quotation mark"),
        ("file,width\na.jpg,640\n", "no column named tags"),
        ("a.jpg,sea\n", "no header"),
        ("", "no header"),
        ("file,tags\na.jpg,Cão\n".encode("latin-1"), "not UTF-8"),
        ("file,tags\na.jpg," + "a|" * 100, "limit of 64 levels"),
    ],
)
def test_a_table_that_could_be_misread_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(AnnotoolError, match=cause):
        read(text)


@given(st.lists(tags, max_size=4))
def test_spelling_and_the_formula_guard_can_be_undone(paths):
    cell = guard(spell_tags(paths))
    assert not cell.startswith(("=", "+", "-", "@"))
    assert parse_tags(unguard(cell)) == paths


def test_an_apostrophe_that_belongs_to_the_name_stays(read):
    assert read("file,tags\na.jpg,'s-Hertogenbosch\n").tags[0].path == ("'s-Hertogenbosch",)


@given(photos=st.dictionaries(names.map(lambda name: f"{name.strip()}.jpg"), st.lists(tags)))
def test_what_is_written_reads_back(tmp_path_factory, photos):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as out:
        write_tags(out, photos.items(), {})
    records = read_table(path)
    assert records.files == list(photos)
    assert decisions(records) == {(file, tag, 1) for file in photos for tag in photos[file]}


@settings(max_examples=40)
@given(st.lists(st.text(" a;,\"\t\r\n='\\\udce9", max_size=6), unique=True, min_size=1, max_size=3))
def test_our_tables_read_back_whatever_the_file_names(tmp_path_factory, stems):
    photos = {f"{stem}.jpg": [("x",), ("name",), ("file",)] for stem in stems}
    for name in ("written.csv", "written.xlsx"):
        with create_text(path := tmp_path_factory.getbasetemp() / name) as out:
            write_tags(out, photos.items(), {})
        records = read_table(path)
        assert records.files == list(photos)
        assert len(records.decisions) == 3 * len(photos)


def test_pairs_are_written_with_their_verdicts_and_confidences():
    out = io.StringIO()
    writer = PairWriter(out, ["-1.jpg", "50%.jpg"], [("a;b", "c")], ["verdict", "confidence"])
    writer.write(
        np.array([1, 0]),
        np.array([0, 0]),
        verdicts=np.array([1, 0]),
        confidences=np.array([0.123456, 1e-7]),
    )
    assert out.getvalue().splitlines() == [
        "file,tag,verdict,confidence",
        '50%.jpg,"a\\;b|c",yes,0.1235',
        '\'-1.jpg,"a\\;b|c",no,1e-07',
    ]
