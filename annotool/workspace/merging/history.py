"""The history in a full backup: writing it, and what an import makes of it."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from annotool.arrays import IntArray
from annotool.catalog.files import all_files
from annotool.catalog.merging import other as copies
from annotool.catalog.merging.merge import merge_catalog
from annotool.catalog.merging.photos import PhotoMatch
from annotool.catalog.merging.tags import old_private_names, paths_by_past_names, paths_here
from annotool.exchange.incoming import Incoming
from annotool.exchange.records import TagRecord
from annotool.features.matching import UNMATCHED
from annotool.progress import Report
from annotool.terms import Source, path_key
from annotool.workspace.wording import counted
from annotool.workspace.workspace import Workspace


def history_lines(workspace: Workspace, photos: IntArray | None) -> Iterator[dict[str, Any]]:
    """Yield the history of these photos, or of all in the workspace's folder."""
    with closing(copies.copy_of(workspace.catalog.database)) as copy:
        if photos is not None:
            copies.keep_only(copy, photos.tolist())
        if workspace.prefix:
            copies.keep_folder(copy, workspace.prefix)
        yield from copies.history_lines(copy)


def is_untouched(workspace: Workspace) -> bool:
    """Tell whether the curator has decided nothing here, so that a backup can be taken whole."""
    labels = workspace.labels
    return not len(labels.done_marks) and bool(np.all(labels.decisions.sources == Source.FILE))


def restore_history(workspace: Workspace, path: Path, incoming: Incoming, report: Report) -> None:
    """Take in a backup with its history, for the photos that it was matched with."""
    records = incoming.records
    rows = zip(records.files, records.fingerprints, strict=True)
    matched = dict(zip(rows, incoming.photos.tolist(), strict=True))
    with closing(copies.from_history_lines(records.history, path)) as there:
        with closing(copies.copy_of(workspace.catalog.database)) as here:
            photos = PhotoMatch(here, there, workspace.prefix)
        for file in all_files(there):
            if (own := matched.get((file.path, file.fingerprint))) is not None:
                assert file.photo is not None
                photos.insist(file.photo, None if own == UNMATCHED else own)
        photos.leave_out_absent()
        copies.keep_only(there, photos.ids)
        merge_catalog(workspace.catalog, there, photos, f"Import {path.name}", report=report)


def with_tags_as_here(
    workspace: Workspace, path: Path, incoming: Incoming, revive: bool
) -> Incoming:
    """Name a backup's tags as they are now called here. Unless `revive`, drop the deleted ones."""
    records = incoming.records
    notes, exposed = [], []
    with workspace.catalog.database.reading() as here:
        if records.history:
            with closing(copies.from_history_lines(records.history, path, only_tags=True)) as there:
                now, exposed = paths_here(here, there), old_private_names(here, there)
            notes.append(f"`annotool merge` would take the history and boxes in {path.name} too.")
        else:
            now = paths_by_past_names(here, [tag.path for tag in records.tags])
    paths = [now.get(path_key(tag.path), tag.path) for tag in records.tags]
    kept = np.array([bool(new) or revive for new in paths], bool)
    places = np.cumsum(kept) - 1
    decisions = records.decisions[kept[records.decisions[:, 1]]]
    decisions[:, 1] = places[decisions[:, 1]]
    done: dict[tuple[int, ...], list[int]] = {}
    for scope, files in records.done.items():
        done.setdefault(tuple(int(places[tag]) for tag in scope if kept[tag]), []).extend(files)
    if not kept.all():
        deleted = counted(int(np.sum(~kept)), "tag")
        notes.append(f"Left out {deleted} that you deleted; overwriting brings them back.")
    tags = [
        replace(tag, path=new or tag.path)
        for tag, new, keep in zip(records.tags, paths, kept, strict=True)
        if keep
    ]
    # Sidecars that were written before a rename have made a public tag of the old name.
    tags += [TagRecord(name, private=True) for name in exposed]
    changed = replace(
        records, tags=tags, decisions=decisions, done=done, notes=records.notes + notes
    )
    return replace(incoming, records=changed)
