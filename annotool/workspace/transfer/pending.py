"""Pending changes: what files say against the curator's decisions. Any thread may call."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import product

import numpy as np

from annotool.catalog import pending
from annotool.catalog.labels import Labels
from annotool.catalog.ledger import Ledger, pair_keys
from annotool.catalog.pending import StoredClaim
from annotool.catalog.vocabulary import TagId, Vocabulary
from annotool.exchange.keyword_damage import comma_pieces, disguise
from annotool.exchange.keyword_files import FileRow, Held, Place
from annotool.exchange.spelling import spell_tag
from annotool.pacing import paced
from annotool.terms import Source, TagPath, Verdict, path_key
from annotool.workspace.privacy import A_PRIVATE_TAG
from annotool.workspace.wording import counted, listed
from annotool.workspace.workspace import Workspace


class Settlement(StrEnum):
    KEEP = "keep"
    """The curator's decision holds, and the next writing brings the file in line."""
    ACCEPT = "accept"
    """What the file says becomes the curator's decision."""


@dataclass(frozen=True)
class PendingChange:
    """A file says `verdict` of a tag, against the curator."""

    photo: int
    file: str
    tag: TagPath
    verdict: Verdict
    is_private: bool
    tag_id: TagId | None = field(repr=False)
    """None for a keyword that is no tag yet."""
    claims: list[StoredClaim] = field(default_factory=list, repr=False, compare=False)
    overruled: Source | None = None
    """Set where the file's verdict is in force: the source of the decision that it reversed."""

    def __str__(self) -> str:
        name = A_PRIVATE_TAG if self.is_private else spell_tag(self.tag)
        if self.overruled is not None:
            done = "added" if self.verdict is Verdict.YES else "removed"
            return f"{self.file}: an earlier scan {done} {name}"
        return f"{self.file}: the file {'has' if self.verdict is Verdict.YES else 'lacks'} {name}"


def pending_changes(workspace: Workspace) -> list[PendingChange]:
    """Return those of the photos in the folder, by tag and then by file."""
    photos, labels = workspace.catalog.snapshot
    changes = {
        (change.photo, path_key(change.tag), change.verdict): change
        for change in _reversals(workspace, labels)
    }
    for stored, tag in paced(_open_claims(workspace, labels)):
        photo, verdict = stored.claim.photo, stored.claim.verdict
        path = stored.claim.keyword if tag is None else labels.vocabulary.path(tag)
        private = tag is not None and labels.vocabulary.is_private(tag)
        change = PendingChange(photo, workspace.name(photo), path, verdict, private, tag)
        changes.setdefault((photo, path_key(path), verdict), change).claims.append(stored)
    inside = workspace.in_folder(photos)
    wanted = sorted(changes.items(), key=lambda item: (*item[0][1:], item[1].file))
    return [change for _, change in wanted if inside[change.photo]]


def settle(workspace: Workspace, changes: Sequence[PendingChange], how: Settlement) -> str:
    """Settle pending changes as one undo step, and return a sentence that says so."""
    what, accept = counted(len(changes), "pending change"), how is Settlement.ACCEPT
    with workspace.catalog.action(f"{'Accept' if accept else 'Refuse'} {what}") as edit:
        rows = []
        for change in paced(changes):
            tag = change.tag_id if change.tag_id in edit.before.vocabulary else None
            if accept:
                if tag is None and change.verdict is Verdict.YES:
                    tag = edit.tag(change.tag)
                rows.append((change.photo, tag, change.verdict, Source.TYPED))
            elif change.overruled is not None:
                rows.append((change.photo, tag, Verdict(1 - change.verdict), change.overruled))
                for copy in _damaged_copies(edit.before, change):
                    rows.append((change.photo, copy, Verdict.UNKNOWN, Source.TYPED))
        edit.decide(*np.array([r for r in rows if r[1] is not None], int).reshape(-1, 4).T)
        pending.settle(edit, (claim for change in changes for claim in change.claims))
    return f"Accepted {what}." if accept else f"Kept your decisions against {what}."


def held_keywords(workspace: Workspace, files: Iterable[FileRow]) -> Held:
    """Return the keywords that writing must leave as they are, by file and place."""
    held = defaultdict(list)
    labels = workspace.labels
    for (_, _, claim), tag in paced(_open_claims(workspace, labels)):
        held[claim.file, claim.place].append(claim.keyword)
        if tag is not None:
            held[claim.file, claim.place].append(labels.vocabulary.path(tag))
    reversed_tags = defaultdict(list)
    for change in _reversals(workspace, labels):
        reversed_tags[change.photo].append(change.tag)
    for file, place in paced(product(files if reversed_tags else (), Place)):
        if file.photo in reversed_tags:
            held[file.id, place] += reversed_tags[file.photo]
    return dict(held)


def pending_notice(changes: Sequence[PendingChange]) -> list[str]:
    """Return the lines that count and list them, and say what to do."""
    advice = (
        "Settle them in the window (File › Pending changes), or all at once with "
        "`annotool index --pending keep` or `--pending accept`."
    )
    lines = listed(changes, "pending change", "where files disagree with you")
    return [*lines, advice] if changes else []


def _damaged_copies(labels: Labels, change: PendingChange) -> Iterator[TagId]:
    """Yield the cut or disguised names that a scan put on the photo in place of the tag."""
    paths = [*comma_pieces(change.tag), tuple(disguise(name, "/") for name in change.tag)]
    for path in set(paths) - {change.tag}:
        tag = labels.vocabulary.find(path)
        if tag is not None and labels.sources(change.photo, tag) == Source.FILE:
            yield tag


def _open_claims(workspace: Workspace, labels: Labels) -> list[tuple[StoredClaim, TagId | None]]:
    """A claim ends when the catalog agrees with it, or the curator decides that pair anew."""
    database = workspace.catalog.database
    claims = [c for c in pending.unsettled(database) if c.claim.photo < labels.photo_count]
    if not claims:
        return []
    tags = [_tag_of(stored, labels.vocabulary) for stored in paced(claims)]
    photos = np.array([stored.claim.photo for stored in claims])
    ids = np.array([-1 if tag is None else tag for tag in tags])
    is_yes, places = (
        labels.is_yes(photos, ids).tolist(),
        labels.decisions.find(pair_keys(photos, ids)),
    )
    latest = np.append(labels.decisions.actions, [-1])[places].tolist()
    times = pending.curators_actions(database, min(stored.noticed for stored in claims))
    return [
        (stored, tag)
        for stored, tag, yes, action in zip(claims, tags, is_yes, latest, strict=True)
        if yes != (stored.claim.verdict is Verdict.YES) and times.get(action, 0) <= stored.noticed
    ]


def _tag_of(stored: StoredClaim, vocabulary: Vocabulary) -> TagId | None:
    claim = stored.claim
    return claim.tag if claim.tag in vocabulary else vocabulary.find(claim.keyword)


def _reversals(workspace: Workspace, labels: Labels) -> list[PendingChange]:
    """Find the curator's decisions that would hold but for a scan.

    Scans made these before catalog format 2. Redoing a step that is older than a scan can too.
    """
    log = labels.decisions
    scanned = log.sources == Source.FILE
    if not scanned.any():
        return []
    scanned &= np.isin(log.actions, pending.scans(workspace.catalog.database))
    photos = np.intersect1d(log.photos[scanned], log.photos[~scanned])
    own: Ledger = replace(labels, decisions=log[~scanned]).standing(photos)
    lost = own[~labels.holds(own) & (own.sources != Source.FILE)]
    return [
        PendingChange(
            photo,
            workspace.name(photo),
            labels.vocabulary.path(tag),
            Verdict(1 - verdict),
            labels.vocabulary.is_private(tag),
            tag,
            overruled=Source(source),
        )
        for photo, tag, verdict, source in paced(
            np.c_[lost.photos, lost.tags, lost.values, lost.sources].tolist()
        )
    ]
