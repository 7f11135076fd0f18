"""Which columns of a table name the photos and the tags."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from annotool.arrays import IntArray
from annotool.media.formats import medium_of
from annotool.spreadsheets import unguard
from annotool.terms import name_key

Closeness: TypeAlias = Callable[[list[str]], IntArray]
"""For each name: 0 if it is no photo's, 1 if only its last part fits one, and else more."""

COUNTED_NAME = re.compile(r"(_?(img|dsc[a-z]?|mg|mvi|dji|gopr|pict|scan)|p)[ _-]?\d{3,7}\b", re.I)
"""The names that cameras and scanners count up, and give again in every folder."""

# What people call each column, best name first, without case, spaces, numbers or punctuation.
FILE = (
    *("file", "sourcefile", "filepath", "imagepath", "path", "filename", "files", "photo"),
    *("image", "imagename", "imageid", "imagefile", "name", "accessionnumber", "accessionno"),
    *("accession", "objectnumber", "inventorynumber", "identifier"),
)
TAGS = (
    *("tags", "tag", "keywords", "keyword", "hierarchicalsubject", "subject", "subjects"),
    *("labels", "label", "class"),
)
_FOLDER = (
    "folder",
    "directory",
    "dir",
    "subfolder",
    "foldername",
    "folderpath",
    "path",
    "filepath",
)


@dataclass(frozen=True)
class TableLayout:
    """What the curator says about a table. What is left out must be plain from the table itself.

    A column is given by its heading, or by its number from 1.
    """

    file_columns: tuple[str, ...] = ()
    """Several are the parts of one path."""
    tag_columns: tuple[str, ...] = ()
    separator: str | None = None
    """What stands between the tags in a cell; empty if a cell is one tag."""
    sheet: str | None = None

    def is_header(self, cells: list[str]) -> bool:
        named = [name for name in self.file_columns + self.tag_columns if not name.isdecimal()]
        if sum(map(bool, cells)) < 2 or not set(map(name_key, named)) <= set(map(name_key, cells)):
            return False
        return bool((named and self.file_columns) or columns_called(cells, FILE))


def plain(heading: str) -> str:
    """ExifTool puts the group first, as in `XMP-dc:Subject`."""
    return re.sub(r"^[\w-]+:(?=\w)|[\W\d_]", "", heading).casefold()


def columns_called(header: list[str], names: Iterable[str]) -> list[int]:
    """Return the columns that bear the first of `names` to occur, as in `Tag 1`, `Tag 2`."""
    headings = list(map(plain, header))
    name = next((name for name in names if name in headings), None)
    return [column for column, heading in enumerate(headings) if heading == name]


def named_columns(header: list[str], names: Sequence[str]) -> list[int]:
    """Return the columns that the curator named. Raises KeyError for one that is not there."""
    columns = []
    for name in names:
        found = [at for at, heading in enumerate(header) if name_key(heading) == name_key(name)]
        if not found and not (name.isdecimal() and 1 <= int(name) <= len(header)):
            raise KeyError(name)
        columns += found or [int(name) - 1]
    return columns


def file_columns(header: list[str], rows: list[list[str]], fit: Closeness | None) -> list[int]:
    """Of the columns that may name files, take the one that finds most photos.

    A column of folders goes before it, if those are the photos' folders and not an archive's own,
    or if the names are such as recur in every folder.
    """
    choices = [found[:1] for name in FILE if (found := columns_called(header, [name]))]
    if fit is None:
        return choices[0]
    if len(choices) > 1:
        choices.sort(key=lambda c: -(fit([file_name(row, c) for row in rows]) > 0).sum())
    for folder in columns_called(header, _FOLDER)[:1]:
        for joined in ([folder, *name] for name in choices if name != [folder]):
            if (fit([file_name(row, joined) for row in rows if row[folder]]) > 1).any():
                return joined
        if choices[0] != [folder] and any(COUNTED_NAME.match(row[choices[0][0]]) for row in rows):
            return [folder, *choices[0]]
    return choices[0]


def file_name(cells: list[str], columns: list[int]) -> str:
    """Join the parts of a path, of which the last may be a bare extension."""
    if len(columns) == 1:
        return unguard(cells[columns[0]])
    *parts, last = (unguard(cells[column]) for column in columns)
    path = "/".join(part.rstrip("/\\") for part in parts if part)
    if "." not in last[1:] and medium_of(f".{last}"):
        return f"{path}.{last.lstrip('.')}"
    return f"{path}/{last}" if path and last else last
