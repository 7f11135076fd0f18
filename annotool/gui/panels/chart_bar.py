"""The controls above a chart that can be zoomed."""

from PySide6.QtWidgets import QWidget

from annotool.gui.panels.pictures import CONTROL
from annotool.gui.panels.zoomable_chart import ZoomableChart
from annotool.gui.widgets.controls import STRETCH, icon_button, row


class ChartBar(QWidget):
    def __init__(self, chart: ZoomableChart, *controls: QWidget) -> None:
        super().__init__()
        self.buttons = row(
            icon_button("magnify-plus-outline", "Zoom in (+)", lambda: chart.zoom_by(1.5)),
            icon_button("magnify-minus-outline", "Zoom out (−)", lambda: chart.zoom_by(1 / 1.5)),
            icon_button("fit-to-screen-outline", "Show all (Home)", chart.reset_zoom),
            gap=0,
        )
        self.setLayout(row(*controls, STRETCH, self.buttons))
        self.setProperty(CONTROL, True)
