"""One search for file names, the texts in files, and what the pictures show."""

import re
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from annotool.arrays import IntArray
from annotool.errors import AnnotoolError
from annotool.media.formats import medium_of
from annotool.workspace.curating import searching
from annotool.workspace.curating.finding import Query, matches_files, paths_with_word
from annotool.workspace.workspace import Workspace

_LIKE_A_NAME = re.compile(r"\S*[\d_/]\S*")


class SearchKind(StrEnum):
    NAME = "name"
    FIELDS = "fields"
    CONTENT = "content"


_WORDING = {
    SearchKind.NAME: "file name",
    SearchKind.FIELDS: "caption or other fields",
    SearchKind.CONTENT: "picture content",
}


@dataclass(frozen=True, eq=False)
class SearchResult:
    photos: IntArray
    counts: dict[SearchKind, int]
    """The searches that were made, in the order of their photos, and how many each added."""

    def __str__(self) -> str:
        parts = [
            f"{'the closest' if kind is SearchKind.CONTENT else f'{count:,}'} by {_WORDING[kind]}"
            for kind, count in self.counts.items()
            if count
        ]
        return (
            ", then ".join(parts)
            or f"none by {' or by '.join(map(_WORDING.__getitem__, self.counts))}"
        )


def search(
    workspace: Workspace, text: str, by: SearchKind | None = None, *, content: bool = True
) -> SearchResult:
    """Return the photos with `text` in their path, then in their fields, then those that show it.

    by: make only this search. content: False leaves the pictures out, as while the curator types.
    """
    text, photos = text.strip(), workspace.photos
    is_name = bool(medium_of(text) or _LIKE_A_NAME.fullmatch(text))
    by_content = content and not is_name and workspace.views.encoding.reads_text
    found: dict[SearchKind, IntArray] = {}
    if by in (None, SearchKind.NAME):
        # Beside the pictures, `cat` should not find `vacation`.
        whole = paths_with_word(text, photos) if by is None and by_content else None
        named = matches_files(Query(name=text), photos) if whole is None else whole
        found[SearchKind.NAME] = photos.in_path_order(named)
    if by in (None, SearchKind.FIELDS):
        holding = workspace.views.photo_texts(photos).fields.with_all(text)
        found[SearchKind.FIELDS] = photos.by_path[np.isin(photos.by_path, holding)]
    if by is SearchKind.CONTENT or (by is None and by_content):
        try:
            found[SearchKind.CONTENT] = searching.matching_text(workspace, text)
        except AnnotoolError:  # The photos are not encoded yet.
            if not any(map(len, found.values())):
                raise

    order, counts, inside = np.empty(0, np.int64), {}, np.flatnonzero(workspace.in_folder(photos))
    for kind, more in found.items():
        more = more[np.isin(more, inside) & ~np.isin(more, order)]
        order, counts[kind] = np.append(order, more), len(more)
    return SearchResult(order, counts)
