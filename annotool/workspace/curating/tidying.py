"""Proposals to tidy the vocabulary, from the concept graph. Any thread may call."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
from scipy import sparse

from annotool.arrays import FloatArray, IntArray, distinct
from annotool.catalog import restructure
from annotool.catalog.edit import Edit
from annotool.catalog.labels import Labels
from annotool.catalog.ledger import Ledger
from annotool.catalog.vocabulary import Tag, TagId, Vocabulary
from annotool.errors import AnnotoolError
from annotool.exchange.spelling import spell_tag
from annotool.terms import Source, Verdict
from annotool.workspace.inspecting import tag_relations
from annotool.workspace.learning.suggestions import Learned
from annotool.workspace.wording import counted
from annotool.workspace.workspace import Workspace

_DISMISSED = "dismissed_tidying"
_MOST_OF_A_KIND = 30
_PHOTOS_PER_TAG = 200
_MOST_PHOTOS = 20_000


class Relation(StrEnum):
    SAME = "merge"
    INSIDE = "nest"
    EXCLUSIVE = "exclude"


@dataclass(frozen=True)
class Tidying:
    """A change to the vocabulary. The first of two tags goes into, or inside, the second."""

    relation: Relation
    tags: tuple[TagId, ...]
    reason: str = ""

    def title(self, vocabulary: Vocabulary) -> str:
        *others, last = (f"“{vocabulary[tag].name}”" for tag in self.tags)
        first = ", ".join(others[:3]) + ", …" * (len(others) > 3)
        return {
            Relation.SAME: f"Merge {first} into {last}",
            Relation.INSIDE: f"Put {first} inside {last}",
            Relation.EXCLUSIVE: f"Make {first} and {last} exclude each other",
        }[self.relation]

    def is_possible(self, vocabulary: Vocabulary) -> bool:
        """Whether the tags exist, and the change is neither made already nor a circle."""
        if not all(tag in vocabulary for tag in self.tags):
            return False
        first, last = self.tags[0], self.tags[-1]
        if self.relation is Relation.EXCLUSIVE:
            parents = {vocabulary[tag].parent for tag in self.tags}
            return len(parents) == 1 and bool(vocabulary.groups[first] < 0)
        is_made = self.relation is Relation.INSIDE and last in vocabulary.lineage(first)
        return not is_made and first not in vocabulary.lineage(last)

    def photos(self, labels: Labels) -> list[IntArray]:
        """Return each tag's photos, first those that have none of the other tags."""
        has = labels.verdicts(tags=self.tags).T == Verdict.YES
        shared = has.sum(axis=0) > 1
        return [np.r_[np.flatnonzero(own & ~shared), np.flatnonzero(own & shared)] for own in has]


def propose_tidying(workspace: Workspace, learned: Learned) -> list[Tidying]:
    """Return merges, then nestings, then exclusive groups, each kind with its surest first."""
    labels, weights = workspace.labels, learned.model.concept_graph_.weights
    columns, tags = learned.concepts_in_use(labels)
    if len(tags) < 2:
        return []
    shape = labels.photo_count, len(labels.vocabulary.parents)
    pairs = labels.without_guesses.yeses()
    yes = sparse.csr_array((np.ones(len(pairs[0]), np.float32), pairs), shape)
    yes = sparse.csr_array(yes[:, tags])
    counts = (yes.T @ yes).toarray()
    alike = _likeness(learned, yes, weights[np.ix_(columns, columns)])
    merges = list(_merges(labels.vocabulary, tags, counts, alike))
    proposals = [
        *merges,
        *_nestings(labels.vocabulary, tags, counts, len(distinct(pairs[0]))),
        *_groups(labels.without_guesses, tags, counts, yes, {merge.tags[0] for merge in merges}),
    ]
    dismissed = set(workspace.catalog.settings.get(_DISMISSED, []))
    wanted = [
        each
        for each in proposals
        if each.is_possible(labels.vocabulary) and _key(each, labels.vocabulary) not in dismissed
    ]
    by_kind = ([each for each in wanted if each.relation is kind] for kind in Relation)
    return [each for own in by_kind for each in own[:_MOST_OF_A_KIND]]


def dismiss(workspace: Workspace, tidying: Tidying) -> None:
    """Never propose this again."""
    settings, key = workspace.catalog.settings, _key(tidying, workspace.labels.vocabulary)
    settings.set(_DISMISSED, [*settings.get(_DISMISSED, []), key])


def tidy(workspace: Workspace, tidying: Tidying) -> None:
    """Make the change, as one undo step."""
    _check(workspace.labels.vocabulary, tidying)
    with workspace.catalog.action(tidying.title(workspace.labels.vocabulary)) as edit:
        _apply(edit, tidying)


def conflicts_of_tidying(workspace: Workspace, tidying: Tidying) -> Ledger:
    """Return the decisions that `tidy` would overrule."""
    _check(workspace.labels.vocabulary, tidying)
    return restructure.conflicts(workspace.catalog, lambda edit: _apply(edit, tidying))


def _check(vocabulary: Vocabulary, tidying: Tidying) -> None:
    if not tidying.is_possible(vocabulary):
        raise AnnotoolError("That change no longer fits these tags, as they have changed since.")


def _apply(edit: Edit, tidying: Tidying) -> None:
    first, *_, last = tags = [edit.tags[tag] for tag in tidying.tags]
    if tidying.relation is Relation.SAME:
        restructure.merge(edit, first.id, last.id)
    elif tidying.relation is Relation.INSIDE:
        edit.tags.put(replace(first, parent=last.id))
    else:
        _make_exclusive(edit, tags)


def _make_exclusive(edit: Edit, tags: list[Tag]) -> None:
    vocabulary, parent = edit.before.vocabulary, tags[0].parent
    if parent is None or len(vocabulary.children(parent)) > len(tags):
        # Only a parent can make tags exclusive, so they get a heading of their own.
        name = " or ".join([tag.name for tag in tags[:3]] + ["…"] * (len(tags) > 3))
        parent = edit.tag((*(() if parent is None else vocabulary.path(parent)), name))
        edit.tags.put(replace(edit.tags[parent], category=True))
        for tag in tags:
            edit.tags.put(replace(tag, parent=parent))
    edit.tags.put(replace(edit.tags[parent], exclusive=True))


def _key(tidying: Tidying, vocabulary: Vocabulary) -> str:
    return ";".join(
        [tidying.relation, *sorted(spell_tag(vocabulary.path(t)) for t in tidying.tags)]
    )


def _likeness(learned: Learned, yes: sparse.csr_array, weights: FloatArray) -> FloatArray:
    """Compare the tags on a sample that has enough photos of each."""
    yes, random = yes[: learned.photo_count], np.random.default_rng(0)
    wanted = min(_PHOTOS_PER_TAG, _MOST_PHOTOS / yes.shape[1] * 4)
    chances = yes.multiply(wanted / np.maximum(yes.sum(axis=0), 1)).max(axis=1).toarray().ravel()
    photos = np.flatnonzero(random.random(len(chances)) < chances)
    photos = np.sort(random.permutation(photos)[:_MOST_PHOTOS])
    return tag_relations.likeness(yes[photos], learned.features(photos), weights)


def _ranked(scores: FloatArray) -> list[list[int]]:
    pairs = np.argwhere(scores)
    best: list[list[int]] = pairs[np.argsort(-scores[*pairs.T], kind="stable")][:2_000].tolist()
    return best


def _merges(
    vocabulary: Vocabulary, tags: IntArray, counts: FloatArray, alike: FloatArray
) -> Iterator[Tidying]:
    taken: set[int] = set()
    for pair in _ranked(tag_relations.synonym_scores(counts, alike)):
        rare, common = sorted(pair, key=lambda column: counts[column, column])
        old, new = int(tags[rare]), int(tags[common])
        is_kin = old in vocabulary.lineage(new) or new in vocabulary.lineage(old)
        is_told_apart = vocabulary.groups[old] == vocabulary.groups[new] >= 0
        if not (is_kin or is_told_apart or taken.intersection(pair)):
            taken.update(pair)
            both = int(counts[rare, common])
            reason = (
                f"They come together on {both:,} of {int(counts[common, common]):,} photos."
                if both > counts[rare, rare] / 2
                else f"Their {int(counts[rare, rare]):,} and {int(counts[common, common]):,} "
                f"photos look alike, and {f'only {both:,}' if both else 'none'} got both."
            )
            yield Tidying(Relation.SAME, (old, new), reason)


def _nestings(
    vocabulary: Vocabulary, tags: IntArray, counts: FloatArray, tagged: int
) -> Iterator[Tidying]:
    placed: set[int] = set()
    for narrow, broad in _ranked(tag_relations.nesting_scores(counts, tagged)):
        child, parent = int(tags[narrow]), int(tags[broad])
        # A tag may move deeper, but never out of a tag that the curator put it in.
        if narrow not in placed and vocabulary[child].parent in (
            None,
            *vocabulary.lineage(parent)[:-1],
        ):
            placed.add(narrow)
            reason = (
                f"{int(counts[narrow, broad]):,} of its "
                f"{counted(int(counts[narrow, narrow]), 'photo')} have both tags."
            )
            yield Tidying(Relation.INSIDE, (child, parent), reason)


def _groups(
    labels: Labels,
    tags: IntArray,
    counts: FloatArray,
    yes: sparse.csr_array,
    merging: set[TagId],
) -> Iterator[Tidying]:
    """Propose siblings that never meet, if they cover most of the photos that any sibling has."""
    parents = labels.vocabulary.parents[tags]
    free = (labels.vocabulary.groups[tags] < 0) & ~np.isin(tags, list(merging))
    for parent in np.unique(parents[free]).tolist():
        siblings = np.flatnonzero(free & (parents == parent))
        tagged = int(np.count_nonzero(yes[:, siblings].sum(axis=1)))
        group = tag_relations.rivals(counts, tagged, siblings)
        covered = int(counts[group, group].sum())
        is_wide = len(group) > 1 and covered >= 0.75 * tagged
        if is_wide and _could_have_two(labels, tags[group]) >= covered / 2:
            reason = f"{counted(covered, 'photo')} have one of them, and none has two."
            yield Tidying(Relation.EXCLUSIVE, tuple(tags[group].tolist()), reason)


def _could_have_two(labels: Labels, tags: IntArray) -> int:
    """Count the photos with one of these tags on which a second would have been noticed.

    A review asks about one tag only, so its yes counts only beside a no to another of them.
    """
    standing = labels.standing(tags=tags)
    within = np.concatenate([labels.vocabulary.subtree(tag) for tag in tags.tolist()])
    yeses = standing[np.isin(standing.tags, within) & (standing.values == Verdict.YES)]
    given = distinct(yeses.photos[yeses.sources != Source.REVIEWED])
    reviewed = np.setdiff1d(yeses.photos, given)
    return len(given) + int((labels.verdicts(reviewed, tags) == Verdict.NO).any(axis=1).sum())
