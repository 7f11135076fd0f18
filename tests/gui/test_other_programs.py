from annotool.gui.photos.details import DetailsPanel
from annotool.gui.state.commands import Command
from annotool.gui.transfer.pending import PendingBanner, PendingPage
from annotool.gui.vocabulary import tree
from annotool.terms import Verdict
from annotool.workspace.curating import tagging
from tests.exchange.keyworded import xmp
from tests.gui.driving import click, messages, press, type_tag, verdict, write


def test_pending_changes_are_announced_settled_and_undone(window, qtbot, settle):
    workspace = window.collection.workspace
    window.collection.write(tagging.add_tags, workspace, [0, 1], [("quay",)])
    quay = workspace.labels.vocabulary.find(("quay",))
    window.collection.write(tagging.decide, workspace, [0, 1], quay, Verdict.NO)
    for photo in (0, 1):
        packet = xmp("<dc:title>Low tide</dc:title>" * photo, subject=["quay"])
        workspace.path(photo).with_suffix(".jpg.xmp").write_bytes(packet)
    press("F5")
    settle(window.collection)
    (banner,) = (each for each in window.banners.all if isinstance(each, PendingBanner))
    assert banner.message.text().startswith("2 pending changes")
    click(banner.accept)
    page = window.findChild(PendingPage)
    assert window.navigation.page is Command.PENDING
    press("A", "K")
    settle(window.collection)
    assert [verdict(window, photo, "quay") for photo in (0, 1)] == [Verdict.YES, Verdict.NO]
    assert not page.table.rows
    press("Ctrl+Z")
    qtbot.waitUntil(lambda: [change.photo for change in page.table.rows] == [1])

    press("Esc", "Ctrl+F")
    write("tide")
    qtbot.waitUntil(lambda: window.browsing.shown.tolist() == [1])
    assert window.browsing.picked.title == "“tide”: 1 by caption or other fields"
    details = window.findChild(DetailsPanel)
    qtbot.waitUntil(lambda: details.shown.get("title") == "Low tide")
    assert details.isVisible()


def test_a_locked_thesaurus_is_listed_in_part_and_typing_finds_any_term(
    window, settle, monkeypatch
):
    monkeypatch.setattr(tree, "_MOST_LISTED", 20)
    terms = [("Terms", f"term {number}") for number in range(40)] + [("Terms", "Cats", "tiger")]
    window.collection.write(tagging.add_tags, window.collection.workspace, [], terms)
    vocabulary, listed = window.collection.labels.vocabulary, window.tags.tree
    tiger = vocabulary.find(("tiger",))
    assert tiger not in listed.items_by_tag
    listed.narrow("tig")
    assert not listed.items_by_tag[tiger].isHidden()
    listed.narrow("")

    window.commands[Command.LOCK].trigger()
    window.browsing.select(3)
    type_tag("tigre")
    type_tag("zebra")
    assert verdict(window, 3, "tiger") is Verdict.YES
    assert len(window.collection.labels.vocabulary) == len(vocabulary)
    assert any("locked" in message for message in messages(window))
    assert tiger in listed.items_by_tag
