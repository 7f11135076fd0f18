"""Reading any file that brings tags in, and finding the photos that it speaks of."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import TypeAlias

import numpy as np

from annotool.arrays import BoolArray, IntArray
from annotool.errors import AnnotoolError
from annotool.exchange import skos
from annotool.exchange.decision_lines import BACKUP_SUFFIXES, read_decision_lines
from annotool.exchange.keyword_list import read_keyword_list
from annotool.exchange.records import Records, TagRecord
from annotool.exchange.spelling import clean_path
from annotool.exchange.table_columns import COUNTED_NAME, Closeness, TableLayout
from annotool.exchange.table_reader import has_header, read_table
from annotool.features.matching import UNMATCHED, NameMatches, match_names
from annotool.media.formats import medium_of
from annotool.terms import Source, TagPath, Verdict
from annotool.user_files import NOT_UTF8, not_utf8

_SAMPLE_LINES = 500

Candidate: TypeAlias = tuple[str, int, str, bool]
"""A file that a name may mean: its path, its photo, its fingerprint and whether it is missing."""


@dataclass(frozen=True, eq=False)
class Incoming:
    """Records, with the photo or `UNMATCHED` for each of their files."""

    records: Records
    photos: IntArray
    ambiguous: BoolArray


def read_records(
    path: Path, layout: TableLayout | None = None, fit: Closeness | None = None
) -> Records:
    """Read JSON Lines, SKOS, a keyword list (.txt without a header) or a table."""
    suffix = path.suffix.lower()
    if suffix in BACKUP_SUFFIXES:
        return read_decision_lines(path)
    if suffix in skos.SUFFIXES:
        return skos.read_skos(path)
    if suffix == ".xmp":
        raise AnnotoolError(f"{path} is a sidecar: `annotool index` reads it beside its photo.")
    layout = layout or TableLayout()
    if suffix != ".txt" or layout != TableLayout() or has_header(path):
        return read_table(path, layout, fit)
    tags = read_keyword_list(path)
    if _are_photos([tag.path for tag in tags], fit):
        raise AnnotoolError(
            f"{path} lists photos, so it needs a header such as file,tags, or else --file-column "
            "and --tag-column with the columns' numbers."
        )
    return Records(tags, is_vocabulary=True)


def _are_photos(terms: list[TagPath], fit: Closeness | None) -> bool:
    """Tell whether the lines of a supposed keyword list, or those of its top level, name photos."""
    roots = [term for term in terms if len(term) == 1]
    for some in (roots, terms):
        lines = [term[-1] for term in some[:_SAMPLE_LINES]]
        words = [re.findall(r"\w\.\w+(?![\w.])", line) for line in lines]
        # A photo may be called `cat`, but a name with a number is no keyword.
        firsts = [re.split(r"[,;:\s]", line.strip('"'))[0].strip('"') for line in lines]
        numbered = [first for first in firsts if re.search(r"\d", first)]
        if 3 * sum(any(map(medium_of, each)) for each in words) > len(lines) or (
            fit
            and 2 * len(numbered) > len(lines)
            and 2 * np.count_nonzero(fit(numbered)) >= len(lines)
        ):
            return True
    return False


def read_incoming(job: tuple[Path, list[Candidate], str, str, TableLayout]) -> Incoming:
    """Read a file, and match its names among the candidates whose path begins with a prefix.

    Then come the name of the folder that the prefix stands for, and how to read a table.
    """
    path, candidates, prefix, folder, layout = job
    # Missing files go first, so that a present one with the same path takes their place.
    inside = [
        (name.removeprefix(prefix), photo, fingerprint)
        for name, photo, fingerprint, _ in sorted(candidates, key=lambda file: not file[3])
        if name.startswith(prefix)
    ]
    files = [file[:2] for file in inside]
    records = read_records(path, layout, lambda names: match_names(names, files).closeness)
    matches = match_names(records.files, files)
    if NOT_UTF8.search("".join(compress(records.files, matches.photos == UNMATCHED))):
        raise not_utf8(path)
    if prefix:
        # `other/a.jpg` names a photo outside the subfolder, even if that has an `a.jpg` too.
        outside = {name for name, *_ in candidates if not name.startswith(prefix)}
        outside -= {file[0] for file in inside}
        matches.photos[np.array([name in outside for name in records.files], bool)] = UNMATCHED
    if any(records.fingerprints):
        _follow_fingerprints(records, inside, matches)
    else:
        _drop_namesakes(records.files, matches)
        records.notes.extend(_drop_other_folders(records.files, matches, candidates, folder))
    return Incoming(records, matches.photos, matches.ambiguous & (matches.photos == UNMATCHED))


def folder_names(names: Sequence[str], photos: IntArray) -> Incoming:
    """Give each photo the tag that its folders spell: `Trips/Rome/1.jpg` gets Trips|Rome."""
    folders, folder_of_photo = np.unique(
        np.array([name.rpartition("/")[0] for name in names], dtype=object), return_inverse=True
    )
    paths: list[TagPath] = [clean_path(folder.split("/")) for folder in folders]
    named = np.array([bool(path) for path in paths], bool)
    files = np.flatnonzero(named[folder_of_photo])
    tags = (np.cumsum(named) - 1)[folder_of_photo[files]]
    decisions = np.column_stack(np.broadcast_arrays(files, tags, Verdict.YES, Source.IMPORTED))
    tag_records = [TagRecord(path) for path in paths if path]
    records = Records(tag_records, list(names), decisions, may_be_complete=True)
    return Incoming(records, photos, np.zeros(len(photos), bool))


def _drop_namesakes(names: list[str], matches: NameMatches) -> None:
    """Of `2019/a.jpg` and `2020/a.jpg`, at most the closer is the collection's only `a.jpg`."""
    rows_of_photo = defaultdict(list)
    for row in np.flatnonzero(matches.photos != UNMATCHED).tolist():
        rows_of_photo[matches.photos[row]].append(row)
    for rows in (rows for rows in rows_of_photo.values() if len(rows) > 1):
        folders = {r: PurePosixPath(names[r].replace("\\", "/").casefold()).parent for r in rows}
        closest = matches.closeness[rows].max()
        best = {folders[row] for row in rows if matches.closeness[row] == closest}
        for row in rows:
            if folders[row].parts and best != {folders[row]}:
                matches.photos[row], matches.ambiguous[row] = UNMATCHED, True


def _drop_other_folders(
    names: list[str], matches: NameMatches, candidates: list[Candidate], own_folder: str
) -> list[str]:
    """`2019/IMG_0001.jpg` is not `2020/IMG_0001.jpg`, nor the one at the top of a folder `2020`."""
    folders = {part.casefold() for name, *_ in candidates for part in name.split("/")[:-1]}
    dropped = []
    for row in np.flatnonzero((matches.photos != UNMATCHED) & (matches.closeness == 1)).tolist():
        name = PureWindowsPath(names[row].strip())
        folder = name.parent.name.casefold()
        is_elsewhere = folder not in ("", own_folder.casefold()) and (
            folder in folders or bool(not name.anchor and COUNTED_NAME.match(name.name))
        )
        if matches.moved[row] or is_elsewhere:
            matches.photos[row] = UNMATCHED
            dropped.append(names[row])
    if not dropped:
        return []
    return [
        f"“{dropped[0]}” is in another folder than the photo of that name, so it may be another "
        "picture; to match by name alone, take the folders out of the table."
    ]


def _follow_fingerprints(
    records: Records, files: list[tuple[str, int, str]], matches: NameMatches
) -> None:
    """Let the picture outrank the name, for photos that were renamed since the file was written.

    A name alone counts for a photo whose pixels were edited: one that nothing else claims, where
    most of the other photos with familiar names show that this is the same collection.
    """
    by_picture: dict[str, set[int]] = defaultdict(set)
    for _, photo, fingerprint in files:
        by_picture[fingerprint].add(photo)
    by_both = {(name, fingerprint): photo for name, photo, fingerprint in files}
    named = matches.photos.tolist()
    found = [
        by_both.get((name, fingerprint), photo if photo in by_picture[fingerprint] else UNMATCHED)
        for name, fingerprint, photo in zip(records.files, records.fingerprints, named, strict=True)
    ]
    taken = set(found)
    open_rows: dict[str, list[int]] = defaultdict(list)
    for row in (row for row, photo in enumerate(found) if photo == UNMATCHED):
        open_rows[records.fingerprints[row]].append(row)
    for fingerprint, rows in open_rows.items():
        if len(free := by_picture[fingerprint] - taken) == 1 and len(rows) == 1:
            found[rows[0]] = free.pop()
            taken.add(found[rows[0]])
        elif free:
            matches.ambiguous[rows] = True
    by_name = [
        row
        for row, photo in enumerate(named)
        if found[row] == UNMATCHED and photo not in taken and photo != UNMATCHED
    ]
    is_same_collection = len(taken - {UNMATCHED}) >= len(by_name)
    for row in by_name:
        if not records.fingerprints[row] or (is_same_collection and matches.closeness[row] > 1):
            found[row] = named[row]
    if edited := [
        records.files[r] for r in by_name if found[r] != UNMATCHED and records.fingerprints[r]
    ]:
        records.notes.append(
            f"Matched by name alone, as the picture is not the same: {', '.join(edited[:20])}"
            f"{f' and {len(edited) - 20:,} more' * (len(edited) > 20)}."
        )
    matches.photos[:] = found
