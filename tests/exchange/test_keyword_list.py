import pytest

from annotool.errors import AnnotoolError
from annotool.exchange.incoming import read_records
from annotool.exchange.records import TagRecord

LIST = "[Places]\n\tAustria\n\t\t{Österreich}\n\t\tVienna\n\tItaly\nsea\n"


@pytest.mark.parametrize(
    "text",
    [
        LIST,
        "\ufeff" + LIST.replace("\n", " \r\n\r\n"),
        LIST.replace("\t", "    "),
        LIST.replace("\t", "  "),
        LIST.replace("\nsea", "\t\t\n sea"),
    ],
)
def test_levels_categories_and_synonyms_are_read(tmp_path, text):
    (tmp_path / "list.TXT").write_bytes(text.encode())
    assert read_records(tmp_path / "list.TXT").tags == [
        TagRecord(("Places",), category=True),
        TagRecord(("Places", "Austria"), synonyms=("Österreich",)),
        TagRecord(("Places", "Austria", "Vienna")),
        TagRecord(("Places", "Italy")),
        TagRecord(("sea",)),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sea\n{ocean}\n", "line 2: a synonym"),
        ("a.jpg\tsea\n", "one term a line"),
        ("a.jpg,sea\nb.jpg,sky\n", "needs a header"),
        ("\n", "empty"),
    ],
)
def test_other_text_is_not_taken_for_a_keyword_list(tmp_path, text, cause):
    (tmp_path / "list.txt").write_text(text)
    with pytest.raises(AnnotoolError, match=cause):
        read_records(tmp_path / "list.txt")


def test_a_table_saved_as_text_is_read_as_a_table(tmp_path):
    (tmp_path / "tags.txt").write_text("file\ttags\na.jpg\tsea\n")
    assert read_records(tmp_path / "tags.txt").files == ["a.jpg"]
