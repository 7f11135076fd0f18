"""The controls for the less common filters."""

from pathlib import PurePosixPath

from PySide6.QtCore import QDate, QSignalBlocker, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QDateEdit, QGridLayout, QSpinBox, QWidget

from annotool.catalog.sittings import read_authors
from annotool.catalog.vocabulary import TagId
from annotool.gui.search.conditions import DAY, RATINGS, SOURCES
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import row
from annotool.gui.widgets.fields import Choice, named
from annotool.gui.widgets.tag_chooser import TagChooser
from annotool.gui.widgets.text import Label
from annotool.gui.widgets.theme import GAP, TIGHT
from annotool.terms import Source
from annotool.workspace.curating.finding import Sort

_LOGIC = {"all_of": "With", "any_of": "Either", "none_of": "Without"}
_EPOCH = QDate(1970, 1, 1)


class FilterForm(QWidget):
    """Each change applies at once, on top of the other conditions."""

    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__()
        self._collection = collection
        self._browsing = browsing
        self.logic = Choice("How the tag counts", _LOGIC)
        self.tag = TagChooser(collection, "Add a tag")
        self.suggested = TagChooser(collection, "Suggested tag", nothing="(none)")
        self.confidence = QSpinBox(maximum=99, singleStep=5, prefix="from ", suffix="%")
        self.confidence.setSpecialValueText("as suggested")
        self.confidence.setAccessibleName("Lowest confidence")
        sources: dict[Source | None, str] = {None: "Any"}
        self.source = Choice("Source of the tags", sources | SOURCES)
        self.author = Choice("Who decided", {"": "By anyone"})
        self.folder = Choice("Subfolder", {"": "All"})
        self.folder.setSizeAdjustPolicy(self.tag.sizeAdjustPolicy())
        self.rating = Choice("Rating", RATINGS)
        self.dated = QCheckBox("Taken")
        today = QDate.currentDate()
        self.first_day = _day_entry("First day", today.addYears(-1))
        self.last_day = _day_entry("Last day", today)

        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(GAP)
        grid.setVerticalSpacing(TIGHT)
        lines = (
            (Label("Tags"), row(self.logic, self.tag)),
            (Label("Suggested"), row(self.suggested, self.confidence)),
            (Label("Source"), row(self.source, self.author)),
            (Label("Folder"), row(self.folder)),
            (self.dated, row(self.first_day, self.last_day)),
            (Label("Rating"), row(self.rating)),
        )
        for number, (label, controls) in enumerate(lines):
            grid.addWidget(label, number // 2, number % 2 * 2)
            grid.addLayout(controls, number // 2, number % 2 * 2 + 1)
            grid.setColumnStretch(number % 2 * 2 + 1, 1)

        self.tag.chosen.connect(self._add_tag)
        self.suggested.chosen.connect(self._set_suggested)
        self.confidence.valueChanged.connect(self._set_suggested)
        self.source.activated.connect(lambda: self._browsing.refine(source=self.source.value))
        self.author.activated.connect(lambda: self._browsing.refine(author=self.author.value))
        self.folder.activated.connect(lambda: self._browsing.refine(subfolder=self.folder.value))
        self.rating.activated.connect(lambda: self._browsing.refine(min_rating=self.rating.value))
        for signal in (self.dated.clicked, self.first_day.dateChanged, self.last_day.dateChanged):
            signal.connect(self._set_days)
        browsing.query_changed.connect(self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        prefix = self._collection.workspace.prefix
        holders = {path.rpartition("/")[0] for path in self._collection.photos.paths}
        folders = {f"{up}/" for each in holders for up in PurePosixPath(each, "photo").parents[:-1]}
        below = sorted(each for each in folders - {prefix} if each.startswith(prefix))
        self.folder.offer({"": "All"} | {each: each[len(prefix) : -1] for each in below})
        authors = read_authors(self._collection.workspace.catalog.database)
        self.author.offer({"": "By anyone"} | {name: f"By {name}" for name in authors})
        self._follow()

    def _follow(self) -> None:
        query = self._browsing.query
        self.suggested.set_tag(query.suggested)
        self.source.set_value(query.source)
        self.author.set_value(query.author)
        self.folder.set_value(query.subfolder)
        self.rating.set_value(query.min_rating)
        self.dated.setChecked(query.taken_from is not None or query.taken_before is not None)
        self.confidence.setEnabled(query.suggested is not None)
        with QSignalBlocker(self.confidence):
            self.confidence.setValue(round(100 * (query.min_confidence or 0)))
        for entry, seconds, offset in (
            (self.first_day, query.taken_from, 0),
            (self.last_day, query.taken_before, -1),
        ):
            entry.setEnabled(self.dated.isChecked())
            if seconds is not None:
                with QSignalBlocker(entry):
                    entry.setDate(_EPOCH.addDays(int(seconds // DAY) + offset))

    def _add_tag(self, tag: TagId) -> None:
        field = self.logic.value
        # Not at once: Qt takes the completer's row a second time, from a list that must not change.
        QTimer.singleShot(0, self, lambda: self.tag.set_tag(None))
        self._browsing.refine(
            **{field: tuple(dict.fromkeys([*getattr(self._browsing.query, field), tag]))}
        )

    def _set_suggested(self) -> None:
        tag = self.suggested.tag
        sort = self._browsing.query.cleared().sort if tag is None else Sort.CONFIDENCE
        self._browsing.refine(
            suggested=tag, min_confidence=self.confidence.value() / 100 or None, sort=sort
        )

    def _set_days(self) -> None:
        if self.dated.isChecked():
            first, last = (_EPOCH.daysTo(entry.date()) for entry in (self.first_day, self.last_day))
            self._browsing.refine(taken_from=first * DAY, taken_before=(last + 1) * DAY)
        else:
            self._browsing.refine(taken_from=None, taken_before=None)


def _day_entry(name: str, day: QDate) -> QDateEdit:
    entry = named(QDateEdit(day), name)
    entry.setCalendarPopup(True)
    entry.setDisplayFormat("yyyy-MM-dd")
    entry.setKeyboardTracking(False)
    return entry
