"""The collection's precomputed features: which files, and the views that they give."""

import threading
import weakref
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import xxhash

from annotool.arrays import FloatArray, IntArray, distinct, page_out
from annotool.atomic import can_write_in
from annotool.catalog.catalog import Catalog
from annotool.errors import AnnotoolError
from annotool.features.matching import UNMATCHED
from annotool.features.precomputed.files import feature_files, read_features
from annotool.features.precomputed.matrix import Matrix
from annotool.features.precomputed.parsed import ParsedFiles
from annotool.features.precomputed.stacking import group
from annotool.progress import Report, silent
from annotool.workspace.views.binder import Binder
from annotool.workspace.views.digests import digest

_SETTING = "feature_files"
_ROWS_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class FileView:
    """One view from feature files: its parts, and for each part the photo of each row."""

    name: str
    parts: list[Matrix]
    photos: list[IntArray]
    version: str

    @property
    def width(self) -> int:
        return int(self.parts[0].values.shape[1])

    @property
    def rows(self) -> int:
        return sum(map(len, self.photos))

    @property
    def matched(self) -> int:
        """The number of photos that have a row."""
        return int((distinct(*self.photos) != UNMATCHED).sum())

    def arrange(self, photo_count: int) -> FloatArray:
        """Return shape (photo_count, width), with NaN for the photos that have no row."""
        if len(self.parts) == 1 and np.array_equal(self.photos[0], np.arange(photo_count)):
            lent = self.parts[0].values.view(np.ndarray)
            weakref.finalize(lent, page_out, self.parts[0].values)
            return lent
        arranged = np.full((photo_count, self.width), np.nan, np.float32)
        for part, photos in zip(self.parts, self.photos, strict=True):
            rows = np.flatnonzero((photos != UNMATCHED) & (photos < photo_count))
            for block in np.split(rows, range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE)):
                arranged[photos[block]] = part.values[block]
            page_out(part.values)
        return arranged


@dataclass(frozen=True)
class Reading:
    """What some feature files give. Each problem cost a file or a view; notes cost nothing."""

    views: list[FileView] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    bad_paths: set[Path] = field(default_factory=set)


class FeatureFiles:
    """Any thread may call, but only `paths` and `remove` are quick enough for the window's."""

    def __init__(self, catalog: Catalog, cache_folder: Path, root: Path, prefix: str) -> None:
        self._catalog = catalog
        self._root = root
        self._prefix = prefix
        if not can_write_in(cache_folder if cache_folder.exists() else cache_folder.parent):
            self._scratch = TemporaryDirectory(ignore_cleanup_errors=True)
            cache_folder = Path(self._scratch.name)
        self._parsed = ParsedFiles(cache_folder / "precomputed")
        self._lock = threading.RLock()
        self._loaded: tuple[dict[Path, str], list[FileView]] = ({}, [])

    def paths(self) -> list[Path]:
        return list(self._sources())

    def views(self) -> list[FileView]:
        """Return the views as last bound. Nothing is bound here, as a scan may be half done."""
        if (sources := self._sources()) != self._loaded[0]:
            with self._lock:
                if sources != self._loaded[0]:
                    self._loaded = sources, self._read(sources, silent, match=False).views
        return self._loaded[1]

    def preview(self, paths: Iterable[Path], report: Report) -> Reading:
        with self._lock:
            return self._read({path.resolve(): self._prefix for path in paths}, report, match=True)

    def add(self, paths: Iterable[Path], report: Report) -> Reading:
        """Remember those of the paths that give a view, and bind their rows."""
        new = {path.resolve(): self._prefix for path in paths}
        with self._lock:
            before = self._sources()
            reading = self._read(before | new, report, match=True, save=True)
            giving = {part.path for view in reading.views for part in view.parts}
            useful = {path for path in new if _any_within(giving, path)}
            sound = {path for path in new if not _any_within(reading.bad_paths, path)}
            if not useful:
                reading.problems.extend(
                    f"{path} holds no features." for path in new if path in sound
                )
            # A list file gives no view itself, but the files that came with it need it.
            kept = {path: new[path] for path in new if useful and path in useful | sound}
            if kept:
                self._remember(before | kept)
            self._loaded = before | kept, reading.views
            self._parsed.keep_only(_files_of(before | new))
        return reading

    def remove(self, path: Path) -> None:
        sources = self._sources()
        if sources.pop(path.resolve(), None) is None:
            raise AnnotoolError(f"{path} is not one of the collection's feature files.")
        self._remember(sources)

    def _sources(self) -> dict[Path, str]:
        """Return each path, with the subfolder that was open when it was added."""
        stored = self._catalog.settings.get(_SETTING, {})
        return {self._root / path: prefix for path, prefix in stored.items()}

    def _remember(self, sources: dict[Path, str]) -> None:
        def portable(path: Path) -> Path:
            return path.relative_to(self._root) if path.is_relative_to(self._root) else path

        stored = {portable(path).as_posix(): prefix for path, prefix in sources.items()}
        self._catalog.settings.set(_SETTING, stored)

    def _read(
        self, sources: dict[Path, str], report: Report, *, match: bool, save: bool = False
    ) -> Reading:
        reading = Reading()
        self._parsed.parse(_files_of(sources), report)

        def note_problem(path: Path, error: AnnotoolError) -> None:
            if path not in reading.bad_paths:
                reading.bad_paths.add(path)
                reading.problems.append(str(error))

        found = read_features(sources, report, self._parsed.read, note_problem)
        reading.notes.extend(found.notes)
        reading.notes.extend(
            f"{matrix.path}: skipped '{matrix.name}', which holds labels."
            for matrix in found.labels
        )
        binder = Binder(self._catalog, reading.notes, match, save)
        bound: dict[Matrix, tuple[str, IntArray]] = {}
        for done, matrix in enumerate(found.views):
            report("Matching features to photos", done, len(found.views))
            prefix = next(sources[path] for path in sources if matrix.path.is_relative_to(path))
            rows = digest(self._parsed.checksums[matrix.path], *matrix.row_names or [matrix.name])
            try:
                photos = binder.photos(matrix, rows, prefix)
            except AnnotoolError as error:
                note_problem(matrix.path, error)
                continue
            if len(photos) != len(matrix.values):
                matrix = replace(matrix, values=matrix.values.T)
            if (photos != UNMATCHED).any():
                bound[matrix] = (
                    digest(rows, xxhash.xxh3_64_hexdigest(photos.astype("<i4").data)),
                    photos,
                )
        for name, parts in group(list(bound)).items():
            versions, photos_of_parts = zip(*map(bound.__getitem__, parts), strict=True)
            reading.views.append(FileView(name, parts, list(photos_of_parts), digest(*versions)))
        return reading


def _files_of(paths: Iterable[Path]) -> list[Path]:
    files = []
    for path in paths:
        # Reading reports it.
        with suppress(AnnotoolError):
            files += feature_files(path)
    return files


def _any_within(files: Iterable[Path], path: Path) -> bool:
    return any(file.is_relative_to(path) for file in files)
