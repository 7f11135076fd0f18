import shutil
import sqlite3
from contextlib import closing

import pytest

from annotool import open_collection
from annotool.workspace.location import locate
from tests.media.pictures import photo_folder, save_photo

pytestmark = pytest.mark.usefixtures("no_processes")


def tag(folder, *tags, files="0.jpg"):
    with open_collection(folder) as collection:
        collection.add_tags(tags, files)


def tags(folder):
    with open_collection(folder) as collection:
        return set(collection.status().photos_by_tag)


@pytest.fixture
def card(tmp_path):
    """A collection with one backup, of three decisions."""
    tag(folder := photo_folder(tmp_path / "card", 3), "a", "b", "c")
    return folder


def lose_catalog(folder):
    shutil.rmtree(folder / ".annotool")


def test_backup_is_found_after_a_rename_and_the_loss_of_the_catalog(card, annotool):
    lose_catalog(moved := card.rename(card.with_name("moved")))
    (moved / "1.jpg").rename(moved / "one.jpg")
    annotool("restore", moved)
    assert tags(moved) == {"a", "b", "c"}


def test_catalog_begun_after_a_loss_neither_hides_nor_rotates_the_good_backup(card, annotool):
    lose_catalog(card)
    assert "annotool restore" in annotool("index", card).stderr
    for _ in range(8):
        tag(card, "later", "and", "fuller", "than before")
    assert "annotool merge" in annotool("restore", card).stderr
    assert tags(card) == {"a", "b", "c"}
    annotool("restore", card)
    assert tags(card) == {"a", "b", "c"}
    assert "annotool restore" not in annotool("index", card).stderr


def test_another_card_at_the_same_path_gets_only_its_own_backups(card, annotool):
    first = card.rename(card.with_name("first"))
    for number in range(3):
        save_photo(card / f"{number}.jpg", 10 + number)
    assert "no backup" in annotool("restore", card, fails=True).stderr
    for number in range(7):
        tag(card, f"second {number}")
    shutil.rmtree(card)
    lose_catalog(first.rename(card))
    annotool("restore", card)
    assert tags(card) == {"a", "b", "c"}


def test_two_copies_rotate_and_restore_separately(card, annotool):
    copy = shutil.copytree(card, card.with_name("copy"))
    tag(card, "here")
    for number in range(7):
        tag(copy, f"there {number}")
    lose_catalog(card)
    annotool("restore", card)
    assert tags(card) == {"a", "b", "c", "here"}


def test_rotation_keeps_the_fullest_and_earlier_days_and_any_can_be_chosen(card, annotool):
    backups = locate(card).backups
    backups.all()[0].path.rename(backups.folder / "20200101-120000-000000.sqlite")
    tag(card, "d", "e", "f")
    with open_collection(card) as collection:
        collection.undo()
    for _ in range(7):
        tag(card, "a")
    assert [backup.decisions for backup in backups.all()] == [3] * 5 + [6, 3]
    (line,) = [
        line for line in annotool("restore", card, "--list").stdout.splitlines() if "6 dec" in line
    ]
    annotool("restore", card, "--backup", line.split()[0])
    assert tags(card) == set("abcdef")


@pytest.mark.parametrize("how", ["rows", "bytes"])
def test_emptied_catalog_becomes_no_backup(card, annotool, how):
    location = locate(card)
    if how == "rows":
        with closing(sqlite3.connect(location.catalog)) as connection, connection:
            connection.execute("DELETE FROM decisions")
        tag(card, "new", files=[])
    else:
        location.catalog.write_bytes(b"")
        with pytest.raises(Exception, match="damaged"):
            location.backups.take()
    assert [backup.decisions for backup in location.backups.all()] == [3]


def test_damaged_backup_is_passed_over(card, annotool):
    tag(card, "d")
    newest = locate(card).backups.all()[0].path
    newest.write_bytes(newest.read_bytes()[:9000])
    annotool("restore", card)
    assert tags(card) == {"a", "b", "c"}


@pytest.mark.parametrize("own", ["2020/IMG_0001.jpg", "IMG_0001.jpg"])
def test_row_from_another_folder_tags_no_namesake(tmp_path, annotool, own):
    annotool("index", folder := save_photo(tmp_path / "photos" / own).parents[own.count("/")])
    (table := tmp_path / "tags.csv").write_text("file,tags\n2019/IMG_0001.jpg,sea\n")
    assert "another folder" in annotool("import", folder, table, fails=True).stderr


@pytest.mark.parametrize(("others", "expected"), [((1, 2), ["0.jpg"]), ((1, 8), [])])
def test_backup_matches_by_name_only_in_the_same_collection(card, tmp_path, others, expected):
    with open_collection(card) as collection:
        collection.export(tmp_path / "backup.jsonl")
    for number, seed in enumerate([7, *others]):
        save_photo(tmp_path / "other" / f"{number}.jpg", seed)
    with open_collection(tmp_path / "other") as collection:
        collection.import_tags(tmp_path / "backup.jsonl")
        assert collection.files("a") == expected
