"""The texts that files hold about each photo, indexed for searching and for the models."""

from functools import cached_property, lru_cache

from annotool.catalog import details
from annotool.catalog.database import Database
from annotool.features.captions import LEAST_CAPTIONS, WordIndex
from annotool.pacing import paced
from annotool.workspace.views.digests import digest


def photo_texts(database: Database, photo_count: int) -> "PhotoTexts":
    """Return the texts as they are now. It costs little if they have not changed."""
    return _at_version(database, photo_count, details.version(database))


@lru_cache(maxsize=1)
def _at_version(database: Database, photo_count: int, _version: int) -> "PhotoTexts":
    return PhotoTexts(database, photo_count)


class PhotoTexts:
    """A snapshot, by photo id. Any thread but the window's may call."""

    def __init__(self, database: Database, photo_count: int) -> None:
        self._captions, self._others = [""] * photo_count, [""] * photo_count
        for photo, (title, caption, *others) in paced(details.texts(database)):
            if photo < photo_count:
                self._captions[photo] = f"{title} {caption}".strip()
                self._others[photo] = " ".join(others)

    @cached_property
    def caption_version(self) -> str | None:
        """None where there are too few captions for a view."""
        enough = len(set(self._captions)) > LEAST_CAPTIONS
        return digest(*self._captions) if enough else None

    @cached_property
    def captions(self) -> WordIndex:
        """Titles and captions."""
        return WordIndex(self._captions)

    @cached_property
    def fields(self) -> WordIndex:
        """All the texts."""
        return WordIndex(map(" ".join, zip(self._captions, self._others, strict=True)))
