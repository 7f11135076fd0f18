"""The panel beside the photos, in which they are tagged."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QStackedWidget, QWidget

from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.tagging.pins import Pins
from annotool.gui.tagging.tag_list import TagList
from annotool.gui.tagging.tagger import Tagger
from annotool.gui.widgets.controls import button, column, icon_button, row
from annotool.gui.widgets.empty_state import EmptyState
from annotool.gui.widgets.tag_entry import TagEntry
from annotool.gui.widgets.text import Label, tip_text
from annotool.gui.widgets.theme import GAP, MARGIN, icon
from annotool.workspace.wording import counted

_DONE_ADVICE = "Done says that no other tag applies, which teaches the model most (D)"


class TaggingPanel(QWidget):
    def __init__(self, collection: LiveCollection, browsing: Browsing, tagger: Tagger) -> None:
        super().__init__()
        self._collection = collection
        self._browsing = browsing
        self.tagger = tagger
        self.title = Label(role="heading")
        self.title.elide = Qt.TextElideMode.ElideMiddle
        self.entry = TagEntry(collection, self)
        self.pins = Pins(collection, tagger)
        self.list = TagList(tagger.list_model)
        self.empty = EmptyState("tag-outline", "", "")
        self.caveat = Label(
            "~ Too few labels yet for this confidence to mean much.", "muted", wrap=True
        )
        self._pin = icon_button(
            "pin-outline", "Pin the marked tag to a number key (I)", self.toggle_pin
        )
        self.accept_all = button("Accept", tagger.accept_all, "check-all")
        self.accept_all.setToolTip(tip_text("Accept all the suggestions in bold (A)"))
        self.done = button("Done", tagger.toggle_done)
        self.done.setCheckable(True)
        self.done.setToolTip(tip_text(_DONE_ADVICE))
        for each in (self._pin, self.accept_all, self.done):
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._body = QStackedWidget()
        self._body.addWidget(self.list)
        self._body.addWidget(self.empty)
        heading = row(self.title, self._pin, grow=0)
        top = column(heading, self.entry, self.pins)
        top.setContentsMargins(MARGIN, GAP, MARGIN, 0)
        bottom = column(self.caveat, row(self.accept_all, self.done), margin=MARGIN)
        self.setLayout(column(top, self._body, bottom, gap=0))
        self.setFocusProxy(self.entry)
        self.entry.stepped.connect(browsing.step)
        self.list.decided.connect(tagger.decide)
        tagger.list_model.changed.connect(self._describe)
        tagger.list_model.changed.emit()

    def sizeHint(self) -> QSize:
        return QSize(290, 500)

    def toggle_pin(self) -> None:
        cursor = self.tagger.list_model.seen.cursor
        if (tag := cursor.tag if cursor else self._browsing.tag) is not None:
            self.pins.toggle_pin(tag)

    def _describe(self) -> None:
        state, is_done = self.tagger.list_model.shown, self.tagger.all_done
        workspace, count = self._collection.workspace, len(state.photos)
        if count == 1:
            self.title.setText(workspace.name(int(state.photos[0])).rpartition("/")[2])
        else:
            self.title.setText(counted(count, "photo") if count else "No photo selected")
        proposed = sum(each.proposed for each in state.rows)
        self.accept_all.setText(f"Accept {proposed}" if proposed else "Accept")
        self.accept_all.setEnabled(bool(proposed) and not workspace.read_only)
        self.done.setEnabled(bool(count) and not workspace.read_only)
        self.done.setChecked(is_done)
        self.done.setText("Done" if is_done else "Mark done")
        self.done.setIcon(icon("check-circle", "yes") if is_done else icon("check-circle-outline"))
        self.entry.setEnabled(not workspace.read_only)
        self._pin.setEnabled(state.cursor is not None)
        self.caveat.setVisible(not all(each.calibrated for each in state.rows))
        self._body.setCurrentWidget(self.list if state.rows else self.empty)
        if not state.rows:
            self.empty.say(*self._advice(count, is_done))

    def _advice(self, count: int, is_done: bool) -> tuple[str, str]:
        if not count:
            return "Nothing selected", "Select a photo to see its tags and suggestions."
        if is_done:
            return "Done, with no tags", "Press D to open it for suggestions again."
        if not self._collection.labels.vocabulary:
            return (
                "No tags yet",
                "Press T and type what you see. The other photos then get suggestions.",
            )
        return (
            "No suggestions yet",
            "They appear as soon as the model has seen this. Press T to type a tag.",
        )
