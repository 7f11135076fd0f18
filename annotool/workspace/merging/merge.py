"""Merging another catalog into an open collection. Any thread may call."""

import os
import shutil
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from annotool.catalog.disagreements import Disagreement
from annotool.catalog.files import FileRecord
from annotool.catalog.labels import by_pair
from annotool.catalog.merging.merge import MergeResult, merge_catalog
from annotool.catalog.merging.other import CatalogCopy, copy_of, keep_folder, settings_of
from annotool.catalog.merging.photos import PhotoMatch
from annotool.catalog.vocabulary import Vocabulary
from annotool.errors import AnnotoolError
from annotool.exchange.spelling import spell_tag
from annotool.media.likeness import is_copy, is_edit
from annotool.media.placeholders import is_placeholder
from annotool.media.thumbnails import Thumbnails
from annotool.pacing import paced
from annotool.progress import Report, silent
from annotool.terms import Source, Verdict
from annotool.workspace.indexing.refreshing import refresh_files
from annotool.workspace.indexing.stages import IndexingBusy, indexing_alone
from annotool.workspace.location import CATALOG_NAME, mark_merged, prefix_of
from annotool.workspace.merging.history import is_untouched
from annotool.workspace.merging.sources import OtherCatalog
from annotool.workspace.privacy import A_PRIVATE_TAG
from annotool.workspace.syncing import cache_of
from annotool.workspace.wording import MOST_LISTED, counted, listed
from annotool.workspace.workspace import Workspace

_ADOPTED = ("encoder", "model", "views", "IPTC", "vocabulary locked")


@dataclass(frozen=True)
class Merged:
    """What a merge did, or would do."""

    other: Path
    dry_run: bool
    changed: bool
    steps: int
    yeses: int
    noes: int
    disagreements: int
    vocabulary: list[str]
    """A line for each tag that came, went or changed."""
    absent: list[str]
    """The photos with work that are not in the folder."""
    notes: list[str]

    @property
    def summary(self) -> str:
        if not self.changed:
            return f"{self.other.name} has nothing that is not here already."
        return (
            f"{'Would merge' if self.dry_run else 'Merged'} {counted(self.steps, 'step')} from "
            f"{self.other.name}: {self.yeses:,} yes and {self.noes:,} no."
        )

    @property
    def warning(self) -> str:
        if not self.disagreements:
            return ""
        return (
            f"{counted(self.disagreements, 'disagreement')}: the newer decision stands, and "
            "Review › Disagreements shows both."
        )

    def details(self, most: int | None = MOST_LISTED) -> list[str]:
        absent = "not in this folder, and kept as missing with the decisions"
        return [
            *self.notes,
            *listed(self.vocabulary, "change", "to the vocabulary", most),
            *listed(self.absent, "photo", absent, most),
        ]

    def messages(self, most: int | None = MOST_LISTED) -> list[str]:
        return list(filter(None, [self.summary, self.warning, *self.details(most)]))


def merge(
    workspace: Workspace, other: OtherCatalog, report: Report = silent, *, dry_run: bool = False
) -> Merged:
    """Bring in the other catalog's work as one undo step, and leave that catalog as it is."""
    catalog, root = workspace.catalog, workspace.root
    workspace.check_in_place()
    if other.file.samefile(workspace.location.catalog):
        raise AnnotoolError(f"{other.name} uses this collection's own catalog.")
    report(f"Reading {other.name.name}", 0, 0)
    with closing(other.read()) as there:
        top = other.root
        part = root if top and root.is_relative_to(top) else other.folder
        if top and part and part != top:
            keep_folder(there, prefix_of(part, top))
            top = part
        prefix = prefix_of(top, root) if top and top.is_relative_to(root) else None
        photos = _match(workspace, other, there, prefix)
        if not dry_run and (
            _unread(workspace, photos.absent) or prefix or not len(workspace.photos)
        ):
            _adopt_settings(workspace, there)
            _copy_cache(cache_of(other.file.parent), workspace.cache, report)
            # A scan that is under way will find the files, and the decisions will follow to them.
            with suppress(IndexingBusy), indexing_alone(workspace):
                refresh_files(workspace, report)
            photos = _match(workspace, other, there, prefix)
        title = f"Merge {other.name.name}"
        result = merge_catalog(catalog, there, photos, title, dry_run=dry_run, report=report)
    if not dry_run and prefix and other.file.name == CATALOG_NAME:
        mark_merged(other.file.parent)
    changed = result.after is not result.before
    return Merged(
        other.name,
        dry_run,
        changed,
        result.steps,
        int(np.sum(result.arrived.values == Verdict.YES)),
        int(np.sum(result.arrived.values == Verdict.NO)),
        result.disagreements,
        _vocabulary_changes(result),
        sorted(set(photos.absent) - _unread(workspace, photos.absent)) if changed else [],
        _notes(result),
    )


def settle(workspace: Workspace, disagreements: list[Disagreement], *, reverse: bool) -> None:
    """Confirm the decisions that stand, or else the overruled ones, as one undo step."""
    rows = [(d.photo, d.tag, d.overruled) for d in disagreements]
    with workspace.catalog.action(f"Settle {counted(len(rows), 'disagreement')}") as edit:
        photos, tags, verdicts = np.array(rows, int).reshape(-1, 3).T
        if not reverse:
            verdicts = by_pair(edit.before.verdicts, photos, tags)
        edit.decide(photos, tags, verdicts, Source.REVIEWED)


def _unread(workspace: Workspace, paths: list[str]) -> set[str]:
    """Return the paths at which there is a file that no scan has come to yet."""
    photos = workspace.photos
    unknown = set(paths) - set(photos.paths[~photos.missing])
    return {path for path in paced(unknown) if os.path.lexists(workspace.root / path)}


def _match(
    workspace: Workspace, other: OtherCatalog, there: CatalogCopy, prefix: str | None
) -> PhotoMatch:
    caches = Thumbnails(workspace.cache), Thumbnails(cache_of(other.file.parent))

    def is_version(*files: FileRecord) -> bool:
        own, theirs = (cache.load(file.key) for cache, file in zip(caches, files, strict=True))
        return bool(own and theirs and (is_copy(own, theirs) or is_edit(own, theirs)))

    with closing(copy_of(workspace.catalog.database)) as here:
        return PhotoMatch(here, there, prefix, is_version)


def _adopt_settings(workspace: Workspace, there: CatalogCopy) -> None:
    """Let a new catalog learn as the other does. Settings that name tags or files stay behind."""
    settings = workspace.catalog.settings
    if is_untouched(workspace) and settings.get("encoder") is None:
        for name, value in settings_of(there).items():
            if name.startswith(_ADOPTED):
                settings.set(name, value)


def _copy_cache(theirs: Path, own: Path, report: Report) -> None:
    """Take the thumbnails and features that the other has, which may have cost hours."""

    def copy_if_new(source: str, target: str) -> None:
        report("Copying thumbnails and features", 0, 0)
        if not (os.path.lexists(target) or is_placeholder(Path(source))):
            shutil.copyfile(source, f"{target}.part")
            Path(f"{target}.part").replace(target)

    for kind in ("features", "thumbnails"):
        with suppress(OSError):
            shutil.copytree(
                theirs / kind, own / kind, copy_function=copy_if_new, dirs_exist_ok=True
            )


def _notes(result: MergeResult) -> list[str]:
    notes = [f"The steps are by {', '.join(result.authors)}."] if result.authors else []
    if result.withdrawn:
        notes.append(f"{counted(result.withdrawn, 'step')} undone there, and so here.")
    if result.on_deleted_tags:
        notes.append(
            f"{counted(result.on_deleted_tags, 'decision')} on tags that one side deleted, "
            "kept in the history only."
        )
    return notes


def _vocabulary_changes(result: MergeResult) -> list[str]:
    before, after = result.before.vocabulary, result.after.vocabulary

    def name(vocabulary: Vocabulary, tag: int) -> str:
        is_private = any(tag in each and each.is_private(tag) for each in (before, after))
        return A_PRIVATE_TAG if is_private else spell_tag(vocabulary.path(tag))

    lines = []
    for tag in before:
        if tag in result.merged_tags:
            lines.append(f"{name(before, tag)}: merged into {name(after, result.merged_tags[tag])}")
        elif tag not in after:
            lines.append(f"{name(before, tag)}: deleted")
        elif before[tag].private != after[tag].private:
            lines.append(f"a tag: now {'private' if after[tag].private else 'public'}")
        elif (before[tag].parent, before[tag].name) != (after[tag].parent, after[tag].name):
            lines.append(f"{name(before, tag)}: now {name(after, tag)}")
        elif before[tag] != after[tag]:
            lines.append(f"{name(before, tag)}: edited")
    return lines + [f"{name(after, tag)}: new" for tag in after if tag not in before]
