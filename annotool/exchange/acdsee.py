"""The small XML dialect in which ACDSee keeps its categories."""

import re
from collections.abc import Iterable

from lxml import etree

from annotool.exchange.safe_xml import escape_bare_ampersands, parse_xml
from annotool.exchange.spelling import clean_path
from annotool.terms import TagPath

_BARE_BRACKET = re.compile(r"<(?!/?Categor|[?!])")


def parse_categories(text: str) -> list[TagPath] | None:
    """Return the assigned categories, or None for text that cannot be parsed."""
    try:
        # digiKam escapes nothing in a name.
        root = parse_xml(escape_bare_ampersands(_BARE_BRACKET.sub("&lt;", text).encode()))
    except ValueError:
        return None
    lineages = (
        [category, *category.iterancestors("Category")][::-1]
        for category in root.iter("Category")
        if category.get("Assigned") == "1"
    )
    return [path for line in lineages if (path := clean_path(part.text or "" for part in line))]


def spell_categories(paths: Iterable[TagPath]) -> str:
    """Undo `parse_categories`."""
    elements: dict[TagPath, etree._Element] = {(): etree.Element("Categories")}
    for path in paths:
        for depth, name in enumerate(path):
            if path[: depth + 1] not in elements:
                element = etree.SubElement(elements[path[:depth]], "Category", Assigned="0")
                element.text = name
                elements[path[: depth + 1]] = element
        elements[path].set("Assigned", "1")
    return etree.tostring(elements[()], encoding="unicode")
