"""How many files of each extension the last scan took for no photo."""

import re
from collections import Counter
from collections.abc import Mapping

from annotool.media.scan import Listing
from annotool.pacing import paced
from annotool.terms import name_key
from annotool.workspace.wording import counted, listed, shortened
from annotool.workspace.workspace import Workspace

_SETTING = "files passed over"
_MOST_EXTENSIONS = 12
_DUPLICATE = re.compile(r"_\d\d+(?=\.\w+$)")


def remember_passed_over(workspace: Workspace, counts: Counter[str]) -> None:
    workspace.catalog.settings.set(_SETTING, dict(sorted(counts.items())))


def passed_over(workspace: Workspace) -> dict[str, int]:
    """Return the counts for the whole collection, the largest first."""
    return dict(Counter(workspace.catalog.settings.get(_SETTING, {})).most_common())


def passed_over_text(counts: Mapping[str, int]) -> str:
    """Return `3 files: 2 .pdf, 1 with no extension`."""
    kinds = [f"{count:,} {extension or 'with no extension'}" for extension, count in counts.items()]
    return (
        f"{counted(sum(counts.values()), 'file')}: {', '.join(shortened(kinds, _MOST_EXTENSIONS))}"
    )


def unread_sidecars(listing: Listing) -> list[str]:
    """Return the lines that name the sidecars whose keywords and captions are not read."""
    if not listing.sidecars:
        return []
    photos = {name_key(path) for path in paced(listing.stamps)}
    names = photos | {path.rpartition(".")[0] for path in paced(photos)}
    unread = []
    for path in paced(sorted(listing.sidecars)):
        stem, _, extension = name_key(path).rpartition(".")
        if extension == "json":
            if not photos.isdisjoint({stem, stem.rpartition(".")[0]}):
                unread.append(f"{path}: JSON, as from Google Takeout")
        elif stem not in names:
            is_duplicate = _DUPLICATE.sub("", stem) in photos
            unread.append(
                f"{path}: {'a duplicate in darktable' if is_duplicate else 'of no photo'}"
            )
    return listed(unread, "sidecar", "not read", _MOST_EXTENSIONS)
