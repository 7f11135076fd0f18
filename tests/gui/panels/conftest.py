import pytest


@pytest.fixture
def rest(qtbot):
    """`rest(panel)` waits until the panel shows the newest results."""

    def wait(panel):
        qtbot.waitUntil(lambda: panel.collection.settled and panel.settled, timeout=60_000)

    return wait


@pytest.fixture
def show(qtbot, collection, browsing, rest, monkeypatch):
    """`show(SomePanel)` gives it on its own, at the size it has in a small window."""
    monkeypatch.setattr("annotool.gui.panels.panel._AFTER_A_DECISION", 10)
    monkeypatch.setattr("annotool.gui.panels.panel._AFTER_A_MOVE", 5)
    monkeypatch.setattr("annotool.workspace.inspecting.comparing.FEWEST_EACH_WAY", 2)
    failures = []
    collection.failed.connect(failures.append)

    def show_one(kind):
        qtbot.addWidget(panel := kind(collection, browsing))
        panel.resize(800, 240)
        panel.show()
        panel.activateWindow()
        qtbot.waitUntil(panel.isActiveWindow)
        rest(panel)
        return panel

    yield show_one
    qtbot.waitUntil(lambda: collection.thumbnails.settled)
    assert not failures


@pytest.fixture
def tag(collection):
    """`tag("sea")` gives the tag's id."""
    return lambda *path: collection.labels.vocabulary.find(path)
