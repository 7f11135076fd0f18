"""Telling the curator what indexing found, and offering the image models."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject

from annotool.arrays import IntArray
from annotool.catalog.backups import Backup
from annotool.gui.indexing.encoders import EncoderChooser, EncoderDialog, EncoderOffer
from annotool.gui.indexing.questions import QuestionsBanner, QuestionsDialog
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.commands import Command
from annotool.gui.state.navigation import Navigation
from annotool.gui.state.preferences import recall_folder, remember_folder
from annotool.gui.state.window_state import WindowState
from annotool.gui.widgets.banners import Banner
from annotool.gui.widgets.controls import button
from annotool.gui.widgets.frame import Frame
from annotool.gui.widgets.report_dialog import ReportDialog
from annotool.media.placeholders import IN_THE_CLOUD
from annotool.workspace.indexing.following import open_questions
from annotool.workspace.indexing.stages import Outcome
from annotool.workspace.sample.making import sample_folder
from annotool.workspace.syncing import fetch_placeholders
from annotool.workspace.wording import counted


class SampleBanner(Banner):
    def __init__(self, navigation: Navigation) -> None:
        self.accept = button(
            "Review a tag (R)",
            lambda: navigation.review(None),
            "view-grid-plus-outline",
            primary=True,
        )
        text = (
            "These photos are synthetic, and a few are tagged. Tag the rest a page at a time: "
            "correct the wrong guesses, then press Enter."
        )
        super().__init__("lightbulb-on-outline", text, self.accept)
        navigation.page_changed.connect(self._withdraw_if_taken)
        self._navigation = navigation

    def _withdraw_if_taken(self) -> None:
        if self._navigation.page is Command.REVIEW_TAG:
            self.withdraw()


class NewPhotosBanner(Banner):
    def __init__(self, browsing: Browsing, photos: IntArray) -> None:
        self.accept = button("Show", lambda: browsing.show_photos("New photos", photos))
        text = f"Found {counted(len(photos), 'new photo')}."
        super().__init__("image-plus-outline", text, self.accept)
        self.accept.clicked.connect(self.withdraw)


class CloudBanner(Banner):
    def __init__(self, fetch: Callable[[], object]) -> None:
        self.accept = button("Download them", fetch)
        text = "Some photos are only in the cloud, and were left there."
        super().__init__("cloud-download-outline", text, self.accept)
        self.accept.clicked.connect(self.withdraw)


class LostCatalogBanner(Banner):
    def __init__(self, backup: Backup, choose: Callable[[], object]) -> None:
        self.accept = button("Restore a backup…", choose, primary=True)
        text = f"These photos had a catalog before. There is a backup of {backup}."
        super().__init__("alert-outline", text, self.accept)


class IndexingNotices(QObject):
    def __init__(self, state: WindowState, frame: Frame) -> None:
        super().__init__(state.collection)
        self._collection, self._browsing, self._banners = (
            state.collection,
            state.browsing,
            frame.banners,
        )
        self._workspace = workspace = state.collection.workspace
        is_sample = workspace.folder == sample_folder().resolve()
        self._actions = frame.actions
        self._summary = ""
        self._known = len(state.collection.photos)
        for note in workspace.notes:
            frame.banners.warn(note)
        if is_sample:
            frame.banners.add(SampleBanner(state.navigation))
        frame.actions.on(Command.UNREADABLE, self._list_unreadable)
        if not workspace.read_only:
            self._chooser = EncoderChooser(state.collection, state.indexing.index)
            frame.actions.on(Command.REFRESH, state.indexing.index)
            frame.actions.on(Command.RELINK, self._ask_questions)
            frame.actions.on(Command.ENCODER, self._choose_encoder)
            state.indexing.scanned.connect(self._tell_of_scan)
            state.indexing.indexed.connect(self._tell)
            state.browsing.shown_changed.connect(self._offer_encoder)
            self._offered = is_sample
            self._offer_encoder()

    def _tell_of_scan(self, outcome: Outcome) -> None:
        self._collection.noted.emit(f"{outcome.summary} {outcome.passed_over}".strip())
        self._summary = outcome.summary
        self._tell_once("unreadable", outcome.unreadable)
        self._offer_new_photos()
        if any(line.endswith(IN_THE_CLOUD) for line in outcome.unreadable):
            self._banners.add(CloudBanner(self._fetch))
        if outcome.questions:
            self._banners.add(QuestionsBanner(len(outcome.questions), self._ask_questions))
        if outcome.lost:
            choose = self._actions[Command.RESTORE].trigger
            self._banners.add(LostCatalogBanner(outcome.lost, choose))

    def _fetch(self) -> None:
        refresh = self._actions[Command.REFRESH].trigger
        fetch = partial(fetch_placeholders, self._workspace.root)
        self._collection.start_job("Downloading photos", fetch, lambda _: refresh())

    def _ask_questions(self) -> None:
        if open_questions(self._workspace):
            QuestionsDialog(self._banners, self._collection).open()
        else:
            self._collection.noted.emit("No file looks like a missing photo.")

    def _offer_new_photos(self) -> None:
        """Photos are numbered as they arrive. On a first scan, all of them are on show anyway."""
        photos = self._workspace.catalog.photos
        new = photos.by_path[photos.by_path >= self._known]
        new = new[self._workspace.in_folder(photos)[new]]
        if self._known and len(new):
            self._banners.add(NewPhotosBanner(self._browsing, new))
        self._known = len(photos)

    def _tell(self, outcome: Outcome) -> None:
        if outcome.summary not in ("", self._summary):  # Keywords are read after the photos.
            self._collection.noted.emit(outcome.summary)
        if outcome.problems:
            self._banners.warn("\n".join(outcome.problems))
        self._tell_once("notes", outcome.notes)

    def _tell_once(self, topic: str, lines: list[str]) -> None:
        folder = self._workspace.folder
        if lines and lines != recall_folder(folder).get(topic):
            self._banners.inform("\n".join(lines))
        remember_folder(folder, **{topic: lines})

    def _offer_encoder(self) -> None:
        if not self._offered and len(self._browsing.shown):
            self._offered = True
            if self._chooser.encoding.choice is None:
                self._banners.add(EncoderOffer(self._chooser))

    def _choose_encoder(self) -> None:
        dialog = EncoderDialog(self._banners, self._chooser)
        dialog.accepted.connect(lambda: self._banners.withdraw(EncoderOffer))
        dialog.show()

    def _list_unreadable(self) -> None:
        files = self._workspace.catalog.files.unreadable()
        if not files:
            self._collection.noted.emit("Every file could be read.")
            return
        summary = f"{counted(len(files), 'file')} could not be read. The rest are not affected."
        lines = [f"{file.path}: {file.problem}" for file in files]
        ReportDialog(self._banners, "Unreadable files", summary, lines).show()
