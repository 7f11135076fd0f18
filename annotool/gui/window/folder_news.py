"""Telling the curator what indexing found, and offering the image models."""

from PySide6.QtCore import QObject

from annotool.arrays import IntArray
from annotool.gui.actions import Command
from annotool.gui.look.controls import button
from annotool.gui.look.empty_state import Symbol
from annotool.gui.window.banners import Banner
from annotool.gui.window.encoders import EncoderChooser, EncoderDialog, EncoderOffer
from annotool.gui.window.main_window import MainWindow
from annotool.gui.window.preferences import recall_folder, remember_folder
from annotool.gui.window.report_dialog import ReportDialog
from annotool.workspace.indexing.stages import Outcome
from annotool.workspace.sample.making import sample_folder
from annotool.workspace.wording import counted

_SAMPLE_NOTICE = (
    "These photos are synthetic: annotool drew them. Pick one, then accept (P) or reject (X) its "
    "suggestions."
)


class Arrivals(Banner):
    def __init__(self, window: MainWindow, photos: IntArray) -> None:
        self.accept = button("Show", lambda: window.browsing.show_photos("New photos", photos))
        text = f"Found {counted(len(photos), 'new photo')}."
        super().__init__(Symbol("image-plus-outline", 18, "accent"), text, self.accept)
        self.accept.clicked.connect(self.withdraw)


class FolderNews(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._workspace = workspace = window.collection.workspace
        self._is_sample = workspace.folder == sample_folder().resolve()
        self._known = len(window.collection.photos)
        for note in workspace.notes:
            window.banners.warn(note)
        if self._is_sample:
            window.banners.inform(_SAMPLE_NOTICE)
        window.commands.on(Command.UNREADABLE, self._list_unreadable)
        if not workspace.read_only:
            self._chooser = EncoderChooser(window.collection, window.upkeep.index)
            window.commands.on(Command.REFRESH, window.upkeep.index)
            window.commands.on(Command.ENCODER, self._choose_encoder)
            window.upkeep.scanned.connect(self._tell_of_scan)
            window.upkeep.indexed.connect(self._tell)
            window.browsing.shown_changed.connect(self._offer_encoder)
            self._offered = self._is_sample
            self._offer_encoder()

    def _tell_of_scan(self, outcome: Outcome) -> None:
        self._window.collection.noted.emit(outcome.summary)
        self._tell_once("unreadable", outcome.unreadable)
        self._offer_arrivals()

    def _offer_arrivals(self) -> None:
        """Photos are numbered as they arrive. On a first scan, all of them are on show anyway."""
        photos = self._workspace.catalog.photos
        new = photos.by_path[photos.by_path >= self._known]
        new = new[self._workspace.in_folder(photos)[new]]
        if self._known and len(new):
            for earlier in self._window.findChildren(Arrivals):
                earlier.withdraw()
            self._window.banners.add(Arrivals(self._window, new))
        self._known = len(photos)

    def _tell(self, outcome: Outcome) -> None:
        if outcome.problems:
            self._window.banners.warn("\n".join(outcome.problems))
        self._tell_once("notes", outcome.notes)

    def _tell_once(self, topic: str, lines: list[str]) -> None:
        folder = self._workspace.folder
        if lines and lines != recall_folder(folder).get(topic):
            self._window.banners.inform("\n".join(lines))
        remember_folder(folder, **{topic: lines})

    def _offer_encoder(self) -> None:
        if not self._offered and len(self._window.browsing.shown):
            self._offered = True
            if self._chooser.encoding.choice is None:
                self._window.banners.add(EncoderOffer(self._chooser))

    def _choose_encoder(self) -> None:
        dialog = EncoderDialog(self._window, self._chooser)
        for offer in self._window.findChildren(EncoderOffer):
            dialog.accepted.connect(offer.withdraw)
        dialog.show()

    def _list_unreadable(self) -> None:
        files = self._workspace.catalog.files.unreadable()
        if not files:
            self._window.collection.noted.emit("Every file could be read.")
            return
        summary = f"{counted(len(files), 'file')} could not be read. The rest are not affected."
        lines = [f"{file.path}: {file.problem}" for file in files]
        ReportDialog(self._window, "Unreadable files", summary, lines).show()
