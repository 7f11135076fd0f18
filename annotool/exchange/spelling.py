"""How tags and file names are spelled in the cells of a table."""

import re
from collections.abc import Iterable

from annotool.terms import TagPath, clean_name

_SPECIAL = re.compile(r"[\\|;]")
_TOKEN = re.compile(r"\\([\\|;])|([|;])|([^\\|;]+|\\)")


def spell_tag(tag: TagPath) -> str:
    """Return a tag as one string, such as `Places|Austria`."""
    return "|".join(_SPECIAL.sub(r"\\\g<0>", part) for part in tag)


def spell_tags(tags: Iterable[TagPath]) -> str:
    """Return tags as one string, such as `Places|Austria;beach`."""
    return ";".join(map(spell_tag, tags))


def parse_tags(text: str) -> list[TagPath]:
    """Undo `spell_tags`. Empty parts and empty tags are left out."""
    tags = [[""]]
    for escaped, mark, plain in _TOKEN.findall(text):
        if mark == ";":
            tags.append([""])
        elif mark == "|":
            tags[-1].append("")
        else:
            tags[-1][-1] += escaped or plain
    return [tag for parts in tags if (tag := clean_path(parts))]


def clean_path(parts: Iterable[str]) -> TagPath:
    """Return the parts as they are stored, without the empty ones."""
    return tuple(name for part in parts if (name := clean_name(part)))
