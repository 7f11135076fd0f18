"""Deciding which known file each new or changed file is, so that decisions follow the photo."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field

from annotool.catalog.files import FileRecord
from annotool.catalog.photos import PhotoId
from annotool.media.formats import Medium
from annotool.workspace.pacing import paced

_CAMERA_EXTENSIONS = (".jpg", ".jpeg", ".heic", ".heif", ".hif")
_PAIR_SECONDS = 2

# From the strongest to the weakest. More than the fingerprint is needed only among copies.
_CLUES: tuple[Callable[[FileRecord], Hashable], ...] = (
    lambda file: file.path,
    lambda file: tuple(file.path.split("/")[-2:]),
    lambda file: (_name(file), file.mtime_ns),
    lambda file: _name(file),
    lambda file: file.mtime_ns,
    lambda file: file.path.rpartition("/")[0],
    lambda file: None,
)


@dataclass
class Comparison:
    """The catalog's files beside a scan of the folder."""

    returned: list[FileRecord] = field(default_factory=list)
    """The files that were missing, and are back unchanged."""
    doubtful: list[FileRecord] = field(default_factory=list)
    """The known files that are not where and as they were."""
    to_read: list[str] = field(default_factory=list)
    """The sorted paths that no unchanged file accounts for."""


def compare(
    known: Iterable[FileRecord],
    stamps: Mapping[str, tuple[int, int]],
    is_cached: Callable[[FileRecord], bool],
) -> Comparison:
    """Sort the known files by whether their size and time are as the scan found them."""
    comparison = Comparison()
    unclaimed = dict(stamps)

    def claims(file: FileRecord) -> bool:
        unchanged = unclaimed.get(file.path) == (file.size, file.mtime_ns) and is_cached(file)
        if unchanged:
            del unclaimed[file.path]
        return unchanged

    # A path's present file has the first claim, before one that went missing from there.
    rest = [file for file in paced(known) if file.missing or not claims(file)]
    for file in paced(rest):
        (comparison.returned if claims(file) else comparison.doubtful).append(file)
    comparison.to_read = sorted(unclaimed)
    return comparison


class Matcher:
    """Holds back the files that may be doubtful ones until all are read, then pairs them off."""

    def __init__(self, doubtful: Iterable[FileRecord]) -> None:
        self._known = sorted(doubtful, key=lambda file: (file.missing, file.path))
        self._fingerprints = {file.fingerprint for file in paced(self._known)}
        self._stems = {_stem(_name(file)) for file in paced(self._known)}
        self._held: list[FileRecord] = []

    def holds_back(self, file: FileRecord) -> bool:
        """Take a file that was just read, unless it is surely new."""
        held = file.fingerprint in self._fingerprints or _stem(_name(file)) in self._stems
        if held:
            self._held.append(file)
        return held

    def resolve(self) -> list[tuple[FileRecord | None, FileRecord | None]]:
        """Return pairs (as known, as found), and then each file that is only one of the two."""
        known, found = self._known, self._held
        pairs: list[tuple[FileRecord, FileRecord]] = []
        for clue in _CLUES:
            known, found = _pair_off(known, found, clue, pairs)
        # The picture itself was edited, or has become unreadable.
        at_path = {file.path: file for file in reversed(known)}
        new = []
        for file in paced(found):
            if file.path in at_path and _is_same_shot(at_path[file.path], file):
                pairs.append((at_path[file.path], file))
            else:
                new.append(file)
        taken = {file.id for file, _ in pairs}
        return [
            *pairs,
            *((file, None) for file in known if file.id not in taken),
            *((None, file) for file in new),
        ]


def _pair_off(
    known: list[FileRecord],
    found: list[FileRecord],
    clue: Callable[[FileRecord], Hashable],
    pairs: list[tuple[FileRecord, FileRecord]],
) -> tuple[list[FileRecord], list[FileRecord]]:
    """Add to `pairs` the files that agree in fingerprint and clue, and return the others."""
    if not found:
        return known, found
    waiting = defaultdict(list)
    for file in paced(reversed(known)):
        waiting[file.fingerprint, clue(file)].append(file)
    others, taken = [], set()
    for file in paced(found):
        if candidates := waiting.get((file.fingerprint, clue(file))):
            taken.add(candidates[-1].id)
            pairs.append((candidates.pop(), file))
        else:
            others.append(file)
    return [file for file in known if file.id not in taken], others


def _is_same_shot(known: FileRecord, found: FileRecord) -> bool:
    """Tell an edit of a photo from another photo that has taken its path."""
    if known.taken is not None and found.taken is not None:
        return known.taken == found.taken
    return not known.missing


class RawPairs:
    """Finds the other half of a RAW and the JPEG or HEIC that the camera saved with it."""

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
        both_timed = partner.taken is not None and file.taken is not None
        if both_timed and abs((partner.taken or 0) - (file.taken or 0)) > _PAIR_SECONDS:
            return None
        return partner.photo


def _half(file: FileRecord) -> tuple[str, bool] | None:
    raw = file.kind == Medium.RAW.value
    if raw or file.path.lower().endswith(_CAMERA_EXTENSIONS):
        return _path_stem(file.path), raw
    return None


def _path_stem(path: str) -> str:
    folder, _, name = path.rpartition("/")
    return f"{folder}/{_stem(name)}"


def _name(file: FileRecord) -> str:
    return file.path.rpartition("/")[2]


def _stem(name: str) -> str:
    return name.rsplit(".", 1)[0].casefold()
