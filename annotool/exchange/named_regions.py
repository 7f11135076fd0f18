"""Named regions in XMP, as the Metadata Working Group defines them: faces, pets and others."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from annotool.exchange.xmp import Packet
from annotool.terms import MAX_NAME_LENGTH, Box, clean_name

MAX_REGIONS = 1000
"""In one file. The rest are passed over."""

# A focus point's name is the camera's, and a bar code's is its number.
_NOT_THINGS = ("focus", "barcode")
# For each EXIF orientation: swap x and y, then mirror x, then mirror y.
_TURNS = {
    2: (0, 1, 0),
    3: (0, 1, 1),
    4: (0, 0, 1),
    5: (1, 0, 0),
    6: (1, 1, 0),
    7: (1, 1, 1),
    8: (1, 0, 1),
}


class NamedRegion(NamedTuple):
    name: str
    stored: Box
    """In the picture as it is stored, before its orientation is applied."""

    def upright(self, orientation: int) -> Box:
        swaps, mirrors_x, mirrors_y = _TURNS.get(orientation, (0, 0, 0))
        left, top, right, bottom = self.stored
        if swaps:
            left, top, right, bottom = top, left, bottom, right
        if mirrors_x:
            left, right = 1 - right, 1 - left
        if mirrors_y:
            top, bottom = 1 - bottom, 1 - top
        return Box(left, top, right, bottom)


def named_regions(packets: Iterable[Packet]) -> list[NamedRegion] | None:
    """Return the regions with a name and an area, or None if there is no list of regions."""
    for packet in packets:
        if (items := packet.items("mwg-rs:Regions")) is not None:
            return list(_regions(items[:MAX_REGIONS]))
    return None


def _regions(items: Iterable[Mapping[str, str]]) -> Iterator[NamedRegion]:
    for item in items:
        name = clean_name(item.get("Name", ""))
        if 0 < len(name) <= MAX_NAME_LENGTH and item.get("Type", "").lower() not in _NOT_THINGS:
            with suppress(KeyError, ValueError):
                # x and y are the centre.
                x, y, width, height = (float(item[key].replace(",", ".")) for key in "xywh")
                sides = x - width / 2, y - height / 2, x + width / 2, y + height / 2
                box = Box(*(min(max(side, 0), 1) for side in sides))
                if box.left < box.right and box.top < box.bottom:
                    yield NamedRegion(name, box)
