"""What the inspecting panels share: they work only while shown, and in the background."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar, Generic, TypeAlias, TypeVar

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QBoxLayout, QMenu, QStackedWidget, QWidget

from annotool.catalog.vocabulary import TagId
from annotool.errors import Cancelled
from annotool.gui.panels import pictures
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import column, holder, icon_button, row
from annotool.gui.widgets.empty_state import EmptyState
from annotool.gui.widgets.file_chooser import FileChooser, Mode
from annotool.gui.widgets.text import Label, path_text
from annotool.gui.widgets.theme import GAP, MARGIN, TIGHT
from annotool.progress import Report
from annotool.workspace.privacy import concealer, private_names
from annotool.workspace.write_queue import Writes

Answer = TypeVar("Answer")
Work: TypeAlias = Callable[[Report], Answer]

_AFTER_A_DECISION = 300
_AFTER_A_MOVE = 60
"""Milliseconds to wait, so that the grid and the suggestions are drawn first."""

_LEAST_HEIGHT_TO_STACK = 380


@dataclass(frozen=True)
class Advice:
    """Why a panel is empty, and what to do next."""

    title: str
    text: str


NO_PHOTO = Advice("No photo is selected", "Select a photo in the grid.")
UNSEEN_PHOTO = Advice("This photo is new to the model", "It is taken in at the next full fit.")


class Panel(QWidget, Generic[Answer]):
    """Subclasses fill `parts`, connect signals to a refresh, and supply the next two methods."""

    review_requested = Signal()
    """The curator wants to review `browsing.tag`."""

    title: ClassVar[str]
    icon_name: ClassVar[str]
    stacks: ClassVar[bool] = False
    """Whether its parts go one above the other where there is the height."""

    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__()
        self.collection, self.browsing = collection, browsing
        self.setAccessibleName(self.title)
        self.caption = Label(self.title)
        self.caption.elide = Qt.TextElideMode.ElideMiddle
        self.exports = QMenu(self)
        for kind in pictures.PictureFormat:
            self.exports.addAction(f"Export as {kind.name}…", partial(self._export, kind))
        self.export_button = icon_button("export-variant", "Export", self._offer_exports)
        self.idle_when_empty: list[QWidget] = [self.export_button]
        self.tools = row(self.export_button, gap=TIGHT)
        self.header = holder(heading := row(self.caption, self.tools, grow=0))
        heading.setContentsMargins(MARGIN, TIGHT, GAP, TIGHT)

        self.parts = row(gap=MARGIN)
        self.parts.setContentsMargins(MARGIN, 0, MARGIN, GAP)
        self.body = holder(self.parts)
        self.empty = EmptyState(self.icon_name, "Working…", "")
        self._pages = QStackedWidget()
        self._pages.addWidget(self.empty)
        self._pages.addWidget(self.body)
        self.setLayout(column(self.header, self._pages, gap=0))
        self.setMinimumSize(240, 130)

        self._stale, self._working, self._shown = True, False, False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._refresh)

    def question(self) -> Advice | Work[Answer]:
        """Return the work for another thread, on snapshots only, or why there is none."""
        raise NotImplementedError

    def present(self, answer: Answer) -> Advice | None:
        """Show an answer, or return why it holds nothing to show."""
        raise NotImplementedError

    def refresh_soon(self) -> None:
        self._schedule(_AFTER_A_MOVE)

    def refresh_later(self) -> None:
        self._schedule(_AFTER_A_DECISION)

    @property
    def settled(self) -> bool:
        """Whether the newest changes have been asked about."""
        return not self._stale and not self._working

    @property
    def not_learned_yet(self) -> Advice:
        if len(self.collection.labels.vocabulary):
            return Advice("Waiting for the model", "This fills in once it has run. Go on tagging.")
        return Advice("Nothing has been learned yet", "Select a photo, press T and type a tag.")

    def tag_text(self, tag: TagId) -> str:
        vocabulary = self.collection.labels.vocabulary
        return path_text(vocabulary.path(tag)) if tag in vocabulary else "(deleted)"

    def choose_file(self, suffix: str, then: Callable[[Path], object]) -> None:
        """Ask where to export, without holding up the event loop."""
        title, folder = f"Export {self.title.lower()}", self.collection.workspace.folder
        kinds = {suffix.upper(): [f".{suffix}"]}
        chooser = FileChooser(self, title, folder, Mode.AnyFile, kinds, lambda paths: then(*paths))
        chooser.save_as(self.title, f".{suffix}")

    def export(self, path: Path, write: Callable[[Path], object]) -> None:
        self.collection.start_job(
            f"Exporting {path.name}",
            lambda _: write(path),
            lambda _: self.collection.noted.emit(f"Exported {path}."),
            Writes.FILES,
        )

    def showEvent(self, event: QShowEvent) -> None:
        self._shown = True
        if self._stale:
            self._timer.start(0)

    def hideEvent(self, event: QHideEvent) -> None:
        self._shown = False
        self._stale |= self._working
        self._timer.stop()

    def resizeEvent(self, event: QResizeEvent) -> None:
        is_tall = self.stacks and self.height() >= _LEAST_HEIGHT_TO_STACK
        direction = QBoxLayout.Direction
        self.parts.setDirection(direction.TopToBottom if is_tall else direction.LeftToRight)

    def _schedule(self, milliseconds: int) -> None:
        self._stale = True
        if self._shown and not 0 <= self._timer.remainingTime() <= milliseconds:
            self._timer.start(milliseconds)

    def _refresh(self) -> None:
        # Asking again would cancel the running work, and steady tagging would never see it end.
        if self._working:
            self._timer.start(_AFTER_A_MOVE)
            return
        self._stale = False
        question = self.question()
        if isinstance(question, Advice):
            self.collection.compute(self, lambda _: question, self._advise)
        else:
            self._working = True
            self.collection.compute(self, partial(self._work, question), self._take)

    def _work(self, work: Work[Answer], report: Report) -> Answer:
        def while_shown(stage: str, done: int, total: int) -> None:
            if not self._shown:
                raise Cancelled
            report(stage, done, total)

        try:
            return work(while_shown)
        finally:
            self._working = False

    def _take(self, answer: Answer) -> None:
        self._advise(self.present(answer))

    def _advise(self, advice: Advice | None) -> None:
        for tool in self.idle_when_empty:
            tool.setEnabled(advice is None)
        self._pages.setCurrentWidget(self.body if advice is None else self.empty)
        if advice is not None:
            self.caption.setText(self.title)
            self.empty.say(advice.title, advice.text)

    def _offer_exports(self) -> None:
        self.exports.popup(self.export_button.mapToGlobal(self.export_button.rect().bottomLeft()))

    def _export(self, kind: pictures.PictureFormat) -> None:
        def save(path: Path) -> None:
            conceal = concealer(private_names(self.collection.labels.vocabulary))
            self.export(path, pictures.draw(self.body, self.caption.text(), kind, conceal))

        self.choose_file(kind.value, save)
