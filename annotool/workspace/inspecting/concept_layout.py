"""Where each tag lies in the drawing of the concept graph, kept from one sitting to the next."""

import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.atomic import replacing
from annotool.catalog.vocabulary import TagId
from annotool.workspace.workspace import Workspace

_log = logging.getLogger(__name__)

_FILE = "concept_layout.json"


@dataclass(frozen=True, eq=False)
class ConceptLayout:
    """The arrays are by node. pinned: put in its place by hand."""

    tags: IntArray
    places: FloatArray
    pinned: BoolArray
    clusters: IntArray

    def node(self, tag: TagId | None) -> int | None:
        found = np.flatnonzero(self.tags == tag)
        return int(found[0]) if len(found) else None

    def moved(self, places: Mapping[TagId, tuple[float, float]]) -> Self:
        """Return this layout with some tags pinned to other places."""
        moved = replace(self, places=self.places.copy(), pinned=self.pinned.copy())
        for tag, place in places.items():
            if (node := self.node(tag)) is not None:
                moved.places[node], moved.pinned[node] = place, True
        return moved


def _of_rows(rows: object) -> ConceptLayout:
    table = np.array(rows, float).reshape(-1, 5)
    tags, pinned, clusters = table[:, :3].astype(int).T
    return ConceptLayout(tags, table[:, 3:], pinned > 0, clusters)


NO_LAYOUT = _of_rows([])


def load_layout(workspace: Workspace) -> ConceptLayout:
    try:
        return _of_rows(json.loads((workspace.cache / _FILE).read_bytes()))
    except (OSError, ValueError, TypeError):
        return NO_LAYOUT


def save_layout(workspace: Workspace, layout: ConceptLayout) -> None:
    rows = np.column_stack([layout.tags, layout.pinned, layout.clusters, layout.places])
    try:
        with replacing(workspace.cache / _FILE) as draft:
            draft.write_text(json.dumps(rows.tolist()), encoding="utf-8")
    except OSError:
        _log.warning("The concept graph's layout was not cached.", exc_info=True)
