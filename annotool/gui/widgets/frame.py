"""The places in the window to which a part adds itself."""

from dataclasses import dataclass

from annotool.gui.widgets.actions import Actions
from annotool.gui.widgets.banners import Banners
from annotool.gui.widgets.docks import Docks
from annotool.gui.widgets.pages import Pages


@dataclass(frozen=True)
class Frame:
    actions: Actions
    pages: Pages
    """Also the parent for dialogs."""
    docks: Docks
    banners: Banners
