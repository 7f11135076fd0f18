"""Choosing the character set of old IPTC text, which files do not state."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import column
from annotool.gui.widgets.dialog import Dialog
from annotool.gui.widgets.fields import Choice
from annotool.gui.widgets.text import Label
from annotool.workspace.transfer.keywords import iptc_code_page, set_iptc_code_page
from annotool.workspace.write_queue import Writes

_CODE_PAGES = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp932": "Japanese",
    "gbk": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp949": "Korean",
    "mac-roman": "Classic Mac",
}
_ADVICE = (
    "If keywords or captions from older programs look garbled, choose the script that they were "
    "written in. The photos are then read again, and not changed."
)


class CodePageDialog(Dialog):
    def __init__(
        self, parent: QWidget, collection: LiveCollection, rescan: Callable[[], object]
    ) -> None:
        workspace = collection.workspace
        current = iptc_code_page(workspace)
        self.choice = Choice("Code page", {current: current} | _CODE_PAGES)
        self.choice.set_value(current)
        content = column(Label(_ADVICE, wrap=True), self.choice)
        super().__init__(parent, "IPTC code page", content, accept="Read again")

        def save() -> None:
            name = self.choice.value
            collection.start_job(
                "Saving",
                lambda _: set_iptc_code_page(workspace, name),
                lambda _: rescan(),
                Writes.FILES,
            )

        self.accepted.connect(save)
