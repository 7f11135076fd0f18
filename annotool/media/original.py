"""What every kind of photo file offers once it is open."""

from dataclasses import dataclass
from typing import Protocol

from PIL import Image

from annotool.media.capture import Capture


def cache_key(fingerprint: str, orientation: int) -> str:
    """Return the name of everything that is cached for one upright picture."""
    return f"{fingerprint}-{orientation}"


@dataclass(frozen=True)
class Identity:
    """What the catalog keeps of a file. `orientation` is EXIF's, 1 to 8; `size` is upright."""

    fingerprint: str
    orientation: int
    size: tuple[int, int]
    capture: Capture

    @property
    def key(self) -> str:
        return cache_key(self.fingerprint, self.orientation)


class Original(Protocol):
    """An open still, RAW or video."""

    frame_count: int

    def identify(self) -> Identity:
        """Read the fingerprint and metadata, with no decoding where the format allows."""

    def picture(self, side: int, frame: int) -> Image.Image:
        """Decode one frame, upright and in sRGB, with its short side reduced to `side`."""
