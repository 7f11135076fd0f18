"""What is known of every (photo, tag) pair at one moment."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from annotool.arrays import BoolArray, IntArray, distinct
from annotool.catalog import rules
from annotool.catalog.boxes import BoxLog, TaggedBox
from annotool.catalog.ledger import CLEARED, EMPTY_LEDGER, Ledger, pair_keys
from annotool.catalog.shown_pages import ShownPage
from annotool.catalog.tag_set import TagSet
from annotool.catalog.vocabulary import TagId, Vocabulary
from annotool.terms import Box, Source, Verdict

NO_SOURCE = -1


def as_ids(ids: ArrayLike) -> IntArray:
    """Return one id or many as a flat array."""
    return np.asarray(ids, dtype=np.int64).ravel()


def by_pair(
    matrix_of: Callable[[IntArray, IntArray], IntArray], photos: IntArray, tags: IntArray
) -> IntArray:
    """Return the entry for each (photo, tag) pair of a matrix such as `Labels.verdicts`."""
    (photos, rows), (tags, columns) = (
        np.unique(ids, return_inverse=True) for ids in (photos, tags)
    )
    return matrix_of(photos, tags)[rows, columns]


@dataclass(frozen=True, eq=False)
class Labels:
    """An unchanging snapshot, safe to read from any thread. Implied verdicts are derived on asking.

    Wherever `photos` or `tags` may be left out, they default to all photos by id and to all tags
    in the vocabulary's order.
    """

    photo_count: int = 0
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    decisions: Ledger = EMPTY_LEDGER
    done_marks: Ledger = EMPTY_LEDGER
    scopes: Mapping[int, TagSet] = field(default_factory=dict)
    box_log: BoxLog = field(default_factory=BoxLog)
    pages: tuple[ShownPage, ...] = ()
    focus: tuple[TagId, ...] = ()
    """The tags that the curator has turned to, which the models would leave out. Not stored."""

    def verdicts(self, photos: ArrayLike | None = None, tags: ArrayLike | None = None) -> IntArray:
        """Return the `Verdict` of each pair, implied ones included: int8, shape (photos, tags)."""
        wanted_tags = self.vocabulary.ids if tags is None else as_ids(tags)
        if photos is not None or len(wanted_tags) != 1:
            return self._derived(photos, tags, wanted_tags)
        # After a decision, the window and the model ask for that one tag several times over.
        tag, column = self._last_column[0]
        if tag != wanted_tags[0]:
            column = self._derived(None, tags, wanted_tags)
            self._last_column[0] = wanted_tags[0], column
        return column.copy()

    def _derived(
        self, photos: ArrayLike | None, tags: ArrayLike | None, wanted_tags: IntArray
    ) -> IntArray:
        needed_tags = np.unique(rules.with_ancestors(wanted_tags, self.vocabulary)[0])
        standing = self.standing(photos, tags)
        marks = self._marks(photos)
        known = distinct(standing.photos, marks.photos)
        derived = rules.derive(standing, self.vocabulary, known, needed_tags)
        derived = derived[np.searchsorted(needed_tags, wanted_tags)]

        used, scope_of_mark = np.unique(marks.values, return_inverse=True)
        covered = np.zeros((len(wanted_tags), len(used) + 1), dtype=bool)
        for column, scope in enumerate(used):
            covered[:, column] = self.scopes[scope].covers(wanted_tags)
        scope_of_photo = np.full(len(known), len(used))
        scope_of_photo[np.searchsorted(known, marks.photos)] = scope_of_mark
        derived[covered[:, scope_of_photo] & (derived == Verdict.UNKNOWN)] = Verdict.NO
        return self._spread(derived, known, photos, Verdict.UNKNOWN).T

    def column(self, tag: TagId) -> IntArray:
        """Return the tag's verdict for every photo."""
        return self.verdicts(tags=tag)[:, 0]

    def confirmed(self, photos: ArrayLike | None = None, tags: ArrayLike | None = None) -> IntArray:
        """Return `verdicts`, with all that rests on accepts by threshold left unknown.

        These alone may train, calibrate or measure a model.
        """
        verdicts = self.verdicts(photos, tags)
        if len(self.guesses()):
            verdicts[verdicts != self.without_guesses.verdicts(photos, tags)] = Verdict.UNKNOWN
        return verdicts

    def sources(self, photos: ArrayLike | None = None, tags: ArrayLike | None = None) -> IntArray:
        """Return the `Source` of each explicit verdict, or `NO_SOURCE`: shape (photos, tags)."""
        wanted_tags = self.vocabulary.ids if tags is None else as_ids(tags)
        standing = self.standing(photos, tags)
        standing = standing[np.isin(standing.tags, wanted_tags)]
        known, columns = np.unique(standing.photos, return_inverse=True)
        once, rows = np.unique(wanted_tags, return_inverse=True)
        sources = np.full((len(once), len(known)), NO_SOURCE, dtype=np.int8)
        sources[np.searchsorted(once, standing.tags), columns] = standing.sources
        return self._spread(sources[rows], known, photos, NO_SOURCE).T

    def standing(self, photos: ArrayLike | None = None, tags: ArrayLike | None = None) -> Ledger:
        """Return the explicit decisions that hold, on these photos and in these tags' trees."""
        if photos is None and tags is None:
            return self._all_standing
        decisions = self.decisions if photos is None else self.decisions.of_photos(as_ids(photos))
        return self._standing_among(decisions, tags)

    def boxes(self, tag: TagId) -> list[tuple[int, Box]]:
        """Return the photo and the box wherever the tag, or one inside it, was pointed at."""
        found = self.box_log.in_force(tags=self.vocabulary.subtree(tag))
        return [(each.photo, each.box) for each in self._on_yeses(found)]

    def boxes_on(self, photo: int) -> list[TaggedBox]:
        return self._on_yeses(self.box_log.in_force(photos=photo))

    def _on_yeses(self, boxes: list[TaggedBox]) -> list[TaggedBox]:
        if not boxes:
            return boxes
        photos, tags = as_ids([box.photo for box in boxes]), as_ids([box.tag for box in boxes])
        return list(compress(boxes, self.is_yes(photos, tags)))

    def guesses(self) -> Ledger:
        """Return the accepts by threshold that the curator has not confirmed or withdrawn."""
        return self.decisions[self._is_guess]

    def yeses(self, photos: ArrayLike | None = None) -> tuple[IntArray, IntArray]:
        """Return the photo and the tag of each yes, implied ones included, sorted by photo."""
        found, tags = rules.implied_yeses(self.standing(photos), self.vocabulary)
        first = np.unique(pair_keys(found, tags), return_index=True)[1]
        return found[first], tags[first]

    def is_yes(self, photos: IntArray, tags: IntArray) -> BoolArray:
        """Tell for each (photo, tag) pair whether it is among the `yeses`."""
        return np.isin(pair_keys(photos, tags), pair_keys(*self.yeses(photos)))

    def holds(self, decisions: Ledger) -> BoolArray:
        """Mark the decisions whose yes or no is still so."""
        is_yes = self.is_yes(decisions.photos, decisions.tags)
        return np.asarray(is_yes == (decisions.values == Verdict.YES))

    @cached_property
    def yes_counts(self) -> IntArray:
        """How many photos have each tag, by tag id."""
        return np.bincount(self.yeses()[1], minlength=len(self.vocabulary.parents))

    @cached_property
    def done_scopes(self) -> IntArray:
        """Each photo's key into `scopes`, or -1 where it is not done."""
        marks = self._marks(None)
        scopes = np.full(self.photo_count, CLEARED)
        scopes[marks.photos] = marks.values
        return scopes

    @property
    def done(self) -> BoolArray:
        return self.done_scopes > CLEARED

    @cached_property
    def worked_on(self) -> BoolArray:
        """Marks the photos that have a decision or a done mark."""
        return self.done | (np.bincount(self.standing().photos, minlength=self.photo_count) > 0)

    def photos_with(self, verdict: Verdict, source: Source | None = None) -> BoolArray:
        """Mark the photos that have an explicit verdict of this kind for any tag."""
        standing = self.standing()
        matches = standing.values == verdict
        if source is not None:
            matches &= standing.sources == source
        return np.bincount(standing.photos[matches], minlength=self.photo_count) > 0

    @cached_property
    def keyword_lists(self) -> tuple[BoolArray, BoolArray]:
        """Mark the photos with an imported list of keywords, and the tags that such lists use.

        What a list leaves out is weak evidence for no. That is not so for an import that also
        said no, as it spoke pair by pair, nor for a done photo, whose noes are firm.
        """
        imported = self.standing()
        imported = imported[np.isin(imported.sources, (Source.IMPORTED, Source.FILE))]
        by_pair = np.isin(imported.actions, imported.actions[imported.values == Verdict.NO])
        listed = imported[~by_pair & ~self.done[imported.photos]]
        photos, tags = rules.implied_yeses(listed, self.vocabulary)
        return (
            np.bincount(photos, minlength=self.photo_count) > 0,
            np.bincount(tags, minlength=len(self.vocabulary.parents)) > 0,
        )

    def changed_tags(self, earlier: "Labels") -> IntArray:
        """Return the tags that are new, or whose confirmed verdicts or boxes have changed."""
        if self.vocabulary is earlier.vocabulary:
            photos = distinct(
                self.decisions.photos_that_differ(earlier.decisions),
                self.done_marks.photos_that_differ(earlier.done_marks),
            )
        else:
            ledgers = (self.decisions, self.done_marks, earlier.decisions, earlier.done_marks)
            photos = distinct(*(ledger.photos for ledger in ledgers))
        tags = self.vocabulary.ids
        changed = ~np.isin(tags, earlier.vocabulary.ids)
        old = tags[~changed]
        changed[~changed] = (self.confirmed(photos, old) != earlier.confirmed(photos, old)).any(0)
        if self.box_log is earlier.box_log:
            return tags[changed]
        boxed = np.intersect1d(self.box_log.tags_that_differ(earlier.box_log), tags)
        return tags[changed | np.isin(tags, rules.with_ancestors(boxed, self.vocabulary)[0])]

    def _standing_among(self, decisions: Ledger, tags: ArrayLike | None) -> Ledger:
        roots = self.vocabulary.roots
        relevant = roots >= 0 if tags is None else np.isin(roots, roots[as_ids(tags)])
        # Decisions on deleted tags stay in the log, and may have ids past the vocabulary's last.
        decisions = decisions[np.append(relevant, False).take(decisions.tags, mode="clip")]
        decisions = decisions.in_force()
        return decisions[~rules.overruled(decisions, self.vocabulary)]

    def _marks(self, photos: ArrayLike | None) -> Ledger:
        marks = self.done_marks if photos is None else self.done_marks.of_photos(as_ids(photos))
        return marks.in_force()

    def _spread(
        self, values: IntArray, known: IntArray, photos: ArrayLike | None, otherwise: int
    ) -> IntArray:
        """Take columns for the `known` photos to columns for the photos asked for."""
        if photos is None:
            spread = np.full((len(values), self.photo_count), otherwise, dtype=np.int8)
            spread[:, known] = values
            return spread
        wanted = as_ids(photos)
        spread = np.full((len(values), len(wanted)), otherwise, dtype=np.int8)
        found = np.isin(wanted, known)
        spread[:, found] = values[:, np.searchsorted(known, wanted[found])]
        return spread

    @cached_property
    def _last_column(self) -> list[tuple[TagId, IntArray]]:
        return [(-1, np.empty(0, np.int8))]

    @cached_property
    def _all_standing(self) -> Ledger:
        return self._standing_among(self.decisions, None)

    @cached_property
    def _is_guess(self) -> BoolArray:
        log = self.decisions
        by_threshold: BoolArray = (log.sources == Source.THRESHOLD) & (log.values != CLEARED)
        return by_threshold & log.is_latest() if by_threshold.any() else by_threshold

    @cached_property
    def without_guesses(self) -> "Labels":
        """The labels as they would be if the unconfirmed accepts by threshold were withdrawn."""
        values = np.where(self._is_guess, CLEARED, self.decisions.values)
        return replace(self, decisions=replace(self.decisions, values=values))
