"""The tags in a cell of another program's table."""

import ast
import json
import re
from collections.abc import Collection
from contextlib import suppress

from annotool.exchange.spelling import clean_path, parse_tags
from annotool.terms import TagPath, name_key

_QUOTED = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
# Python's lists, tuples and sets, and NumPy's arrays, which have no commas.
_PYTHON_LIST = re.compile(rf"[\[({{]\s*(?:{_QUOTED}[\s,]*)*[\])}}]")
_LIST_KEYS = {"choices", "labels", "tags", "keywords", "classes", "label", "tag", "class"}


def tags_in_cell(cell: str, separator: str | None, is_own: bool) -> list[TagPath]:
    """Split a cell at line breaks, and at a separator or else as annotool spells tags.

    In other programs' tables it may be a list. Raises ValueError for data of any other shape.
    """
    may_be_list = separator not in (";", "") and not (is_own and separator is None)
    if may_be_list and (names := _listed(cell)) is not None:
        return [tag for name in names if (tag := clean_path(name.split("|")))]
    lines = cell.splitlines()
    if separator in (None, ";"):
        return [tag for line in lines for tag in parse_tags(line)]
    if separator and re.fullmatch(rf"\[[^\[\]]*{re.escape(separator)}[^\[\]]*\]", cell):
        lines = cell[1:-1].splitlines()
    names = [name for line in lines for name in (line.split(separator) if separator else [line])]
    return [tag for name in names if (tag := clean_path(name.split("|")))]


def doubtful_cell(
    cells: Collection[str], one_each: bool, are_paths: bool
) -> tuple[str, str] | None:
    """Return a cell of a column, and a mark in it that may or may not separate tags.

    one_each: the heading is in the singular. are_paths: it says that | joins levels.
    """
    texts = [cell for cell in cells if _listed(cell) is None]
    if any(";" in text or "\n" in text for text in texts):
        return None
    if comma := next((text for text in texts if "," in text), None):
        return comma, ","
    paths = {text: list(map(name_key, text.split("|"))) for text in texts}
    below = {name for path in paths.values() for name in path[1:]}
    is_tree = are_paths or (one_each and below.isdisjoint(path[0] for path in paths.values()))
    return (next(text for text in texts if "|" in text), "|") if below and not is_tree else None


def _listed(cell: str) -> list[str] | None:
    if not cell.startswith(("[", "{", "(")):
        return None
    try:
        value = json.loads(cell)
    except (ValueError, RecursionError):
        if _PYTHON_LIST.fullmatch(cell):
            with suppress(SyntaxError):
                return [ast.literal_eval(item) for item in re.findall(_QUOTED, cell)]
        if re.match(r"""[\[({\s]+['"].*[\])}]$""", cell, re.DOTALL):
            raise ValueError(cell) from None
        return None
    return _names_in(value)


def _names_in(value: object) -> list[str]:
    """Take the names from a list, or from an object such as Label Studio's {"choices": [...]}."""
    if isinstance(value, list):
        return [name for item in value for name in _names_in(item)]
    if isinstance(value, dict):
        keys = [key for key in value if key.casefold() in _LIST_KEYS or key.endswith("labels")]
        if value and len(keys) != 1:
            raise ValueError(value)
        return [name for key in keys for name in _names_in(value[key])]
    return [] if value is None else [str(value)]
