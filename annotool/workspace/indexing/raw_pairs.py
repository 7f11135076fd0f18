"""A RAW and the JPEG or HEIC that the camera saved with it are one photo."""

from collections.abc import Iterable

from annotool.catalog.files import FileRecord
from annotool.catalog.photos import PhotoId
from annotool.media.formats import Medium
from annotool.pacing import paced
from annotool.workspace.indexing.matching import stem_of

_CAMERA_EXTENSIONS = (".jpg", ".jpeg", ".heic", ".heif", ".hif")
_PAIR_SECONDS = 2


class RawPairs:
    """Finds the other half of each new file among those that were added."""

    def __init__(self, new_paths: Iterable[str] = ()) -> None:
        self._wanted = {_path_stem(path) for path in paced(new_paths)}
        self._halves: dict[tuple[str, bool], FileRecord] = {}

    def add(self, file: FileRecord) -> None:
        if file.photo is not None and (half := _half(file)) and half[0] in self._wanted:
            self._halves[half] = file

    def photo_of(self, file: FileRecord) -> PhotoId | None:
        """Return the photo that a new file belongs to, if it has a partner."""
        half = _half(file)
        partner = self._halves.get((half[0], not half[1])) if half else None
        if partner is None:
            return None
        if partner.taken is None or file.taken is None:
            return partner.photo
        return partner.photo if abs(partner.taken - file.taken) <= _PAIR_SECONDS else None


def _half(file: FileRecord) -> tuple[str, bool] | None:
    raw = file.kind == Medium.RAW.value
    if raw or file.path.lower().endswith(_CAMERA_EXTENSIONS):
        return _path_stem(file.path), raw
    return None


def _path_stem(path: str) -> str:
    folder, _, name = path.rpartition("/")
    return f"{folder}/{stem_of(name)}"
