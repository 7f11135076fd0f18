"""Parsing XML without entities, and the small XML dialect of ACDSee's categories."""

from collections.abc import Iterable

from lxml import etree

from annotool.exchange.spelling import clean_path
from annotool.terms import TagPath


def parse_xml(data: bytes) -> etree._Element:
    """Return the root element, or raise ValueError with the cause.

    The parser's own limits hold, among them 256 levels of nesting.
    """
    parser = etree.XMLParser(resolve_entities=False, no_network=True, strip_cdata=False)
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise ValueError(f"it is not well-formed XML ({error.msg})") from error
    if root.getroottree().docinfo.doctype:
        raise ValueError("it has a DOCTYPE, which XMP forbids")
    return root


def parse_categories(text: str) -> list[TagPath]:
    """Return the assigned categories. Garbled text has none, and the other fields still count."""
    try:
        root = parse_xml(text.encode())
    except ValueError:
        return []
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
