"""The metadata fields in which other programs keep keywords, and how each spells a tag."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from typing import TypeAlias

from annotool.exchange.acdsee import parse_categories, spell_categories
from annotool.exchange.keyword_damage import (
    comma_pieces,
    disguise,
    garbled_copies,
    garbled_key,
    mend_commas,
    reveal,
    without_lifted_parts,
)
from annotool.exchange.spelling import clean_path
from annotool.terms import TagPath, name_key, path_key


class Field(Enum):
    """A keyword field. Its value is its name in ExifTool."""

    SUBJECT = "XMP-dc:Subject"
    LIGHTROOM = "XMP-lr:HierarchicalSubject"
    WEIGHTED = "XMP-lr:WeightedFlatSubject"
    MEDIA_PRO = "XMP-mediapro:CatalogSets"
    DIGIKAM = "XMP-digiKam:TagsList"
    MICROSOFT = "XMP-microsoft:LastKeywordXMP"
    MICROSOFT_IPTC = "XMP-microsoft:LastKeywordIPTC"
    ACDSEE = "XMP-acdsee:Categories"
    ACDSEE_WORDS = "XMP-acdsee:Keywords"
    IPTC = "IPTC:Keywords"
    WINDOWS = "EXIF:XPKeywords"
    VIDEO = "Keys:Keywords"
    """A video container's own list, which is only read."""


Fields: TypeAlias = Mapping[Field, list[str]]
"""The entries of each field that a file has."""

MAIN_FIELDS = frozenset(
    {Field.SUBJECT, Field.LIGHTROOM, Field.MEDIA_PRO, Field.DIGIKAM, Field.MICROSOFT}
)
"""The fields that programs edit. The others are copies, which go stale or leave words out."""

# Fields with | come first: a name holds / far more often, so they settle what `AC/DC` means.
_SEPARATORS = {
    Field.LIGHTROOM: "|",
    Field.MEDIA_PRO: "|",
    Field.DIGIKAM: "/",
    Field.MICROSOFT: "/",
    Field.MICROSOFT_IPTC: "/",
}
_FLAT = (Field.SUBJECT, Field.WEIGHTED, Field.ACDSEE_WORDS, Field.VIDEO, Field.WINDOWS, Field.IPTC)
_ALWAYS_WRITTEN = (Field.SUBJECT, Field.LIGHTROOM, Field.DIGIKAM)
_INTERNAL_ROOTS = ("darktable", "_digikam_internal_tags_")


def tags_by_field(fields: Fields, known: Collection[TagPath] = ()) -> dict[Field, list[TagPath]]:
    """Return the tags that each field vouches for. A field that cannot be parsed is left out.

    `known` are the tags that the photo's files held before. They tell a new tag from a flattened,
    cut or garbled copy of an old one.
    """
    found = _paths_by_field(fields, known)
    for field in _FLAT:
        if field in fields:
            own = [path for paths in found.values() for path in paths]
            found[field] = _tags_of_words(_words(field, fields[field]), field, own, known)
    return {
        field: _distinct(path for path in paths if not _is_internal(path))
        for field, paths in found.items()
        if not paths or not all(map(_is_internal, paths))
    }


def spell_fields(
    tags: Collection[TagPath],
    present: Fields,
    unwritten: Collection[TagPath] = (),
    held: Collection[TagPath] = (),
) -> dict[Field, list[str]]:
    """Return the entries that make a file with the `present` fields say `tags` and no others.

    Other programs' internal branches are kept, and a field that cannot be parsed is left out. The
    `unwritten` paths, which are categories, are not keywords in their own right and so stay out of
    the flat fields. Each `held` keyword stays in the fields that have it, and out of the others.
    """
    old_paths = _paths_by_field(present, ())
    internal = {field: list(filter(_is_internal, paths)) for field, paths in old_paths.items()}
    internal_names = {name for paths in internal.values() for path in paths for name in path}
    held_keys = set(map(path_key, held))
    before = tags_by_field(present, [*held, *tags]) if held else {}

    def entries(field: Field) -> list[str]:
        paths = [tag for tag in tags if path_key(tag) not in held_keys]
        paths += [tag for tag in before.get(field, ()) if path_key(tag) in held_keys]
        if mark := _SEPARATORS.get(field):
            return [_join(path, mark) for path in [*paths, *internal.get(field, ())]]
        if field is Field.ACDSEE:
            return [spell_categories([*paths, *internal.get(field, ())])]
        words = [name for p in paths for n, name in enumerate(p, 1) if p[:n] not in unwritten]
        words += [word for word in _words(field, present.get(field, [])) if word in internal_names]
        words = list(dict.fromkeys(words))
        return [";".join(disguise(w, ";") for w in words)] if field is Field.WINDOWS else words

    readable = (field for field in present if field is not Field.ACDSEE or field in old_paths)
    wanted = {*_ALWAYS_WRITTEN, *readable}
    return {field: entries(field) for field in Field if field in wanted}


@dataclass(frozen=True)
class Difference:
    added: list[TagPath]
    removed: list[TagPath]
    needs_writing: bool
    """False where the file says the same tags in its own way."""


def difference(
    by_field: Mapping[Field, list[TagPath]], tags: Collection[TagPath], held: Collection[TagPath]
) -> Difference:
    """Compare what a file says with `tags`, leaving the `held` keywords out on both sides."""
    held_keys = set(map(path_key, held))
    keys = {field: set(map(path_key, paths)) for field, paths in by_field.items()}
    old = {path_key(tag): tag for paths in by_field.values() for tag in paths}
    new = {key: tag for tag in tags if (key := path_key(tag)) not in held_keys}
    added = [tag for key, tag in new.items() if key not in old]
    removed = [tag for key, tag in old.items() if key not in new and key not in held_keys]
    ancestors = {key[:depth] for key in new for depth in range(1, len(key))}
    leaves = {key[-1:] for key in new if len(key) > 1}
    # Each program reads one field first, so a tag that a main field lacks is hidden from some.
    lacking = any(new.keys() - ancestors - leaves - keys[f] for f in MAIN_FIELDS & keys.keys())
    return Difference(added, removed, bool(removed or lacking or new.keys() - ancestors - {*old}))


def _words(field: Field, entries: list[str]) -> TagPath:
    if field is Field.WINDOWS:
        return clean_path(reveal(word, ";") for word in ";".join(entries).split(";"))
    return clean_path(entries)


def _tags_of_words(
    words: TagPath, field: Field, own: list[TagPath], known: Collection[TagPath]
) -> list[TagPath]:
    """A flat word stands for the paths that end in it, and for itself only if none explains it.

    `own` are the paths of the file's other fields, which come before the `known` ones.
    """
    keys = {_loose_key(word) for word in words}
    leaves = {_loose_key(path[-1]) for path in own}
    paths = _distinct([*own, *(p for p in known if len(p) == 1 or _loose_key(p[-1]) not in leaves)])
    found, explained = [], set()
    for path in paths:
        whole = {_loose_key(mark.join(path)) for mark in "/|"}
        pieces = [_loose_key(name) for piece in comma_pieces(path) for name in piece]
        # Only darktable cuts names, and it writes the paths too.
        is_cut = bool(own) and not keys.isdisjoint(pieces[len(path) - 1 : len(path)])
        if is_cut or not keys.isdisjoint({_loose_key(path[-1]), *whole}):
            found.append(path)
        explained |= {*map(_loose_key, path), *whole, *(pieces if own else ())}
    explained |= {_loose_key(name) for path in known for name in path}
    unexplained = [word for word in words if _loose_key(word) not in explained]
    if unexplained and field is Field.IPTC:
        sound = {name for path in own for name in path}
        names = {name for path in paths for name in path}
        garbled = {""}.union(*(garbled_copies(name, name in sound) for name in names))
        unexplained = [word for word in unexplained if garbled_key(word) not in garbled]
    # Programs without lists or trees put them in one word. XMP has lists, so `a;b` is one there.
    mark = ";" if field is Field.IPTC else "; "
    lists = {word for word in unexplained if mark in word and field is not Field.WINDOWS}
    if lists:
        items = (item for word in words for item in (word.split(mark) if word in lists else [word]))
        return _tags_of_words(clean_path(items), field, own, known)
    new = [clean_path(reveal(name, "/|") for name in word.split("|")) for word in unexplained]
    return found + without_lifted_parts(list(filter(None, new)), new, ())


def _paths_by_field(fields: Fields, known: Collection[TagPath]) -> dict[Field, list[TagPath]]:
    # digiKam copies a look-alike from its own field into every other.
    spellings = {tuple(map(_loose_key, path)): path for path in sorted(known, reverse=True)}

    def respelt(path: TagPath) -> TagPath:
        plain = tuple(reveal(name, "/|") for name in path)
        return spellings.get(tuple(map(_loose_key, path)), plain)

    found: dict[Field, list[TagPath]] = {}
    for field, mark in _SEPARATORS.items():
        if field in fields:
            earlier = [path for paths in found.values() for path in paths] if mark == "/" else []
            settled = {mark.join(path): path for path in [*known, *earlier] if mark == "/"}
            split = (settled.get(e) or clean_path(e.split(mark)) for e in clean_path(fields[field]))
            found[field] = [respelt(path) for path in split if path]
    categories = [parse_categories(text) for text in fields.get(Field.ACDSEE, ())]
    if Field.ACDSEE in fields and None not in categories:
        found[Field.ACDSEE] = [respelt(path) for paths in categories for path in paths or ()]
    if paths := found.get(Field.LIGHTROOM):
        # This is the one field of paths that darktable writes.
        meant = [*known, *(p for f, ps in found.items() if f is not Field.LIGHTROOM for p in ps)]
        found[Field.LIGHTROOM] = without_lifted_parts(mend_commas(paths, meant), known, meant)
    return found


@lru_cache(maxsize=4096)
def _loose_key(name: str) -> str:
    return name_key(name if name.isascii() else reveal(name))


def _join(path: TagPath, mark: str) -> str:
    return mark.join(disguise(name, mark) for name in path)


def _is_internal(path: TagPath) -> bool:
    return len(path) > 1 and name_key(path[0]) in _INTERNAL_ROOTS


def _distinct(paths: Iterable[TagPath]) -> list[TagPath]:
    first: dict[TagPath, TagPath] = {}
    for path in paths:
        first.setdefault(path_key(path), path)
    return list(first.values())
