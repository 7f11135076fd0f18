"""Merging another copy: offering it, its preview, and the disagreements that it leaves."""

from collections.abc import Callable
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QWidget

from annotool.catalog.disagreements import Disagreement, open_disagreements
from annotool.gui.state.collection import LiveCollection
from annotool.gui.state.commands import Command
from annotool.gui.state.window_state import WindowState
from annotool.gui.transfer.preview import Preview, PreviewDialog
from annotool.gui.transfer.settling import SettlingPage
from annotool.gui.widgets.banners import Banner
from annotool.gui.widgets.controls import button, row
from annotool.gui.widgets.dialog import TextDialog
from annotool.gui.widgets.empty_state import EmptyState
from annotool.gui.widgets.file_chooser import FileChooser, Mode
from annotool.gui.widgets.frame import Frame
from annotool.gui.widgets.table import TableColumn
from annotool.gui.widgets.text import Label, isolated, path_text
from annotool.progress import Report
from annotool.terms import Verdict
from annotool.workspace.author import write_author
from annotool.workspace.merging.merge import Merged, merge, settle
from annotool.workspace.merging.sources import OtherCatalog, find_other, merges_due
from annotool.workspace.wording import counted
from annotool.workspace.write_queue import Writes

_KINDS = {"Catalogs and backups": (".sqlite", ".jsonl")}
_NAME_ADVICE = (
    "Your steps from now on carry it, in every collection. It leaves the catalog only in the "
    "table of decisions, the report and the full backup."
)


class MergeCatalogsDialog(PreviewDialog[OtherCatalog]):
    def __init__(
        self, parent: QWidget, collection: LiveCollection, then: Callable[[OtherCatalog], object]
    ) -> None:
        self._source = Label("Choose the other copy's folder, or a catalog file or full backup.")
        self._source.elide = Qt.TextElideMode.ElideMiddle
        folder = button("Folder…", partial(self._choose, Mode.Directory))
        file = button("File…", partial(self._choose, Mode.ExistingFile))
        options = row(self._source, folder, file, grow=0)
        refusal = "Nothing can be merged."
        super().__init__(
            parent,
            collection,
            "Merge another copy",
            options,
            accept="Merge",
            refusal=refusal,
            then=then,
        )
        self.show_preview(Preview("", lines=["The other copy is not changed."]))

    def rehearse(self, path: Path) -> None:
        workspace = self._collection.workspace

        def work(report: Report) -> Preview[OtherCatalog]:
            would = merge(workspace, other := find_other(path), report, dry_run=True)
            lines = [*would.details(None), "A merge is one undo step."] * would.changed
            return Preview(would.summary, other if would.changed else None, would.warning, lines)

        self._source.setText(f"From {isolated(str(path))}")
        self.look("Trying the merge", work)

    def _choose(self, mode: Mode) -> None:
        folder = self._collection.workspace.folder
        FileChooser(self, "Merge", folder, mode, _KINDS, lambda p: self.rehearse(p[0])).open()


class DisagreementsPage(SettlingPage[Disagreement]):
    def __init__(self, collection: LiveCollection) -> None:
        columns: list[TableColumn[Disagreement]] = [
            TableColumn("Tag", self._tag, order=self._tag),
            TableColumn("Newer, and stands", _newer, 24, order=lambda each: each.author),
            TableColumn("Older", _older, 24, order=lambda each: each.overruled_author),
        ]
        advice = "Where two copies that you merge were tagged differently, both answers wait here."
        super().__init__(
            collection,
            "Disagreements",
            "Two copies were tagged differently",
            columns,
            EmptyState("check-all", "No disagreements", advice),
            noun="disagreements",
            answers=("Keep the newer for {} (K)", "Take the older for {} (A)"),
        )

    def settle(self, chosen: list[Disagreement], other_side: bool) -> str:
        settle(self._collection.workspace, chosen, reverse=other_side)
        return f"Settled {counted(len(chosen), 'disagreement')}."

    def _tag(self, each: Disagreement) -> str:
        vocabulary = self._collection.labels.vocabulary
        return path_text(vocabulary.path(each.tag)) if each.tag in vocabulary else ""


def _said(verdict: str, author: str, time: float) -> str:
    day = datetime.fromtimestamp(time)
    return ", ".join(filter(None, [verdict, author and isolated(author), f"{day.day} {day:%b %Y}"]))


def _newer(each: Disagreement) -> str:
    return _said("not tagged" if each.overruled is Verdict.YES else "yes", each.author, each.time)


def _older(each: Disagreement) -> str:
    return _said(each.overruled.name.lower(), each.overruled_author, each.overruled_time)


class MergeBanner(Banner):
    def __init__(self, due: list[OtherCatalog], preview: Callable[[Path], object]) -> None:
        self.accept = button("Merge…", partial(preview, due[0].name), primary=True)
        more = (
            f", as do {len(due) - 1} more"
            if len(due) > 2
            else ", as does one more" * (len(due) - 1)
        )
        text = f"{isolated(due[0].name.name)} holds work that is not in this collection{more}."
        super().__init__("call-merge", text, self.accept)


class DisagreementsBanner(Banner):
    def __init__(self, count: int, review: Callable[[], object]) -> None:
        self.accept = button("Review", review)
        text = f"{counted(count, 'disagreement')} between merged copies. The newer decisions stand."
        super().__init__("scale-balance", text, self.accept)
        self.accept.clicked.connect(self.withdraw)


class Merging(QObject):
    def __init__(self, state: WindowState, frame: Frame) -> None:
        super().__init__(frame.pages)
        self._state, self._frame, self._collection = state, frame, state.collection
        frame.pages.add(Command.DISAGREEMENTS, lambda: self.page)
        frame.actions.on(Command.DISAGREEMENTS, self._review)
        frame.actions.on(Command.AUTHOR, self._ask_name)
        state.collection.labels_changed.connect(self._follow_labels)
        self._look_for_disagreements()
        if not state.collection.workspace.read_only:
            frame.actions.on(Command.MERGE, lambda: self._dialog().open())
            state.indexing.scanned.connect(self._look_for_copies)
            self._look_for_copies()

    @cached_property
    def page(self) -> DisagreementsPage:
        page = DisagreementsPage(self._collection)
        page.left.connect(self._state.navigation.back)
        return page

    def _dialog(self) -> MergeCatalogsDialog:
        return MergeCatalogsDialog(self._frame.pages, self._collection, self._merge)

    def _look_for_copies(self) -> None:
        def preview(path: Path) -> None:
            (dialog := self._dialog()).open()
            dialog.rehearse(path)

        def offer(due: list[OtherCatalog]) -> None:
            self._frame.banners.withdraw(MergeBanner)
            if due:
                self._frame.banners.add(MergeBanner(due, preview))

        workspace = self._collection.workspace
        self._collection.compute(MergeBanner, lambda _: merges_due(workspace), offer)

    def _merge(self, other: OtherCatalog) -> None:
        def tell(merged: Merged) -> None:
            self._collection.noted.emit(merged.summary)
            self._look_for_disagreements()
            self._state.indexing.index()

        work = partial(merge, self._collection.workspace, other)
        self._collection.start_job("Merging", work, tell, Writes.CATALOG)

    def _review(self) -> None:
        self.page.show_rows([])
        self._state.navigation.go(Command.DISAGREEMENTS)
        self._look_for_disagreements()

    def _follow_labels(self) -> None:
        is_told = any(isinstance(each, DisagreementsBanner) for each in self._frame.banners.all)
        if is_told or self._state.navigation.page is Command.DISAGREEMENTS:
            self._look_for_disagreements()

    def _look_for_disagreements(self) -> None:
        workspace, banners = self._collection.workspace, self._frame.banners

        def find(_: Report) -> list[Disagreement]:
            found = open_disagreements(workspace.catalog)
            inside = workspace.in_folder(workspace.photos)
            return [each for each in found if inside[each.photo]]

        def show(found: list[Disagreement]) -> None:
            banners.withdraw(DisagreementsBanner)
            if self._state.navigation.page is Command.DISAGREEMENTS:
                self.page.show_rows(found)
            elif found:
                banners.add(DisagreementsBanner(len(found), self._review))

        self._collection.compute(self, find, show)

    def _ask_name(self) -> None:
        catalog = self._collection.workspace.catalog

        def save(name: str) -> None:
            catalog.author = write_author(name)

        dialog = TextDialog(
            self._frame.pages,
            "Your name",
            "Name",
            catalog.author,
            advice=_NAME_ADVICE,
            accept="Save",
        )
        dialog.entry.textChanged.connect(lambda: dialog.accept_button.setEnabled(True))
        dialog.accepted.connect(lambda: self._collection.write(save, dialog.text))
        dialog.open()
