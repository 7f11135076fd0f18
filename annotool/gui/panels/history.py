"""The history of decisions by sitting, any of which can be taken back."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QDateTime, QLocale
from PySide6.QtWidgets import QCheckBox

from annotool.catalog.history import Action
from annotool.catalog.sittings import Sitting
from annotool.gui.panels.panel import Advice, Panel, Work
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import STRETCH, button, column, row
from annotool.gui.widgets.table import TableColumn, TableView
from annotool.gui.widgets.theme import TIGHT
from annotool.progress import Report
from annotool.workspace.curating import tagging
from annotool.workspace.inspecting.past import Past, look_back, touched_photos
from annotool.workspace.wording import counted
from annotool.workspace.write_queue import Writes


class HistoryPanel(Panel[Past]):
    title = "History"
    icon_name = "history"

    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__(collection, browsing)
        self._verdicts: dict[int, tuple[int, int]] = {}
        self.sittings: TableView[Sitting] = TableView(
            "Sittings",
            [
                TableColumn("Sitting", lambda sitting: _date_and_time(sitting.started)),
                TableColumn("Steps", lambda sitting: f"{sitting.steps:,}", 6, is_number=True),
            ],
            lambda sitting: sitting.id,
        )
        self.steps: TableView[Action] = TableView(
            "Steps of the sitting",
            [
                TableColumn("Time", lambda step: _time(step.time), 8),
                TableColumn("Step", lambda step: step.title),
                TableColumn("Yes", partial(self._count, 0), 6, is_number=True),
                TableColumn("No", partial(self._count, 1), 6, is_number=True),
                TableColumn("By", lambda step: step.author, 12),
            ],
            lambda step: step.id,
        )
        self.steps.setSelectionMode(TableView.SelectionMode.ExtendedSelection)
        self.only_selected = QCheckBox("Selected photos only")
        self.tools.insertWidget(0, self.only_selected)
        self.show_button = button("Show the photos", self._show_photos)
        self.revert_button = button("Revert step", lambda: self._revert(self.steps.chosen))
        self.revert_all_button = button("Revert sitting", lambda: self._revert(self.steps.rows))
        self.withdraw_button = button("Withdraw guesses", self._withdraw)
        buttons = self.show_button, self.revert_button, self.revert_all_button, self.withdraw_button
        self.sittings.setMaximumHeight(5 * self.show_button.sizeHint().height())
        top = row(self.sittings, column(*buttons, STRETCH, gap=TIGHT), grow=0)
        self.parts.addLayout(column(top, self.steps, grow=1))

        self.sittings.moved.connect(self._change_sitting)
        self.steps.moved.connect(self._enable_buttons)
        self.steps.opened.connect(self._show_photos)
        self.only_selected.toggled.connect(self._change_sitting)
        browsing.selection_changed.connect(self._take_selection)
        collection.labels_changed.connect(self.refresh_later)
        self._sitting: int | None = None
        """None follows the last one."""

    def question(self) -> Work[Past]:
        photos = self.browsing.selected if self.only_selected.isChecked() else None
        workspace, sitting = self.collection.workspace, self._sitting
        return lambda _: look_back(workspace, sitting, photos)

    def present(self, answer: Past) -> Advice | None:
        if not answer.steps:
            return Advice(
                "No decisions on these photos"
                if self.only_selected.isChecked()
                else "No decisions",
                "Add, accept or reject a tag. Each step is listed here, and can be reverted.",
            )
        steps = counted(sum(sitting.steps for sitting in answer.sittings), "step")
        self.caption.setText(f"{steps} in {counted(len(answer.sittings), 'sitting')}")
        self.sittings.set_rows(answer.sittings)
        if self.settled:
            self.sittings.choose({answer.steps[0].sitting})
        self._verdicts = answer.verdicts
        self.steps.set_rows(answer.steps)
        self.steps.setColumnHidden(4, not any(step.author for step in answer.steps))
        self.withdraw_button.setEnabled(answer.guesses > 0 and not self._is_read_only)
        self.withdraw_button.setToolTip(
            f"Clear {counted(answer.guesses, 'bulk accept')} that nobody has looked at"
        )
        self._enable_buttons()
        return None

    @property
    def _is_read_only(self) -> bool:
        return self.collection.workspace.read_only

    def _count(self, column: int, step: Action) -> str:
        return f"{self._verdicts[step.id][column]:,}" if step.id in self._verdicts else ""

    def _change_sitting(self) -> None:
        """The old steps go at once, so that no button can act on a sitting that was left."""
        chosen = self.sittings.chosen
        self._sitting = chosen[0].id if chosen and chosen != self.sittings.rows[:1] else None
        self.steps.set_rows([])
        self._enable_buttons()
        self.refresh_soon()

    def _take_selection(self) -> None:
        if self.only_selected.isChecked():
            self.refresh_soon()

    def _enable_buttons(self) -> None:
        count = len(self.steps.chosen)
        self.show_button.setEnabled(count > 0)
        self.revert_button.setEnabled(count > 0 and not self._is_read_only)
        self.revert_button.setText("Revert steps" if count > 1 else "Revert step")
        is_whole = bool(self.steps.rows) and not self.only_selected.isChecked()
        self.revert_all_button.setEnabled(is_whole and not self._is_read_only)

    def _show_photos(self) -> None:
        steps, labels = self.steps.chosen, self.collection.labels
        if steps:
            title = steps[0].title if len(steps) == 1 else counted(len(steps), "step")
            self.collection.compute(
                self.steps,
                lambda _: touched_photos(labels, steps),
                lambda photos: self.browsing.show_photos(title, photos),
            )

    def _revert(self, steps: Sequence[Action]) -> None:
        workspace = self.collection.workspace

        def revert(report: Report) -> str:
            before = workspace.labels
            tagging.revert(workspace, steps)
            if workspace.labels is before:
                return "Nothing was reverted: no decision of that is still in force."
            return f"Reverted {counted(len(steps), 'step')}. Undo puts the decisions back."

        self.collection.start_job("Reverting", revert, self.collection.noted.emit, Writes.CATALOG)

    def _withdraw(self) -> None:
        collection = self.collection
        collection.start_job(
            "Withdrawing the guesses",
            lambda _: tagging.withdraw_guesses(collection.workspace),
            lambda _: collection.noted.emit("Withdrew the guesses."),
            Writes.CATALOG,
        )


def _date_and_time(seconds: float) -> str:
    day = QDateTime.fromSecsSinceEpoch(int(seconds)).date()
    return f"{QLocale().toString(day, 'd MMM yyyy')}, {_time(seconds)}"


def _time(seconds: float) -> str:
    time = QDateTime.fromSecsSinceEpoch(int(seconds)).time()
    return QLocale().toString(time, QLocale.FormatType.ShortFormat)
