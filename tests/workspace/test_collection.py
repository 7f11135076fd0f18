import io
import shutil
import subprocess
import sys

import pytest

import annotool
from annotool.errors import AnnotoolError


@pytest.fixture
def collection(folder):
    with annotool.open_collection(str(folder)) as collection:
        yield collection


def test_import_loads_nothing_and_the_public_object_loads_no_qt_or_models():
    script = (
        "import sys, annotool; assert 'numpy' not in sys.modules; annotool.open_collection; "
        "assert not {'PySide6', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_pages_are_answered_until_nothing_is_undecided(collection):
    files = collection.files()
    wanted = set(files[::3])
    collection.add_tags(["Places|Rome"], files=files[:1])
    seen = []
    while page := collection.review("places|rome", count=20):
        shown = {item.file: item.confidence for item in page}
        assert shown.items() <= collection.confidences("Places|Rome").items()
        collection.answer(page, yes=wanted & shown.keys())
        seen += shown
    assert sorted(seen) == files[1:]
    assert set(collection.files("Places")) == wanted
    assert collection.confidences("Places|Rome") == {}
    assert collection.undo().startswith("Review")
    assert collection.review("Places|Rome")


def test_wrong_names_change_nothing(collection):
    before, page = collection.status(), collection.review("sea", count=3)
    elsewhere = next(file for file in collection.files() if file not in {i.file for i in page})
    for call, message in [
        (lambda: collection.review("see"), "no tag “see”"),
        (lambda: collection.add_tags("new", files=["2019/" + page[0].file]), "not the path"),
        (lambda: collection.add_tags([" "]), "needs a name"),
        (lambda: collection.answer(page, yes=elsewhere), "not on this page"),
        (lambda: collection.export(io.StringIO(), "xls"), "none of csv"),
        (lambda: collection.learn("ridge"), "none of ogl"),
        (lambda: collection.index(encoder="bets"), "none of none"),
        (lambda: collection.review("sea", count=0), "at least one"),
        (lambda: collection.accept(page, yes=[]), "spot_check"),
    ]:
        with pytest.raises(AnnotoolError, match=message):
            call()
    assert collection.status() == before


def test_tags_go_out_and_come_back(collection, tmp_path):
    first = collection.files()[0]
    collection.add_tags("a\\;b", files=first)
    collection.export(tmp_path / "tags.csv")
    collection.undo()
    assert collection.import_tags(tmp_path / "tags.csv").yeses == 1
    assert collection.files("a\\;b") == [first]
    collection.remove_tags("a\\;b", first)
    assert collection.files("a\\;b") == []
    assert collection.search(like=first)[0] == first


def test_decisions_of_another_process_are_seen(collection, folder):
    file = collection.review("sea")[0].file
    with annotool.open_collection(folder) as other:
        other.add_tags("sea", file)
    assert file not in collection.confidences("sea")


def test_progress_rests_on_pages_that_travel_in_the_backup(collection, drawn_sample, tmp_path):
    collection.add_tags("mine", collection.files()[:1])
    for _ in range(2):
        page = collection.review("mine", count=10)
        collection.answer(page, yes=[item.file for item in page[:4]])
    collection.answer(page, yes=[item.file for item in page[:3]])
    check = collection.spot_check("mine", lowest=0.01)
    collection.accept(check, yes=[item.file for item in check[:10]])
    collection.export(tmp_path / "backup.jsonl")
    collection.learn()
    progress = collection.progress("mine")
    assert progress.found == 18 and progress.guessed == len(check.sampled) - 20 > 0
    shutil.copytree(drawn_sample, tmp_path / "copy", ignore=shutil.ignore_patterns("*.sqlite"))
    with annotool.open_collection(tmp_path / "copy") as copy:
        copy.import_tags(tmp_path / "backup.jsonl")
        assert [len(each.photos) for each in copy.workspace.labels.pages] == [10, 10, 20]
        assert copy.progress("mine").wrong_guesses_range == progress.wrong_guesses_range
