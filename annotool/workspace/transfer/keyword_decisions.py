"""Turning what files newly say into decisions, or into pending changes if the curator differs."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotool.arrays import BoolArray, IntArray
from annotool.catalog import rules
from annotool.catalog.edit import Edit
from annotool.catalog.ledger import Ledger, pair_keys
from annotool.catalog.past_names import PastNames
from annotool.catalog.pending import Claim, spelling
from annotool.catalog.vocabulary import TagId
from annotool.exchange.keyword_damage import comma_pieces
from annotool.exchange.keyword_files import Place
from annotool.exchange.keyword_merge import Edits, Event
from annotool.terms import Source, TagPath, Verdict, name_key, path_key
from annotool.workspace.transfer.conflicts import against_done_marks

_NO_TAG = -1


@dataclass(frozen=True)
class ScanContext:
    spellings: Mapping[str, TagId]
    """The tags that keywords meant when they were last seen."""
    branches: Mapping[str, set[TagPath]]
    """The paths that this scan has met, by the key of their last name."""
    is_locked: bool
    """Whether a keyword that is no tag has to wait for the curator."""
    predecessors: Mapping[int, list[int]]
    """The photos whose path a photo has taken."""
    past_names: PastNames


@dataclass(frozen=True)
class Verdicts:
    """The outcome for some files."""

    added: Ledger
    removed: Ledger
    claims: list[Claim]
    tags: dict[TagPath, TagId]
    """The tag that each added keyword means."""


def decide_from_files(edit: Edit, batches: Iterable[Edits], context: ScanContext) -> Verdicts:
    """Record what may be taken up."""
    events: dict[tuple[Event, TagPath], list[tuple[int, int, int]]] = defaultdict(list)
    for batch in batches:
        for key, places in batch.events.items():
            events[key] += places
    return _Decider(edit, events, context).decide()


class _Decider:
    """Its arrays have an entry for each time that a place gained or lost a keyword."""

    def __init__(
        self,
        edit: Edit,
        events: Mapping[tuple[Event, TagPath], list[tuple[int, int, int]]],
        context: ScanContext,
    ) -> None:
        self._edit, self._before, self._context = edit, edit.before, context
        self._keywords = [keyword for _, keyword in events]
        self._places = np.array([p for ps in events.values() for p in ps], int).reshape(-1, 3)
        self._photos = self._places[:, 0]
        self._keyword = np.repeat(np.arange(len(events)), [len(ps) for ps in events.values()])
        self._event = np.array([event.value for event, _ in events], int)[self._keyword]
        self._tags = np.full(len(self._photos), _NO_TAG)
        self._meant: dict[TagPath, TagId] = {}

    def decide(self) -> Verdicts:
        edit = self._edit
        is_deleted = self._find_tags()
        standing = self._before.standing(self._photos)
        yeses = standing[standing.values == Verdict.YES]

        is_added = self._is(Event.ADDED) & (self._tags != _NO_TAG) & ~self._is_inherited()
        added = self._ledger(is_added, Verdict.YES)
        own = standing[standing.sources != Source.FILE]
        clashing = rules.contradicts(own, added, edit.tags.vocabulary) | against_done_marks(
            edit, added
        )
        is_pending = is_added & self._among(added[clashing].keys)
        is_pending |= self._is(Event.ADDED) & ~is_added
        is_pending |= self._is(Event.HIDDEN) & ~is_deleted & ~self._was_decided(self._tags)
        added = added[~clashing]

        is_lost = self._is(Event.REMOVED, Event.DISPUTED) & self._among(yeses.keys)
        # A tag that was renamed, or that a child of it still implies, has not been removed.
        is_lost &= ~self._implied(yeses[~np.isin(yeses.keys, self._keys[is_lost])].joined(added))
        is_doubted = self._among(own.keys) | self._among(self._keys[self._is(Event.DISPUTED)])
        is_pending |= is_lost & is_doubted
        is_lost &= ~is_doubted & ~self._implied(yeses[np.isin(yeses.keys, self._keys[is_pending])])

        news = added[yeses.find(added.keys) < 0]
        for decisions in (news, self._ledger(is_lost, Verdict.NO)):
            edit.decide(decisions.photos, decisions.tags, decisions.values, Source.FILE)
        # Besides the lost ones, a new yes may overrule its rival in an exclusive group.
        removed = yeses[~edit.result().holds(yeses)]
        return Verdicts(news, removed, self._claims(is_pending), self._meant)

    def _is_inherited(self) -> BoolArray:
        """A program that knows photos by path gives a new picture's sidecar the old one's tags."""
        predecessors, inherited = self._context.predecessors, np.zeros(len(self._tags), bool)
        in_sidecar = self._places[:, 2] != Place.EMBEDDED
        for row in np.flatnonzero(in_sidecar & np.isin(self._photos, list(predecessors))):
            keys = pair_keys(np.array(predecessors[self._photos[row]]), self._tags[row])
            inherited[row] = (self._before.decisions.find(keys) >= 0).any()
        return inherited

    def _find_tags(self) -> BoolArray:
        """Find or make each keyword's tag. Mark the keywords whose tag the curator deleted."""
        vocabulary = self._before.vocabulary
        is_deleted = np.zeros(len(self._tags), bool)
        starts = np.searchsorted(self._keyword, np.arange(len(self._keywords) + 1))
        for number, keyword in enumerate(self._keywords):
            rows = np.arange(starts[number], starts[number + 1])
            is_added = self._event[rows[0]] == Event.ADDED.value
            tag, earlier = vocabulary.find(keyword), self._context.spellings.get(spelling(keyword))
            if tag is None and earlier in vocabulary:
                tag = earlier
            if tag is None:
                if earlier is not None:
                    is_deleted[rows] = self._was_decided(np.array(earlier), rows)
                # Another copy may have written the file, and renamed or deleted the tag since.
                for old in self._context.past_names.find(keyword) if is_added else ():
                    had = rows[self._was_decided(np.array(old), rows)]
                    if old in vocabulary:
                        self._tags[had] = old
                    else:
                        is_deleted[had] = True
                for whole in self._cut_tags.get(path_key(keyword), ()):
                    self._tags[rows[self._was_decided(np.array(whole), rows)]] = whole
                rows = rows[~is_deleted[rows] & (self._tags[rows] == _NO_TAG)]
                tag = self._new_tag(keyword, rows) if is_added and len(rows) else None
            # A private tag is absent from files by our own doing.
            if tag is not None and (is_added or not vocabulary.is_private(tag)):
                self._tags[rows] = tag
                if is_added:
                    self._meant[keyword] = tag
            elif tag is not None:
                is_deleted[rows] = True
        return is_deleted

    def _new_tag(self, keyword: TagPath, rows: IntArray) -> TagId | None:
        """A plain word joins the one path that ends in it, unless one file has both."""
        if self._context.is_locked:
            return None
        branches = self._context.branches.get(name_key(keyword[0]), ()) if len(keyword) == 1 else ()
        if not branches:
            return self._edit.tag(keyword)
        numbers = [number for number, other in enumerate(self._keywords) if other in branches]
        has_both = np.isin(self._places[rows, 1], self._places[np.isin(self._keyword, numbers), 1])
        if has_both.any() or len(set(map(path_key, branches))) > 1:
            return self._edit.tags.place(keyword)
        return self._edit.tag(min(branches))

    @cached_property
    def _cut_tags(self) -> dict[TagPath, list[TagId]]:
        """The tags with a comma, by each piece that darktable cuts them into."""
        vocabulary, wholes = self._before.vocabulary, defaultdict(list)
        for cut in (tag.id for tag in vocabulary.values() if "," in tag.name):
            for tag in vocabulary.subtree(cut):
                for piece in comma_pieces(vocabulary.path(tag)):
                    wholes[path_key(piece)].append(tag)
        return wholes

    @cached_property
    def _keys(self) -> IntArray:
        return pair_keys(self._photos, self._tags)

    def _is(self, *events: Event) -> BoolArray:
        return np.isin(self._event, [event.value for event in events])

    def _among(self, keys: IntArray) -> BoolArray:
        return np.isin(self._keys, keys)

    def _implied(self, yeses: Ledger) -> BoolArray:
        return self._among(pair_keys(*rules.implied_yeses(yeses, self._edit.tags.vocabulary)))

    def _was_decided(self, tags: IntArray, rows: IntArray | slice = slice(None)) -> BoolArray:
        return self._before.decisions.find(pair_keys(self._photos[rows], tags)) >= 0

    def _ledger(self, chosen: BoolArray, verdict: Verdict) -> Ledger:
        photos, tags = self._photos[chosen], self._tags[chosen]
        return Ledger.of(photos, tags, verdict, Source.FILE, 0).in_force()

    def _claims(self, chosen: BoolArray) -> list[Claim]:
        says = self._is(Event.ADDED, Event.HIDDEN)
        rows = np.c_[self._places, self._keyword, self._tags, says][chosen].tolist()
        return [
            Claim(photo, file, place, self._keywords[word], None if tag < 0 else tag, Verdict(yes))
            for photo, file, place, word, tag, yes in rows
        ]
