"""Opening any photo file, with a true reason when that fails."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from errno import EINVAL
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO

from PIL import Image

from annotool.errors import AnnotoolError
from annotool.media.formats import TRUNCATED, Medium, Unreadable, medium_of
from annotool.media.original import Original
from annotool.media.still import Still

_FULL_SIDE = 10_000
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def full_picture(path: Path, frame: int = 0, side: int = _FULL_SIDE) -> Image.Image:
    """Return a photo upright in 8-bit sRGB, with its short side reduced to `side` if it is longer.

    A video has the frames 0 to `VIDEO_FRAMES` - 1. Any thread may call this.
    """
    try:
        with open_original(path) as original:
            return original.picture(side, frame)
    except Unreadable as error:
        raise AnnotoolError(f"Cannot read {path.name}: {error.reason}.") from error


@contextmanager
def open_original(path: Path) -> Iterator[Original]:
    """Open a file. Any failure, here or in the block, comes out as `Unreadable`."""
    try:
        with ExitStack() as stack:
            yield _open(path, stack.enter_context(path.open("rb")), stack)
    except Unreadable:
        raise
    except MemoryError as error:
        raise Unreadable("there is not enough memory to decode it", lasting=False) from error
    # Decoders answer damaged data with exceptions of every kind.
    except Exception as error:
        raise _explained(error) from error


def _open(path: Path, file: BinaryIO, stack: ExitStack) -> Original:
    start = file.read(4)
    if not start:
        raise Unreadable("the file is empty")
    file.seek(0)
    medium = Medium.STILL if start.startswith(b"\xff\xd8\xff") else medium_of(path.name)
    # These decoders are slow to import, and most collections need none of them.
    if medium is Medium.RAW:
        from annotool.media.raw import Raw

        return stack.enter_context(closing(Raw(path, file)))
    if medium is Medium.VIDEO:
        if find_spec("av") is None:
            raise Unreadable("videos need the `av` package (pip install av)", lasting=False)
        from annotool.media.video import Video

        return stack.enter_context(closing(Video(file)))
    if start == b"8BPS":
        from annotool.media.psd import Psd

        return Psd(file)
    return _open_tiff(file) if start in _TIFF_SIGNATURES else Still(file)


def _open_tiff(file: BinaryIO) -> Original:
    with suppress(Unreadable, OSError, ValueError):
        if (still := Still(file)).is_plain_tiff:
            return still
    from annotool.media.tiff import Tiff

    return Tiff(file)


def _explained(error: Exception) -> Unreadable:
    # FFmpeg's own subclasses borrow the system's error numbers for faults in the data.
    built_in = type(error).__module__ == "builtins"
    if isinstance(error, OSError) and built_in and error.strerror and error.errno != EINVAL:
        return Unreadable(error.strerror.lower(), lasting=False)
    text = " ".join(str(error).split()).rstrip(".")
    if "truncated" in text.lower():
        return Unreadable(TRUNCATED)
    detail = f" ({text})" if text and built_in else ""
    return Unreadable(f"its image data is damaged{detail}")
