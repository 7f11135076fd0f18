"""Keeping the names of private tags out of whatever leaves the catalog."""

import re
from collections.abc import Callable, Collection, Iterable

from annotool.catalog.vocabulary import TagId, Vocabulary

CONCEALED = "•••"
A_PRIVATE_TAG = "a private tag"
"""What messages call one."""


def tags_to_write(vocabulary: Vocabulary, named: Collection[TagId] = ()) -> list[TagId]:
    """Return the tags that were asked for by name, or else all that are not private."""
    return list(named) or [tag for tag in vocabulary if not vocabulary.is_private(tag)]


def private_tags(vocabulary: Vocabulary) -> list[TagId]:
    return list(filter(vocabulary.is_private, vocabulary))


def private_names(vocabulary: Vocabulary) -> list[str]:
    private = (vocabulary[tag] for tag in private_tags(vocabulary))
    return [name for tag in private for name in (tag.name, *tag.synonyms)]


def concealer(names: Iterable[str]) -> Callable[[str], str]:
    """Return what puts `CONCEALED` in the place of each of the names in a text."""
    spellings = {spelling for name in names for spelling in (name, repr(name)[1:-1])}
    longest_first = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    pattern = re.compile(rf"(?<!\w)(?:{longest_first or '(?!)'})(?!\w)", re.IGNORECASE)
    return lambda text: pattern.sub(CONCEALED, text)
