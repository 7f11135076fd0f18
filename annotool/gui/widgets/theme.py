"""One palette for light and dark, which follows the system, with the spacing and the icons."""

from dataclasses import asdict, dataclass
from functools import cache, lru_cache
from pathlib import Path
from string import Template
from typing import Literal, TypeAlias

import qtawesome
from PySide6.QtCore import QObject, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QIconEngine, QPainter, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

TIGHT, GAP, MARGIN = 4, 8, 12
"""Pixels within a control, between controls, and around a panel's content."""
RADIUS = 6
_DISABLED = "#6e80848c"

Ink: TypeAlias = Literal["text", "muted", "accent", "on_accent", "yes", "no", "warning"]


@dataclass(frozen=True)
class Colours:
    """Each is `#rrggbb`, which QColor, style sheets and pyqtgraph all take."""

    panel: str
    """Behind panels and charts."""
    canvas: str
    """Behind photos."""
    field: str
    """Behind entries, buttons and menus."""
    hover: str
    line: str
    """Borders, grid lines and the empty part of a bar."""
    text: str
    muted: str
    accent: str
    on_accent: str
    selected: str
    """A wash of the accent, on which `text` stays readable."""
    yes: str
    no: str
    warning: str
    series: tuple[str, ...]
    """For categories in charts."""


LIGHT = Colours(
    panel="#fafafb",
    canvas="#ececef",
    field="#ffffff",
    hover="#e9eaee",
    line="#d8dae0",
    text="#1d2026",
    muted="#636974",
    accent="#2866d4",
    on_accent="#ffffff",
    selected="#d5e2f9",
    yes="#1a7f4b",
    no="#c23934",
    warning="#9a6200",
    series=("#2866d4", "#d97917", "#17917c", "#b5489b", "#7d8f1c", "#7059cf", "#cf4a4a", "#2f93ba"),
)
DARK = Colours(
    panel="#232428",
    canvas="#18191c",
    field="#2e3035",
    hover="#383a41",
    line="#3c3f46",
    text="#e7e8eb",
    muted="#9ca1ab",
    accent="#548ff0",
    on_accent="#ffffff",
    selected="#293c5d",
    yes="#55c48b",
    no="#f17b74",
    warning="#e5b04e",
    series=("#6aa1f7", "#f0a04b", "#45c2ab", "#e080c8", "#b3c44f", "#a391f2", "#f07f7f", "#62c0e3"),
)


class ColourScheme(QObject):
    """Read `colours` when painting. Whatever keeps a colour sets it again on `changed`."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.colours = LIGHT
        QApplication.setStyle("Fusion")
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system)
        self._chosen: Colours | None = None
        self._follow_system()

    def choose(self, colours: Colours | None) -> None:
        """Use `LIGHT` or `DARK` whatever the system says, or follow it again with None."""
        if colours is not self._chosen:
            self._chosen = colours
            self._follow_system()

    def _follow_system(self) -> None:
        is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        self.colours = self._chosen or (DARK if is_dark else LIGHT)
        here = Path(__file__).parent
        sheet = Template((here / "theme.qss").read_text(encoding="utf-8"))
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.setPalette(_palette(self.colours))
        application.setStyleSheet(
            sheet.substitute(asdict(self.colours), marks=(here / "marks").as_posix())
        )
        self.changed.emit()


@cache
def theme() -> ColourScheme:
    """Return the application's theme. The first call applies it."""
    return ColourScheme()


@cache
def icon(name: str, ink: Ink = "text") -> QIcon:
    """Return a Material Design icon, such as `folder-outline`, which follows the theme."""
    return QIcon(_Glyph(name, ink))


def glyph(name: str, ink: Ink, side: int, disabled: bool = False) -> QPixmap:
    """Return an icon as it looks now, so many device pixels wide."""
    return _drawn(name, _DISABLED if disabled else getattr(theme().colours, ink), side)


@lru_cache(maxsize=512)
def _drawn(name: str, colour: str, side: int) -> QPixmap:
    """Drawing an icon from its font takes as long as drawing the rest of a button."""
    drawn: QPixmap = qtawesome.icon(f"mdi6.{name}", color=colour).pixmap(QSize(side, side), 1.0)
    return drawn


class _Glyph(QIconEngine):
    def __init__(self, name: str, ink: Ink) -> None:
        super().__init__()
        self._name, self._ink = name, ink

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        side = min(size.width(), size.height())
        return glyph(self._name, self._ink, side, mode is QIcon.Mode.Disabled)

    def paint(self, painter: QPainter, area: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        size = area.size() * painter.device().devicePixelRatioF()
        painter.drawPixmap(area, self.pixmap(size, mode, state))


def _palette(colours: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.field), QColor(colours.panel))
    texts = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    for roles, colour in (
        (texts, colours.text),
        ((role.Base, role.ToolTipBase), colours.field),
        ((role.AlternateBase,), colours.hover),
        ((role.Highlight, role.Accent, role.Link), colours.accent),
        ((role.HighlightedText,), colours.on_accent),
        ((role.PlaceholderText,), colours.muted),
        ((role.Mid, role.Dark), colours.line),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colours.muted))
    return palette
