"""Changes to the vocabulary that reach the decisions: merging, and finding conflicts."""

from collections.abc import Callable
from dataclasses import replace
from uuid import uuid4

import numpy as np

from annotool.catalog import rules
from annotool.catalog.catalog import Catalog
from annotool.catalog.edit import Edit
from annotool.catalog.ledger import Ledger, pair_keys
from annotool.catalog.vocabulary import TagId
from annotool.errors import AnnotoolError
from annotool.terms import Verdict


def merge(edit: Edit, tag: TagId, into: TagId) -> None:
    """Fold a tag into another, whose synonym it becomes. On each photo the newer verdict wins.

    Its children move over, and merge with any of the same name.
    """
    before = edit.before
    if tag in before.vocabulary.lineage(edit.tags[into].id):
        raise AnnotoolError(
            f"“{edit.tags[tag].name}” cannot be merged into itself or a tag below it."
        )
    old = edit.tags[tag]
    # The name is given up first, as a child that moves up to `into` may bear it too.
    edit.tags.put(replace(old, name=uuid4().hex))
    for child in edit.tags.vocabulary.children(tag):
        twin = edit.tags.named(into, edit.tags[child].name)
        if twin is None:
            edit.tags.put(replace(edit.tags[child], parent=into))
        else:
            merge(edit, child, twin)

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
            taught=new.taught or old.taught,
            private=new.private or before.vocabulary.is_private(tag),
        )
    )


def conflicts(catalog: Catalog, change: Callable[[Edit], object]) -> Ledger:
    """Return the decisions that a change would overrule, by the tags' ids before it."""
    with catalog.rehearsal() as edit:
        change(edit)
        before, after = edit.before, edit.result()
    successor = np.arange(len(before.vocabulary.parents))
    for tag, into in edit.merged_tags.items():
        successor[tag] = into
    old = before.standing()
    old = old[np.isin(successor[old.tags], after.vocabulary.ids)]
    return old[after.is_yes(old.photos, successor[old.tags]) != (old.values == Verdict.YES)]
