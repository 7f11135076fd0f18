"""Looking back over the curator's steps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annotool.arrays import IntArray, distinct
from annotool.catalog.history import Action
from annotool.catalog.labels import Labels
from annotool.catalog.sittings import Sitting, read_sittings, read_steps
from annotool.terms import Verdict
from annotool.workspace.workspace import Workspace


@dataclass(frozen=True)
class Past:
    """All sittings, and the steps of one of them, newest first."""

    sittings: list[Sitting]
    steps: list[Action]
    verdicts: dict[int, tuple[int, int]]
    """The yeses and the noes of each step that has any, by its id."""
    guesses: int
    """How many accepts by threshold are unconfirmed."""


def look_back(workspace: Workspace, sitting: int | None, photos: IntArray | None = None) -> Past:
    """Return the past with the steps of this sitting, or else of the last one.

    photos: keeps only the steps that touched these.
    """
    labels, database, among = workspace.labels, workspace.catalog.database, None
    if photos is not None:
        ledgers = labels.decisions, labels.done_marks
        among = np.union1d(*(ledger.of_photos(photos).actions for ledger in ledgers))
    sittings = read_sittings(database, among)
    ids = [each.id for each in sittings]
    steps = read_steps(database, sitting if sitting in ids else ids[0], among) if ids else []
    made = labels.decisions[np.isin(labels.decisions.actions, [step.id for step in steps])]
    deciding, places = np.unique(made.actions, return_inverse=True)
    yes, no = (
        np.bincount(places[made.values == verdict], minlength=len(deciding)).tolist()
        for verdict in (Verdict.YES, Verdict.NO)
    )
    verdicts = dict(zip(deciding.tolist(), zip(yes, no, strict=True), strict=True))
    return Past(sittings, steps, verdicts, len(labels.guesses()))


def touched_photos(labels: Labels, steps: Sequence[Action]) -> IntArray:
    ids, ledgers = [step.id for step in steps], (labels.decisions, labels.done_marks)
    return distinct(*(ledger.photos[np.isin(ledger.actions, ids)] for ledger in ledgers))
