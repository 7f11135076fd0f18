import pytest

from annotool.gui.panels.why import WhyPanel
from annotool.terms import Verdict
from annotool.workspace.curating import tagging
from annotool.workspace.learning.model_settings import ModelKind, ModelSettings
from tests.gui.driving import press
from tests.gui.panels.pointing import click_cell, figure


def assert_adds_up(panel, photo, tag):
    learned = panel.collection.suggestions.learned
    score = learned.model.decision_function()[photo, learned.columns[tag]]
    terms = {bar.name: figure(bar.text) for bar in panel.terms.bars}
    assert figure(panel.terms.title.partition(",")[0]) == pytest.approx(score, abs=0.0006)
    assert sum(terms.values()) == pytest.approx(figure(panel.terms.title.partition(",")[0]))
    assert all(
        (text[0] == "✓") == (figure(text) > 0) for row in panel.photos.rows for text in row.captions
    )
    by_view = sum(figure(bar.text) for bar in panel.views.bars)
    by_photo = sum(figure(text) for row in panel.photos.rows for text in row.captions)
    assert by_view == pytest.approx(terms["Tagged photos"])
    assert by_photo + figure(panel.other_photos.text()) == pytest.approx(terms["Tagged photos"])


@pytest.mark.parametrize("kind", ModelKind)
def test_what_is_shown_adds_up_to_the_score(show, rest, collection, browsing, tag, kind):
    ModelSettings(kind, graph_strength=1.0).save(collection.workspace.catalog.settings)
    panel = show(WhyPanel)
    for photo, name in ((4, "sea"), (20, "city"), (9, "boats")):
        browsing.select(photo)
        browsing.set_tag(tag(name))
        rest(panel)
        assert name in panel.caption.text()
        assert_adds_up(panel, photo, tag(name))


def test_a_decision_shows_as_a_term_before_the_next_full_fit(
    show, collection, browsing, tag, qtbot, monkeypatch
):
    browsing.set_tag(tag("sea"))
    browsing.select(4)
    panel = show(WhyPanel)
    monkeypatch.setattr(collection.worker, "_fit_if_outdated", lambda: False)
    collection.write(tagging.decide, collection.workspace, [4, 12], tag("sea"), Verdict.YES)
    qtbot.waitUntil(lambda: "Latest decisions" in panel.terms.accessibleDescription())
    assert_adds_up(panel, 4, tag("sea"))


def test_a_tag_without_decisions_shows_no_empty_charts(show, rest, collection, browsing):
    panel = show(WhyPanel)
    assert panel.photos.isVisible() and not panel.no_photos.isVisible()
    tags = []
    collection.write(lambda: tags.extend(tagging.add_tags(collection.workspace, [], [("palms",)])))
    browsing.set_tag(tags[0])
    rest(panel)
    assert panel.no_photos.isVisible() and not panel.photos.isVisible()


def test_leading_suggestion_is_explained_by_photos_that_have_the_tag(
    show, rest, collection, browsing
):
    browsing.select(4)
    panel, table = show(WhyPanel), collection.suggestions.table(4, collection.labels)
    leading = table.tags[(table.confidences + table.proposed)[0].argmax()]
    assert panel.tag_text(leading) in panel.caption.text()
    strongest = panel.photos.rows[0].photos[0]
    assert collection.labels.verdicts(strongest, leading) == Verdict.YES
    assert panel.photos.rows[0].captions[0].startswith("✓ +")

    panel.tags.setFocus()
    press("Down", "Down")
    rest(panel)
    assert browsing.tag == panel.tags.currentData() != leading
    strongest = panel.photos.rows[1].photos[0]
    click_cell(panel.photos, 1, 1)
    press("Return")
    assert browsing.current == strongest
