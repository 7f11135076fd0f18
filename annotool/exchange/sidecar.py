"""XMP sidecars, edited in place so that all but the keywords stays as it was."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

from lxml import etree

from annotool.errors import AnnotoolError
from annotool.exchange.keyword_fields import Field, Fields
from annotool.exchange.limits import MAX_SIDECAR_BYTES
from annotool.exchange.safe_xml import parse_xml
from annotool.user_files import creating

_Element: TypeAlias = etree._Element
_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_PROPERTIES = {
    Field.SUBJECT: ("dc", "http://purl.org/dc/elements/1.1/", "subject"),
    Field.LIGHTROOM: ("lr", "http://ns.adobe.com/lightroom/1.0/", "hierarchicalSubject"),
    Field.MEDIA_PRO: ("mediapro", "http://ns.iview-multimedia.com/mediapro/1.0/", "CatalogSets"),
    Field.DIGIKAM: ("digiKam", "http://www.digikam.org/ns/1.0/", "TagsList"),
    Field.MICROSOFT: ("MicrosoftPhoto", "http://ns.microsoft.com/photo/1.0/", "LastKeywordXMP"),
    Field.ACDSEE: ("acdsee", "http://ns.acdsee.com/iptc/1.0/", "categories"),
}
# Windows writes its namespace both with and without the last slash.
_FIELDS = {
    f"{{{spelling}}}{name}": field
    for field, (_, namespace, name) in _PROPERTIES.items()
    for spelling in (namespace, namespace.rstrip("/"))
}
_BLANK = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about="">
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>"""


class Sidecar:
    """A sidecar's content. One that is missing or empty is read as blank."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            data = self._bytes()
            self.is_blank = not data
            self._root = parse_xml(data or _BLANK)
        except ValueError as error:
            raise AnnotoolError(f"{path} cannot be read: {error}.") from error
        rdf = next(self._root.iter(_RDF + "RDF"), None)
        if rdf is None:
            if etree.QName(self._root).localname not in ("xmpmeta", "xapmeta"):
                raise AnnotoolError(f"{path} cannot be read: it is XML but not XMP.")
            rdf = etree.SubElement(self._root, _RDF + "RDF", nsmap={"rdf": _RDF[1:-1]})
        self._rdf = rdf

    def fields(self) -> dict[Field, list[str]]:
        """Return the entries of each keyword field that is there."""
        fields: dict[Field, list[str]] = {}
        for description in self._descriptions():
            for name, value in description.items():
                if name in _FIELDS:
                    fields.setdefault(_FIELDS[name], []).append(value)
            for element in description.iterchildren(*_FIELDS):
                items = list(self._holder(element).iter(_RDF + "li"))
                texts = map(_text, items if len(element) or items else [element])
                fields.setdefault(_FIELDS[str(element.tag)], []).extend(filter(str.strip, texts))
        return fields

    def write(self, fields: Fields) -> None:
        """Put these entries in place of the keyword fields, and replace the file in one step."""
        try:
            self._edit(fields)
            text = etree.tostring(self._root.getroottree(), encoding="utf-8")
            with creating(self.path) as draft:
                if self.path.exists():
                    # Replacing needs only the folder's permission, and would ignore the file's.
                    self.path.open("rb+").close()
                draft.write_bytes(text + b"\n")
        except ValueError as error:
            raise AnnotoolError(
                f"{self.path} cannot be written: a tag has a character that XML cannot hold."
            ) from error

    def _bytes(self) -> bytes:
        try:
            if self.path.stat().st_size > MAX_SIDECAR_BYTES:
                raise ValueError(f"it is larger than the limit of {MAX_SIDECAR_BYTES >> 20} MB")
            data = self.path.read_bytes()
        except FileNotFoundError:
            return b""
        except OSError as error:
            raise ValueError(error.strerror) from error
        if b"\0" in data[:4]:  # UTF-16 or UTF-32
            return data
        # Packets cut out of image files keep their padding, and F-Spot garbles their first mark.
        return re.sub(rb'^(<\?xpacket begin=")\x1a', rb"\1", data.rstrip(b"\0").strip())

    def _descriptions(self) -> Iterator[_Element]:
        """Yield the nodes about the photo itself. Nested ones are about its parts or sources."""
        return (node for node in self._rdf.iterchildren("*") if _RDF + "nodeID" not in node.attrib)

    def _holder(self, element: _Element) -> _Element:
        """Return the element that holds a property's items, which F-Spot keeps elsewhere."""
        if (node := element.get(_RDF + "nodeID")) is None:
            return element
        named = (other for other in self._rdf if other.get(_RDF + "nodeID") == node)
        return next(named, element)

    def _edit(self, fields: Fields) -> None:
        unplaced = dict(fields)
        home = next(self._descriptions(), None)
        if home is None:
            home = etree.SubElement(self._rdf, _RDF + "Description", {_RDF + "about": ""})
        for description in self._descriptions():
            for name in _FIELDS.keys() & description.keys():
                del description.attrib[name]
            for element in list(description.iterchildren(*_FIELDS)):
                if (holder := self._holder(element)) is not element:
                    self._rdf.remove(holder)
                if (field := _FIELDS[str(element.tag)]) in unplaced:
                    _fill(element, field, unplaced.pop(field))
                else:
                    description.remove(element)
        for field, entries in unplaced.items():
            prefix, namespace, name = _PROPERTIES[field]
            _fill(_append(home, prefix, namespace, name), field, entries)


def _text(item: _Element) -> str:
    """Return an item's text, which is in `rdf:value` where the item has qualifiers."""
    return str(item.xpath("string((.//@*|.//*)[local-name()='value'])") or item.xpath("string()"))


def _append(description: _Element, prefix: str, namespace: str, name: str) -> _Element:
    if len(description):
        description[-1].tail = "\n   "
    else:
        description.text = "\n   "
    element = etree.SubElement(description, f"{{{namespace}}}{name}", nsmap={prefix: namespace})
    element.tail = "\n  "
    return element


def _fill(element: _Element, field: Field, entries: list[str]) -> None:
    element.clear(keep_tail=True)
    if field is Field.ACDSEE:
        element.text = entries[0]
        return
    items = etree.SubElement(element, _RDF + ("Seq" if field is Field.DIGIKAM else "Bag"))
    for entry in entries:
        etree.SubElement(items, _RDF + "li").text = entry
    etree.indent(element, space=" ", level=3)
