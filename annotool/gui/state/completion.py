"""Matching what is typed against the names, paths and synonyms of the vocabulary."""

import re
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
    """An index of one vocabulary."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._paths = {tag: path_key(vocabulary.path(tag)) for tag in vocabulary}

    def meaning(self, text: str) -> Offer | None:
        """Return the one tag that the text names, or else a new one. A path may lack its start."""
        paths = parse_tags(text.replace("\\,", ","))
        if not paths:
            return None
        vocabulary, typed = self._vocabulary, path_key(paths[0])
        if (tag := vocabulary.find(paths[0])) is not None:
            return Offer(vocabulary.path(tag), tag)
        for known in range(len(typed), 0, -1):
            found = [tag for tag, path in self._paths.items() if path[-known:] == typed[:known]]
            if len(found) == 1:
                path = vocabulary.path(found[0]) + paths[0][known:]
                return Offer(path, vocabulary.find(path))
        return Offer(paths[0])

    def paths(self, text: str) -> list[TagPath]:
        """Return the meaning of each of the tags in a typed list."""
        return [offer.path for offer in map(self.meaning, split_typed(text)) if offer is not None]

    def offers(self, text: str) -> list[Offer]:
        """Return what Enter takes, and then the other matches, the closest first."""
        if (meaning := self.meaning(text)) is None:
            return []
        typed = "|".join(path_key(parse_tags(text.replace("\\,", ","))[0]))
        ranked = []
        for tag, path in self._paths.items():
            synonyms = self._vocabulary[tag].synonyms
            synonym = next((each for each in synonyms if typed in name_key(each)), "")
            matches = [
                path[-1].startswith(typed),
                typed in path[-1],
                synonym,
                typed in "|".join(path),
            ]
            rank = next((rank for rank, match in enumerate(matches) if match), None)
            if rank is not None and tag != meaning.tag:
                ranked.append((rank, len(path[-1]), tag, synonym if rank == 2 else ""))
        others = sorted(ranked)[: _MOST_OFFERED - 1]
        return [
            meaning,
            *(Offer(self._vocabulary.path(tag), tag, synonym) for *_, tag, synonym in others),
        ]
