"""Parsing XML without entities."""

import re

from lxml import etree

_BARE_AMPERSAND = re.compile(
    rb"(<!\[CDATA\[.*?(?:]]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\w+);)", re.DOTALL
)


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


def escape_bare_ampersands(data: bytes) -> bytes:
    """Mend the one mistake that programs often make in XML: `Black & White`, unescaped."""
    return _BARE_AMPERSAND.sub(lambda match: match[1] or b"&amp;", data)
