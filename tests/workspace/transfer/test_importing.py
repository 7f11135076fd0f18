import json
from dataclasses import replace

import pytest

from annotool.catalog.files import FileRecord
from annotool.terms import Source, Verdict
from annotool.workspace.curating import organising, tagging
from annotool.workspace.workspace import Workspace
from tests.exchange.keyworded import HARD_NAMES
from tests.folders import listed_workspace
from tests.guesses import add_guesses

YES, NO, UNKNOWN = Verdict.YES, Verdict.NO, Verdict.UNKNOWN


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "photos").mkdir()
    with listed_workspace(tmp_path / "photos") as workspace:
        yield workspace


@pytest.fixture
def bring_in(annotool, workspace, tmp_path):
    def run(text, *options, name="tags.csv", folder=workspace.folder, fails=False):
        (tmp_path / name).write_text(text, encoding="utf-8")
        result = annotool("import", folder, tmp_path / name, *options, fails=fails)
        workspace.catalog.catch_up()
        return result.output

    return run


def verdict(workspace, photo, *path):
    return workspace.labels.verdicts(photo, workspace.labels.vocabulary.find(path))[0, 0]


def change(workspace, path, **properties):
    vocabulary = workspace.labels.vocabulary
    organising.change_tag(workspace, replace(vocabulary[vocabulary.find(path)], **properties))


def with_files(folder, files):
    """Return a workspace that lists these (path, fingerprint) pairs, a photo each."""
    folder.mkdir(exist_ok=True)
    workspace = Workspace(folder)
    with workspace.catalog.changing_files() as table:
        for path, fingerprint in files:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            table.save(FileRecord(None, table.new_photo(), path, "still", 1, 1, fingerprint))
    return workspace


def test_an_import_says_yes_only_and_is_one_undo_step(workspace, bring_in):
    bring_in("file,tags\n0.jpg,sea;Places|Rome\n1,sky\n")
    assert verdict(workspace, 0, "Places") == verdict(workspace, 1, "sky") == YES
    assert verdict(workspace, 0, "sky") == UNKNOWN
    assert set(workspace.labels.standing().sources) == {Source.IMPORTED}
    workspace.catalog.undo()
    assert not workspace.labels.vocabulary


def test_complete_marks_listed_photos_done_for_the_tags_in_the_file(workspace, bring_in):
    tagging.add_tags(workspace, [5], [("older",), ("Pets", "dog")])
    bring_in("file,tags\n0.jpg,Places|Rome;Pets|cat\n1.jpg,\n", "--complete")
    assert workspace.labels.done.tolist() == [True, True, False, False, False, False]
    assert verdict(workspace, 1, "Places", "Rome") == verdict(workspace, 1, "Places") == NO
    assert verdict(workspace, 1, "older") == verdict(workspace, 1, "Pets") == UNKNOWN


def test_a_yes_that_reverses_a_done_mark_is_reported(workspace, bring_in):
    bring_in("file,tags\n0.jpg,sea;Places|Rome\n1.jpg,\n", "--complete")
    table = "file,tags\n0.jpg,sea;Places;Places|Oslo\n1.jpg,sea;Places|Oslo;new\n2.jpg,sea\n"
    for options in (["--dry-run"], []):
        assert bring_in(table, *options).splitlines()[1:] == [
            *["New tags: new; Places|Oslo."] * len(options),
            "2 tags added to photos that were marked done:",
            "  1.jpg: yes to sea",
            "  1.jpg: yes to Places|Oslo",
        ]
    assert verdict(workspace, 1, "sea") == YES
    assert "marked done" not in bring_in(table)


CONTRARY = """file,tag,verdict
0.jpg,sea,no
1.jpg,Places|Rome,yes
2.jpg,Places,no
3.jpg,Season|winter,yes
4.jpg,sea,yes
"""


@pytest.fixture
def decided(workspace):
    tagging.add_tags(workspace, [0], [("sea",)])
    tagging.add_tags(workspace, [2], [("Places", "Rome")])
    tagging.add_tags(workspace, [3], [("Season", "summer")])
    tagging.decide(workspace, [1], workspace.labels.vocabulary.find(("Places",)), NO)
    change(workspace, ("Season",), exclusive=True)
    paths = [("sea",), ("Places", "Rome"), ("Places",), ("Season", "summer"), ("sea",)]
    return lambda: [verdict(workspace, photo, *path) for photo, path in enumerate(paths)]


def test_own_decisions_are_not_reversed_even_by_implication(decided, bring_in):
    told = bring_in(CONTRARY)
    assert decided() == [YES, NO, YES, YES, YES]
    assert "4 conflicts" in told
    assert "1.jpg: yes to Places|Rome" in told


def test_overwrite_reverses_them(decided, bring_in):
    assert "4 conflicts with your decisions, overwritten" in bring_in(CONTRARY, "--overwrite")
    assert decided() == [NO, YES, NO, NO, YES]


def test_a_complete_table_that_omits_an_own_yes_is_a_conflict(workspace, decided, bring_in):
    table = "file,tags\n0.jpg,\n1.jpg,sea\n"
    assert "0.jpg: no to sea" in bring_in(table, "--complete")
    assert verdict(workspace, 0, "sea") == YES
    bring_in(table, "--complete", "--overwrite")
    assert verdict(workspace, 0, "sea") == NO


def test_a_dry_run_reports_and_changes_nothing(workspace, bring_in):
    told = bring_in("file,tags\n0.jpg,sea\nlost.jpg,sky\n", "--dry-run", "--complete")
    assert "Would import 1 yes" in told
    assert "1 name matched no photo:\n  lost.jpg" in told
    assert not workspace.labels.vocabulary
    assert not workspace.catalog.history()


def test_importing_an_export_changes_nothing_and_confirms_no_guess(workspace, bring_in, annotool):
    (sea,) = tagging.add_tags(workspace, [0], [("sea",)])
    add_guesses(workspace, sea, [1], 0.9)
    bring_in(annotool("export", workspace.folder).stdout)
    assert workspace.labels.standing().sources.tolist() == [Source.TYPED, Source.THRESHOLD]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("file,tag,confidence\n0.jpg,sea,0.9\n", [], "suggestions"),
        ("file,tag,verdict,confidence\n0.jpg,sea,yes,0.1\n", ["--complete"], "cannot mark"),
        ("file,tags\nlost.jpg,sea\n", [], "No row"),
        ("file,tags\n", [], "no rows"),
    ],
)
def test_a_refused_table_changes_nothing(workspace, bring_in, text, options, cause):
    assert cause in bring_in(text, *options, fails=True)
    assert not workspace.catalog.history()


def test_a_large_table_is_read_elsewhere_with_the_same_errors(workspace, bring_in):
    table = "file,tag,verdict\n" + "0.jpg,sea,yes\n" * 20_000
    assert "line 20002" in bring_in(table + "1.jpg,sea,maybe\n", fails=True)
    assert "20,000 verdicts gave way" in bring_in(table + "0.jpg,sea,no\n")
    assert verdict(workspace, 0, "sea") == NO


def test_names_are_relative_to_a_subfolder(tmp_path, annotool, bring_in):
    files = [("rome/a.jpg", "1"), ("oslo/a.jpg", "2"), ("rome/b.jpg", "3"), ("oslo/b.jpg", "4")]
    with_files(tmp_path / "trips", files).close()
    rome = tmp_path / "trips" / "rome"
    told = bring_in("file,tags\na.jpg,sea\noslo/b.jpg,snow\n", folder=rome)
    assert "matched no photo:\n  oslo/b.jpg" in told
    assert annotool("export", rome).stdout == "file,tags\na.jpg,sea\nb.jpg,\n"
    assert "oslo/a.jpg,\n" in annotool("export", rome.parent).stdout


def test_a_name_that_fits_two_photos_or_shares_one_tags_none(tmp_path, annotool, bring_in):
    folder = tmp_path / "trips"
    with_files(folder, [("x/a.jpg", "1"), ("y/a.jpg", "2"), ("b.jpg", "3"), ("c.jpg", "4")]).close()
    table = "file,tags\na.jpg,sea\n2019/b.jpg,sea\n2020/b.jpg,sky\n2020/c.jpg,sun\n"
    assert "3 names could mean more than one photo" in bring_in(table, folder=folder)
    assert annotool("export", folder, "--format", "pairs").stdout.split()[1:] == [
        "c.jpg,sun,yes,imported"
    ]


def test_folder_names_become_tags(tmp_path, annotool):
    folder = tmp_path / "trips"
    with_files(folder, [("Italy/Rome/a.jpg", "1"), ("b.jpg", "2"), ("Oslo/c.jpg", "3")]).close()
    annotool("import", folder, "--folder-names")
    rows = annotool("export", folder).stdout.split()
    assert rows == ["file,tags", "b.jpg,", "Italy/Rome/a.jpg,Italy|Rome", "Oslo/c.jpg,Oslo"]


@pytest.mark.parametrize(
    ("form", "name"),
    [("csv", "a.csv"), ("pairs", "a.csv"), ("keywords", "a.txt"), ("jsonl", "a.jsonl")],
)
def test_hard_names_come_back_unchanged(workspace, annotool, tmp_path, form, name):
    tagging.add_tags(workspace, [0], HARD_NAMES)
    for photo, path in enumerate(HARD_NAMES[2:7], 1):
        tagging.add_tags(workspace, [photo], [path])
    annotool("export", workspace.folder, "--format", form, "-o", tmp_path / name)
    (tmp_path / "other").mkdir()
    with listed_workspace(tmp_path / "other") as other:
        annotool("import", other.folder, tmp_path / name)
        other.catalog.catch_up()
        ours, theirs = workspace.labels, other.labels
    assert list(map(theirs.vocabulary.path, theirs.vocabulary)) == list(
        map(ours.vocabulary.path, ours.vocabulary)
    )
    assert form == "keywords" or (theirs.verdicts() == ours.verdicts()).all()


def test_spellings_of_one_name_are_one_tag_and_one_name_in_two_places_is_two(workspace, bring_in):
    bring_in("file,tags\n0.jpg,C\u00e3o;Dog;Family|Tom\n1.jpg,Ca\u0303o;dog;Cats|Tom\n")
    names = [tag.name for tag in workspace.labels.vocabulary.values()]
    assert names == ["Cão", "Cats", "Tom", "Dog", "Family", "Tom"]


def test_private_tags_are_in_the_backup_alone(workspace, annotool):
    tagging.add_tags(workspace, [0], [("sea",), ("Health", "secret")])
    change(workspace, ("Health",), private=True)
    for form in ("csv", "pairs", "keywords", "jsonl"):
        text = annotool("export", workspace.folder, "--format", form).stdout
        assert "sea" in text
        assert ("secret" in text) == ("Health" in text) == (form == "jsonl")


def test_a_backup_restores_everything_and_follows_renamed_photos(tmp_path, annotool):
    with with_files(tmp_path / "old", [("a.jpg", "1"), ("b.jpg", "2"), ("c.jpg", "3")]) as old:
        dog, _ = tagging.add_tags(old, [0], [("Pets", "hound"), ("dog",)])
        change(old, ("Pets", "hound"), synonyms=("dog",), description="brown", suggested=False)
        change(old, ("Pets",), exclusive=True, private=True, category=True)
        tagging.decide(old, [1], dog, NO)
        add_guesses(old, dog, [2], 0.9)
        tagging.set_done(old, [0], True)
        tagging.add_tags(old, [], [("later",)])
    backup = tmp_path / "backup.jsonl"
    annotool("export", old.folder, "-o", backup)
    # The first two swapped names, and the third was retouched.
    with_files(tmp_path / "new", [("b.jpg", "1"), ("a.jpg", "2"), ("c.jpg", "4")]).close()
    annotool("import", tmp_path / "new", backup)

    with Workspace(tmp_path / "new") as new:
        assert (new.labels.verdicts() == old.labels.verdicts()).all()
        assert (new.labels.sources() == old.labels.sources()).all()
    again = annotool("export", new.folder, "--format", "jsonl").stdout
    assert again.splitlines()[:6] == backup.read_text().splitlines()[:6]
    assert json.loads(again.splitlines()[4])["synonyms"] == ["dog"]


def test_a_backup_that_was_cut_short_says_so(workspace, annotool, bring_in):
    lines = annotool("export", workspace.folder, "--format", "jsonl").stdout.splitlines(True)
    assert "4 of the 6 photos" in bring_in("".join(lines[:5]), name="cut.jsonl")
    assert "history is left out" in bring_in("".join(lines[:-1])[:-9], name="cut.jsonl")


def test_a_keyword_list_reports_its_tags_alone(bring_in):
    assert bring_in("Places\n\tRome\n", name="list.txt") == "Imported 2 new tags.\n"
