"""Accepting all the suggestions of a tag above a confidence."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider, QWidget

from annotool.arrays import BoolArray
from annotool.catalog.vocabulary import TagId
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import column, row
from annotool.gui.widgets.dialog import Dialog
from annotool.gui.widgets.fields import named
from annotool.gui.widgets.grid import ThumbnailGrid
from annotool.gui.widgets.text import Label, isolated
from annotool.workspace.curating.reviewing import ThresholdPreview, preview_threshold
from annotool.workspace.wording import counted

_SAMPLE_SIZE = 8


class ThresholdDialog(Dialog):
    """`preview` is the result: what was last shown, whatever the model has learned since."""

    def __init__(
        self, parent: QWidget, collection: LiveCollection, tag: TagId, within: BoolArray
    ) -> None:
        self._collection = collection
        self._suggestions = collection.suggestions
        self._tag, self._within = tag, within
        self.slider = named(QSlider(Qt.Orientation.Horizontal), "Lowest confidence, in percent")
        self.slider.setRange(30, 99)
        self.slider.setValue(90)
        self._line = Label()
        self.summary = Label(role="heading", wrap=True)
        self._sample = ThumbnailGrid(collection, "Photos just above the line", cell_width=140)
        self._sample.setMinimumSize(600, 250)
        name = isolated(collection.labels.vocabulary[tag].name)
        advice = (
            "These count as tags, but stay marked as unconfirmed: they teach the model nothing, "
            "and the History panel withdraws them together."
        )
        content = column(
            Label(f"Accept “{name}” wherever the confidence is at least", wrap=True),
            row(self.slider, self._line),
            self.summary,
            Label("The least likely of them:", "muted"),
            self._sample,
            Label(advice, "muted", wrap=True),
        )
        super().__init__(parent, "Accept above a threshold", content, accept="Accept")
        self.slider.valueChanged.connect(self._look)
        self.preview = self._look()
        while not len(self.preview.photos) and self.slider.value() > 50:
            self.slider.setValue(self.slider.value() - 10)

    def _look(self) -> ThresholdPreview:
        workspace, lowest = self._collection.workspace, self.slider.value()
        preview = self.preview = preview_threshold(
            workspace, self._suggestions, self._tag, lowest / 100, _SAMPLE_SIZE, self._within
        )
        count = counted(len(preview.photos), "photo")
        expected = round(preview.expected_wrong)
        wrong = f"about {expected:,} expected to be wrong" if expected else "probably all right"
        doubt = "" if preview.calibrated else " (a rough guess: this tag has few labels yet)"
        self._line.setText(f"{lowest}%")
        self.summary.setText(f"{count}, {wrong}{doubt}" if len(preview.photos) else "No photos")
        self._sample.set_photos(preview.sample)
        self.accept_button.setText(f"Accept {count}")
        self.accept_button.setEnabled(bool(len(preview.photos)))
        return preview
