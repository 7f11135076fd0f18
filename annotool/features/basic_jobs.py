"""The work on one photo that runs in a decoding process, which should import little else."""

from pathlib import Path

from annotool.arrays import FloatArray
from annotool.features.basic import describe
from annotool.media.formats import Unreadable
from annotool.media.original import Identity
from annotool.media.placeholders import IN_THE_CLOUD, is_placeholder
from annotool.media.thumbnails import Thumbnails


def read_original(thumbnails: Thumbnails, path: Path) -> tuple[Identity, FloatArray | None]:
    """Identify a file. If its picture is new, also make its thumbnail and describe that."""
    if is_placeholder(path):
        raise Unreadable(IN_THE_CLOUD, lasting=False)
    identity, is_new = thumbnails.make(path)
    return identity, describe_thumbnail(thumbnails, identity.key) if is_new else None


def describe_thumbnail(thumbnails: Thumbnails, key: str) -> FloatArray | None:
    """Return the basic descriptors, or None if the thumbnail is absent or damaged."""
    frames = thumbnails.frames(key)
    return describe(frames) if frames else None
