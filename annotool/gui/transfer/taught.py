"""Saving what tags have learned, and using what they learned in another collection."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QPushButton, QWidget

from annotool.gui.state.collection import LiveCollection
from annotool.gui.state.preferences import recent_folders
from annotool.gui.transfer.preview import Preview, PreviewDialog
from annotool.gui.widgets.controls import column, row
from annotool.gui.widgets.dialog import Dialog
from annotool.gui.widgets.fields import Choice, check_box, named
from annotool.gui.widgets.file_chooser import FileChooser, Mode
from annotool.gui.widgets.text import Label, isolated, path_text
from annotool.gui.widgets.theme import GAP
from annotool.progress import Report
from annotool.terms import TagPath
from annotool.user_files import create_text
from annotool.workspace.transfer import teaching
from annotool.workspace.transfer.teaching import SUFFIX, TaughtTags
from annotool.workspace.wording import counted
from annotool.workspace.write_queue import Writes

_KINDS = {"Taught tags": [SUFFIX]}


class _TagChecklist(QListWidget):
    """Tags to tick, with a box that ticks them all."""

    def __init__(self) -> None:
        super().__init__()
        named(self, "Tags")
        self.every = check_box("&All", True)
        self.every.clicked.connect(self._tick_all)

    def offer(self, paths: Sequence[TagPath]) -> None:
        self.clear()
        height = self.fontMetrics().height() + GAP
        for path in paths:
            QListWidgetItem(path_text(path), self).setSizeHint(QSize(0, height))
        self.every.setChecked(True)
        self._tick_all(True)

    @property
    def ticked(self) -> list[int]:
        rows = range(self.count())
        return [row for row in rows if self.item(row).checkState() is Qt.CheckState.Checked]

    def _tick_all(self, on: bool) -> None:
        self.blockSignals(True)
        for place in range(self.count()):
            self.item(place).setCheckState(Qt.CheckState.Checked if on else Qt.CheckState.Unchecked)
        self.blockSignals(False)
        if self.count():
            self.itemChanged.emit(self.item(0))


class SaveTaughtDialog(Dialog):
    def __init__(self, parent: QWidget, collection: LiveCollection) -> None:
        self._parent, self._collection = parent, collection
        self._offered = teaching.teachable_tags(collection.workspace)
        self.tags = _TagChecklist()
        self.tags.offer([collection.labels.vocabulary.path(tag) for tag in self._offered])
        advice = (
            "Another collection can suggest these tags at once. The file has their settings and "
            "what they have learned, and no pictures, paths or private tags."
            if self._offered
            else "No tag has anything to teach yet. Give one that is not private to a few photos."
        )
        content = column(Label(advice, wrap=True), self.tags.every, self.tags, grow=2)
        super().__init__(parent, "Save taught tags", content, accept="Save…")
        self.accept_button.setEnabled(bool(self._offered))
        self.tags.itemChanged.connect(lambda: self.accept_button.setEnabled(bool(self.tags.ticked)))
        self.accepted.connect(self._ask_where)

    def _ask_where(self) -> None:
        collection, workspace = self._collection, self._collection.workspace
        tags = [self._offered[place] for place in self.tags.ticked]

        def write(path: Path, report: Report) -> str:
            taught = teaching.taught_tags_of(workspace, tags, report)
            with create_text(path) as out:
                taught.write(out)
            return f"Saved {isolated(path.name)}. It needs {taught.needs()}."

        def start(paths: list[Path]) -> None:
            collection.start_job(
                "Saving taught tags",
                lambda report: write(paths[0], report),
                collection.noted.emit,
                Writes.FILES,
            )

        title = self.windowTitle()
        chooser = FileChooser(self._parent, title, workspace.folder, Mode.AnyFile, _KINDS, start)
        chooser.save_as(f"{workspace.folder.name} - Taught tags", SUFFIX)


class UseTaughtDialog(PreviewDialog[TaughtTags]):
    """Offers the tags of a file, or of a collection that was open lately."""

    def __init__(self, parent: QWidget, collection: LiveCollection) -> None:
        self._workspace = collection.workspace
        self._sources: dict[tuple[Path, Path | None] | None, str] = {None: "Choose a collection"}
        for folder, library in recent_folders():
            if folder.is_dir() and not folder.is_relative_to(self._workspace.root):
                self._sources[folder, library] = str(folder)
        self.source, self.tags = Choice("Source", self._sources), _TagChecklist()
        self.source.setSizeAdjustPolicy(
            Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.file, self.folder = QPushButton("&File…"), QPushButton("F&older…")
        options = column(row(self.source, self.file, self.folder, grow=0))
        super().__init__(
            parent,
            collection,
            "Use taught tags",
            options,
            accept="Use",
            refusal="No tags can be taken from there.",
            then=self._use,
        )
        self.results.addWidget(self.tags.every)
        self.results.addWidget(self.tags, 1)
        self.source.currentIndexChanged.connect(self._read)
        self.file.clicked.connect(lambda: self._browse(Mode.ExistingFile))
        self.folder.clicked.connect(lambda: self._browse(Mode.Directory))
        self.tags.itemChanged.connect(lambda: self.accept_button.setEnabled(bool(self.tags.ticked)))
        self._read()

    def show_preview(self, preview: Preview[TaughtTags]) -> None:
        self.tags.offer([record.path for record in preview.value.taught] if preview.value else [])
        super().show_preview(preview)
        self.lines.setVisible(bool(preview.lines))
        self.tags.setVisible(not preview.lines)
        self.tags.every.setVisible(preview.value is not None)

    def _browse(self, mode: Mode) -> None:
        def add(paths: list[Path]) -> None:
            self._sources[paths[0], None] = str(paths[0])
            self.source.offer(self._sources)
            self.source.set_value((paths[0], None))

        FileChooser(self, self.windowTitle(), self._workspace.folder, mode, _KINDS, add).open()

    def _read(self) -> None:
        if (source := self.source.value) is None or self.source.currentIndex() < 0:
            self.show_preview(Preview("Choose another collection, or a file of taught tags."))
            return
        workspace = self._workspace

        def work(report: Report) -> Preview[TaughtTags]:
            found = teaching.taught_tags_in(*source, report)
            warning = " ".join(teaching.lacking(workspace, found))
            return Preview(f"{counted(len(found.taught), 'taught tag')}.", found, warning)

        self.look("Reading taught tags", work)

    def _use(self, found: TaughtTags) -> None:
        collection, offered = self._collection, found.taught
        chosen = found.only([offered[place].path for place in self.tags.ticked])
        collection.write(
            teaching.use_taught_tags,
            self._workspace,
            chosen,
            then=lambda news: collection.noted.emit(" ".join(news)),
        )
