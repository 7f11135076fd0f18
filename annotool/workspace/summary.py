"""A collection in numbers."""

from dataclasses import dataclass

import numpy as np

from annotool.arrays import distinct
from annotool.exchange.spelling import spell_tag
from annotool.terms import Verdict
from annotool.workspace.indexing.passed_over import passed_over, passed_over_text
from annotool.workspace.merging.sources import merges_due
from annotool.workspace.transfer.pending import pending_changes
from annotool.workspace.wording import counted
from annotool.workspace.workspace import Workspace


@dataclass(frozen=True)
class Summary:
    folder: str
    catalog: str
    read_only: bool
    photos: int
    missing: int
    tagged: int
    done: int
    tags: int
    yes: int
    """Explicit verdicts only, as for `no`."""
    no: int
    pending: int
    """How many changes in files wait to be settled."""
    photos_by_tag: dict[str, int]
    """Private tags are left out."""
    unreadable: dict[str, str]
    """The reason for each file."""
    passed_over: dict[str, int]
    """How many files of each extension the last scan took for no photo."""
    merges_due: list[str]
    """The other catalogs in the folder that hold work which is not here."""

    def as_text(self) -> str:
        lines = [
            f"Folder     {self.folder}",
            f"Catalog    {self.catalog}{' (read-only)' if self.read_only else ''}",
            f"Photos     {self.photos:,} ({self.tagged:,} tagged, {self.done:,} done, "
            f"{self.missing:,} missing)",
            f"Tags       {self.tags:,}",
            f"Decisions  {self.yes:,} yes, {self.no:,} no",
        ]
        if self.pending:
            lines.append(f"Pending    {counted(self.pending, 'change')} in files to settle")
        if self.passed_over:
            lines.append(f"Passed over {passed_over_text(self.passed_over)}")
        lines += [f"To merge   {other}" for other in self.merges_due]
        lines += [f"Unreadable {file}: {reason}" for file, reason in self.unreadable.items()]
        return "\n".join(lines)


def summarise(workspace: Workspace) -> Summary:
    (photos, labels), prefix = workspace.catalog.snapshot, workspace.prefix
    inside = workspace.in_folder(photos)
    shown = np.flatnonzero(inside) if prefix else None
    verdicts = labels.standing(shown).values
    tagged, tags = labels.yeses(shown)
    counts = np.bincount(tags, minlength=len(labels.vocabulary.parents))
    return Summary(
        folder=str(workspace.folder),
        catalog=str(workspace.location.catalog),
        read_only=workspace.read_only,
        photos=int(inside.sum()),
        missing=int(photos.missing[inside].sum()),
        tagged=len(distinct(tagged)),
        done=int(labels.done[inside].sum()),
        tags=len(labels.vocabulary),
        yes=int((verdicts == Verdict.YES).sum()),
        no=int((verdicts == Verdict.NO).sum()),
        pending=len(pending_changes(workspace)),
        photos_by_tag={
            spell_tag(labels.vocabulary.path(tag)): int(counts[tag])
            for tag in labels.vocabulary
            if not labels.vocabulary.is_private(tag)
        },
        merges_due=[str(other.name) for other in merges_due(workspace)],
        passed_over=passed_over(workspace),
        unreadable={
            file.path.removeprefix(prefix): file.problem
            for file in workspace.catalog.files.unreadable()
            if file.path.startswith(prefix)
        },
    )
