"""The texts that files hold about each photo, indexed for searching and for the models."""

from functools import cached_property

from annotool.catalog import details
from annotool.catalog.database import Database
from annotool.features.captions import LEAST_CAPTIONS, WordIndex
from annotool.pacing import paced
from annotool.workspace.views.digests import digest


class PhotoTexts:
    """A snapshot, by photo id. Any thread but the window's may call."""

    def __init__(self, database: Database, photo_count: int) -> None:
        self.stamp = details.version(database), photo_count
        self._captions, self._others = [""] * photo_count, [""] * photo_count
        for photo, (title, caption, *others) in paced(details.texts(database)):
            if photo < photo_count:
                self._captions[photo] = f"{title} {caption}".strip()
                self._others[photo] = " ".join(others)

        self.has_captions = any(self._captions)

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
