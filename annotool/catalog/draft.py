"""The vocabulary while an action changes it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from annotool.catalog.vocabulary import NameIndex, Tag, TagId, Vocabulary
from annotool.errors import AnnotoolError
from annotool.terms import MAX_NAME_LENGTH, MAX_TAG_DEPTH, TagPath, clean_name, name_key


class VocabularyDraft:
    """Keeps the tree sound: no empty name, no two siblings with one name, and no cycle."""

    def __init__(self, before: Vocabulary, new_id: Callable[[], TagId]) -> None:
        self._before = before
        self._current: Vocabulary | None = before
        self._new_id = new_id
        self._changes: dict[TagId, Tag | None] = {}
        """None for a deleted tag."""

    @cached_property
    def _index(self) -> NameIndex:
        return self._before.index.copy()

    @property
    def vocabulary(self) -> Vocabulary:
        """The vocabulary with the changes so far."""
        if self._current is None:
            self._current = self._before.updated(self.changed(), self.deleted())
        return self._current

    def __getitem__(self, tag: TagId) -> Tag:
        if (found := self._get(tag)) is None:
            raise AnnotoolError("That tag no longer exists.")
        return found

    def _get(self, tag: TagId) -> Tag | None:
        return self._changes.get(tag, self._before.get(tag))

    def named(self, parent: TagId | None, name: str) -> TagId | None:
        return self._index.named(parent, name)

    def find_or_add(self, path: TagPath) -> TagId:
        """Return the tag that the path means, adding the parts of it that are new."""
        found = (self._index if self._changes else self._before).find(path)
        return self.place(path) if found is None else found

    def place(self, path: TagPath, parent: TagId | None = None) -> TagId:
        """The same, but a plain name is a child of `parent`, or a top-level tag, whatever else."""
        tag = parent
        for name in path:
            parent, tag = tag, self._index.child(tag, name)
            if tag is None:
                tag = self._new_id()
                self.put(Tag(tag, parent, name))
        if tag is None:
            raise AnnotoolError("A tag needs a name.")
        return tag

    def put(self, tag: Tag) -> None:
        """Replace the tag that has this id: `put(replace(draft[tag], name="Sea"))`."""
        tag = _tidied(tag)
        if self._index.named(tag.parent, tag.name) not in (None, tag.id):
            raise AnnotoolError(f"There is already a tag named “{tag.name}” there; merge the two.")
        above, depth = tag.parent, 1
        while above is not None:
            if above == tag.id:
                raise AnnotoolError(f"The tag “{tag.name}” cannot be put below itself.")
            above, depth = self[above].parent, depth + 1
        if depth > MAX_TAG_DEPTH:
            raise AnnotoolError(f"The tag “{tag.name}” is over {MAX_TAG_DEPTH} levels deep.")
        if (old := self._get(tag.id)) is not None:
            self._index.remove(old)
        self._index.add(tag)
        self._changes[tag.id] = tag
        self._current = None

    def delete(self, tag: TagId) -> None:
        """Take the tag and all below it out of the vocabulary."""
        for member in self.vocabulary.subtree(self[tag].id):
            self._index.remove(self[member])
            self._changes[member] = None
        self._current = None

    def changed(self) -> list[Tag]:
        return [tag for id_, tag in self._changes.items() if tag and self._before.get(id_) != tag]

    def deleted(self) -> list[Tag]:
        return [
            self._before[t] for t, tag in self._changes.items() if not tag and t in self._before
        ]


def _tidied(tag: Tag) -> Tag:
    name = clean_name(tag.name)
    if not name:
        raise AnnotoolError("A tag needs a name.")
    if len(name) > MAX_NAME_LENGTH:
        raise AnnotoolError(f"The tag “{name[:40]}…” is over {MAX_NAME_LENGTH} characters long.")
    spellings: dict[str, str] = {}
    for spelling in (name, "", *tag.synonyms):
        spellings.setdefault(name_key(spelling), clean_name(spelling))
    return replace(tag, name=name, synonyms=tuple(spellings.values())[2:])
