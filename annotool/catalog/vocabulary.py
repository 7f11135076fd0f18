"""The curator's tags, as a tree."""

import re
import unicodedata
from bisect import insort
from collections.abc import Collection, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from natsort import natsort_keygen

from annotool.arrays import IntArray
from annotool.terms import TagPath, name_key

TagId: TypeAlias = int

_MOST_INSERTED = 100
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
    identifier: str = ""
    """What a thesaurus calls the term, such as its URI."""
    note: str = ""
    """The scope note: when to use the term."""
    by_name: bool = True
    """False keeps the name and the description from saying which photos have the tag."""
    taught: str = ""
    """What it learned in another collection, as `taught_file.spell_taught` writes it."""

    @property
    def may_be_suggested(self) -> bool:
        return self.suggested and not self.category


class NameIndex:
    """Finds a tag by its name, a synonym or its identifier, however it is spelled."""

    def __init__(self, tags: Iterable[Tag]) -> None:
        self._children: dict[tuple[TagId | None, str], TagId] = {}
        # The values are tuples, so that a copy of the index can share them.
        self.names: dict[str, tuple[Tag, ...]] = {}
        self.synonyms: dict[str, tuple[Tag, ...]] = {}
        self.identifiers: dict[str, tuple[Tag, ...]] = {}
        for tag in tags:
            self.add(tag)

    def copy(self) -> Self:
        twin = copy(self)
        vars(twin).update({name: table.copy() for name, table in vars(self).items()})
        return twin

    def add(self, tag: Tag) -> None:
        self._children[tag.parent, name_key(tag.name)] = tag.id
        for table, key in self._entries(tag):
            table[key] = (*table.get(key, ()), tag)

    def remove(self, tag: Tag) -> None:
        del self._children[tag.parent, name_key(tag.name)]
        for table, key in self._entries(tag):
            if others := tuple(other for other in table.pop(key, ()) if other.id != tag.id):
                table[key] = others

    def named(self, parent: TagId | None, name: str) -> TagId | None:
        """Return the child of `parent` whose own name this is."""
        return self._children.get((parent, name_key(name)))

    def child(self, parent: TagId | None, name: str) -> TagId | None:
        """Return the child of `parent` with this name, or else the only one with this synonym."""
        if (tag := self.named(parent, name)) is not None:
            return tag
        owners = [tag for tag in self.synonyms.get(name_key(name), ()) if tag.parent == parent]
        return owners[0].id if len(owners) == 1 else None

    def find(self, path: TagPath) -> TagId | None:
        """A plain name means the top-level tag, or else the only one at any depth that bears it."""
        tag = None
        for name in path:
            if (tag := self.child(tag, name)) is None:
                break
        if tag is None and len(path) == 1:
            key = name_key(path[0])
            owners = self.names.get(key) or self.synonyms.get(key) or self.identifiers.get(path[0])
            return owners[0].id if owners and len(owners) == 1 else None
        return tag

    def _entries(self, tag: Tag) -> Iterator[tuple[dict[str, tuple[Tag, ...]], str]]:
        yield self.names, name_key(tag.name)
        yield from ((self.synonyms, name_key(synonym)) for synonym in tag.synonyms)
        if tag.identifier:
            yield self.identifiers, tag.identifier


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

    def __contains__(self, tag: object) -> bool:
        return tag in self._tags

    def updated(self, changed: Collection[Tag], deleted: Collection[Tag]) -> "Vocabulary":
        """Return another vocabulary, without sorting and indexing again what has not changed."""
        new = Vocabulary()
        new._tags = self._tags | {tag.id: tag for tag in changed}
        for tag in deleted:
            del new._tags[tag.id]
        if len(changed) + len(deleted) <= _MOST_INSERTED:
            new.index, new._children = self.index.copy(), dict(self._children)
            for old in [*deleted, *(self[tag.id] for tag in changed if tag.id in self)]:
                new.index.remove(old)
                new._children[old.parent] = [t for t in new._children[old.parent] if t != old.id]
            for tag in changed:
                new.index.add(tag)
                new._children[tag.parent] = siblings = new.children(tag.parent)
                insort(siblings, tag.id, key=new._sorting_key)
        return new

    def find(self, path: TagPath) -> TagId | None:
        """Return the tag that this path, name or synonym means, if there is one."""
        return self.index.find(path)

    def spelt_like(self, name: str) -> list[TagId]:
        """Return the tags with a name or synonym that is a slip or two away, the closest first."""
        from rapidfuzz.distance import OSA
        from rapidfuzz.process import extract

        key, index = name_key(name), self.index
        slips = (len(key) > 3) + (len(key) > 7)
        words = [*index.names, *index.synonyms]
        close = [word for word, *_ in extract(key, words, scorer=OSA.distance, score_cutoff=slips)]
        owners = (index.names.get(word, ()) + index.synonyms.get(word, ()) for word in close)
        return list(dict.fromkeys(tag.id for tags in owners for tag in tags))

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
    def suggestible(self) -> list[TagId]:
        """The tags that may be suggested, in tree order."""
        return [tag for tag in self._order if self._tags[tag].may_be_suggested]

    @cached_property
    def parents(self) -> IntArray:
        """Each tag's parent, by tag id; -1 for a root."""
        parents = np.full(max(self._tags, default=-1) + 1, -1, dtype=np.int64)
        parents[list(self._tags)] = [
            -1 if t.parent is None else t.parent for t in self._tags.values()
        ]
        return parents

    @cached_property
    def roots(self) -> IntArray:
        """The root of each tag's tree, by tag id; -1 for an id that is not a tag."""
        roots = np.full(len(self.parents), -1)
        roots[self.ids] = self.ids
        while (below := (roots >= 0) & (self.parents[roots] >= 0)).any():
            roots[below] = self.parents[roots[below]]
        return roots

    @cached_property
    def groups(self) -> IntArray:
        """Each tag's parent where that is exclusive, by tag id; otherwise -1."""
        exclusive = [tag.id for tag in self._tags.values() if tag.exclusive]
        return np.where(np.isin(self.parents, exclusive), self.parents, -1)

    @cached_property
    def index(self) -> NameIndex:
        """It is shared, and must not be changed."""
        return NameIndex(self._tags.values())

    @cached_property
    def _order(self) -> list[TagId]:
        order, waiting = [], self.children(None)[::-1]
        while waiting:
            order.append(tag := waiting.pop())
            if tag in self._children:
                waiting += self._children[tag][::-1]
        return order

    @cached_property
    def _children(self) -> dict[TagId | None, list[TagId]]:
        children: dict[TagId | None, list[TagId]] = {}
        for tag in self._tags.values():
            children.setdefault(tag.parent, []).append(tag.id)
        return {parent: sorted(tags, key=self._sorting_key) for parent, tags in children.items()}

    def _sorting_key(self, tag: TagId) -> tuple[Any, str]:
        return sorting_key(self._tags[tag].name)


def sorting_key(name: str) -> tuple[object, str]:
    """Put “tag 2” before “tag 10”, and “été” among the other words with an e."""
    key = name_key(name)
    return _NATURAL(_ACCENT.sub("", unicodedata.normalize("NFD", key))), key
