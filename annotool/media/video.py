"""Videos, as a few frames spread evenly over their length."""

from itertools import islice
from typing import Any, BinaryIO

import av
from av.container import InputContainer
from PIL import Image

from annotool.media.capture import video_capture
from annotool.media.fingerprint import digest
from annotool.media.formats import VIDEO_FRAMES, Unreadable
from annotool.media.original import Identity
from annotool.media.pixels import check_size, finish, reduced_size, turned_size

_FINGERPRINT_PACKETS = 120
_MOST_FRAMES_PER_SEEK = 300
_ORIENTATION_OF_ANGLE = {90: 8, 180: 3, 270: 6}
# Left to itself FFmpeg also opens playlists, and with them other files and network addresses.
_CONTAINERS = "mov,matroska,avi,asf,flv,mpeg,mpegts,mpegvideo,ogg"
# For tags that are not UTF-8. PyAV 19, which needs Python 3.12, always does this and has no option.
_LENIENT: dict[str, Any] = (
    {"metadata_errors": "surrogateescape"} if int(av.__version__.split(".")[0]) < 19 else {}
)


class Video:
    """A video file, open until `close`."""

    frame_count = VIDEO_FRAMES

    def __init__(self, file: BinaryIO) -> None:
        self._container = _open(file)
        streams = self._container.streams.video
        if not streams or streams[0].codec_context is None:
            self.close()
            raise Unreadable("it has no video track in a supported format")
        self._stream = streams[0]
        check_size(self._size)

    @property
    def _size(self) -> tuple[int, int]:
        return self._stream.codec_context.width, self._stream.codec_context.height

    def close(self) -> None:
        self._container.close()

    def identify(self) -> Identity:
        packets = islice(self._container.demux(self._stream), _FINGERPRINT_PACKETS)
        # The length tells a video from a copy whose end was trimmed.
        fingerprint = digest([str(self._stream.frames).encode(), *map(bytes, packets)])
        orientation = _orientation(self._frame(0))
        size = turned_size(self._size, orientation)
        return Identity(fingerprint, orientation, size, video_capture(self._container.metadata))

    def picture(self, side: int, frame: int) -> Image.Image:
        decoded = self._frame(frame)
        stretch = self._stream.sample_aspect_ratio or 1
        shown = (max(1, round(decoded.width * stretch)), decoded.height)
        width, height = reduced_size(shown, side)
        pixels = decoded.to_ndarray(
            width=width, height=height, format="rgb24", interpolation="AREA"
        )
        return finish(Image.fromarray(pixels), (width, height), _orientation(decoded))

    def _frame(self, index: int) -> av.VideoFrame:
        """Return a frame from the index-th equal part of the video: a key frame, if it has one."""
        part = self._ticks() / VIDEO_FRAMES
        start = (self._stream.start_time or 0) + index * part
        # Containers without an index land after the place asked for, maybe past the last key frame.
        for place in (start + part / 2, start - part, 0):
            self._container.seek(max(0, int(place)), stream=self._stream)
            frame = None
            for frame in islice(self._container.decode(self._stream), _MOST_FRAMES_PER_SEEK):
                if frame.pts is None or frame.pts >= start:
                    break
            if frame is not None:
                return frame
        raise Unreadable("its video data is truncated or damaged")

    def _ticks(self) -> float:
        """Return the length in the stream's unit of time, or 0 if it is not known."""
        if self._stream.duration:
            return self._stream.duration
        return float((self._container.duration or 0) / av.time_base / (self._stream.time_base or 1))


def container_metadata(file: BinaryIO) -> dict[str, str]:
    """Return a video's tags, with its XMP packet as `xmp`."""
    with _open(file, export_xmp="1") as container:
        return {
            name: text.encode(errors="surrogateescape").decode(errors="replace")
            for name, text in container.metadata.items()
        }


def _open(file: BinaryIO, **options: str) -> InputContainer:
    options["format_whitelist"] = _CONTAINERS
    try:
        container: InputContainer = av.open(file, "r", options=options, **_LENIENT)
    except (av.FFmpegError, OSError) as error:
        raise Unreadable("it is truncated, damaged or not a video") from error
    return container


def _orientation(frame: av.VideoFrame) -> int:
    return _ORIENTATION_OF_ANGLE.get(frame.rotation % 360, 1)
