"""Matching what is typed against the names, paths and synonyms of the vocabulary."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from annotool.catalog.vocabulary import TagId, Vocabulary
from annotool.exchange.spelling import parse_tags, spell_tag
from annotool.terms import TagPath, name_key, path_key

_SEPARATOR = re.compile(r"(?<!\\)[,;]")
_MOST_OFFERED = 8


@dataclass(frozen=True)
class Offer:
    path: TagPath
    tag: TagId | None = None
    """None if the tag would be made."""
    synonym: str = ""
    """The synonym that matched, if the name did not."""


def split_typed(text: str) -> list[str]:
    """Split at commas and semicolons that have no backslash before them."""
    return _SEPARATOR.split(text)


def as_typed(path: TagPath) -> str:
    return spell_tag(path).replace(",", "\\,")


class Completion:
    """Offers from one vocabulary. If that is `locked`, a new tag is not among them."""

    def __init__(self, vocabulary: Vocabulary, locked: bool = False) -> None:
        self._vocabulary = vocabulary
        self._locked = locked

    def meaning(self, text: str) -> Offer | None:
        """Return the one tag that the text names, or else a new one. A path may lack its start."""
        paths = parse_tags(text.replace("\\,", ","))
        if not paths:
            return None
        vocabulary, typed = self._vocabulary, path_key(paths[0])
        if (tag := vocabulary.find(paths[0])) is not None:
            return Offer(vocabulary.path(tag), tag)
        for known in range(len(typed), 0, -1):
            ends = (vocabulary.path(t.id) for t in vocabulary.index.names.get(typed[known - 1], ()))
            found = [path for path in ends if path_key(path[-known:]) == typed[:known]]
            if len(found) == 1:
                path = found[0] + paths[0][known:]
                return Offer(path, vocabulary.find(path))
        return Offer(paths[0])

    def paths(self, text: str) -> list[TagPath]:
        """Return the meaning of each of the tags in a typed list."""
        return [offer.path for offer in map(self.meaning, split_typed(text)) if offer is not None]

    def offers(self, text: str) -> list[Offer]:
        """Return what Enter takes, and then the other matches, the closest first."""
        if (meaning := self.meaning(text)) is None:
            return []
        found = {} if self._locked and meaning.tag is None else {meaning.tag: meaning}
        for tag, synonym in self._matches(path_key(parse_tags(text.replace("\\,", ","))[0])):
            found.setdefault(tag, Offer(self._vocabulary.path(tag), tag, synonym))
            if len(found) == _MOST_OFFERED:
                break
        # With nothing else, Enter on the new tag is refused with the reason.
        return list(found.values()) or [meaning]

    def _matches(self, typed: TagPath) -> Iterator[tuple[TagId, str]]:
        """Yield tags by name, by synonym, by an ancestor's name, and last by a slip of spelling."""
        vocabulary, index, last = self._vocabulary, self._vocabulary.index, typed[-1]
        names = sorted((key for key in index.names if last in key), key=len)
        names.sort(key=lambda key: not key.startswith(last))
        named = (tag.id for key in names for tag in index.names[key])
        if len(typed) > 1:
            named = (t for t in named if "|".join(typed) in "|".join(path_key(vocabulary.path(t))))
        parents = []
        for tag in named:
            parents.append(tag)
            yield tag, ""
        if len(typed) == 1:
            for key in sorted((key for key in index.synonyms if last in key), key=len):
                for owner in index.synonyms[key]:
                    yield owner.id, next(each for each in owner.synonyms if name_key(each) == key)
        yield from ((below, "") for tag in parents for below in vocabulary.subtree(tag))
        yield from ((tag, "") for tag in vocabulary.spelt_like(last))
