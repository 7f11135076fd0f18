"""The collection's precomputed features: those it has, and a preview of more."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from annotool.features.precomputed.files import READERS
from annotool.features.precomputed.lists import LIST_SUFFIXES
from annotool.gui.state.collection import LiveCollection
from annotool.gui.transfer.preview import Preview, PreviewDialog
from annotool.gui.widgets.controls import STRETCH, button, column, row
from annotool.gui.widgets.dialog import Dialog
from annotool.gui.widgets.empty_state import EmptyState
from annotool.gui.widgets.file_chooser import FileChooser, Mode
from annotool.gui.widgets.table import TableColumn, TableView
from annotool.gui.widgets.text import Label, isolated
from annotool.progress import Report
from annotool.workspace.views.feature_files import FileView
from annotool.workspace.wording import counted
from annotool.workspace.workspace import Workspace

_ABOUT = (
    "Features that another program computed for these photos. Each array in a file is a view, and "
    "the model finds out how much weight it deserves (α). The files stay where they are."
)
_FORMATS = f"Add files, or a folder of them: {', '.join(READERS)}."
_NO_VIEWS = "This gives no view: it is missing, unreadable, or only names another file's rows."
_KINDS = {"Features and lists of their rows": sorted(READERS.keys() | LIST_SUFFIXES)}


@dataclass(frozen=True)
class _Size:
    """A view's figures, worked out away from the window's thread."""

    name: str
    width: int
    rows: int
    matched: int

    @classmethod
    def of(cls, view: FileView) -> "_Size":
        return cls(view.name, view.width, view.rows, view.matched)


@dataclass(frozen=True)
class _Found:
    paths: list[Path]
    views: list[_Size]


def _view_table(collection: LiveCollection) -> TableView[_Size]:
    photos = collection.photos
    total = int(collection.workspace.present(photos).sum())
    columns: list[TableColumn[_Size]] = [
        TableColumn("View", lambda view: isolated(view.name)),
        TableColumn("Numbers a row", lambda view: f"{view.width:,}", 13, True),
        TableColumn("Rows", lambda view: f"{view.rows:,}", 9, True),
        TableColumn("Photos matched", lambda view: f"{view.matched:,} of {total:,}", 17, True),
    ]
    return TableView("Views", columns, lambda view: view.name)


def _views_by_path(workspace: Workspace, _: Report) -> dict[Path, list[_Size]]:
    files = workspace.views.files
    sizes = [(view, _Size.of(view)) for view in files.views()]
    return {
        path: [size for view, size in sizes if any(p.path.is_relative_to(path) for p in view.parts)]
        for path in files.paths()
    }


class FeaturesDialog(Dialog):
    """add: takes in the files that the curator accepted, once the folder has been scanned."""

    def __init__(
        self, parent: QWidget, collection: LiveCollection, add: Callable[[list[Path]], object]
    ) -> None:
        self._collection = collection
        self._add = add
        self._views_of: dict[Path, list[_Size]] | None = None
        columns: list[TableColumn[Path]] = [
            TableColumn("File or folder", lambda path: isolated(path.name)),
            TableColumn("In", lambda path: isolated(str(path.parent))),
            TableColumn("Views", self._count, 7, True),
        ]
        self.files = TableView("Feature files", columns, lambda path: path)
        self.views = _view_table(collection)
        self.no_views = Label(_NO_VIEWS, "warning", wrap=True)
        self._empty = EmptyState("table-plus", "No feature files", _FORMATS)
        self.add_files = button("&Add files…", partial(self._browse, Mode.ExistingFiles), "plus")
        self.add_folder = button(
            "Add a &folder…", partial(self._browse, Mode.Directory), "folder-outline"
        )
        self.remove = button("&Remove", self._remove, "minus")
        buttons = row(self.add_files, self.add_folder, STRETCH, self.remove)
        content = column(Label(_ABOUT, wrap=True), buttons, self.files, self.no_views, self.views)
        content.addWidget(self._empty, 1)
        super().__init__(parent, "Precomputed features", content, accept="Close", cancel=False)
        self.resize(680, 480)
        for adding in (self.add_files, self.add_folder):
            adding.setEnabled(not collection.workspace.read_only)
        self.files.moved.connect(self._show_views)
        self._list_files()
        collection.compute(self, partial(_views_by_path, collection.workspace), self._take)

    def _count(self, path: Path) -> str:
        return "…" if self._views_of is None else f"{len(self._views_of.get(path, ())):,}"

    def _take(self, views_of: dict[Path, list[_Size]]) -> None:
        self._views_of = views_of
        self._list_files()

    def _list_files(self) -> None:
        self.files.set_rows(paths := self._collection.workspace.views.files.paths())
        if not self.files.chosen:
            self.files.choose(set(paths[:1]))
        self._empty.setVisible(not paths)
        for table in (self.files, self.views):
            table.setVisible(bool(paths))
        self._show_views()

    def _show_views(self) -> None:
        path = next(iter(self.files.chosen), None)
        views = self._views_of.get(path, []) if self._views_of and path else []
        self.no_views.setVisible(bool(path and self._views_of and not views))
        self.views.set_rows(views)
        self.remove.setEnabled(path is not None and not self._collection.workspace.read_only)

    def _remove(self) -> None:
        collection = self._collection
        if collection.change_model(collection.workspace.views.files.remove, self.files.chosen[0]):
            self._list_files()

    def _browse(self, mode: Mode) -> None:
        def preview(paths: list[Path]) -> None:
            AddFeaturesDialog(self, self._collection, paths, self._take_in).open()

        folder = self._collection.workspace.folder
        FileChooser(self, "Add features", folder, mode, _KINDS, preview).open()

    def _take_in(self, found: _Found) -> None:
        self._add(found.paths)
        self._collection.noted.emit(f"Adding {counted(len(found.views), 'view')} to learn from.")
        self.accept()


class AddFeaturesDialog(PreviewDialog[_Found]):
    def __init__(
        self,
        parent: QWidget,
        collection: LiveCollection,
        paths: list[Path],
        then: Callable[[_Found], object],
    ) -> None:
        source = Label(f"From {', '.join(isolated(path.name) for path in paths)}", "heading")
        source.elide = Qt.TextElideMode.ElideMiddle
        refusal = "No features can be added."
        super().__init__(
            parent,
            collection,
            "Add features",
            column(source),
            accept="Add",
            refusal=refusal,
            then=then,
        )
        self.views = _view_table(collection)
        self.views.opened.connect(self.accept_button.click)
        self.results.insertWidget(self.results.indexOf(self.lines), self.views)
        self.setTabOrder(self.views, self.lines)

        def work(report: Report) -> Preview[_Found]:
            reading = collection.workspace.views.files.preview(paths, report)
            lines = reading.problems + reading.notes
            if not (views := [_Size.of(view) for view in reading.views]):
                return Preview(refusal, lines=lines)
            problems = len(reading.problems)
            warning = f"{counted(problems, 'file')} cannot be used in full." * bool(problems)
            summary = f"To add: {counted(len(views), 'view')}."
            return Preview(summary, _Found(paths, views), warning, lines)

        self.look("Reading features", work)

    def show_preview(self, preview: Preview[_Found]) -> None:
        super().show_preview(preview)
        self.views.set_rows(preview.value.views if preview.value else [])
        self.views.setVisible(bool(preview.value))
        self.lines.setVisible(bool(preview.lines) or not preview.value)
