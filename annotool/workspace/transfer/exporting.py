"""Writing a collection's tags, or a selection's, to one file. Any thread may call."""

from dataclasses import asdict
from enum import Enum
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import ArrayLike

from annotool.arrays import IntArray, distinct
from annotool.catalog.labels import Labels, as_ids
from annotool.catalog.ledger import Ledger
from annotool.catalog.photos import PhotoId
from annotool.catalog.provenance import read_provenance
from annotool.catalog.rules import with_ancestors
from annotool.catalog.vocabulary import TagId, Vocabulary
from annotool.exchange.decision_lines import decision_lines
from annotool.exchange.keyword_list import write_keyword_list
from annotool.exchange.records import Records, TagRecord
from annotool.exchange.table_writer import PairWriter, write_tags
from annotool.pacing import paced
from annotool.progress import Report, silent
from annotool.terms import TagPath, Verdict
from annotool.user_files import create_text
from annotool.workspace.merging.history import history_lines
from annotool.workspace.privacy import private_tags
from annotool.workspace.workspace import Workspace


class Format(Enum):
    """The value is the name on the command line."""

    CSV = "csv"
    """`file,tags`: a row for each photo."""
    PAIRS = "pairs"
    """`file,tag,verdict,source`: a row for each explicit yes and no."""
    DECISIONS = "decisions"
    """The same, with `date,confidence,author`."""
    KEYWORD_LIST = "keywords"
    """The vocabulary as a Lightroom keyword list."""
    JSON_LINES = "jsonl"
    """The full backup, which alone has the private tags."""

    @property
    def suffix(self) -> str:
        return {Format.KEYWORD_LIST: ".txt", Format.JSON_LINES: ".jsonl"}.get(self, ".csv")


def export_file(
    workspace: Workspace,
    path: Path,
    form: Format,
    photos: ArrayLike | None = None,
    report: Report = silent,
    *,
    guesses: bool = True,
) -> None:
    """Export to a file, which appears only if all of it was written and nobody cancelled."""
    stage = f"Writing {path.name}"
    with create_text(path) as out:
        report(stage, 0, 0)
        export(workspace, out, form, photos, guesses=guesses)
        report(stage, 1, 1)


def export(
    workspace: Workspace,
    out: TextIO,
    form: Format,
    photos: ArrayLike | None = None,
    *,
    guesses: bool = True,
) -> None:
    """Export the given photos, or all in the workspace's folder, in order of path.

    guesses: include the accepts by threshold that nobody has looked at.
    """
    chosen = _chosen(workspace, photos, form)
    labels = workspace.labels if guesses else workspace.labels.without_guesses
    vocabulary = labels.vocabulary
    names = [workspace.name(photo) for photo in paced(chosen.tolist())]
    if form is Format.CSV:
        tags = public_tags(labels, chosen)
        write_tags(out, paced(zip(names, tags.values(), strict=True)), _identifiers(labels, chosen))
    elif form in (Format.PAIRS, Format.DECISIONS):
        public = _public(labels, chosen)
        rows, columns = _positions(public.photos, chosen), _positions(public.tags, vocabulary.ids)
        order = np.lexsort((columns, rows))
        public, header, more = public[order], ["verdict", "source"], {}
        if form is Format.DECISIONS:
            header += ["date", "confidence", "author"]
            more = vars(read_provenance(workspace.catalog.database, public))
        paths = [vocabulary.path(tag) for tag in vocabulary]
        writer = PairWriter(out, names, paths, header, _identifiers(labels, chosen))
        writer.write(
            rows[order], columns[order], verdicts=public.values, sources=public.sources, **more
        )
    elif form is Format.KEYWORD_LIST:
        wanted = vocabulary.ids
        if photos is not None:
            public = _public(labels, chosen)
            used = with_ancestors(public.tags[public.values == Verdict.YES], vocabulary)[0]
            wanted = wanted[np.isin(wanted, used)]
        public_ids = [tag for tag in wanted.tolist() if not vocabulary.is_private(tag)]
        write_keyword_list(out, [tag_record(vocabulary, tag) for tag in public_ids])
    else:
        records = Records(
            [tag_record(vocabulary, tag) for tag in vocabulary],
            names,
            _in_order(labels.standing(chosen), chosen, vocabulary),
            workspace.photos.fingerprints[chosen].tolist(),
            _done_marks(labels, chosen),
        )
        # The history would bring the guesses back.
        is_whole = guesses or not len(workspace.labels.guesses())
        history = history_lines(workspace, None if photos is None else chosen) if is_whole else None
        out.writelines(paced(decision_lines(records, history)))


def public_tags(labels: Labels, photos: IntArray) -> dict[PhotoId, list[TagPath]]:
    """Return each photo's explicit yeses that are not private, in the vocabulary's order."""
    vocabulary = labels.vocabulary
    decisions = _public(labels, photos)
    rows = _in_order(decisions[decisions.values == Verdict.YES], photos, vocabulary)
    paths = np.fromiter(map(vocabulary.path, vocabulary), object, len(vocabulary))
    tags = paths[rows[:, 1]].tolist()
    starts = np.searchsorted(rows[:, 0], np.arange(len(photos) + 1)).tolist()
    return dict(
        zip(photos.tolist(), map(tags.__getitem__, map(slice, starts, starts[1:])), strict=True)
    )


def _chosen(workspace: Workspace, selection: ArrayLike | None, form: Format) -> IntArray:
    """A missing photo is exported only if it holds work, and in a table only under a free name."""
    photos, labels = workspace.photos, workspace.labels
    wanted = workspace.in_folder(photos).copy()
    if selection is not None:
        wanted &= np.isin(np.arange(len(photos)), as_ids(selection))
    if photos.missing.any():
        wanted &= ~photos.missing | labels.worked_on[: len(photos)]
        if form is not Format.JSON_LINES:
            taken = set(photos.paths[~photos.missing])
            wanted[photos.missing] &= [path not in taken for path in photos.paths[photos.missing]]
    return photos.in_path_order(wanted)


def _public(labels: Labels, photos: IntArray) -> Ledger:
    standing = labels.standing(photos)
    return standing[~np.isin(standing.tags, private_tags(labels.vocabulary))]


def _identifiers(labels: Labels, photos: IntArray) -> dict[TagPath, str]:
    """Return those of the public tags that are decided on these photos."""
    vocabulary = labels.vocabulary
    tags = distinct(_public(labels, photos).tags).tolist() if vocabulary.index.identifiers else []
    return {vocabulary.path(t): vocabulary[t].identifier for t in tags if vocabulary[t].identifier}


def _in_order(decisions: Ledger, photos: IntArray, vocabulary: Vocabulary) -> IntArray:
    """Return sorted rows as in `Records.decisions`: by position in `photos` and the vocabulary."""
    files, tags = _positions(decisions.photos, photos), _positions(decisions.tags, vocabulary.ids)
    rows = np.column_stack([files, tags, decisions.values, decisions.sources])
    return rows[np.lexsort((tags, files))]


def _positions(ids: IntArray, among: IntArray) -> IntArray:
    order = np.argsort(among)
    return order[np.searchsorted(among, ids, sorter=order)]


def _done_marks(labels: Labels, photos: IntArray) -> dict[tuple[int, ...], list[int]]:
    scopes = labels.done_scopes[photos]
    marks: dict[tuple[int, ...], list[int]] = {}
    # As objects, so that the scopes share them.
    positions = np.arange(len(labels.vocabulary)).astype(object)
    for scope in np.unique(scopes[scopes >= 0]).tolist():
        tags = positions[labels.scopes[scope].covers(labels.vocabulary.ids)]
        marks.setdefault(tuple(tags.tolist()), []).extend(np.flatnonzero(scopes == scope).tolist())
    return marks


def tag_record(vocabulary: Vocabulary, tag: TagId) -> TagRecord:
    properties = asdict(vocabulary[tag])
    del properties["id"], properties["parent"], properties["name"]
    return TagRecord(vocabulary.path(tag), **properties)
