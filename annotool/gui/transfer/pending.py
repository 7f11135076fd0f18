"""The page on which pending changes are settled, and the banner that leads to it."""

from collections.abc import Callable
from functools import cached_property

from PySide6.QtCore import QObject

from annotool.gui.state.collection import LiveCollection
from annotool.gui.state.commands import Command
from annotool.gui.state.window_state import WindowState
from annotool.gui.transfer.settling import SettlingPage
from annotool.gui.widgets.banners import Banner
from annotool.gui.widgets.controls import button
from annotool.gui.widgets.empty_state import EmptyState
from annotool.gui.widgets.frame import Frame
from annotool.gui.widgets.table import TableColumn
from annotool.gui.widgets.text import path_text
from annotool.terms import Verdict
from annotool.workspace.transfer.pending import PendingChange, Settlement, pending_changes, settle
from annotool.workspace.wording import counted


class PendingPage(SettlingPage[PendingChange]):
    def __init__(self, collection: LiveCollection) -> None:
        columns: list[TableColumn[PendingChange]] = [
            TableColumn("Tag", lambda c: path_text(c.tag), order=lambda change: change.tag),
            TableColumn("Here", _here, 14),
            TableColumn("In the file", _in_the_file, 22, order=_in_the_file),
        ]
        empty = EmptyState(
            "check-all",
            "No pending changes",
            "When another program's edit goes against one of your decisions, it waits here.",
        )
        super().__init__(
            collection,
            "Pending changes",
            "Writing leaves these keywords alone until they are settled",
            columns,
            empty,
            noun="changes",
            answers=("Keep mine for {} (K)", "Follow the file for {} (A)"),
        )

    def settle(self, chosen: list[PendingChange], other_side: bool) -> str:
        how = Settlement.ACCEPT if other_side else Settlement.KEEP
        return settle(self._collection.workspace, chosen, how)


def _here(change: PendingChange) -> str:
    was = "was " if change.overruled is not None else ""
    return was + ("not tagged" if change.verdict is Verdict.YES else "tagged")


def _in_the_file(change: PendingChange) -> str:
    what = "added" if change.verdict is Verdict.YES else "removed"
    return what if change.overruled is None else f"{what}, and taken up"


class PendingBanner(Banner):
    def __init__(self, count: int, review: Callable[[], None]) -> None:
        self.accept = button("Review", review)
        text = f"{counted(count, 'pending change')}: files disagree with your decisions."
        super().__init__("file-compare", text, self.accept)


class PendingWatcher(QObject):
    """Counts after each scan, and after each decision while there are some or could be again."""

    def __init__(self, state: WindowState, frame: Frame) -> None:
        super().__init__(frame.pages)
        self._collection, self._navigation = state.collection, state.navigation
        self._banners = frame.banners
        self._changes: list[PendingChange] = []
        self._had_any = False
        frame.pages.add(Command.PENDING, lambda: self.page)
        frame.actions.on(Command.PENDING, self._open)
        state.indexing.indexed.connect(self.look)
        state.collection.labels_changed.connect(self._look_if_needed)
        self.look()

    @cached_property
    def page(self) -> PendingPage:
        page = PendingPage(self._collection)
        page.left.connect(self._navigation.back)
        return page

    def look(self) -> None:
        workspace = self._collection.workspace
        self._collection.compute(self, lambda _: pending_changes(workspace), self._take)

    def _look_if_needed(self) -> None:
        if self._had_any:
            self.look()

    def _open(self) -> None:
        self._banners.withdraw(PendingBanner)
        self.page.show_rows(self._changes)
        self._navigation.go(Command.PENDING)
        self.look()

    def _take(self, changes: list[PendingChange]) -> None:
        earlier, self._changes = len(self._changes), changes
        self._had_any |= bool(changes)
        is_told = any(isinstance(banner, PendingBanner) for banner in self._banners.all)
        if self._navigation.page is Command.PENDING:
            self.page.show_rows(changes)
        elif not changes:
            self._banners.withdraw(PendingBanner)
        elif len(changes) > earlier or (is_told and len(changes) < earlier):
            self._banners.add(PendingBanner(len(changes), self._open))
