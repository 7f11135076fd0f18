"""A review page as scripts see it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from annotool.workspace.curating.review_pages import ReviewPage


@dataclass(frozen=True)
class PageItem:
    file: str
    confidence: float
    marked: bool
    """Whether Enter with no click would say yes."""


class Page(tuple[PageItem, ...]):
    """The photos to judge for one tag."""

    tag: str
    chosen: "ReviewPage"
    sampled: "ReviewPage | None"
    """For a spot check, all the photos that it was drawn from."""

    def __new__(
        cls,
        tag: str,
        chosen: "ReviewPage",
        files: Iterable[str],
        sampled: "ReviewPage | None" = None,
    ) -> Self:
        items = map(PageItem, files, chosen.confidences.tolist(), chosen.marked.tolist())
        page = super().__new__(cls, items)
        page.tag, page.chosen, page.sampled = tag, chosen, sampled
        return page
