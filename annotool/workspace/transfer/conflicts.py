"""Keeping what comes from outside from reversing the curator's own decisions."""

from dataclasses import dataclass, replace

import numpy as np

from annotool.arrays import BoolArray
from annotool.catalog import rules
from annotool.catalog.edit import Edit
from annotool.catalog.ledger import Ledger
from annotool.exchange.spelling import spell_tag
from annotool.terms import Source, TagPath, Verdict


@dataclass(frozen=True)
class Conflict:
    """A verdict from outside that cannot hold together with a decision made here."""

    file: str
    tag: TagPath
    verdict: Verdict

    def __str__(self) -> str:
        return f"{self.file}: {self.verdict.name.lower()} to {spell_tag(self.tag)}"


def own_decisions(standing: Ledger) -> Ledger:
    """Return the decisions that the curator made by hand, as opposed to imports and guesses."""
    return standing[np.isin(standing.sources, (Source.TYPED, Source.REVIEWED))]


def contradicts_curator(edit: Edit, incoming: Ledger) -> BoolArray:
    """Mark the incoming decisions, one to a pair, that would reverse one of the curator's own.

    That includes a yes below a tag that they rejected, a no above one that they gave, and a rival
    in an exclusive group.
    """
    own = own_decisions(edit.before.standing(incoming.photos))
    if not len(own):
        return np.zeros(len(incoming), bool)
    # Were the curator's decisions the newer, the label rules would overrule just these.
    both = _as_action(incoming, 0).joined(_as_action(own, 1)).in_force()
    place = both.find(incoming.keys)
    overruled = rules.overruled(both, edit.tags.vocabulary)
    reversing: BoolArray = (both.values[place] != incoming.values) | overruled[place]
    return reversing


def _as_action(decisions: Ledger, action: int) -> Ledger:
    return replace(decisions, actions=np.full(len(decisions), action, np.int32))
