"""The frame of a dialog that shows what would happen before anything does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLayout, QWidget

from annotool.errors import Cancelled
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import column, row
from annotool.gui.widgets.dialog import Dialog
from annotool.gui.widgets.lines import Lines
from annotool.gui.widgets.progress import ProgressBar, progress_text
from annotool.gui.widgets.text import Label
from annotool.gui.widgets.theme import MARGIN
from annotool.progress import Report
from annotool.workspace.jobs import Job, explain_failure

Value = TypeVar("Value")

_MILLISECONDS_BETWEEN_LOOKS = 100


@dataclass(frozen=True)
class Preview(Generic[Value]):
    """value: what the curator would accept, or None if there is nothing."""

    summary: str
    value: Value | None = None
    warning: str = ""
    lines: Sequence[str] = ()


class PreviewDialog(Dialog, Generic[Value]):
    """Options above their preview. Only what is on show can be accepted: `then` gets its value.

    refusal: the summary when the preview fails.
    """

    def __init__(
        self,
        parent: QWidget,
        collection: LiveCollection,
        title: str,
        options: QLayout,
        *,
        accept: str,
        refusal: str,
        then: Callable[[Value], object],
    ) -> None:
        self._collection = collection
        self._refusal = refusal
        self._then = then
        self._job: Job[Preview[Value]] | None = None
        self._value: Value | None = None
        self.summary = Label(role="heading", wrap=True)
        self.warning = Label(role="warning", wrap=True)
        self.lines = Lines("Details")
        self._bar = ProgressBar()
        heading = row(self.summary, self._bar, grow=0)
        self.results = column(heading, self.warning, self.lines)
        content = column(options, self.results, gap=MARGIN + 4, grow=1)
        super().__init__(parent, title, content, accept=accept)
        self.resize(680, 480)
        self._looking = QTimer(self, interval=_MILLISECONDS_BETWEEN_LOOKS)
        self._looking.timeout.connect(self._show_progress)

    def look(self, title: str, work: Callable[[Report], Preview[Value]]) -> None:
        """Make a preview in the background, in place of any earlier one."""
        refusal = self._refusal

        def attempt(report: Report) -> Preview[Value]:
            try:
                return work(report)
            except Cancelled:
                return Preview("Stopped. Nothing was changed.")
            except Exception as error:  # noqa: BLE001  Shown in the dialog, and logged.
                return Preview(refusal, lines=[explain_failure(title, error)])

        def arrive(preview: Preview[Value]) -> None:
            if self._job is job:
                self._stop()
                self.show_preview(preview)

        self._stop()
        job = self._job = self._collection.start_job(title, attempt, arrive)
        self.show_preview(Preview(""))
        self._show_progress()
        self._looking.start()

    def show_preview(self, preview: Preview[Value]) -> None:
        self._value = preview.value
        self.summary.setText(preview.summary)
        self.warning.setText(preview.warning)
        self.warning.setVisible(bool(preview.warning))
        self.lines.show_lines(preview.lines)
        self._bar.setVisible(self._job is not None)
        self.accept_button.setEnabled(preview.value is not None)

    def done(self, accepted: int) -> None:
        self._stop()
        super().done(accepted)
        if accepted and self._value is not None:
            self._then(self._value)

    def _stop(self) -> None:
        self._looking.stop()
        if self._job is not None:
            self._job.cancel()
        self._job = None

    def _show_progress(self) -> None:
        if self._job is not None:
            self.summary.setText(f"{progress_text(self._job.meter.progress)}…")
            self._bar.show_progress(self._job.meter.progress)
