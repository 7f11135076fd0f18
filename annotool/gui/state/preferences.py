"""What the window remembers for this user. None of it belongs to a catalog."""

import json
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings

from annotool.workspace.location import data_folder

_MOST_RECENT = 20


def _store() -> QSettings:
    return QSettings(str(data_folder() / "window.ini"), QSettings.Format.IniFormat)


def recall(name: str, default: Any) -> Any:
    try:
        return json.loads(str(_store().value(name, "")))
    except ValueError:
        return default


def remember(name: str, value: object) -> None:
    _store().setValue(name, json.dumps(value))


def recent_folders() -> list[tuple[Path, Path | None]]:
    """Return the folders opened last, each with its library if one was named, newest first."""
    return [
        (Path(each["folder"]), each["library"] and Path(each["library"]))
        for each in recall("recent", [])
    ]


def recall_folder(folder: Path) -> dict[str, Any]:
    return next((each for each in recall("recent", []) if each["folder"] == str(folder)), {})


def remember_folder(folder: Path, **values: object) -> None:
    """Put a folder at the top of the recent ones, and keep these values with it."""
    entry = {"folder": str(folder), "library": None} | recall_folder(folder) | values
    others = [each for each in recall("recent", []) if each["folder"] != str(folder)]
    remember("recent", [entry, *others][:_MOST_RECENT])
