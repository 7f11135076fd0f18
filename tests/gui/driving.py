"""Using the window as a curator does."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDockWidget

from annotool.gui.overview.part import OverviewOpener
from annotool.gui.panels.inspector import Inspector
from annotool.gui.photos.photo_page import PhotoPage
from annotool.gui.review.part import ReviewPages
from annotool.gui.search.bar import FilterBar
from annotool.gui.tagging.panel import TaggingPanel
from annotool.gui.tagging.row_painter import buttons
from annotool.gui.tagging.rows import Section, TagRow
from annotool.gui.vocabulary.panel import VocabularyPanel
from annotool.terms import Verdict

NO_KEYS = Qt.KeyboardModifier.NoModifier


def focused():
    widget = QApplication.focusWidget()
    assert widget is not None
    return widget


def press(*keys):
    """Press keys such as "P" or "Ctrl+Z" on whatever has the keyboard."""
    for name in keys:
        key = QKeySequence(name)[0]
        QTest.keyClick(focused(), key.key(), key.keyboardModifiers())


def write(text):
    QTest.keyClicks(focused(), text)


def type_tag(text):
    press("T")
    write(text)
    press("Return", "Esc")


def click(widget, point=None, keys=NO_KEYS):
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton, keys, point or widget.rect().center())


def click_photo(window, position, keys=NO_KEYS):
    grid = window.photos.grid
    click(grid.viewport(), grid.cell_area(position).center(), keys)


def rows(window, section):
    """Return the rows that the list draws in a section."""
    lines = window.tagging.list.lines
    return [line for line in lines if isinstance(line, TagRow) and line.section is section]


def names(window, section=Section.TAGS):
    return [row.path[-1] for row in rows(window, section)]


def click_row(window, row, verdict):
    """Click a row's tick (yes), cross (no) or clearing button (unknown)."""
    tags = window.tagging.list
    area = tags.visualItemRect(tags.item(tags.lines.index(row)))
    place = next(place for button, place in buttons(row, area) if button.verdict is verdict)
    click(tags.viewport(), place.center())


def verdict(window, photo, *path):
    """Return what the catalog holds."""
    labels = window.collection.workspace.labels
    tag = labels.vocabulary.find(path)
    return Verdict.UNKNOWN if tag is None else Verdict(labels.verdicts(photo, tag)[0, 0])


def messages(owner):
    return [banner.message.text() for banner in owner.banners.all]


def within_reach(window):
    """Give a main window an attribute for each of the things that tests look at."""
    vars(window).update(vars(window.state), **vars(window.frame))
    window.commands = vars(window).pop("actions")
    window.photos, window.tagging = window.findChild(PhotoPage), window.findChild(TaggingPanel)
    window.tagger, window.reviews = window.tagging.tagger, window.findChild(ReviewPages)
    window.tags, window.bar = window.findChild(VocabularyPanel), window.findChild(FilterBar)
    window.inspector, window.why = window.findChild(Inspector), window.findChild(QDockWidget, "Why")
    window.overview = window.findChild(OverviewOpener)
    return window
