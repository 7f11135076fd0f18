"""Finding a collection's backups by its pictures, wherever the folder was when they were taken."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from annotool.catalog.backups import Backup, examined, origin_of
from annotool.errors import AnnotoolError
from annotool.terms import Source
from annotool.workspace.location import Location
from annotool.workspace.recognising import FolderPictures
from annotool.workspace.workspace import Workspace


@dataclass(frozen=True)
class Restored:
    catalog: Path
    backup: Backup
    kept: Path | None
    """Where the catalog that it replaced is now."""

    def messages(self) -> list[str]:
        kept = f"The catalog that it replaced is {self.kept}; `annotool merge` adds its work."
        return [
            f"Restored {self.catalog} from the backup of {self.backup}.",
            *[kept] * bool(self.kept),
        ]


def find_backups(location: Location) -> list[Backup]:
    """Return the backups of the pictures in a folder: the one to restore, then the rest by date."""
    backups = location.backups
    pictures, origin = FolderPictures(location.root), origin_of(location.catalog)

    def is_of_these_pictures(backup: Backup) -> bool:
        if origin is not None and backup.origin == origin:
            return True
        if not pictures.stamps:
            return backup.path.parent == backups.folder
        return pictures.belong_to(backup.path, backup.sample)

    lineages = _lineages(backups.everywhere())
    found = [backup for each in lineages if is_of_these_pictures(each[0]) for backup in each]
    found.sort(key=lambda backup: backup.path.name, reverse=True)
    best = _best(found, location)
    return sorted(found, key=lambda backup: backup is not best)


def restore(location: Location, backup: Path | None = None) -> Restored:
    """Put a backup in the catalog's place: this one, or the first sound one of `find_backups`."""
    found = find_backups(location)
    if backup is not None:
        found = [each for each in found if backup in (each.path, Path(each.path.stem))]
        if not found:
            raise AnnotoolError(f"{backup} is no sound backup of the photos in {location.root}.")
    while chosen := _best(found, location):
        if examined(chosen.path):
            return Restored(location.catalog, chosen, location.backups.restore(chosen.path))
        found.remove(chosen)
    raise AnnotoolError(f"There is no backup of the photos in {location.root}.")


def backup_of_lost_catalog(workspace: Workspace) -> Backup | None:
    """Return a backup of these pictures with more work, from an earlier catalog that is gone."""
    photos, labels = workspace.catalog.snapshot
    location, work = (
        workspace.location,
        int(np.sum(labels.standing().sources != Source.FILE) + labels.done.sum()),
    )
    begun = origin_of(location.catalog) or float("inf")
    backups = location.backups.everywhere()
    fuller = [b for b in backups if b.fullness[0] > work and (b.origin or 0) < begun]
    if not fuller or not len(photos):
        return None
    known = set(photos.fingerprints[~photos.missing])
    found = []
    for lineage in _lineages(fuller):
        newest = lineage[0]
        shared = sum(fingerprint in known for *_, fingerprint in newest.sample)
        if 2 * shared >= len(newest.sample) > 0 and not _lives_elsewhere(newest, location):
            found += [b for b in lineage if not workspace.catalog.knows_action_at(b.last_action)]
    return _best(found, location)


def _lineages(backups: list[Backup]) -> list[list[Backup]]:
    """Group backups by the catalog that they were taken of, and where that was."""
    groups = defaultdict(list)
    for backup in backups:
        groups[backup.path.parent, backup.origin].append(backup)
    return list(groups.values())


def _lives_elsewhere(backup: Backup, location: Location) -> bool:
    """Tell whether this is the backup of another folder, whose catalog is still there."""
    catalog = Path(backup.catalog)
    return catalog != location.catalog and catalog.is_file() and origin_of(catalog) == backup.origin


def _best(backups: list[Backup], location: Location) -> Backup | None:
    """Return the newest backup of the catalog that the curator is likeliest to want back.

    That is the fullest, so that one begun after a loss does not hide the lost one; but not one
    that is in place as it was backed up, or that gave way when an older one was restored.
    """
    now = examined(location.catalog) if backups else None
    state = now and (now.origin, now.last_action, now.fullness)
    in_place = {b.origin for b in backups if (b.origin, b.last_action, b.fullness) == state}

    def is_given_up(backup: Backup) -> bool:
        if now and now.origin and now.origin < (backup.origin or 0):
            return True
        newest = max(each.taken for each in backups if each.origin == backup.origin)
        return any((b.origin or 0) < (backup.origin or 0) and b.taken > newest for b in backups)

    preferences: list[Callable[[Backup], bool]] = [
        lambda backup: backup.fullness[0] > 0,
        lambda backup: not _lives_elsewhere(backup, location),
        lambda backup: not is_given_up(backup),
        lambda backup: backup.origin not in in_place,
    ]
    for is_preferred in preferences:
        backups = list(filter(is_preferred, backups)) or backups
    if not backups:
        return None
    origin = max(backups, key=lambda backup: backup.fullness).origin
    return max((b for b in backups if b.origin == origin), key=lambda backup: backup.taken)
