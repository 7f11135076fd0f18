"""The curator's tags, as a tree."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from natsort import natsort_keygen

from annotool.arrays import IntArray
from annotool.terms import TagPath, name_key

TagId: TypeAlias = int

_NATURAL = natsort_keygen()
_ACCENT = re.compile("[\u0300-\u036f]")


@dataclass(frozen=True)
class Tag:
    id: TagId
    parent: TagId | None
    name: str
    synonyms: tuple[str, ...] = ()
    description: str = ""
    suggested: bool = True
    """False keeps the tag out of the suggestions."""
    private: bool = False
    """True keeps the tag and those below it out of exports."""
    exclusive: bool = False
    """True makes the tag's children exclude each other."""
    category: bool = False
    """True for a heading that is not itself a keyword, as in Lightroom's keyword lists."""

    @property
    def may_be_suggested(self) -> bool:
        return self.suggested and not self.category


class NameIndex:
    """Finds a tag by its name or a synonym, however it is spelled."""

    def __init__(self, tags: Iterable[Tag]) -> None:
        self._names: dict[tuple[TagId | None, str], TagId] = {}
        self._synonyms: dict[str, dict[TagId, TagId | None]] = {}
        for tag in tags:
            self.add(tag)

    def add(self, tag: Tag) -> None:
        self._names[tag.parent, name_key(tag.name)] = tag.id
        for synonym in tag.synonyms:
            self._synonyms.setdefault(name_key(synonym), {})[tag.id] = tag.parent

    def remove(self, tag: Tag) -> None:
        del self._names[tag.parent, name_key(tag.name)]
        for synonym in tag.synonyms:
            self._synonyms[name_key(synonym)].pop(tag.id, None)

    def named(self, parent: TagId | None, name: str) -> TagId | None:
        """Return the child of `parent` whose own name this is."""
        return self._names.get((parent, name_key(name)))

    def child(self, parent: TagId | None, name: str, *, alone: bool = False) -> TagId | None:
        """Return the child of `parent` with this name, or else the only one with this synonym.

        A name that stands `alone`, as a whole path, may be a synonym of a tag at any depth.
        """
        if (tag := self.named(parent, name)) is not None:
            return tag
        owners = self._synonyms.get(name_key(name), {})
        candidates = [tag for tag, above in owners.items() if alone or above == parent]
        return candidates[0] if len(candidates) == 1 else None

    def find(self, path: TagPath) -> TagId | None:
        tag = None
        for name in path:
            if (tag := self.child(tag, name, alone=len(path) == 1)) is None:
                break
        return tag


class Vocabulary(Mapping[TagId, Tag]):
    """An unchanging set of tags. It iterates in tree order: by name, parents before children."""

    def __init__(self, tags: Iterable[Tag] = ()) -> None:
        self._tags = {tag.id: tag for tag in tags}

    def __getitem__(self, tag: TagId) -> Tag:
        return self._tags[tag]

    def __iter__(self) -> Iterator[TagId]:
        return iter(self._order)

    def __len__(self) -> int:
        return len(self._tags)

    def find(self, path: TagPath) -> TagId | None:
        """Return the tag that this path or synonym means, if there is one."""
        return self._index.find(path)

    def lineage(self, tag: TagId) -> list[TagId]:
        """Return the tag's ancestors from the root down, and the tag itself."""
        lineage = [tag]
        while (parent := self._tags[lineage[-1]].parent) is not None:
            lineage.append(parent)
        return lineage[::-1]

    def path(self, tag: TagId) -> TagPath:
        return tuple(self._tags[part].name for part in self.lineage(tag))

    def children(self, parent: TagId | None) -> list[TagId]:
        """Return the tags right below `parent`, or the roots for None, by name."""
        return list(self._children.get(parent, ()))

    def subtree(self, tag: TagId) -> list[TagId]:
        """Return the tag and all below it, in tree order."""
        return [tag, *(below for child in self.children(tag) for below in self.subtree(child))]

    def is_private(self, tag: TagId) -> bool:
        return any(self._tags[part].private for part in self.lineage(tag))

    @cached_property
    def ids(self) -> IntArray:
        """The tags in tree order."""
        return np.array(self._order, dtype=np.int64)

    @cached_property
    def parents(self) -> IntArray:
        """Each tag's parent, by tag id; -1 for a root."""
        return self._by_id({t.id: t.parent for t in self._tags.values() if t.parent is not None})

    @cached_property
    def roots(self) -> IntArray:
        """The root of each tag's tree, by tag id; -1 for an id that is not a tag."""
        return self._by_id({tag: self.lineage(tag)[0] for tag in self._tags})

    @cached_property
    def groups(self) -> IntArray:
        """Each tag's parent where that is exclusive, by tag id; otherwise -1."""
        exclusive = [tag.id for tag in self._tags.values() if tag.exclusive]
        return np.where(np.isin(self.parents, exclusive), self.parents, -1)

    def _by_id(self, values: Mapping[TagId, TagId]) -> IntArray:
        array = np.full(max(self._tags, default=-1) + 1, -1, dtype=np.int64)
        array[list(values)] = list(values.values())
        return array

    @cached_property
    def _index(self) -> NameIndex:
        return NameIndex(self._tags.values())

    @cached_property
    def _order(self) -> list[TagId]:
        keys = {tag.id: sorting_key(tag.name) for tag in self._tags.values()}
        return sorted(self._tags, key=lambda tag: [keys[part] for part in self.lineage(tag)])

    @cached_property
    def _children(self) -> dict[TagId | None, list[TagId]]:
        children: dict[TagId | None, list[TagId]] = {}
        for tag in self._order:
            children.setdefault(self._tags[tag].parent, []).append(tag)
        return children


def sorting_key(name: str) -> tuple[object, str]:
    """Put “tag 2” before “tag 10”, and “été” among the other words with an e."""
    key = name_key(name)
    return _NATURAL(_ACCENT.sub("", unicodedata.normalize("NFD", key))), key
