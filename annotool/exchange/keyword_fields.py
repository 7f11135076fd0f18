"""The metadata fields in which other programs keep keywords, and how each spells a tag."""

from collections.abc import Collection, Iterable, Mapping
from enum import Enum
from typing import TypeAlias

from annotool.exchange.acdsee import parse_categories, spell_categories
from annotool.exchange.spelling import clean_path
from annotool.terms import TagPath, name_key, path_key


class Field(Enum):
    """A keyword field. Its value is its name in ExifTool."""

    SUBJECT = "XMP-dc:Subject"
    LIGHTROOM = "XMP-lr:HierarchicalSubject"
    MEDIA_PRO = "XMP-mediapro:CatalogSets"
    DIGIKAM = "XMP-digiKam:TagsList"
    MICROSOFT = "XMP-microsoft:LastKeywordXMP"
    ACDSEE = "XMP-acdsee:Categories"
    IPTC = "IPTC:Keywords"
    WINDOWS = "EXIF:XPKeywords"


Fields: TypeAlias = Mapping[Field, list[str]]
"""The entries of each field that a file has."""

# Fields with | come first: a name holds / far more often, so they settle what `AC/DC` means.
_SEPARATORS = {Field.LIGHTROOM: "|", Field.MEDIA_PRO: "|", Field.DIGIKAM: "/", Field.MICROSOFT: "/"}
_LOOK_ALIKES = {"|": "\N{DIVIDES}", "/": "\N{DIVISION SLASH}", ";": "\N{FULLWIDTH SEMICOLON}"}
_ALWAYS_WRITTEN = (Field.SUBJECT, Field.LIGHTROOM, Field.DIGIKAM)
_INTERNAL_ROOTS = ("darktable", "_digikam_internal_tags_")


def tags_by_field(fields: Fields, known: Collection[TagPath] = ()) -> dict[Field, list[TagPath]]:
    """Return the tags that each field vouches for.

    All flat fields count as `Field.SUBJECT`. A flat word stands for the paths that end in it, in
    this file or among the `known` ones, and for itself only if no path explains it.
    """
    words = _flat_words(fields)
    found = _paths_by_field(fields, words)
    paths = [path for paths in found.values() for path in paths]
    if words or Field.SUBJECT in fields:
        paths += known
        explained = {name_key(name) for path in paths for name in _ways_to_flatten(path)}
        flat = {name_key(word) for word in words}
        found[Field.SUBJECT] = [path for path in paths if name_key(path[-1]) in flat]
        found[Field.SUBJECT] += [(word,) for word in words if name_key(word) not in explained]
    return {
        field: _distinct(path for path in paths if not _is_internal(path))
        for field, paths in found.items()
        if not paths or not all(map(_is_internal, paths))
    }


def spell_fields(
    tags: Collection[TagPath], present: Fields, unwritten: Collection[TagPath] = ()
) -> dict[Field, list[str]]:
    """Return the entries that make a file with the `present` fields say `tags` and no others.

    Other programs' internal branches are kept. The `unwritten` paths, which are categories, are
    not keywords in their own right and so stay out of the flat fields.
    """
    old_words = _flat_words(present)
    old_paths = _paths_by_field(present, old_words)
    internal = {field: list(filter(_is_internal, paths)) for field, paths in old_paths.items()}
    internal_names = {name for paths in internal.values() for path in paths for name in path}
    words = [
        tag[depth] for tag in tags for depth in range(len(tag)) if tag[: depth + 1] not in unwritten
    ]
    words = list(dict.fromkeys(words + [word for word in old_words if word in internal_names]))

    def entries(field: Field) -> list[str]:
        paths = [*tags, *internal.get(field, ())]
        if mark := _SEPARATORS.get(field):
            return [_join(path, mark) for path in paths]
        if field is Field.ACDSEE:
            return [spell_categories(paths)]
        if field is Field.WINDOWS:
            return [";".join(_disguise(word, ";") for word in words)]
        return words

    return {field: entries(field) for field in Field if field in (*_ALWAYS_WRITTEN, *present)}


def _flat_words(fields: Fields) -> TagPath:
    """IPTC and XPKeywords go stale and get garbled, so they count only where XMP says nothing."""
    older = (Field.IPTC, Field.WINDOWS)
    if any(entries for field, entries in fields.items() if field not in older):
        return clean_path(fields.get(Field.SUBJECT, ()))
    windows = ";".join(fields.get(Field.WINDOWS, ())).split(";")
    return clean_path([*fields.get(Field.IPTC, ()), *(_reveal(word, ";") for word in windows)])


def _paths_by_field(fields: Fields, words: Iterable[str]) -> dict[Field, list[TagPath]]:
    found: dict[Field, list[TagPath]] = {}
    for field, mark in _SEPARATORS.items():
        if field not in fields:
            continue
        earlier = [path for paths in found.values() for path in paths]
        settled = {text: path for path in earlier for text in (mark.join(path), _join(path, mark))}
        names = {_disguise(word, mark): word for word in words}
        found[field] = []
        for entry in clean_path(fields[field]):
            parts = clean_path(entry.split(mark))
            if path := tuple(names.get(part) or _reveal(part, mark) for part in parts):
                found[field].append(settled.get(entry, path) if mark == "/" else path)
    if Field.ACDSEE in fields:
        found[Field.ACDSEE] = [p for text in fields[Field.ACDSEE] for p in parse_categories(text)]
    return found


def _ways_to_flatten(path: TagPath) -> tuple[str, ...]:
    return (*path, "/".join(path), "|".join(path))


def _join(path: TagPath, mark: str) -> str:
    return mark.join(_disguise(name, mark) for name in path)


def _disguise(name: str, mark: str) -> str:
    return name.replace(mark, _LOOK_ALIKES[mark])


def _reveal(name: str, mark: str) -> str:
    return name.replace(_LOOK_ALIKES[mark], mark)


def _is_internal(path: TagPath) -> bool:
    return len(path) > 1 and name_key(path[0]) in _INTERNAL_ROOTS


def _distinct(paths: Iterable[TagPath]) -> list[TagPath]:
    first: dict[TagPath, TagPath] = {}
    for path in paths:
        first.setdefault(path_key(path), path)
    return list(first.values())
