"""What other programs and older fields do to a keyword, so that the result is no new tag."""

from collections.abc import Collection, Iterable

from annotool.exchange.spelling import clean_path
from annotool.terms import TagPath, name_key, path_key

LOOK_ALIKES = {"|": "\N{DIVIDES}", "/": "\N{DIVISION SLASH}", ";": "\N{FULLWIDTH SEMICOLON}"}
"""What stands for a separator inside a name, in a field that is split at that separator."""

IPTC_WORD_BYTES = 64
_WRITTEN_AS = ("utf-8", "ascii", "cp1252", "cp1251", "cp1250", "cp1253", "mac-roman", "cp932")
_READ_AS = ("utf-8", "cp1252", "latin-1")


def disguise(name: str, mark: str) -> str:
    return name.replace(mark, LOOK_ALIKES[mark])


def reveal(name: str, marks: Iterable[str] = LOOK_ALIKES) -> str:
    for mark in marks:
        name = name.replace(LOOK_ALIKES[mark], mark)
    return name


def garbled_copies(name: str, is_sound: bool) -> set[str]:
    """Return the `garbled_key` of what IPTC may hold for a name: cut off, or in another charset.

    A name that is not known to be `is_sound` may itself have been read in the wrong one.
    """
    if name.isascii():
        return {garbled_key(name[:IPTC_WORD_BYTES])}
    encoded = {name.encode(charset, "replace") for charset in _WRITTEN_AS}
    encoded |= {data[:IPTC_WORD_BYTES] for data in encoded}
    copies = {data.decode(charset, "replace") for data in encoded for charset in _READ_AS}
    # The other way round too, for Latin text in a collection whose code page is another.
    latin = name.encode("cp1252", "replace")[:IPTC_WORD_BYTES]
    copies.update(latin.decode(charset, "replace") for charset in _WRITTEN_AS if is_sound)
    return set(map(garbled_key, {*copies, name[:IPTC_WORD_BYTES]}))


def garbled_key(word: str) -> str:
    """A cut may fall inside a character."""
    return name_key(word).rstrip("\N{REPLACEMENT CHARACTER}? ")


def comma_pieces(path: TagPath) -> list[TagPath]:
    """Return the tags into which darktable cuts `People|Smith, John`: the stump, then the rest."""
    pieces = (clean_path(piece.split("|")) for piece in "|".join(path).split(","))
    return [piece for piece in pieces if piece] if any("," in name for name in path) else []


def mend_commas(paths: list[TagPath], wholes: Collection[TagPath]) -> list[TagPath]:
    """Put each of `wholes` in place of its stump, and drop its other pieces."""
    present, meant = set(map(path_key, paths)), set(map(path_key, wholes))
    cut = {
        whole: pieces
        for whole in wholes
        if (pieces := list(map(path_key, comma_pieces(whole)))) and pieces[0] in present
    }
    debris = {piece for pieces in cut.values() for piece in pieces} - meant
    mended = [whole for whole, pieces in cut.items() if pieces[0] in debris]
    return [path for path in paths if path_key(path) not in debris] + mended


def without_lifted_parts(
    paths: list[TagPath], sources: Collection[TagPath], meant: Collection[TagPath]
) -> list[TagPath]:
    """Drop the top-level tags that darktable makes of each part of `sources`, unless `meant`."""
    present = set(map(path_key, paths))
    lifted = {
        (part,) for key in map(path_key, sources) if len(key) > 1 and key in present for part in key
    }
    lifted -= set(map(path_key, meant))
    return [path for path in paths if path_key(path) not in lifted]
