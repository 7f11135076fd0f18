"""Taking what tags have learned from one collection to another."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

import numpy as np

from annotool.arrays import FloatArray
from annotool.catalog.vocabulary import TagId
from annotool.errors import AnnotoolError
from annotool.exchange.records import TagRecord
from annotool.exchange.taught_file import parse_taught, read_taught, spell_taught, write_taught
from annotool.features import basic
from annotool.features.encoders.published import ENCODERS
from annotool.models.numerics.blocks import sample
from annotool.models.text_prior.taught import distil
from annotool.progress import Report, silent
from annotool.terms import TagPath, path_key
from annotool.workspace.learning.suggestions import Suggestions
from annotool.workspace.learning.taught_evidence import FEATURE_FILE, usable_taught_tags, view_kinds
from annotool.workspace.privacy import tags_to_write
from annotool.workspace.transfer.exporting import tag_record
from annotool.workspace.transfer.importing import describe_tags, find_tags
from annotool.workspace.wording import counted
from annotool.workspace.workspace import Workspace

SUFFIX = ".annotags"
_MOST_PHOTOS = 6_000
_LEAST_SHARE = 0.2
"""Views from a source with less of α than this are not worth needing in the other collection."""


@dataclass(frozen=True)
class TaughtTags:
    """Tags with what they have learned, and their parents with their settings."""

    records: list[TagRecord]

    @property
    def taught(self) -> list[TagRecord]:
        return [record for record in self.records if record.taught]

    def only(self, paths: Collection[TagPath]) -> "TaughtTags":
        """Return these of the taught tags, and their other parents with only their settings."""
        spelt = {path_key(record.path): record.path for record in self.taught}
        for path in paths:
            if path_key(path) not in spelt:
                raise AnnotoolError(f"“{'|'.join(path)}” is not among the taught tags.")
        paths = {spelt[path_key(path)] for path in paths}
        needed = {path[:end] for path in paths for end in range(1, len(path) + 1)}
        kept = (record for record in self.records if record.path in needed)
        return TaughtTags([r if r.path in paths else replace(r, taught="") for r in kept])

    def needs(self, here: dict[str, str] | None = None) -> str:
        """Return what they must be indexed with, less the kinds of view that are `here`."""
        kinds = {pair for record in self.taught for pair in parse_taught(record.taught)[1].items()}
        return " and ".join(sorted({_in_words(*pair) for pair in kinds - (here or {}).items()}))

    def write(self, out: TextIO) -> None:
        write_taught(out, self.records, self.needs())


def teachable_tags(workspace: Workspace) -> list[TagId]:
    """Return the tags that have a yes or were taught, and are not private."""
    labels = workspace.labels.without_guesses
    tags = tags_to_write(labels.vocabulary)
    return [tag for tag in tags if labels.yes_counts[tag] or labels.vocabulary[tag].taught]


def taught_tags_of(
    workspace: Workspace, tags: Sequence[TagId] = (), report: Report = silent
) -> TaughtTags:
    """Learn, and return these tags, by default all that are teachable."""
    from annotool.workspace.learning.fitting import fit  # Slow to import, for a menu entry.

    vocabulary, teachable = workspace.labels.vocabulary, teachable_tags(workspace)
    for tag in set(tags) - set(teachable):
        cause = "is private" if vocabulary.is_private(tag) else "has no yes to learn from"
        raise AnnotoolError(f"“{vocabulary[tag].name}” {cause}, so it cannot be taught elsewhere.")
    if not teachable:
        raise AnnotoolError(f"{workspace.folder} has no tag with a yes that is not private.")
    texts = _distilled(workspace, fit(workspace, report=report), tags or teachable, report)
    needed = {above for tag in texts for above in vocabulary.lineage(tag)}
    records = {tag: tag_record(vocabulary, tag) for tag in vocabulary if tag in needed}
    return TaughtTags([replace(record, taught=texts.get(t, "")) for t, record in records.items()])


def taught_tags_in(
    source: Path, library: Path | None = None, report: Report = silent
) -> TaughtTags:
    """Read a file of taught tags, or learn them from another collection's folder."""
    if not source.is_dir():
        return TaughtTags(read_taught(source))
    with Workspace(source, library, create=False) as other:
        other.views.refresh(report)
        return taught_tags_of(other, (), report)


def use_taught_tags(workspace: Workspace, taught_tags: TaughtTags) -> list[str]:
    """Make the tags that are new, and teach all of them, in one undo step. Return the news."""
    with workspace.catalog.action(f"Use {counted(len(taught_tags.taught), 'taught tag')}") as edit:
        records = dict(
            zip(find_tags(edit, taught_tags.records, True), taught_tags.records, strict=True)
        )
        describe_tags(edit, records, overwrite=False)
        for tag, record in records.items():
            if record.taught:
                edit.tags.put(replace(edit.tags[tag], taught=record.taught))
    return [
        f"Took {counted(len(taught_tags.taught), 'taught tag')}.",
        *lacking(workspace, taught_tags),
    ]


def lacking(workspace: Workspace, taught_tags: TaughtTags) -> list[str]:
    """Return a sentence if the collection is not indexed with what the tags need."""
    needs = taught_tags.needs(view_kinds(workspace))
    return [f"They suggest nothing until the photos are indexed with {needs}."] if needs else []


def _distilled(
    workspace: Workspace, suggestions: Suggestions, tags: Sequence[TagId], report: Report
) -> dict[TagId, str]:
    report("Summing up the tags", 0, 0)
    if (learned := suggestions.learned) is None:
        return {}
    model, kinds, current = learned.model, view_kinds(workspace), workspace.views.current()
    alpha = {name: a for name, a in zip(learned.views, model.alpha_, strict=True) if name in kinds}
    sources = {name: kind.split()[0] for name, kind in kinds.items()}
    shares = {
        each: sum(a for n, a in alpha.items() if sources[n] == each) for each in sources.values()
    }
    least = min(_LEAST_SHARE, max(shares.values(), default=0))
    views = {
        name: view[: learned.photo_count]
        for name, view in zip(current.names, current.arrays, strict=True)
        if alpha.get(name) and shares[sources[name]] >= least
    }
    whole = np.flatnonzero(np.all([np.isfinite(v.sum(axis=1)) for v in views.values()], axis=0))
    if not views or not len(whole):
        raise AnnotoolError("No view that is on means the same in another collection.")
    photos, tags = (
        whole[sample(len(whole), _MOST_PHOTOS)],
        [t for t in tags if t in learned.columns],
    )
    columns = [learned.columns[tag] for tag in tags]
    directions: FloatArray = np.zeros((len(tags), 0))
    matches = np.full((len(photos), len(tags)), np.nan)
    index = workspace.views.region_index()
    if index and any(set(m.views) & set(views) for m in workspace.views.encoding.models()):
        directions = np.zeros((len(tags), index.regions.width), np.float32)
        earlier = usable_taught_tags(workspace, learned.labels.vocabulary, tags)
        for place, column in enumerate(columns):
            if (seen := model.direction(column)) is not None:
                directions[place] = index.standardised(seen)
            elif place in earlier and len(earlier[place].direction) == index.regions.width:
                directions[place] = earlier[place].direction
        matches = index.matches(directions, learned.photo_count).scores[photos]
    taught_tags = distil(
        {name: view[photos] for name, view in views.items()},
        np.array([alpha[name] for name in views]),
        model.confidences_.scores(photos, columns),
        directions,
        matches,
    )
    return {tag: spell_taught(own, kinds) for tag, own in zip(tags, taught_tags, strict=True)}


def _in_words(view: str, kind: str) -> str:
    if kind.startswith(FEATURE_FILE):
        return f"a feature file with the view '{view}' of {kind.split()[-1]} numbers"
    for choice, models in ENCODERS.items():
        if any(model.kind == kind for model in models):
            return f"--encoder {choice} ({kind.split()[0]})"
    return "the basic descriptors" if kind == basic.KIND else f"the encoder {kind}"
