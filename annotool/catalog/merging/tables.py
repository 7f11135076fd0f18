"""The tables of the curator's work, found by their foreign keys as `schema` describes."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Any

from annotool.pacing import paced


@dataclass(frozen=True)
class CatalogTable:
    name: str
    columns: tuple[str, ...]
    references: Mapping[str, str]
    """The table that each column of ids refers to."""

    @property
    def is_work(self) -> bool:
        return (
            self.references.get("action") == "actions" and "files" not in self.references.values()
        )

    @property
    def content(self) -> tuple[str, ...]:
        """The columns without the row's own id."""
        return tuple(column for column in self.columns if column != "id")

    def insert(self, connection: Connection, rows: Iterable[Sequence[Any]]) -> None:
        """Add rows of `content`. Where two ids have become one, the first row counts."""
        marks = ", ".join("?" * len(self.content))
        statement = (
            f"INSERT OR IGNORE INTO {self.name} ({', '.join(self.content)}) VALUES ({marks})"
        )
        connection.executemany(statement, rows)

    def rows(self, connection: Connection, condition: str = "TRUE") -> Iterator[Any]:
        return connection.execute(
            f"SELECT {', '.join(self.content)} FROM {self.name} NOT INDEXED WHERE {condition}"
        )

    def translated(
        self,
        rows: Iterable[Sequence[Any]],
        ids: Mapping[str, Mapping[int, int]],
        conversions: Mapping[str, Callable[[Any], Any]],
    ) -> Iterator[list[Any]]:
        """Yield the rows with other ids, by table, and with some columns converted, by name.

        A row with an id that has none is left out.
        """
        changes = {**conversions, **{c: ids[table].get for c, table in self.references.items()}}
        maps = [
            (at, changes[column]) for at, column in enumerate(self.content) if column in changes
        ]
        for old in paced(rows):
            row = list(old)
            for at, new in maps:
                if row[at] is not None:
                    row[at] = new(row[at])
                    if row[at] is None:
                        break
            else:
                yield row


def read_tables(connection: Connection) -> dict[str, CatalogTable]:
    names = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    return {
        name: CatalogTable(
            name,
            tuple(row[1] for row in connection.execute(f"PRAGMA table_info({name})")),
            {row[3]: row[2] for row in connection.execute(f"PRAGMA foreign_key_list({name})")},
        )
        for (name,) in names
    }


def work_tables(connection: Connection) -> list[CatalogTable]:
    return [table for table in read_tables(connection).values() if table.is_work]


def columns_that_refer(tables: Iterable[CatalogTable], target: str) -> list[tuple[str, str]]:
    return [(t.name, c) for t in tables for c, other in t.references.items() if other == target]


def replace_ids(
    connection: Connection, columns: list[tuple[str, str]], new: dict[int, int]
) -> None:
    """Put new ids in these columns of tables. Foreign keys must not be enforced meanwhile."""
    connection.execute(
        "CREATE TEMP TABLE IF NOT EXISTS renumbered (old INTEGER PRIMARY KEY, new INTEGER)"
    )
    connection.executemany("INSERT INTO renumbered VALUES (?, ?)", new.items())
    for table, column in columns:
        connection.execute(
            f"""UPDATE OR REPLACE {table}
                SET {column} = (SELECT new FROM renumbered WHERE old = {table}.{column})
                WHERE {column} IN (SELECT old FROM renumbered)"""
        )
    connection.execute("DELETE FROM renumbered")


def order_actions(connection: Connection) -> dict[int, int]:
    """Give actions ids in the order of their clocks, and return the new id of each that moved.

    No id gets another meaning, so that an older snapshot is merely out of date.
    """
    ordered = [i for (i,) in connection.execute("SELECT id FROM actions ORDER BY clock, uid")]
    kept = next((n for n in range(1, len(ordered)) if ordered[n] < ordered[n - 1]), len(ordered))
    new = {old: i for i, old in enumerate(ordered[kept:], max(ordered) + 1)}
    columns = columns_that_refer(read_tables(connection).values(), "actions")
    replace_ids(connection, [("actions", "id"), *columns], new)
    return new
