"""Letting the tags of a missing photo follow its picture to another file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import PurePosixPath

import numpy as np

from annotool.arrays import BoolArray, IntArray
from annotool.catalog.edit import Edit
from annotool.catalog.labels import Labels
from annotool.catalog.ledger import Ledger, pair_keys
from annotool.catalog.photos import PhotoId, Photos
from annotool.catalog.rules import contradicts
from annotool.catalog.succession import Succession
from annotool.features.basic import basic_cache, split_views
from annotool.media.likeness import is_copy, is_edit
from annotool.media.thumbnails import Thumbnails
from annotool.pacing import paced
from annotool.progress import Report
from annotool.terms import Source, Verdict
from annotool.workspace.indexing.matching import stem_of
from annotool.workspace.wording import counted, listed
from annotool.workspace.workspace import Workspace

STAGE = "Looking for missing pictures"

# Distances between colour moments, within which thumbnails are worth comparing.
_COPY_RADIUS = 0.7
_EDIT_RADIUS = 2.0
_CANDIDATES = 3
_PAIRS_PER_STEP = 10_000


@dataclass(frozen=True)
class Question:
    """Whether a file shows the picture of a missing photo that has decisions."""

    missing: PhotoId
    candidate: PhotoId
    missing_file: str
    file: str

    def __str__(self) -> str:
        if self.file == self.missing_file:
            return f"{self.file} was replaced: is it an edit of the picture that was there?"
        return f"{self.file}: is it the missing {self.missing_file}?"


class _Likeness(Enum):
    SAME = "same"
    DOUBTFUL = "doubtful"


def follow_pictures(workspace: Workspace, first_new: PhotoId, report: Report) -> list[str]:
    """Join each missing photo with a present file of its picture, or note a question.

    first_new: the first photo that this scan found. Returns what to tell the curator.
    """
    succession = Succession(workspace.catalog.database)
    notes = _revive(workspace, succession)
    photos, labels = workspace.catalog.snapshot
    sought = succession.sought(len(photos))
    if len(back := np.flatnonzero(~photos.missing & (sought > 0))):
        succession.set_sought(back, 0)
    lost = photos.missing & ~photos.retired
    if not lost.any():
        return notes
    pairs = _exact_copies(photos, labels, lost)
    unsure: list[tuple[PhotoId, PhotoId]] = []
    lost[[missing for missing, _ in pairs]] = False
    unsought = np.flatnonzero(lost & labels.worked_on & (sought < len(photos)))
    claimed: dict[PhotoId, str] = {}
    for missing, candidate, likeness in _Search(workspace, first_new).run(unsought, sought, report):
        picture = photos.fingerprints[missing]
        is_sure = likeness is _Likeness.SAME and claimed.setdefault(candidate, picture) == picture
        (pairs if is_sure else unsure).append((missing, candidate))

    followed: list[str] = []
    while pairs:
        step, pairs = _next_step(pairs)
        report(STAGE, len(followed), len(followed) + len(step) + len(pairs))
        before = workspace.photos
        joined, disputed = _join(workspace, succession, step)
        unsure += disputed
        followed += [
            f"{before.paths[missing]} → {before.paths[candidate]}"
            for missing, candidate, _ in joined
            if labels.worked_on[missing]
        ]
        survivors = {candidate: survivor for _, candidate, survivor in joined}
        pairs, unsure = ([(m, survivors.get(c, c)) for m, c in rest] for rest in (pairs, unsure))
    if unsure:
        succession.ask(unsure)
    if len(unsought):
        succession.set_sought(unsought[workspace.photos.missing[unsought]], len(photos))
    return notes + listed(followed, "photo", "kept the tags in another file of the same picture")


def open_questions(workspace: Workspace) -> list[Question]:
    """Return the questions about the folder's files that still matter, in order of path."""
    photos, labels = workspace.catalog.snapshot
    if not photos.missing.any():
        return []
    present = workspace.present(photos)
    found = [
        Question(missing, candidate, workspace.name(missing), workspace.name(candidate))
        for missing, candidate in Succession(workspace.catalog.database).questions()
        if max(missing, candidate) < len(photos)
        if photos.missing[missing] and present[candidate] and labels.worked_on[missing]
    ]
    return sorted(found, key=lambda question: question.file)


def answer_questions(workspace: Workspace, questions: Sequence[Question], same: bool) -> None:
    """Move the missing photos' decisions to the files, as one undo step, or ask no more."""
    pairs = [(question.missing, question.candidate) for question in questions]
    if not same:
        Succession(workspace.catalog.database).deny(pairs)
    elif pairs:
        title = f"Move the tags of {counted(len(pairs), 'missing photo')}"
        with workspace.catalog.action(title) as edit:
            _Transfer(edit, *np.array(pairs).T).move()


def _exact_copies(photos: Photos, labels: Labels, lost: BoolArray) -> list[tuple[PhotoId, PhotoId]]:
    """Pair lost photos with copies: one of the same name first, then one that has no decisions."""
    copies: dict[str, list[PhotoId]] = {picture: [] for picture in photos.fingerprints[lost]}
    for photo in paced(np.flatnonzero(~photos.missing).tolist()):
        if photos.fingerprints[photo] in copies:
            copies[photos.fingerprints[photo]].append(photo)
    pairs, taken = [], labels.worked_on.copy()
    for missing in paced(np.flatnonzero(lost).tolist()):
        if found := copies[photos.fingerprints[missing]]:
            name = photos.paths[missing].rpartition("/")[2]
            ranks = [(photos.paths[p].rpartition("/")[2] != name, taken[p], p) for p in found]
            pairs.append((missing, min(ranks)[-1]))
            taken[pairs[-1][1]] = True
    return pairs


class _Search:
    """Looks for resized, converted and edited versions of missing photos."""

    def __init__(self, workspace: Workspace, first_new: PhotoId) -> None:
        self._photos = workspace.photos
        self._cache = workspace.cache
        self._files = workspace.catalog.files
        self._thumbnails = Thumbnails(workspace.cache)
        self._first_new = first_new

    def run(
        self, lost: IntArray, sought: IntArray, report: Report
    ) -> Iterator[tuple[PhotoId, PhotoId, _Likeness]]:
        """Yield the best candidate of each lost photo, among those that came since `sought`."""
        if not len(lost):
            return
        photos = self._photos
        present = np.flatnonzero(~photos.missing)
        present = present[present >= sought[lost].min()]
        namesakes = defaultdict(list)
        for photo in paced(present.tolist()):
            namesakes[self._stem(photo)].append(photo)
        for done, (missing, near) in enumerate(self._nearest(lost, present)):
            report(STAGE, done, len(lost))
            named = [p for p in namesakes[self._stem(missing)] if self._is_version(missing, p)]
            judged = [
                (missing, candidate, likeness)
                for candidate in dict.fromkeys(named + near)
                if candidate >= sought[missing]
                if (likeness := self._judge(missing, candidate, candidate in named))
            ]
            if judged:
                yield min(judged, key=lambda item: item[2] is not _Likeness.SAME)

    def _nearest(self, lost: IntArray, present: IntArray) -> Iterator[tuple[PhotoId, list[int]]]:
        import faiss

        keys = [self._photos.keys[photo] for photo in np.r_[lost, present].tolist()]
        moments = split_views(basic_cache(self._cache).rows(keys))["colour moments"]
        own = np.nan_to_num(moments[: len(lost)], nan=1e3)
        others = np.nan_to_num(moments[len(lost) :], nan=-1e3)
        squares, places = faiss.knn(own, others, _CANDIDATES)
        radii = np.append(np.where(present >= self._first_new, _EDIT_RADIUS, _COPY_RADIUS), 0)
        for missing, found, near in zip(
            lost.tolist(), places, squares < radii[places] ** 2, strict=True
        ):
            yield missing, present[found[near]].tolist()

    def _stem(self, photo: PhotoId) -> str:
        return stem_of(self._photos.paths[photo].rpartition("/")[2])

    def _is_version(self, missing: PhotoId, namesake: PhotoId) -> bool:
        """Tell whether a namesake is in the same folder or was taken at the same time."""
        paths, taken = self._photos.paths, self._photos.taken
        folders = {paths[photo].rpartition("/")[0] for photo in (missing, namesake)}
        return len(folders) == 1 or bool(taken[missing] == taken[namesake])

    def _judge(self, missing: PhotoId, candidate: PhotoId, is_named: bool) -> _Likeness | None:
        photos = self._photos
        is_other_time = bool(abs(photos.taken[missing] - photos.taken[candidate]) > 0)
        old, new = (self._thumbnails.load(photos.key(photo)) for photo in (missing, candidate))
        if old and new:
            # Two files of one kind and size that lay side by side may be frames of a burst.
            is_apart = candidate >= self._first_new or is_named or self._differ(missing, candidate)
            if is_copy(old, new):
                return _Likeness.SAME if is_apart and not is_other_time else _Likeness.DOUBTFUL
            if is_apart and is_edit(old, new):
                return _Likeness.SAME if is_named and not is_other_time else _Likeness.DOUBTFUL
        is_replaced = photos.paths[missing] == photos.paths[candidate]
        is_unseen = is_named and not (old and new)
        return _Likeness.DOUBTFUL if (is_replaced or is_unseen) and not is_other_time else None

    def _differ(self, *photos: PhotoId) -> bool:
        """Tell whether two photos have no file of the same format and size."""
        one, other = (
            {
                (PurePosixPath(f.path).suffix.lower(), f.width, f.height)
                for f in self._files.of_photo(p)
            }
            for p in photos
        )
        return one.isdisjoint(other)


def _next_step(
    pairs: list[tuple[PhotoId, PhotoId]],
) -> tuple[list[tuple[PhotoId, PhotoId]], list[tuple[PhotoId, PhotoId]]]:
    """Return some pairs in which no photo comes twice, and the rest."""
    step: dict[PhotoId, PhotoId] = {}
    rest = []
    for missing, candidate in pairs:
        if candidate in step or len(step) == _PAIRS_PER_STEP:
            rest.append((missing, candidate))
        else:
            step[candidate] = missing
    return [(missing, candidate) for candidate, missing in step.items()], rest


def _join(
    workspace: Workspace, succession: Succession, pairs: list[tuple[PhotoId, PhotoId]]
) -> tuple[list[tuple[PhotoId, PhotoId, PhotoId]], list[tuple[PhotoId, PhotoId]]]:
    """Make each pair one photo. Return them with the survivor, and those whose decisions clash.

    The photo that the curator worked on survives, with its history, and gets the present file.
    """
    catalog = workspace.catalog
    missing, present = np.array(pairs).T
    title = "Follow pictures to other files"
    with catalog.rewriting(), catalog.action(title, undoable=False) as edit:
        by_hand = np.zeros(edit.before.photo_count, bool)
        by_hand[_curators(edit.before.standing(np.r_[missing, present])).photos] = True
        survives = np.where(
            by_hand[missing] == by_hand[present], missing < present, by_hand[missing]
        )
        survivors, others = np.where(survives, [missing, present], [present, missing])
        agree = ~_Transfer(edit, others, survivors).disputed()
        _Transfer(edit, others[agree], survivors[agree]).move()
        for other, survivor, swap in np.c_[others, survivors, survives][agree].tolist():
            if swap:
                succession.exchange_files(other, survivor)
            succession.set_heir(other, survivor)
    return np.c_[missing, present, survivors][agree].tolist(), np.c_[missing, present][
        ~agree
    ].tolist()


def _revive(workspace: Workspace, succession: Succession) -> list[str]:
    """A file that comes back after its tags went to another gets them too."""
    photos = workspace.photos
    back = np.flatnonzero(photos.retired & ~photos.missing)
    if not len(back):
        return []
    catalog, title = workspace.catalog, "Tag files that came back"
    with catalog.rewriting(), catalog.action(title, undoable=False) as edit:
        for photo in back.tolist():
            succession.set_heir(photo, None)
        _Transfer(edit, photos.heirs[back], back).copy()
    tagged = photos.paths[back[workspace.labels.worked_on[back]]].tolist()
    return listed(tagged, "file", "came back, with the tags that the picture has now")


class _Transfer:
    """The decisions and done marks of some photos, as they would stand on as many others."""

    def __init__(self, edit: Edit, origins: IntArray, targets: IntArray) -> None:
        self._edit, self._origins, self._targets = edit, origins, targets
        standing = edit.before.standing(origins)
        starts, ends = (
            np.searchsorted(standing.photos, origins, side) for side in ("left", "right")
        )
        self._pairs = np.repeat(np.arange(len(origins)), ends - starts)
        rows = standing[np.concatenate([np.empty(0, int), *map(np.arange, starts, ends)])]
        self._rows = replace(rows, keys=pair_keys(targets[self._pairs], rows.tags))
        self._is_own = np.isin(rows.keys, _curators(standing).keys)
        self._there = edit.before.standing(targets)

    def disputed(self) -> BoolArray:
        """Mark the pairs of photos on which the curator decided differently."""
        clashing = self._is_own & self._contradicts(_curators(self._there))
        return np.bincount(self._pairs[clashing], minlength=len(self._origins)) > 0

    def copy(self) -> None:
        """What the curator decided on the target stands, and only they overrule the rest."""
        edit, there = self._edit, self._there
        own = _curators(there)
        is_news = np.where(
            self._is_own,
            ~self._contradicts(own) & (own.find(self._rows.keys) < 0),
            ~self._contradicts(there) & (there.find(self._rows.keys) < 0),
        )
        rows = self._rows[is_news]
        edit.decide(rows.photos, rows.tags, rows.values, rows.sources)
        targets = defaultdict(list)
        for origin, target in zip(self._origins.tolist(), self._targets.tolist(), strict=True):
            targets[origin].append(target)
        for box in edit.before.box_log.in_force():
            for target in targets.get(box.photo, ()):
                edit.draw(box._replace(photo=target))
        scopes = edit.before.done_scopes[self._origins]
        for scope in np.unique(scopes[scopes >= 0]).tolist():
            edit.mark_done(self._targets[scopes == scope], list(edit.before.scopes[scope]))

    def move(self) -> None:
        self.copy()
        # Overruled decisions go too, as they would count again once the newer ones are gone.
        left = self._edit.before.decisions.of_photos(self._origins).in_force()
        left = left[np.isin(left.tags, self._edit.before.vocabulary.ids)]
        self._edit.decide(left.photos, left.tags, Verdict.UNKNOWN, left.sources)
        self._edit.unmark_done(self._origins)

    def _contradicts(self, decisions: Ledger) -> BoolArray:
        rows = self._rows[np.unique(self._rows.keys, return_index=True)[1]]
        return contradicts(decisions, rows, self._edit.before.vocabulary)[
            rows.find(self._rows.keys)
        ]


def _curators(decisions: Ledger) -> Ledger:
    return decisions[decisions.sources != Source.FILE]
