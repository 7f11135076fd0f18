"""How large the files that bring tags in may be. Each limit is far above real use."""

from pathlib import Path

from annotool.errors import AnnotoolError
from annotool.terms import MAX_NAME_LENGTH, MAX_TAG_DEPTH, TagPath

MAX_TABLE_BYTES = 1 << 30
MAX_KEYWORD_LIST_BYTES = 64 << 20
MAX_THESAURUS_BYTES = 512 << 20
MAX_SIDECAR_BYTES = 32 << 20
MAX_LINE_LENGTH = 32 << 20
MAX_DECISIONS = 30_000_000
MAX_TAGS = 200_000


def check_size(tags: int, decisions: int, place: Path | str) -> None:
    """Refuse a file with too many tags or decisions."""
    if tags > MAX_TAGS:
        raise AnnotoolError(f"{place}: there are more than the limit of {MAX_TAGS:,} tags.")
    if decisions > MAX_DECISIONS:
        raise AnnotoolError(
            f"{place}: there are more than the limit of {MAX_DECISIONS:,} decisions."
        )


def check_tag(tag: TagPath, place: str) -> None:
    """Refuse a tag that is too deep or too long. `place` names the file and line."""
    if len(tag) > MAX_TAG_DEPTH:
        raise AnnotoolError(f"{place}: a tag has more than the limit of {MAX_TAG_DEPTH} levels.")
    if any(len(name) > MAX_NAME_LENGTH for name in tag):
        raise AnnotoolError(
            f"{place}: a tag's name is longer than the limit of {MAX_NAME_LENGTH:,} characters."
        )
