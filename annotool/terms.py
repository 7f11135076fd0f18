"""The values that every layer speaks of: tag names, verdicts and their sources."""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple, TypeAlias

TagPath: TypeAlias = tuple[str, ...]
"""A tag's parts from the root down, such as ("Places", "Austria", "Vienna")."""

MAX_TAG_DEPTH = 64
MAX_NAME_LENGTH = 1000

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]+")


class Verdict(IntEnum):
    """What is known of a (photo, tag) pair. Catalogs and label matrices hold these numbers."""

    UNKNOWN = -1
    NO = 0
    YES = 1


class Source(IntEnum):
    """Where a decision came from. Catalogs hold these numbers."""

    TYPED = 0
    REVIEWED = 1
    THRESHOLD = 2
    IMPORTED = 3
    FILE = 4
    """Read from a photo or its sidecar by a scan. All the others are the curator's."""


class Box(NamedTuple):
    """A rectangle in the upright picture, in fractions of its width and height from top left."""

    left: float
    top: float
    right: float
    bottom: float


def clean_name(name: str) -> str:
    """Return a name as it is stored: composed (NFC), trimmed, and fit for XML."""
    return unicodedata.normalize("NFC", _UNPRINTABLE.sub(" ", name)).strip()


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """Return what two spellings of one name have in common."""
    return " ".join(clean_name(clean_name(name).casefold()).split())


def path_key(path: TagPath) -> TagPath:
    """Return what two spellings of one tag have in common."""
    return tuple(map(name_key, path))
