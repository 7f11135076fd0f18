"""One reader and editor of XMP packets, for photos and sidecars alike."""

import re
from collections.abc import Collection, Iterator
from functools import cache, cached_property
from itertools import chain, product
from typing import TypeAlias

from lxml import etree

from annotool.exchange.keyword_fields import Field, Fields
from annotool.exchange.safe_xml import parse_xml
from annotool.exchange.striking import OTHER_KEYWORDS, without_words

_Element: TypeAlias = etree._Element
_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "mediapro": "http://ns.iview-multimedia.com/mediapro/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "MicrosoftPhoto": "http://ns.microsoft.com/photo/1.0/",
    "acdsee": "http://ns.acdsee.com/iptc/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "MP": "http://ns.microsoft.com/photo/1.2/",
}
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_PROPERTIES = {
    Field.SUBJECT: "dc:subject",
    Field.LIGHTROOM: "lr:hierarchicalSubject",
    Field.WEIGHTED: "lr:weightedFlatSubject",
    Field.MEDIA_PRO: "mediapro:CatalogSets",
    Field.DIGIKAM: "digiKam:TagsList",
    Field.MICROSOFT: "MicrosoftPhoto:LastKeywordXMP",
    Field.MICROSOFT_IPTC: "MicrosoftPhoto:LastKeywordIPTC",
    Field.ACDSEE: "acdsee:categories",
    Field.ACDSEE_WORDS: "acdsee:keywords",
}
_BLANK = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about="">
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>"""


@cache
def _qualified(name: str) -> tuple[str, str]:
    """Spell `dc:subject` as lxml does. Windows writes namespaces with and without a last slash."""
    prefix, local = name.split(":")
    namespace = _NAMESPACES[prefix]
    return f"{{{namespace}}}{local}", f"{{{namespace.rstrip('/')}}}{local}"


_FIELDS = {tag: field for field, name in _PROPERTIES.items() for tag in _qualified(name)}


class Packet:
    """Parsed XMP. Raises ValueError, with the cause, for anything else; no bytes are blank XMP."""

    def __init__(self, data: bytes) -> None:
        data = _trimmed(data)
        self.is_blank = not data
        self._root = parse_xml(data or _BLANK)
        rdf = next(self._root.iter(_RDF + "RDF"), None)
        if rdf is None:
            if etree.QName(self._root).localname not in ("xmpmeta", "xapmeta"):
                raise ValueError("it is XML but not XMP")
            rdf = etree.SubElement(self._root, _RDF + "RDF", nsmap={"rdf": _RDF[1:-1]})
        self._rdf = rdf

    def __bytes__(self) -> bytes:
        return etree.tostring(self._root.getroottree(), encoding="utf-8") + b"\n"

    def fields(self) -> dict[Field, list[str]]:
        """Return the entries of each keyword field that is there."""
        present = {field for tag, field in _FIELDS.items() if tag in self._properties}
        return {field: self.texts(name) for field, name in _PROPERTIES.items() if field in present}

    def texts(self, name: str) -> list[str]:
        """Return the entries of a property such as `dc:title`, the default language first."""
        found = [self._properties.get(tag, []) for tag in _qualified(name)]
        return [
            text
            for value in chain(*found)
            for text in ([value] if isinstance(value, str) else self._entries(value))
        ]

    def parts(self, name: str, *parts: str) -> list[str]:
        """Return the values, at any depth inside a structured property, of parts of these names."""
        values = self._properties.get(_qualified(name)[0], [])
        found: list[str] = []
        for part, value in product(parts, values):
            if not isinstance(value, str):
                hits = value.xpath("(.//@*|.//*)[local-name()=$part]", part=part)
                found += [str(hit) if isinstance(hit, str) else _text(hit) for hit in hits]
        return found

    def items(self, name: str) -> list[dict[str, str]] | None:
        """Return the items of the list in a structured property, if the property is there.

        An item gives the value of each of its parts, at any depth, by the part's local name.
        """
        values = [
            v for v in self._properties.get(_qualified(name)[0], []) if not isinstance(v, str)
        ]
        if not values:
            return None
        found = []
        for item in values[0].xpath(".//*[local-name()='li'][not(ancestor::*[local-name()='li'])]"):
            pairs = [
                (etree.QName(key).localname, text.strip())
                for part in item.iter("*")
                for key, text in (*part.items(), (part.tag, part.text or ""))
            ]
            found.append(dict(reversed(pairs)))
        return found

    def face_names(self) -> list[str]:
        return self.parts("mwg-rs:Regions", "Name") + self.parts(
            "MP:RegionInfo", "PersonDisplayName"
        )

    @cached_property
    def _properties(self) -> dict[str, list[str | _Element]]:
        found: dict[str, list[str | _Element]] = {}
        for description in self._descriptions():
            for name, value in description.items():
                found.setdefault(name, []).append(value)
            for element in description.iterchildren("*"):
                found.setdefault(str(element.tag), []).append(element)
        return found

    def set_fields(self, fields: Fields) -> None:
        """Put these entries in these keyword fields. All else stays as it was."""
        self.__dict__.pop("_properties", None)
        unplaced = dict(fields)
        names = {name for name, field in _FIELDS.items() if field in fields}
        home = next(self._descriptions(), None)
        if home is None:
            home = etree.SubElement(self._rdf, _RDF + "Description", {_RDF + "about": ""})
        for description in self._descriptions():
            for name in names.intersection(description.keys()):
                del description.attrib[name]
            for element in [child for child in description if child.tag in names]:
                if (holder := self._holder(element)) is not element:
                    self._rdf.remove(holder)
                if (field := _FIELDS[str(element.tag)]) in unplaced:
                    _fill(element, field, unplaced.pop(field))
                else:
                    description.remove(element)
        for field, entries in unplaced.items():
            _fill(_append(home, _PROPERTIES[field]), field, entries)

    def strike(self, words: Collection[str], known: Collection[Field]) -> bool:
        """Take words out of all keyword fields but the `known` ones, and tell if there were any."""
        before = bytes(self) if words else b""

        def is_other(name: str) -> bool:
            if name in _FIELDS:
                return _FIELDS[name] not in known
            return bool(OTHER_KEYWORDS.search(etree.QName(name).localname))

        for description in self._descriptions() if words else ():
            for name, value in description.items():
                if is_other(name):
                    description.set(name, without_words(value, words))
            for field in (
                each for each in description.iterchildren("*") if is_other(str(each.tag))
            ):
                for part in list(field.iter("*")):
                    _strike(part, words)
        self.__dict__.pop("_properties", None)
        return bool(words) and bytes(self) != before

    def _entries(self, element: _Element) -> list[str]:
        items = list(self._holder(element).iter(_RDF + "li"))
        items.sort(key=lambda item: item.get(_LANGUAGE) != "x-default")
        return list(filter(str.strip, map(_text, items if len(element) or items else [element])))

    def _descriptions(self) -> Iterator[_Element]:
        """Yield the nodes about the photo itself. Nested ones are about its parts or sources."""
        return (node for node in self._rdf.iterchildren("*") if _RDF + "nodeID" not in node.attrib)

    def _holder(self, element: _Element) -> _Element:
        """Return the element that holds a property's items, which F-Spot keeps elsewhere."""
        if (node := element.get(_RDF + "nodeID")) is None:
            return element
        named = (other for other in self._rdf if other.get(_RDF + "nodeID") == node)
        return next(named, element)


def _trimmed(data: bytes) -> bytes:
    if b"\0" in data[:4] and data.strip(b"\0"):  # UTF-16 or UTF-32
        return data
    # Packets keep their padding, and F-Spot garbles their first mark.
    data = re.sub(rb"(<\?xpacket end=[^>]{0,20}>)[^<]*\Z", rb"\1", data.rstrip(b"\0").strip())
    return re.sub(rb'^(<\?xpacket begin=")\x1a', rb"\1", data)


def _text(item: _Element) -> str:
    """Return an item's text, which is in `rdf:value` where the item has qualifiers."""
    if not len(item) and not item.attrib:
        return item.text or ""
    return str(item.xpath("string((.//@*|.//*)[local-name()='value'])") or item.xpath("string()"))


def _strike(part: _Element, words: Collection[str]) -> None:
    """An item of a list that was only such a word goes, with what is below it."""
    texts = {name: value for name, value in part.items() if not name.startswith(_RDF)}
    kept = {name: without_words(value, words) for name, value in texts.items()}
    is_emptied = any(texts[name] and not kept[name] for name in texts)
    part.attrib.update(kept)
    if part.text:
        part.text = without_words(part.text, words)
        is_emptied |= not part.text
    for item in part.xpath("ancestor-or-self::*[local-name()='li'][1]") if is_emptied else ():
        if (items := item.getparent()) is not None:
            items.remove(item)


def _append(description: _Element, name: str) -> _Element:
    if len(description):
        description[-1].tail = "\n   "
    else:
        description.text = "\n   "
    prefix = name.partition(":")[0]
    element = etree.SubElement(
        description, _qualified(name)[0], nsmap={prefix: _NAMESPACES[prefix]}
    )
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
