"""The controls beside a chart that can be zoomed."""

from PySide6.QtWidgets import QWidget

from annotool.gui.panels.pictures import CONTROL
from annotool.gui.panels.zoomable_chart import ZoomableChart
from annotool.gui.widgets.controls import STRETCH, column, icon_button, row
from annotool.gui.widgets.theme import TIGHT


class SideBar(QWidget):
    def __init__(self, plane: ZoomableChart, *controls: QWidget) -> None:
        super().__init__()
        self.buttons = row(
            icon_button("magnify-plus-outline", "Zoom in (+)", lambda: plane.zoom_by(1.5)),
            icon_button("magnify-minus-outline", "Zoom out (−)", lambda: plane.zoom_by(1 / 1.5)),
            icon_button("fit-to-screen-outline", "Show all (Home)", plane.reset_zoom),
            STRETCH,
            gap=0,
        )
        self.setLayout(column(*controls, self.buttons, STRETCH, gap=TIGHT))
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("Learned against plain") + 48)
        self.setProperty(CONTROL, True)
