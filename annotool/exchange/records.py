"""Tags and decisions as files hold them: by name, with no catalog behind them."""

from dataclasses import dataclass, field

import numpy as np

from annotool.arrays import IntArray
from annotool.terms import TagPath

NO_DECISIONS: IntArray = np.empty((0, 4), np.int32)


@dataclass(frozen=True)
class TagRecord:
    """A tag's path and its properties, which mean what they do in the catalog's `Tag`."""

    path: TagPath
    synonyms: tuple[str, ...] = ()
    description: str = ""
    suggested: bool = True
    private: bool = False
    exclusive: bool = False
    category: bool = False
    identifier: str = ""
    note: str = ""
    by_name: bool = True
    taught: str = ""


@dataclass(frozen=True, eq=False)
class Records:
    """All that one file says. Photos and tags are referred to by position in `files` and `tags`."""

    tags: list[TagRecord]
    files: list[str] = field(default_factory=list)
    decisions: IntArray = field(default_factory=NO_DECISIONS.copy)
    """A row for each decision, in the file's order: file, tag, `Verdict`, `Source`."""
    fingerprints: list[str] = field(default_factory=list)
    """One for each file, or none at all."""
    done: dict[tuple[int, ...], list[int]] = field(default_factory=dict)
    """The files that are done, by the tags that they are done for."""
    is_vocabulary: bool = False
    """Whether the tags matter in themselves, and not only for the decisions on them."""
    may_be_complete: bool = False
    """Whether this is the kind of file that can list all the tags of its photos."""
    notes: list[str] = field(default_factory=list)
    history: list[str] = field(default_factory=list)
    """The lines of a backup's history, as JSON."""
