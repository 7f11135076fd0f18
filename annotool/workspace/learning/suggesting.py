"""Suggestions as a table."""

from collections.abc import Collection
from typing import TextIO

import numpy as np

from annotool.catalog.vocabulary import TagId
from annotool.exchange.table_writer import PairWriter
from annotool.progress import Report, silent
from annotool.workspace.learning.suggestions import Suggestions
from annotool.workspace.privacy import tags_to_write
from annotool.workspace.workspace import Workspace

_PAIRS_PER_BLOCK = 1_000_000


def write_suggestions(
    workspace: Workspace,
    suggestions: Suggestions,
    out: TextIO,
    everything: bool = False,
    report: Report = silent,
    named: Collection[TagId] = (),
) -> None:
    """Write `file,tag,confidence` by file, each file's likeliest tag first.

    everything: all the unknown pairs, not only those that reach their tag's threshold.
    named: the only tags to write. Without any, all that are not private.
    """
    photos, labels = workspace.catalog.snapshot
    shown = photos.in_path_order(workspace.present(photos))
    offered = suggestions.offered_tags(labels)
    wanted = np.isin(offered, tags_to_write(labels.vocabulary, named))
    tags = list(map(labels.vocabulary.path, offered))
    writer = PairWriter(out, [workspace.name(photo) for photo in shown], tags, ["confidence"])
    step = _PAIRS_PER_BLOCK // max(len(tags), 1)
    for start in range(0, len(shown), step):
        report("Writing suggestions", start, len(shown))
        table = suggestions.table(shown[start : start + step], labels)
        rows, columns = np.nonzero((table.unknown if everything else table.proposed) & wanted)
        confidences = table.confidences[rows, columns]
        order = np.lexsort((-confidences, rows))
        writer.write(
            start + rows[order],
            columns[order],
            confidences=confidences[order],
            digits=9 if everything else 4,
        )
