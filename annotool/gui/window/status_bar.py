"""The counts, passing notes, and what is running."""

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QStatusBar

from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import holder, icon_button, row
from annotool.gui.widgets.progress import ProgressBar, progress_text
from annotool.gui.widgets.text import RIGHT, Label
from annotool.gui.widgets.theme import GAP, MARGIN
from annotool.progress import Report
from annotool.terms import Verdict
from annotool.workspace.wording import counted

_MILLISECONDS_BETWEEN_LOOKS = 200
_MILLISECONDS_FOR_A_NOTE = 6000


class StatusBar(QStatusBar):
    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__(sizeGripEnabled=False)
        self._collection = collection
        self._browsing = browsing
        self._counted: object = None
        self.counts, self.selection = Label(role="muted"), Label(role="muted")
        self.note, self.activity = Label(), Label(role="muted")
        self.activity.setAlignment(RIGHT)
        self.bar = ProgressBar()
        self.cancel = icon_button("stop-circle-outline", "Stop (Ctrl+.)", collection.cancel)
        read_only = Label("Read-only" * collection.workspace.read_only, "warning")
        line = row(
            self.counts, self.selection, self.note, read_only, self.activity, gap=MARGIN, grow=2
        )
        line.addLayout(row(self.bar, self.cancel))
        line.setContentsMargins(GAP, 0, 0, 0)
        content = holder(line)
        content.setMinimumHeight(self.cancel.sizeHint().height())
        self.addPermanentWidget(content, 1)
        self._fading = QTimer(self, singleShot=True, interval=_MILLISECONDS_FOR_A_NOTE)
        self._fading.timeout.connect(self.note.clear)
        self._looking = QTimer(self, interval=_MILLISECONDS_BETWEEN_LOOKS)
        self._looking.timeout.connect(self._look)
        self._looking.start()
        collection.noted.connect(self._note)
        browsing.selection_changed.connect(self._count_selected)
        self._look()

    def stop(self) -> None:
        self._looking.stop()

    def _note(self, text: str) -> None:
        self.note.setText(text)
        self._fading.start()

    def _count_selected(self) -> None:
        count = len(self._browsing.selected)
        self.selection.setText(f"{count:,} selected" if count > 1 else "")

    def _look(self) -> None:
        running = self._collection.activity
        if not running:
            self.activity.clear()
        else:
            # A fit counts its blocks, which mean nothing to the curator.
            is_fit = not self._collection.jobs
            self.activity.setText(running[0].stage if is_fit else progress_text(running[0]))
            self.bar.show_progress(running[0])
        self.bar.setVisible(bool(running))
        self.cancel.setVisible(bool(running))
        if self._counted is not self._collection.labels:
            self._count()

    def _count(self) -> None:
        collection = self._collection
        self._counted = labels = collection.labels
        photos = collection.photos

        def count(_: Report) -> str:
            inside = collection.workspace.in_folder(photos)
            marks = {"tagged": labels.photos_with(Verdict.YES), "done": labels.done}
            counts = {name: np.sum(marked & inside) for name, marked in marks.items()}
            if missing := np.sum(photos.missing & inside):
                counts["missing"] = missing
            rest = [f"{number:,} {name}" for name, number in counts.items()]
            return " · ".join([counted(int(inside.sum()), "photo"), *rest])

        collection.compute(self, count, self.counts.setText)
