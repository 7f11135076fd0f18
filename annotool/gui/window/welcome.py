"""The first screen, when no folder is open."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QIcon, QKeySequence, QShortcut
from PySide6.QtWidgets import QFileDialog, QFrame, QLabel, QSizePolicy, QWidget

from annotool.gui.state.preferences import recent_folders
from annotool.gui.widgets.banners import Banners
from annotool.gui.widgets.controls import STRETCH, button, column, holder, row
from annotool.gui.widgets.progress import ProgressBar, progress_text
from annotool.gui.widgets.text import CENTRE, Label, tip_text
from annotool.gui.widgets.theme import MARGIN, TIGHT
from annotool.workspace.jobs import Progress

ICON = Path(__file__).parents[1] / "widgets" / "marks" / "annotool.svg"
TAGLINE = "Tag a few photos, and get suggestions for the rest."

_WIDTH = 440
_MOST_RECENT = 6


def logo(side: int) -> QLabel:
    label = QLabel()
    label.setPixmap(QIcon(str(ICON)).pixmap(QSize(side, side), label.devicePixelRatioF()))
    label.setFixedSize(side, side)
    return label


def ask_for_folder(parent: QWidget) -> Path | None:
    start = next((str(folder.parent) for folder, _ in recent_folders()), "")
    chosen = QFileDialog.getExistingDirectory(parent, "Open a folder of photos", start)
    return Path(chosen) if chosen else None


class Welcome(QFrame):
    folder_chosen = Signal(object, object)
    """A folder, and its library or None."""
    sample_chosen = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.setWindowTitle("annotool")
        self.setProperty("role", "canvas")
        self.open = button("Open a folder…", self._browse, "folder-open-outline", primary=True)
        self.sample = button("Try the sample", self.sample_chosen.emit, "image-multiple-outline")
        self.recent = [self._recent(*each) for each in recent_folders()[:_MOST_RECENT]]
        self.banners = Banners()
        self.activity = Label(role="muted")
        self._bar = ProgressBar(_WIDTH // 2)
        title, tagline = Label("annotool", "title"), Label(TAGLINE, "muted")
        about_sample = Label(
            "The sample is synthetic: it is drawn here, with no download.", "muted"
        )
        for label in (title, tagline, about_sample, self.activity):
            label.setAlignment(CENTRE)
        content = column(
            row(STRETCH, logo(72), STRETCH),
            column(title, tagline, gap=TIGHT),
            column(row(self.open, self.sample), about_sample, margin=MARGIN),
            gap=MARGIN,
        )
        if self.recent:
            content.addLayout(
                column(Label("Recent", "heading"), *self.recent, margin=MARGIN, gap=TIGHT)
            )
        self._choices = holder(content)
        self._choices.setFixedWidth(_WIDTH)
        middle = [row(STRETCH, each, STRETCH) for each in (self._choices, self._bar)]
        self.setLayout(column(STRETCH, *middle, self.activity, STRETCH, self.banners))
        self.resize(760, 600)
        QShortcut(QKeySequence.StandardKey.Open, self, self._browse)
        QShortcut(QKeySequence("Ctrl+Q"), self, self.close)
        self.show_progress(None)

    def show_progress(self, progress: Progress | None) -> None:
        self._choices.setEnabled(progress is None)
        self._bar.setVisible(progress is not None)
        self.activity.setText("" if progress is None else progress_text(progress))
        if progress is None:
            self.open.setFocus()
        else:
            self._bar.show_progress(progress)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()[:1]))

    def dropEvent(self, event: QDropEvent) -> None:
        self.folder_chosen.emit(Path(event.mimeData().urls()[0].toLocalFile()), None)

    def _browse(self) -> None:
        if folder := ask_for_folder(self):
            self.folder_chosen.emit(folder, None)

    def _recent(self, folder: Path, library: Path | None) -> QWidget:
        made = button("", partial(self.folder_chosen.emit, folder, library))
        name, parent = Label(folder.name), Label(str(folder.parent), "muted")
        parent.elide = Qt.TextElideMode.ElideMiddle
        made.setLayout(line := row(name, parent, grow=1))
        parent.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        line.setContentsMargins(MARGIN, 0, MARGIN, 0)
        made.setAccessibleName(f"Open {folder.name}")
        made.setToolTip(tip_text(str(folder)))
        return made
