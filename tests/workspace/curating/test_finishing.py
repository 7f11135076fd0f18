import base64
import io
import re
from dataclasses import replace
from datetime import date

import lxml.html
import pytest
from PIL import Image

import annotool as package
from annotool.terms import Source, Verdict
from annotool.workspace.curating.finishing import Share, TagStatus
from annotool.workspace.curating.review_progress import review_progress
from annotool.workspace.learning.suggestions import Suggestions
from annotool.workspace.sample.scenes import draw_scene


@pytest.fixture
def opened(folder):
    with package.open_collection(folder) as collection:
        yield collection


def report_of(collection):
    collection.report(out := io.StringIO())
    page = lxml.html.fromstring(out.getvalue())
    header, *rows = ([cell.text_content() for cell in row] for row in page.iter("tr"))
    return page, {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def state(collection, tag):
    return report_of(collection)[1][tag]["State"]


def test_finish_is_kept_with_its_date_and_new_photos_reopen_it(opened, folder):
    opened.finish("sea")
    opened.close()
    with package.open_collection(folder) as later:
        assert state(later, "sea") == f"Finished {date.today()}"
        draw_scene(100)[0].save(folder / "new.jpg")
        later.index()
        assert state(later, "sea") == "Reopened" and not later.finished()
        later.remove_tags("sea", "new.jpg")
        assert later.finished() == ["sea"]


def test_finish_decides_nothing_and_can_be_undone_or_reopened(opened):
    before, undecided = state(opened, "sea"), set(opened.confidences("sea"))
    opened.finish("sea")
    assert set(opened.confidences("sea")) == undecided
    opened.reopen("sea")
    assert state(opened, "sea") == before
    assert opened.undo() == "Reopen “sea”"
    assert state(opened, "sea").startswith("Finished")


def test_report_counts_guesses_apart_and_needs_no_other_file(opened):
    found, workspace = len(opened.files("sea")), opened.workspace
    with workspace.catalog.action("Guess") as edit:
        edit.decide([2, 3, 4], edit.tag(("sea",)), Verdict.YES, Source.THRESHOLD, 0.7)
    page, rows = report_of(opened)
    assert (rows["sea"]["Found"], rows["sea"]["Guessed"]) == (str(found), "3")
    assert all(re.fullmatch(r"\d+ to \d+%", rows["sea"][key]) for key in ("Precision", "Recall"))
    links = [link for *_, link, _ in page.iterlinks() if not link.startswith("#")]
    assert len(links) > len(rows)
    for link in links:
        Image.open(
            io.BytesIO(base64.b64decode(link.removeprefix("data:image/jpeg;base64,")))
        ).load()


def test_report_keeps_names_as_text_and_private_tags_out(opened):
    name, files = '<script>"x"</script>', opened.files()
    opened.add_tags([name, "Secret|Ann"], files[:2])
    with opened.workspace.catalog.action("Hide") as edit:
        edit.tags.put(replace(edit.tags[edit.tag(("Secret",))], private=True))
    page, rows = report_of(opened)
    assert name in rows and not page.findall(".//script")
    assert not re.search(r"Secret|\bAnn\b", page.text_content())


def test_command_writes_the_report(annotool, folder, tmp_path):
    annotool("report", folder, "-o", tmp_path / "report.html")
    assert "<h2>Method</h2>" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_precision_and_recall_follow_from_the_counts(opened):
    progress = replace(
        review_progress(opened.workspace, Suggestions(), 0),
        found=60,
        guessed=40,
        wrong_guesses=10,
        wrong_guesses_range=(5, 20),
        left=10,
        left_range=(5, 20),
    )
    status = TagStatus(0, progress, True, None, 0)
    assert status.precision == status.recall == Share(0.9, 0.77, 0.95)  # With three slips.
    assert str(Share(0.998, 0.996, 0.999)) == "99 to 100%"
