"""Keeping what comes from outside from reversing the curator's own decisions."""

from dataclasses import dataclass, replace

import numpy as np

from annotool.arrays import BoolArray
from annotool.catalog import rules
from annotool.catalog.edit import Edit
from annotool.catalog.labels import by_pair
from annotool.catalog.ledger import EMPTY_LEDGER, Ledger
from annotool.catalog.vocabulary import Vocabulary
from annotool.exchange.spelling import spell_tag
from annotool.terms import Source, TagPath, Verdict
from annotool.workspace.privacy import A_PRIVATE_TAG
from annotool.workspace.workspace import Workspace

ON_DONE_PHOTOS = "added to photos that were marked done"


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
    """Mark the imported decisions that would reverse one that was made by hand."""
    own = own_decisions(edit.before.standing(incoming.photos))
    return rules.contradicts(own, incoming, edit.tags.vocabulary)


def against_done_marks(edit: Edit, incoming: Ledger) -> BoolArray:
    """Mark the incoming yeses that reverse a no which only a done mark implied."""
    before = edit.before
    yeses = np.flatnonzero((incoming.values == Verdict.YES) & before.done[incoming.photos])
    tags, origins = rules.with_ancestors(incoming.tags[yeses], edit.tags.vocabulary)
    existed = np.isin(tags, before.vocabulary.ids)
    origins = yeses[origins[existed]]
    pairs, unmarked = (
        (incoming.photos[origins], tags[existed]),
        replace(before, done_marks=EMPTY_LEDGER),
    )
    implied = by_pair(before.verdicts, *pairs) != by_pair(unmarked.verdicts, *pairs)
    return np.isin(np.arange(len(incoming)), origins[implied])


def as_conflicts(workspace: Workspace, vocabulary: Vocabulary, verdicts: Ledger) -> list[Conflict]:
    return [
        Conflict(
            workspace.name(photo),
            (A_PRIVATE_TAG,) if vocabulary.is_private(tag) else vocabulary.path(tag),
            Verdict(verdict),
        )
        for photo, tag, verdict in np.c_[verdicts.photos, verdicts.tags, verdicts.values].tolist()
    ]
