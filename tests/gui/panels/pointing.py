"""Using the panels with the mouse."""

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLineEdit

from tests.gui.driving import NO_KEYS, click


def point(pixels):
    return QPoint(*np.rint(pixels).astype(int).tolist())


def drag(view, path, keys=NO_KEYS):
    first, *others = map(point, path)
    QTest.mousePress(view.viewport(), Qt.MouseButton.LeftButton, keys, first)
    for each in others:
        QTest.mouseMove(view.viewport(), each)
    QTest.mouseRelease(view.viewport(), Qt.MouseButton.LeftButton, keys, others[-1])


def click_cell(table, row, column=0, keys=NO_KEYS):
    index = table.model().index(row, column)
    table.scrollTo(index)
    click(table.viewport(), table.visualRect(index).center(), keys)


def cells(table, column):
    model = table.model()
    return [model.index(row, column).data() for row in range(model.rowCount())]


def figure(text):
    """Read `✓ −0.125`, or the end of a line that ends so."""
    return float(text.split()[-1].replace("−", "-"))


def export(panel, path):
    """Choose the export for this kind of file from the menu, and save it through the dialog."""
    click(panel.export_button)
    suffix = path.suffix[1:]
    action = next(each for each in panel.exports.actions() if suffix in each.text().lower())
    click(panel.exports, panel.exports.actionGeometry(action).center())
    dialog = next(each for each in panel.findChildren(QFileDialog) if each.isVisible())
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path.with_suffix("")))
    QTest.keyClick(dialog, Qt.Key.Key_Return)
