"""The page under review, kept in the catalog's settings so that it outlives the process."""

from dataclasses import asdict, dataclass
from typing import Any

from annotool.gui.state.collection import LiveCollection

_SETTING = "open_page"


@dataclass(frozen=True)
class OpenPage:
    """command: the name of the one that shows it. content, marks: as JSON."""

    command: str
    content: dict[str, Any]
    marks: list[Any]
    is_unsaved: bool
    """Whether some marks of the curator's are not decisions yet."""


def open_page(collection: LiveCollection) -> OpenPage | None:
    stored = collection.workspace.catalog.settings.get(_SETTING)
    return None if stored is None else OpenPage(**stored)


def keep_open_page(collection: LiveCollection, page: OpenPage | None) -> None:
    if not collection.workspace.read_only:
        settings = collection.workspace.catalog.settings
        collection.write(settings.set, _SETTING, None if page is None else asdict(page))
