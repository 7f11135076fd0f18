"""A collection's remembered choices, and the binding of feature rows to photos."""

import json
from typing import Any

import numpy as np

from annotool.arrays import IntArray
from annotool.catalog.database import Database


class Settings:
    """Named JSON values. Reading never waits for the disk. Changes are not undo steps."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._values: dict[str, str] = {}

    def reload(self) -> None:
        self._values = dict(self._database.rows("SELECT name, value FROM settings"))

    def get(self, name: str, default: Any = None) -> Any:
        return json.loads(self._values[name]) if name in self._values else default

    def set(self, name: str, value: object) -> None:
        text = json.dumps(value)
        if self._values.get(name) != text:
            with self._database.writing() as connection:
                connection.execute("REPLACE INTO settings VALUES (?, ?)", (name, text))
            self._values[name] = text


class Bindings:
    """For each named set of feature rows, the photo of each row, or -1."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, name: str) -> tuple[str, IntArray] | None:
        """Return the signature of the rows when they were bound, and their photos."""
        rows = self._database.rows("SELECT signature, photos FROM bindings WHERE name = ?", [name])
        return (rows[0][0], np.frombuffer(rows[0][1], "<i4")) if rows else None

    def set(self, name: str, signature: str, photos: IntArray) -> None:
        with self._database.writing() as connection:
            connection.execute(
                "REPLACE INTO bindings VALUES (?, ?, ?)",
                (name, signature, photos.astype("<i4").tobytes()),
            )
