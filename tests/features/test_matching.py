import pytest

from annotool.features.matching import match_names

PATHS = ["2019/a.jpg", "2020/a.jpg", "2020/b.JPG", "café.jpg", "c.jpg", "c.png", "old/c.jpg"]


def matched(*names, paths=PATHS):
    matches = match_names(names, zip(paths, range(len(paths)), strict=True))
    return [paths[photo] if photo >= 0 else None for photo in matches.photos]


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("2019/a.jpg", "2019/a.jpg"),
        ("./2020/a", "2020/a.jpg"),
        ("C:\\Photos\\2020\\A.JPG", "2020/a.jpg"),
        ("b.jpg", "2020/b.JPG"),
        ("elsewhere/b", "2020/b.JPG"),
        (" cafe\u0301.jpg", "café.jpg"),
        ("c.jpg", "c.jpg"),
        ("/home/photos/old/c.jpg", "old/c.jpg"),
        ("a.jpg", None),
        ("2021/a.jpg", None),
        ("c", None),
        ("", None),
    ],
)
def test_name_matches_only_a_photo_that_it_singles_out(name, path):
    assert matched(name) == [path]


def test_name_in_another_folder_is_another_photo_when_the_rest_agree_on_folders():
    assert matched("2019/a.jpg", "2018/b.jpg", "2018/café.jpg") == ["2019/a.jpg", None, None]
    assert matched("/x/2019/a.jpg", "/x/café.jpg", "/x/2018/b.jpg")[1:] == ["café.jpg", None]


def test_kind_of_space_matters_only_when_it_tells_photos_apart():
    assert matched("a\xa01.jpg", "b 1.jpg", paths=["a 1.jpg", "b\u202f1.jpg"]) == [
        "a 1.jpg",
        "b\u202f1.jpg",
    ]
    assert matched("a 1.jpg", "a\xa01.jpg", paths=["a  1.jpg", "a 1.jpg"]) == ["a 1.jpg", None]


def test_case_tells_photos_apart_when_nothing_else_does():
    assert matched("./a.jpg", "A.jpg", "A.JPG", paths=["A.jpg", "a.jpg"]) == [
        "a.jpg",
        "A.jpg",
        None,
    ]
