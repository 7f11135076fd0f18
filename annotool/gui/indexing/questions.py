"""Asking whether a file shows the picture of a missing photo."""

from collections.abc import Callable

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.banners import Banner
from annotool.gui.widgets.controls import STRETCH, button, column, row
from annotool.gui.widgets.dialog import Dialog
from annotool.gui.widgets.table import TableColumn, TableView
from annotool.gui.widgets.text import Label, paint_text
from annotool.gui.widgets.theme import GAP, theme
from annotool.gui.widgets.thumbnail import fitted
from annotool.workspace.indexing.following import Question, answer_questions, open_questions
from annotool.workspace.wording import counted

_ADVICE = "If both show one picture, its tags move to the file. Edit › Undo moves them back."


class QuestionsBanner(Banner):
    def __init__(self, count: int, ask: Callable[[], object]) -> None:
        self.accept = button("Compare…", ask)
        text = f"{counted(count, 'file')} may show a tagged photo that is missing."
        super().__init__("help-circle-outline", text, self.accept)
        self.accept.clicked.connect(self.withdraw)


class _PicturePair(QWidget):
    def __init__(self, collection: LiveCollection) -> None:
        super().__init__()
        self._collection = collection
        self.question: Question | None = None
        self.setAccessibleName("The missing photo beside the file")
        self.setMinimumSize(560, 240)
        collection.thumbnails.loaded.connect(self.redraw)

    def redraw(self) -> None:
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.question is None:
            return
        sides = {"Missing": self.question.missing, "In the folder": self.question.candidate}
        width, line = self.width() // 2 - GAP, self.fontMetrics().height() + GAP
        middle, muted = Qt.AlignmentFlag.AlignCenter, theme().colours.muted
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for left, (title, photo) in zip((0, width + 2 * GAP), sides.items(), strict=True):
                paint_text(painter, QRect(left, 0, width, line), title, muted, middle)
                area = QRect(left, line, width, self.height() - line)
                key = self._collection.workspace.photos.key(photo)
                if pixmap := self._collection.thumbnails.pixmap(key, width):
                    painter.drawPixmap(fitted(pixmap.size(), area), pixmap)
                else:
                    paint_text(painter, area, "No thumbnail", muted, middle)


class QuestionsDialog(Dialog):
    def __init__(self, parent: QWidget, collection: LiveCollection) -> None:
        self._collection = collection
        self._pictures = _PicturePair(collection)
        columns: list[TableColumn[Question]] = [
            TableColumn("Missing photo", lambda question: question.missing_file),
            TableColumn("File", lambda question: question.file),
        ]
        self.table = TableView("Questions", columns, lambda question: question)
        self.table.setSelectionMode(self.table.SelectionMode.ExtendedSelection)
        self.table.moved.connect(self._show_chosen)
        self.same = button("&Same picture", lambda: self._answer(same=True))
        self.different = button("&Another picture", lambda: self._answer(same=False))
        self._advice = Label(_ADVICE, "muted", wrap=True)
        answers = row(STRETCH, self.same, self.different, STRETCH)
        content = column(self._advice, self._pictures, answers, self.table)
        super().__init__(parent, "Missing pictures", content, accept="Close", cancel=False)
        self.resize(720, 560)
        self.table.setFocus()
        self._refresh()

    def _refresh(self) -> None:
        questions = open_questions(self._collection.workspace)
        self.table.set_rows(questions)
        self.table.choose(set(questions[:1]))
        self._advice.setText(_ADVICE if questions else "No file is in doubt.")
        self._show_chosen()

    def _show_chosen(self) -> None:
        chosen = self.table.chosen
        self._pictures.question = chosen[0] if chosen else None
        self._pictures.update()
        for answer in (self.same, self.different):
            answer.setEnabled(bool(chosen))

    def _answer(self, same: bool) -> None:
        chosen, workspace = self.table.chosen, self._collection.workspace

        def show_the_rest(_: None) -> None:
            if isValid(self):
                self._refresh()

        self._collection.write(
            answer_questions, workspace, chosen, same, size=len(chosen), then=show_the_rest
        )
