"""A review page as scripts see it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from annotool.arrays import IntArray
from annotool.catalog.vocabulary import TagId


@dataclass(frozen=True)
class PageItem:
    file: str
    confidence: float
    marked: bool
    """Whether Enter with no click would say yes."""


class Page(tuple[PageItem, ...]):
    """The photos to judge for one tag."""

    tag: str
    tag_id: TagId
    photos: IntArray

    def __new__(cls, tag: str, tag_id: TagId, photos: IntArray, items: Iterable[PageItem]) -> Self:
        page = super().__new__(cls, items)
        page.tag, page.tag_id, page.photos = tag, tag_id, photos
        return page
