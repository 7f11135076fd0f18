"""Deciding which known file each new or changed file is, so that decisions follow the photo."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from annotool.catalog.files import FileRecord
from annotool.pacing import paced

Match: TypeAlias = tuple[FileRecord | None, FileRecord | None]
"""A file as the catalog knows it and as it was found. A new or a lost file has only one."""


# From the strongest to the weakest. More than the fingerprint is needed only among copies.
_CLUES: tuple[Callable[[FileRecord], Hashable], ...] = (
    lambda file: tuple(file.path.split("/")[-2:]),
    lambda file: (_name(file), file.mtime_ns),
    lambda file: _name(file),
    lambda file: file.mtime_ns,
    lambda file: file.path.rpartition("/")[0],
    lambda file: None,
)


@dataclass
class FileStates:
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
) -> FileStates:
    """Sort the known files by whether their size and time are as the scan found them."""
    states = FileStates()
    unclaimed = dict(stamps)

    def claims(file: FileRecord) -> bool:
        unchanged = unclaimed.get(file.path) == (file.size, file.mtime_ns) and is_cached(file)
        if unchanged:
            del unclaimed[file.path]
        return unchanged

    # A path's present file has the first claim, before one that went missing from there.
    rest = [file for file in paced(known) if file.missing or not claims(file)]
    for file in paced(rest):
        (states.returned if claims(file) else states.doubtful).append(file)
    states.to_read = sorted(unclaimed)
    return states


class Matcher:
    """Pairs files with the doubtful ones: at once where that is sure, else when all are read."""

    def __init__(self, doubtful: Iterable[FileRecord], paths_found: Container[str]) -> None:
        self._known = sorted(doubtful, key=lambda file: (file.missing, file.path))
        self._copies = Counter(file.fingerprint for file in paced(self._known))
        self._stems = {stem_of(_name(file)) for file in paced(self._known)}
        self._sure: dict[Hashable, FileRecord] = {}
        for file in paced(self._known):
            if file.path in paths_found:
                self._sure.setdefault(_in_place(file), file)
            elif self._copies[file.fingerprint] == 1:
                self._sure[_only_moved(file)] = file
        self._settled: set[int | None] = set()
        self._held: list[FileRecord] = []

    def match(self, file: FileRecord) -> Match | None:
        """Return the match of a file that was just read, or None if that must wait."""
        if known := self._sure.pop(_in_place(file), self._sure.pop(_only_moved(file), None)):
            self._settled.add(known.id)
            return known, file
        if file.fingerprint in self._copies or stem_of(_name(file)) in self._stems:
            self._held.append(file)
            return None
        return None, file

    def resolve(self, is_edit: Callable[[FileRecord, FileRecord], bool]) -> list[Match]:
        """Return the matches that waited: the pairs, then files that are gone, then new ones.

        is_edit: tells an edit of a known file from another picture that has taken its path.
        """
        known = [file for file in paced(self._known) if file.id not in self._settled]
        found = self._held
        pairs: list[tuple[FileRecord, FileRecord]] = []
        for clue in _CLUES:
            known, found = _pair_off(known, found, clue, pairs)
        # The picture itself was edited, or has become unreadable.
        at_path = {file.path: file for file in reversed(known)}
        new = []
        for file in paced(found):
            if file.path in at_path and is_edit(at_path[file.path], file):
                pairs.append((at_path[file.path], file))
            else:
                new.append(file)
        taken = {file.id for file, _ in pairs}
        return [
            *pairs,
            *((file, None) for file in known if file.id not in taken),
            *((None, file) for file in new),
        ]


def _in_place(file: FileRecord) -> Hashable:
    return file.fingerprint, file.path


def _only_moved(file: FileRecord) -> Hashable:
    return file.fingerprint, _name(file), file.mtime_ns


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


def _name(file: FileRecord) -> str:
    return file.path.rpartition("/")[2]


def stem_of(name: str) -> str:
    """Return what the versions of one shot have in common in their names."""
    return name.rsplit(".", 1)[0].casefold()
