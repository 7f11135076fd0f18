from dataclasses import replace
from itertools import combinations

import networkx
import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from annotool.gui.panels.concepts import ConceptsPanel
from annotool.terms import Verdict
from annotool.workspace.curating import tagging
from annotool.workspace.learning.model_settings import ModelKind, ModelSettings
from tests.gui.driving import NO_KEYS, click, press, write
from tests.gui.panels.pointing import drag, export, point


@pytest.fixture
def panel(show):
    return show(ConceptsPanel)


def dot(panel, tag):
    view = panel.view
    return view.to_pixels(view.concepts.places[view.concepts.node(tag)])


def having(collection, *tags):
    return np.flatnonzero((collection.labels.verdicts(tags=tags) == Verdict.YES).all(axis=1))


@pytest.mark.parametrize("kind", ModelKind)
def test_clicking_a_tag_shows_its_photos(panel, rest, collection, browsing, tag, kind):
    ModelSettings(kind).save(collection.workspace.catalog.settings)
    rest(panel)
    learned, concepts = collection.suggestions.learned, panel.view.concepts
    columns = np.array([learned.columns[each] for each in concepts.tags])[concepts.edges.ends]
    assert learned.settings.kind is kind
    assert concepts.edges.learned == pytest.approx(learned.model.concept_graph_.weights[*columns.T])

    click(panel.view.viewport(), point(dot(panel, tag("sea"))))
    assert browsing.tag == tag("sea")
    assert browsing.shown.tolist() == having(collection, tag("sea")).tolist() != []


def test_clicking_an_edge_shows_the_photos_with_both_tags_first(panel, rest, collection, browsing):
    panel.resize(1200, 700)
    view, concepts = panel.view, panel.view.concepts
    middles = view.to_pixels(concepts.places[concepts.edges.ends].mean(axis=1))
    covered = [any(area.contains(point(at)) for area in view.labels.values()) for at in middles]
    edge = next(each for each in view.drawn if concepts.edges.together[each] and not covered[each])
    click(view.viewport(), point(middles[edge]))
    rest(panel)
    both = having(collection, *concepts.tags[concepts.edges.ends[edge]])
    assert browsing.shown[: len(both)].tolist() == both.tolist() != []
    assert f"plain co-occurrence {concepts.edges.together[edge]:.2f}" in panel.caption.text()


def test_search_arrows_and_space_reach_tags_and_edges_without_a_mouse(panel, rest, browsing, tag):
    panel.search.setFocus()
    write("BOA")
    assert [panel.view.names[node] for node in np.flatnonzero(panel.view.matches)] == ["boats"]
    press("Return")
    assert browsing.query.all_of == (tag("boats"),)

    panel.view.setFocus()
    press("Space", "Return")
    rest(panel)
    assert "boats" in browsing.picked.title
    start = dot(panel, tag("boats"))
    leftwards = start[0] > panel.view.width() / 2
    press("Left" if leftwards else "Right", "Return")
    assert (dot(panel, browsing.tag)[0] < start[0]) == leftwards
    assert browsing.query.all_of == (browsing.tag,) != (tag("boats"),)


def test_threshold_and_plain_cooccurrence_choose_the_edges(panel):
    edges = panel.view.concepts.edges
    panel.weighing.setFocus()
    press("Down")
    panel.threshold.setFocus()
    press("End", "Home")
    assert set(panel.view.drawn) == set(np.flatnonzero(edges.together))
    press(*["PgUp"] * 9)
    assert set(panel.view.drawn) == set(np.flatnonzero(edges.together >= 0.81))
    assert len(panel.view.drawn) < np.count_nonzero(edges.together)


def test_layout_and_a_dragged_tag_stay_through_a_refit(
    panel, rest, settle, collection, browsing, tag
):
    target = [panel.view.width() / 2, panel.view.height() / 2]
    drag(panel.view, [dot(panel, tag("city")), [10, 10], target])
    assert dot(panel, tag("city")) == pytest.approx(target, abs=1)
    assert not browsing.query.all_of
    before = panel.view.concepts

    panel.hide()  # Else each result on the way to the refit would move the nodes a little.
    collection.write(tagging.decide, collection.workspace, 1, tag("city"), Verdict.NO)
    collection.write(tagging.decide, collection.workspace, [3, 4], tag("city"), Verdict.YES)
    settle(collection)
    panel.show()
    rest(panel)
    after = panel.view.concepts
    assert after.source is not before.source
    moves = np.linalg.norm(after.places - before.places, axis=1)
    assert moves[after.node(tag("city"))] == 0
    assert np.median(moves) < 0.1


def test_a_dragged_tag_is_in_its_place_next_time_until_the_graph_is_arranged_afresh(
    panel, show, rest, tag
):
    first, target = dot(panel, tag("city")), [panel.view.width() / 2, panel.view.height() / 2]
    drag(panel.view, [first, [10, 10], target])
    rest(panel)
    node, reopened = panel.view.concepts.node(tag("city")), show(ConceptsPanel)
    assert reopened.view.concepts.places[node] == pytest.approx(panel.view.concepts.places[node])
    click(reopened.arrange_button)
    rest(reopened)
    assert dot(reopened, tag("city")) == pytest.approx(first)


def test_wheel_zooms_about_the_pointer_and_home_shows_all(panel, tag):
    view, held, other = panel.view, dot(panel, tag("sea")), dot(panel, tag("city"))
    at, turn = QPointF(*held), QPoint(0, 360)
    wheel = QWheelEvent(
        at,
        at,
        QPoint(),
        turn,
        Qt.MouseButton.NoButton,
        NO_KEYS,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(view.viewport(), wheel)
    assert view.zoom > 2
    assert dot(panel, tag("sea")) == pytest.approx(held, abs=2)
    assert dot(panel, tag("city")) - held == pytest.approx((other - held) * view.zoom, abs=2)
    view.setFocus()
    press("Home")
    assert dot(panel, tag("city")) == pytest.approx(other)


def test_labels_of_300_tags_never_overlap_and_include_the_selected_one(
    collection, browsing, show, rest, tag
):
    rng = np.random.default_rng(0)
    with collection.workspace.catalog.action("Many tags") as edit:
        tags = [edit.tag((f"tag {number}" + " long" * (number % 9),)) for number in range(300)]
        edit.decide(rng.integers(64, size=(2, 300)), tags, Verdict.YES, 0)
    panel = show(ConceptsPanel)
    browsing.set_tag(tags[-1])
    rest(panel)
    labels = panel.view.labels
    assert len(labels) > 20
    assert panel.view.concepts.node(tags[-1]) in labels
    assert all(panel.view.area.contains(label) for label in labels.values())
    assert not any(one.intersects(other) for one, other in combinations(labels.values(), 2))


def test_graphml_holds_both_weights_and_no_private_tag(panel, rest, collection, tag, tmp_path):
    with collection.workspace.catalog.action("Prepare") as edit:
        edit.tags.put(replace(edit.tags[tag("city")], private=True))
        edit.decide([1, 9], edit.tag(("R&D", "<b>")), Verdict.YES, 0)
    rest(panel)
    export(panel, tmp_path / "graph.graphml")
    rest(panel)

    graph, concepts = networkx.read_graphml(tmp_path / "graph.graphml", int), panel.view.concepts
    names = set(networkx.get_node_attributes(graph, "label").values())
    assert {"sea", "R&D|<b>"} <= names
    assert "city" not in names
    assert graph.nodes[tag("sea")]["photos"] == len(having(collection, tag("sea")))
    edges = concepts.edges
    expected = {
        frozenset(pair): {"weight": learned, "cooccurrence": together}
        for pair, learned, together in zip(
            concepts.tags[edges.ends].tolist(), edges.learned, edges.together, strict=True
        )
        if tag("city") not in pair
    }
    assert {frozenset(pair): graph.edges[pair] for pair in graph.edges} == expected
