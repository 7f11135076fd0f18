"""Putting keywords into a photo's own file.

The change is first rehearsed on a copy, which is compared with the original field by field. The
preview comes from that comparison, and the original is only ever given those very bytes.
"""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from annotool.atomic import can_write_in, overwrite
from annotool.errors import AnnotoolError
from annotool.exchange.embedded import read_embedded
from annotool.exchange.exiftool import ExifTool, Metadata, Refused, Value
from annotool.exchange.keyword_damage import IPTC_WORD_BYTES
from annotool.exchange.keyword_fields import Field, Fields, difference, spell_fields, tags_by_field
from annotool.exchange.keyword_files import DEFAULT_CODE_PAGE
from annotool.exchange.safe_xml import parse_xml
from annotool.exchange.striking import OTHER_KEYWORDS, private_words, without_words
from annotool.media.decode import open_original
from annotool.media.formats import Unreadable
from annotool.terms import TagPath, name_key

# Camera RAW files and videos keep their sidecars, which is where other programs look.
_WRITABLE = re.compile(r"\.(jpe?g|jpe|jfif|png|tiff?|dng|psd|webp|hei[cf]|hif|avif)", re.IGNORECASE)
_NAMES = {field: field.value.replace("EXIF:", "IFD0:") for field in Field}
_WRITTEN_BY_PEOPLE = ("XMP-", "IPTC", "IFD0:XP", "IFD0:ImageDescription", "PNG:", "File:Comment")
_CLIP = re.compile(r":.*(MotionPhoto|MicroVideo|EmbeddedVideo|mpvd)")
# What follows from the layout of the file, and so moves with any write.
_LAYOUT = re.compile(
    r"^ExifTool:|^XMP:XMP$|(Offsets?|Start|MediaDataSize|HasExtendedXMP|XMPToolkit|WebP_Flags)$"
    r"|:(CurrentIPTCDigest|(Envelope|Application)RecordVersion)$|^File:FileType$"
)
_IPTC_UTF8 = "\x1b%G"


class Unsafe(Exception):
    """Why a photo is left as it is, as a clause."""


@dataclass(frozen=True)
class Rehearsal:
    """A change to one photo that was rehearsed and found to change nothing else."""

    added: list[TagPath]
    removed: list[TagPath]
    remarks: list[str]
    fields: Fields
    values: Metadata
    before: bytes
    """The digest of the file as it is, and `after` as it will be."""
    after: bytes


def can_embed(path: Path) -> bool:
    return bool(_WRITABLE.fullmatch(path.suffix))


def rehearse(
    exiftool: ExifTool,
    path: Path,
    tags: Collection[TagPath],
    categories: Collection[TagPath] = (),
    private: Collection[TagPath] = (),
    held: Collection[TagPath] = (),
    known: Collection[TagPath] = (),
    code_page: str = DEFAULT_CODE_PAGE,
) -> Rehearsal | None:
    """Return the change that makes a photo say `tags`, or None if it does. May raise `Unsafe`.

    The `held` keywords stay as they are. `known` are those that it had when it was last read.
    """
    try:
        present = read_embedded(path, code_page) or {}
    except AnnotoolError as error:
        raise Unsafe("its metadata cannot be read") from error
    before = exiftool.read(path)
    found = difference(tags_by_field(present, known), tags, held)
    added, removed = found.added, list(found.removed)

    fields = spell_fields(tags, present, categories, held)
    old_words, new_words = _words(present.values()), _words(fields.values())
    names = {name_key(name) for tag in (*tags, *held) for name in tag}
    secret = private_words(private, (*tags, *held))
    unwanted = secret | {name_key(name) for tag in removed for name in tag} - names
    struck = {
        name: kept
        for name, entries in before.items()
        if OTHER_KEYWORDS.search(name) and name not in _NAMES.values()
        if (kept := _without(entries, unwanted)) != entries
    }
    if Field.ACDSEE not in fields:  # It cannot be parsed, and so loses private words alone.
        name = _NAMES[Field.ACDSEE]
        if (kept := _without(before.get(name, []), secret)) != before.get(name, []):
            struck[name] = kept
    # An original is not rewritten merely to spell the same tags in one more field.
    differs = found.needs_writing or bool(secret & old_words.keys())
    if not (differs or struck):
        return None
    _check_safe(path, before, present)

    values: Metadata = {_NAMES[field]: list(filter(None, now)) for field, now in fields.items()}
    remarks = []
    if Field.IPTC in fields:
        fields[Field.IPTC], left_out = _spell_iptc(fields[Field.IPTC], before, values, code_page)
        remarks += [f"IPTC cannot hold {word}" for word in left_out]
    bookkeeping = {"XMP-x:XMPToolkit": before.get("XMP-x:XMPToolkit", [])[:1]}
    if "Photoshop:IPTCDigest" in before and any(
        name.startswith("IPTC:") for name in values | struck
    ):
        bookkeeping["Photoshop:IPTCDigest"] = ["new"]
    try:
        copy = exiftool.rewrite(path, values | struck | bookkeeping)
    except Refused as reason:
        raise Unsafe(f"ExifTool refuses it ({reason})") from reason
    after = exiftool.read(copy)
    cleared = [name for name in struck if after.get(name) != before[name]]
    digests = _digest(path), _digest(copy)
    if not (differs or cleared) or digests[0] == digests[1]:
        return None
    _compare(before, after, values | {name: struck[name] for name in cleared}, bookkeeping)
    _compare_pictures(path, copy)

    named = _words([[name] for tag in removed for name in tag])
    lost = old_words | _words(before[name] for name in cleared)
    left = new_words | _words(struck[name] for name in cleared)
    removed += [(word,) for key, word in lost.items() if key not in left and key not in named]
    remarks += [f"also from {name}" for name in cleared]
    remarks += [f"{name} cannot be changed" for name in struck if name not in cleared]
    remarks += [f"a private word stays in {name}" for name in _mentioning(after, secret)]
    if path.stat().st_nlink > 1:
        remarks.append("its hard links change with it")
    changes = values | struck | bookkeeping
    return Rehearsal(added, removed, remarks, fields, changes, *digests)


def embed(exiftool: ExifTool, path: Path, embedding: Rehearsal) -> None:
    """Make a rehearsed change, or leave the photo as it is and raise."""
    try:
        if (now := _digest(path)) == embedding.after:
            return  # It was written under another of its names.
        if now != embedding.before:
            raise AnnotoolError(f"{path} was changed by another program meanwhile: write it again.")
        copy = exiftool.rewrite(path, embedding.values)
        if _digest(copy) != embedding.after:
            raise Refused("the result is not the one that was checked")
        overwrite(path, copy)
    except Refused as reason:
        raise AnnotoolError(f"ExifTool did not write {path}: {reason}.") from reason
    except OSError as error:
        raise AnnotoolError(f"{path} cannot be written: {error.strerror}.") from error


def _check_safe(path: Path, metadata: Metadata, present: Fields) -> None:
    if any(map(_CLIP.search, metadata)):
        raise Unsafe("it is a motion photo, whose clip could be displaced")
    if any(name.startswith("JUMBF:") for name in metadata):
        raise Unsafe("it has content credentials, which any edit would void")
    for packet in metadata.get("XMP:XMP", ()):
        try:
            parse_xml((packet.encode() if isinstance(packet, str) else packet).rstrip(b"\0"))
        except ValueError as error:
            raise Unsafe("its XMP is damaged") from error
    read = _words(present.values())
    for field, name in _NAMES.items():
        entries = metadata.get(name, [])
        if field is Field.IPTC:  # Its words depend on the code page.
            is_unread = len(set(filter(None, entries))) > len(present.get(field, ()))
        else:
            is_unread = bool(_words([entries]).keys() - read.keys())
        if is_unread:
            raise Unsafe(f"some keywords in its {name} cannot be read")
    try:
        path.open("rb+").close()
    except OSError as error:
        raise Unsafe(f"it cannot be written ({error.strerror})") from error
    if not (path.stat().st_mode & 0o222 and can_write_in(path.resolve().parent)):
        raise Unsafe("it is read-only")


def _spell_iptc(
    words: list[str], before: Metadata, values: Metadata, code_page: str
) -> tuple[list[str], list[str]]:
    """Set IPTC's keywords in `values`, and return the words that it can hold and the others.

    It changes to UTF-8 only where that alters the meaning of no text that is there.
    """
    texts = [entry for name in before if name.startswith("IPTC:") for entry in before[name]]
    marked = before.get("IPTC:CodedCharacterSet", [])
    is_utf8 = _IPTC_UTF8 in marked or not (marked or any(isinstance(t, bytes) for t in texts))
    encoding = "utf-8" if is_utf8 else code_page
    spelled = {word: word.encode(encoding, "ignore") for word in words}
    fitting = {
        word: data
        for word, data in spelled.items()
        if data.decode(encoding) == word and len(data) <= IPTC_WORD_BYTES
    }
    values[_NAMES[Field.IPTC]] = list(fitting.values())
    if is_utf8 and not marked and not all(map(str.isascii, fitting)):
        values["IPTC:CodedCharacterSet"] = [_IPTC_UTF8]
    return list(fitting), [word for word in words if word not in fitting]


def _compare(before: Metadata, after: Metadata, values: Metadata, bookkeeping: Metadata) -> None:
    """Raise unless the fields in `values` are as given, and all the others as they were."""
    for name in sorted((before.keys() | after.keys() | values.keys()) - bookkeeping.keys()):
        expected = values.get(name, before.get(name, []))
        if not _LAYOUT.search(name) and _as_set(after.get(name, [])) != _as_set(expected):
            what = "would not hold the keywords" if name in values else "would change too"
            raise Unsafe(f"its {name} {what}")


def _compare_pictures(path: Path, copy: Path) -> None:
    try:
        copy = copy.replace(copy.with_suffix(path.suffix))  # A DNG is known by its extension.
        with open_original(path) as old, open_original(copy) as new:
            is_same = old.identify() == new.identify()
            if path.suffix.lower() == ".dng":  # Its fingerprint is only that of its preview.
                is_same &= old.picture(256, 0) == new.picture(256, 0)
    except Unreadable as reason:
        raise Unsafe(f"its picture cannot be checked, as {reason}") from reason
    if not is_same:
        raise Unsafe("its picture would change too")


def _as_set(entries: list[Value]) -> set[str]:
    """ExifTool drops empty lists, and reads `True` as `true`."""
    texts = (e.decode(errors="surrogateescape") if isinstance(e, bytes) else e for e in entries)
    return {str(text).lower() for text in texts if text}


def _texts(value: Value) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _words(fields: Iterable[Value]) -> dict[str, str]:
    """Return the names in some fields by their keys, however each field strings them together."""
    texts = (re.sub(r"</?Categor[^>]*>", "|", text) for field in fields for text in _texts(field))
    return {key: word.strip() for text in texts for word in _split(text) if (key := name_key(word))}


def _split(text: str) -> list[str]:
    return re.split(r"[|;,/\N{DIVIDES}\N{DIVISION SLASH}\N{FULLWIDTH SEMICOLON}]", text)


def _without(entries: list[Value], unwanted: set[str]) -> list[Value]:
    """Strike words from a field of unknown spelling: a list, words in one text, or a tree."""
    kept = []
    for entry in entries:
        if isinstance(entry, dict):
            if name_key(entry.get("Keyword", "")) in unwanted:
                continue
            entry = {
                name: rest
                for name, item in entry.items()
                if (rest := _without(item, unwanted) if isinstance(item, list) else item)
            }
        elif isinstance(entry, str):
            entry = without_words(entry, unwanted)
        if entry:
            kept.append(entry)
    return kept


def _mentioning(metadata: Metadata, words: set[str]) -> list[str]:
    """Return the captions, face regions and the like in which one of the words stands."""
    pattern = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, words))})(?!\w)")
    return [
        name
        for name, entries in (metadata.items() if words else ())
        if name.startswith(_WRITTEN_BY_PEOPLE)
        if any(pattern.search(name_key(text)) for text in _texts(entries))
    ]


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha1").digest()
