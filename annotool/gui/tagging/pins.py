"""The tags on the number keys."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QFontMetrics, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QGridLayout, QPushButton, QSizePolicy, QWidget

from annotool.catalog.vocabulary import TagId
from annotool.gui.state.collection import LiveCollection
from annotool.gui.tagging.rows import Section
from annotool.gui.tagging.tagger import Tagger
from annotool.gui.widgets.text import bold, isolated, menu_text, path_text, tip_text
from annotool.gui.widgets.theme import TIGHT

_SETTING = "pinned_tags"
_KEYS = 9
_COLUMNS = 3


class Pins(QWidget):
    """A button for each pinned tag, pressed in while the selected photos all have it."""

    def __init__(self, collection: LiveCollection, tagger: Tagger) -> None:
        super().__init__()
        self._collection = collection
        self._tagger = tagger
        self.keys = [QAction(f"Pinned tag {slot + 1}", self) for slot in range(_KEYS)]
        """For the window to add to itself, so that they work while this widget is hidden."""
        self.buttons = [QPushButton() for _ in range(_KEYS)]
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(TIGHT)
        for slot, (key, button) in enumerate(zip(self.keys, self.buttons, strict=True)):
            key.setShortcuts(QKeySequence.listFromString(f"{slot + 1}; Alt+{slot + 1}"))
            key.triggered.connect(partial(self._press, slot))
            button.clicked.connect(key.trigger)
            button.setCheckable(True)
            button.setProperty("role", "chip")
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            grid.addWidget(button, *divmod(slot, _COLUMNS))
            grid.setColumnStretch(slot % _COLUMNS, 1)
        tagger.list_model.changed.connect(self._describe)

    def toggle_pin(self, tag: TagId) -> None:
        """Put a tag on the first free key, or take it off. The other tags keep their keys."""
        slots = self._slots()
        if tag in slots:
            slots[slots.index(tag)] = None
        elif None in slots:
            slots[slots.index(None)] = tag
        else:
            self._collection.noted.emit("All nine keys are taken: unpin a tag first.")
        settings = self._collection.workspace.catalog.settings
        self._collection.write(settings.set, _SETTING, slots, then=lambda _: self._describe())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._describe()

    def _slots(self) -> list[TagId | None]:
        stored = self._collection.workspace.catalog.settings.get(_SETTING, [None] * _KEYS)
        return [tag if tag in self._collection.labels.vocabulary else None for tag in stored]

    def _press(self, slot: int, _checked: bool = False) -> None:
        if (tag := self._slots()[slot]) is None:
            self._collection.noted.emit(
                f"No tag is on {slot + 1}: mark one in the list and press I."
            )
        else:
            self._tagger.toggle(tag)
        self._describe()

    def _describe(self) -> None:
        rows, slots = self._tagger.list_model.shown.rows, self._slots()
        had = {row.tag for row in rows if row.section is Section.TAGS and not row.share}
        metrics = QFontMetrics(bold(self.font()))
        room = self.width() // _COLUMNS - 5 * TIGHT
        self.setVisible(any(tag is not None for tag in slots))
        for slot, (button, tag) in enumerate(zip(self.buttons, slots, strict=True), start=1):
            button.setVisible(tag is not None)
            if tag is not None:
                path = self._collection.labels.vocabulary.path(tag)
                text = f"{slot}  {isolated(path[-1])}"
                fitted = metrics.elidedText(text, Qt.TextElideMode.ElideRight, room)
                button.setText(menu_text(fitted))
                button.setToolTip(tip_text(f"{path_text(path)} ({slot})"))
                button.setChecked(tag in had)
