"""Changes to the vocabulary that reach the decisions: merging, and finding conflicts."""

from dataclasses import dataclass, replace
from uuid import uuid4

import numpy as np

from annotool.arrays import IntArray
from annotool.catalog import rules
from annotool.catalog.edit import Edit
from annotool.catalog.labels import Labels
from annotool.catalog.ledger import pair_keys
from annotool.catalog.vocabulary import TagId
from annotool.errors import AnnotoolError
from annotool.terms import Verdict


@dataclass(frozen=True, eq=False)
class Conflicts:
    """The explicit decisions that a change would overrule, by the tags' ids before it."""

    photos: IntArray
    tags: IntArray
    verdicts: IntArray

    def __len__(self) -> int:
        return len(self.photos)


def merge(edit: Edit, tag: TagId, into: TagId) -> dict[TagId, TagId]:
    """Fold a tag into another, whose synonym it becomes. On each photo the newer verdict wins.

    Its children move over, and merge with any of the same name. Returns where each tag went.
    """
    before = edit.before
    if tag in before.vocabulary.lineage(edit.tags[into].id):
        raise AnnotoolError(
            f"“{edit.tags[tag].name}” cannot be merged into itself or a tag below it."
        )
    old, merged = edit.tags[tag], {tag: into}
    # The name is given up first, as a child that moves up to `into` may bear it too.
    edit.tags.put(replace(old, name=uuid4().hex))
    for child in edit.tags.vocabulary.children(tag):
        twin = edit.tags.named(into, edit.tags[child].name)
        if twin is None:
            edit.tags.put(replace(edit.tags[child], parent=into))
        else:
            merged |= merge(edit, child, twin)

    standing = before.standing(tags=[tag, into])
    own = standing[standing.tags == tag]
    rival = standing.find(pair_keys(own.photos, np.full(len(own), into)))
    own = own[(rival < 0) | (standing.actions[rival] < own.actions)]
    # Said again by this action, an older verdict would overrule a newer one above or below `into`.
    moved = replace(own, keys=pair_keys(own.photos, np.full(len(own), into)))
    vocabulary = edit.tags.vocabulary
    others = standing[np.isin(standing.tags, vocabulary.ids) & (standing.tags != tag)]
    both = others.joined(moved).in_force()
    own = own[~rules.overruled(both, vocabulary)[both.find(moved.keys)]]
    edit.decide(own.photos, into, own.values, own.sources)
    for box in before.box_log.in_force(tags=tag):
        edit.draw(box._replace(tag=into))
    covering = [scope for scope, tags in before.scopes.items() if tag in tags]
    edit.mark_done(np.flatnonzero(np.isin(before.done_scopes, covering)), into)

    new = edit.tags[into]
    edit.tags.delete(tag)
    edit.merged_tags[tag] = into
    edit.tags.put(
        replace(
            new,
            synonyms=(*new.synonyms, old.name, *old.synonyms),
            description=new.description or old.description,
            private=new.private or before.vocabulary.is_private(tag),
        )
    )
    return merged


def conflicts(before: Labels, after: Labels, merged: dict[TagId, TagId] | None = None) -> Conflicts:
    """Return the decisions that hold `before` and are contradicted `after`."""
    successor = np.arange(len(before.vocabulary.parents))
    for tag, into in (merged or {}).items():
        successor[tag] = into
    old = before.standing()
    old = old[np.isin(successor[old.tags], after.vocabulary.ids)]
    keys = pair_keys(old.photos, successor[old.tags])
    is_yes = np.isin(keys, pair_keys(*after.yeses()))
    lost = old[is_yes != (old.values == Verdict.YES)]
    return Conflicts(lost.photos, lost.tags, lost.values)
