"""Choosing the image models: the offer on first opening, and the dialog for later."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QFileDialog, QRadioButton, QWidget

from annotool.features.encoders.published import download_size
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.banners import Banner
from annotool.gui.widgets.controls import STRETCH, button, column, row
from annotool.gui.widgets.dialog import Dialog
from annotool.gui.widgets.fields import Choice, explained
from annotool.gui.widgets.text import Label
from annotool.gui.widgets.theme import TIGHT
from annotool.workspace.write_queue import Writes

_ADVICE = {
    "best": "SigLIP 2. Suggests a tag from its name, searches by text, and shows where things are.",
    "fast": "DINOv2. Quicker to download and to run. Learns from your tags only.",
    "none": "Colour, texture and your own feature files. Nothing is downloaded.",
}
_PRIVACY = "The models come from huggingface.co and run on this computer. No photo leaves it."


def _caption(encoder: str) -> str:
    size = download_size(encoder)
    return encoder.capitalize() + (f" ({size / 1e6:,.0f} MB)" if size else "")


class EncoderChooser:
    """Saves a choice, and calls `chosen` so that the photos get encoded."""

    def __init__(self, collection: LiveCollection, chosen: Callable[[], None]) -> None:
        self.encoding = collection.workspace.views.encoding
        self._collection = collection
        self._chosen = chosen

    def choose(self, encoder: str, folder: Path | None = None) -> None:
        earlier = self.encoding.choice or "none"

        def carry_on(_: None) -> None:
            if (earlier, encoder) != ("none", "none"):
                self._chosen()

        # A folder is searched for its models, which takes as long as it is large.
        self._collection.start_job(
            "Saving", lambda _: self.encoding.choose(encoder, folder), carry_on, Writes.FILES
        )


class EncoderOffer(Banner):
    """Any answer is remembered, so it is not made again."""

    def __init__(self, chooser: EncoderChooser) -> None:
        self.choice = Choice("Image models", {name: _caption(name) for name in ("best", "fast")})
        verb = "Download" if download_size("best") else "Use"
        self.accept = button(verb, lambda: self._accept(chooser), primary=True)
        self.more = button("More…", lambda: self._open_dialog(chooser))
        text = "Image models suggest far better. They run on this computer."
        super().__init__("download", text, self.choice, self.accept, self.more)
        self.dismissed.connect(lambda: chooser.choose("none"))

    def _accept(self, chooser: EncoderChooser) -> None:
        chooser.choose(self.choice.value)
        self.withdraw()

    def _open_dialog(self, chooser: EncoderChooser) -> None:
        dialog = EncoderDialog(self.window(), chooser)
        dialog.accepted.connect(self.withdraw)
        dialog.show()


class EncoderDialog(Dialog):
    def __init__(self, parent: QWidget, chooser: EncoderChooser) -> None:
        self.options = {name: QRadioButton(_caption(name)) for name in _ADVICE}
        self.options[chooser.encoding.choice or "best"].setChecked(True)
        self._folder: Path | None = None
        self._source = Label(role="muted")
        self._source.elide = Qt.TextElideMode.ElideMiddle
        self._browse = button("Use a folder of weights…", self._ask_for_folder, "folder-outline")
        content = column(Label(_PRIVACY, wrap=True), gap=3 * TIGHT)
        for name, option in self.options.items():
            content.addLayout(explained(option, _ADVICE[name]))
        content.addLayout(row(self._browse, self._source, STRETCH))
        super().__init__(parent, "Image models", content, accept="Use")
        self._group = QButtonGroup(self)
        for option in self.options.values():
            self._group.addButton(option)
        self._group.buttonToggled.connect(self._describe)
        self.accepted.connect(lambda: chooser.choose(self._encoder, self._folder))
        self.setMinimumWidth(620)
        self._describe()

    def use_folder(self, folder: str) -> None:
        self._folder = Path(folder)
        self._source.setText(folder)
        self.accept_button.setFocus()
        self._describe()

    @property
    def _encoder(self) -> str:
        return next(name for name, option in self.options.items() if option.isChecked())

    def _ask_for_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "The folder with the models' weights"):
            self.use_folder(folder)

    def _describe(self) -> None:
        downloads = self._folder is None and download_size(self._encoder)
        self.accept_button.setText("Download" if downloads else "Use")
        self._browse.setEnabled(self._encoder != "none")
