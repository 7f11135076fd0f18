"""Above a review: how many are found and left, and the way to finish and go on."""

from PySide6.QtCore import QDateTime, QLocale, QRectF, QSize, QTimer, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QWidget

from annotool.catalog.vocabulary import TagId
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import button, row
from annotool.gui.widgets.painting import paint_rounded, translucent
from annotool.gui.widgets.text import Label, isolated, menu_text, tip_text
from annotool.gui.widgets.theme import GAP, MARGIN, TIGHT, theme
from annotool.progress import Report
from annotool.workspace.curating.finishing import TagStage, TagStatus, next_tag, tag_statuses
from annotool.workspace.curating.review_progress import PAGE_SIZE
from annotool.workspace.wording import counted

_MILLISECONDS_BEFORE_COUNTING = 100
_LONGEST_NAME = 16
_RANGE = "Nine times in ten, the number of undecided photos that have the tag is in this range."


class Gauge(QWidget):
    """A bar of all the tag's photos: found, guessed, surely left, and perhaps left."""

    def __init__(self) -> None:
        super().__init__()
        self.status: TagStatus | None = None
        self.setFixedSize(QSize(90, 8))

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, whole = theme().colours, QRectF(self.rect())
        with QPainter(self) as painter:
            paint_rounded(painter, whole, colours.line, TIGHT)
            if self.status is not None and self.status.has_estimate:
                progress = self.status.progress
                tagged, (low, high) = progress.tagged, progress.left_range
                for count, colour in (
                    (tagged + low, translucent(colours.muted, 0.6)),
                    (tagged, translucent(colours.yes, 0.5)),
                    (progress.found, translucent(colours.yes, 1)),
                ):
                    whole.setWidth(self.width() * count / max(tagged + high, 1))
                    paint_rounded(painter, whole, colour, TIGHT)


class StatusStrip(QFrame):
    """Its height never changes, so new figures move no photo."""

    finish_requested = Signal()
    next_requested = Signal()
    changed = Signal()

    def __init__(self, collection: LiveCollection) -> None:
        super().__init__()
        self.status: TagStatus | None = None
        self._collection = collection
        self._tag: TagId | None = None
        self._page_size = PAGE_SIZE
        self._counting = QTimer(self, singleShot=True, interval=_MILLISECONDS_BEFORE_COUNTING)
        self._counting.timeout.connect(self._count)
        collection.suggestions_changed.connect(self._counting.start)
        self._gauge = Gauge()
        self.counts = Label(role="heading")
        self.counts.setToolTip(tip_text(_RANGE))
        self.advice = Label()
        self.finish = button("", self.finish_requested.emit)
        self.next_tag = button("", self.next_requested.emit)
        self.setLayout(
            line := row(self._gauge, self.counts, self.advice, self.finish, self.next_tag)
        )
        line.setStretch(2, 1)
        line.setContentsMargins(MARGIN + TIGHT, TIGHT, GAP, TIGHT)
        self._show(None, None)

    def follow(self, tag: TagId | None, page_size: int) -> None:
        if tag != self._tag:
            self._show(None, None)
        self._tag, self._page_size = tag, page_size
        self._counting.start()

    def _count(self) -> None:
        workspace, suggestions = self._collection.workspace, self._collection.suggestions
        if (tag := self._tag) is None:
            return
        size = self._page_size

        def measure(report: Report) -> tuple[TagStatus | None, TagId | None]:
            status = next(tag_statuses(workspace, suggestions, [tag], report, size), None)
            is_spent = status is not None and status.stage in (TagStage.READY, TagStage.FINISHED)
            return status, next_tag(workspace, suggestions, tag, report) if is_spent else None

        def take(answer: tuple[TagStatus | None, TagId | None]) -> None:
            if tag == self._tag:
                self._show(*answer)

        self._collection.compute(self, measure, take)

    def _show(self, status: TagStatus | None, following: TagId | None) -> None:
        offered = None if following is None else self._collection.labels.vocabulary.get(following)
        next_name = offered.name if offered else ""
        self.status = self._gauge.status = status
        stage = None if status is None else status.stage
        self.counts.setText("" if status is None else counts_text(status))
        self.advice.setText("" if status is None else _advice(status))
        self.finish.setText("Reopen (F)" if stage is TagStage.FINISHED else "Finish (F)")
        self.finish.setEnabled(status is not None)
        if len(next_name) > _LONGEST_NAME:
            next_name = next_name[: _LONGEST_NAME - 1] + "…"
        name = f": {menu_text(isolated(next_name))}" if next_name else " tag"
        self.next_tag.setText(f"Next{name} (N)")
        _set_role(self, "notice" if stage in (TagStage.READY, TagStage.FINISHED) else "bar")
        _set_role(self.finish, "primary" if stage is TagStage.READY else "")
        self._gauge.update()
        self.changed.emit()


def counts_text(status: TagStatus) -> str:
    progress = status.progress
    guessed = f", {progress.guessed:,} guessed" * bool(progress.guessed)
    return f"{progress.found:,} found{guessed}" + f", {status.left_text} left" * status.knows_left


def _advice(status: TagStatus) -> str:
    expected = round(status.progress.next_yield)
    a_page = f"about {expected}" if expected else "under 1"
    if status.stage is TagStage.FINISHED and status.finish is not None:
        day = QDateTime.fromSecsSinceEpoch(int(status.finish.time)).date()
        return f"Finished on {QLocale().toString(day, 'd MMM yyyy')}"
    if status.stage is TagStage.REOPENED:
        return f"Reopened by {counted(status.new_photos, 'new photo')}. Expect {a_page} a page"
    if not status.progress.undecided:
        return "Every photo is decided"
    if status.stage is TagStage.READY:
        return f"At {a_page} a page, more pages are hardly worth it"
    return f"Expect to find {a_page} a page" if status.has_estimate else ""


def _set_role(widget: QWidget, role: str) -> None:
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().polish(widget)
