"""A panel as a PNG or SVG picture."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QMargins, QPoint, QRect, QSize
from PySide6.QtGui import QImage, QImageWriter, QPaintDevice, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QAbstractButton, QAbstractScrollArea, QComboBox, QLineEdit, QWidget

from annotool.gui.widgets.text import CONCEAL, paint_text
from annotool.gui.widgets.theme import MARGIN, theme
from annotool.user_files import creating

CONTROL = "control"
"""A widget with this property is left out of pictures."""
_FIELDS = QAbstractButton | QComboBox | QLineEdit
"""So are these. Qt draws their text, in which a private name could not be concealed."""

_LEAST_SIZE = QSize(1100, 340)
_MOST_HEIGHT = 1600
_CAPTION_HEIGHT = 40
_PNG_SCALE = 2


class PictureFormat(Enum):
    PNG = "png"
    SVG = "svg"


def draw(
    body: QWidget, caption: str, kind: PictureFormat, conceal: Callable[[str], str]
) -> Callable[[Path], None]:
    """Draw a panel's body under a caption. Return what saves that, which any thread may call.

    conceal: takes the private names out of a text.
    """
    caption = conceal(caption)
    with _spread_out(body), _concealing(conceal):
        size = body.size().grownBy(QMargins(0, _CAPTION_HEIGHT, 0, MARGIN))
        if kind is PictureFormat.PNG:
            image = QImage(size * _PNG_SCALE, QImage.Format.Format_RGB32)
            image.setDevicePixelRatio(_PNG_SCALE)
            image.setText("Software", "annotool")  # So that a later export may replace it.
            _paint(image, size, body, caption)
            return lambda path: _save(_encoded(image), path)
        buffer, drawing = QBuffer(), QSvgGenerator()
        drawing.setOutputDevice(buffer)
        drawing.setResolution(body.logicalDpiY())
        drawing.setSize(size)
        drawing.setViewBox(QRect(QPoint(), size))
        drawing.setTitle(caption)
        drawing.setDescription("Exported from annotool")
        _paint(drawing, size, body, caption)
        return partial(_save, bytes(buffer.data().data()))


@contextmanager
def _concealing(conceal: Callable[[str], str]) -> Iterator[None]:
    token = CONCEAL.set(conceal)
    try:
        yield
    finally:
        CONCEAL.reset(token)


@contextmanager
def _spread_out(body: QWidget) -> Iterator[None]:
    """Give the body the room to show what is scrolled away, without its controls."""
    size, children = body.size(), body.findChildren(QWidget)
    controls = [
        child for child in children if child.property(CONTROL) or isinstance(child, _FIELDS)
    ]
    controls = [control for control in controls if control.isVisible()]
    areas = body.findChildren(QAbstractScrollArea)
    height = size.height() + max(area.verticalScrollBar().maximum() for area in areas)
    focused = body.focusWidget() if any(child.hasFocus() for child in children) else None
    for control in controls:
        control.hide()
    body.resize(size.expandedTo(_LEAST_SIZE).expandedTo(QSize(0, min(height, _MOST_HEIGHT))))
    try:
        yield
    finally:
        for control in controls:
            control.show()
        body.resize(size)
        if focused is not None:
            focused.setFocus()


def _paint(device: QPaintDevice, size: QSize, body: QWidget, caption: str) -> None:
    colours = theme().colours
    with QPainter(device) as painter:
        painter.fillRect(QRect(QPoint(), size), colours.panel)
        painter.setFont(body.font())
        line = QRect(MARGIN, 0, size.width() - 2 * MARGIN, _CAPTION_HEIGHT)
        paint_text(painter, line, caption, colours.text)
        body.render(painter, QPoint(0, _CAPTION_HEIGHT))


def _encoded(image: QImage) -> bytes:
    buffer = QBuffer()
    QImageWriter(buffer, b"png").write(image)
    return bytes(buffer.data().data())


def _save(content: bytes, path: Path) -> None:
    with creating(path) as draft:
        draft.write_bytes(content)
