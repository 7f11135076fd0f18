"""Striking words from keyword fields whose spelling we do not know, or cannot parse."""

import re
from collections.abc import Collection, Iterable

from annotool.terms import TagPath, name_key

OTHER_KEYWORDS = re.compile(r"Keyword|CatalogSets|SupplementalCategories|Tags$|TagsList")
"""Finds such a field by its name."""


def private_words(private: Iterable[TagPath], written: Iterable[TagPath]) -> set[str]:
    """Return the keys of the private names that are no part of a tag which is to be written."""
    return {name_key(tag[-1]) for tag in private} - {name_key(n) for tag in written for n in tag}


def without_words(text: str, unwanted: Collection[str]) -> str:
    """Strike each word, with the rest of its path, from between commas, semicolons or markup."""
    kept, key = text, name_key(text)
    for word in (re.escape(word) for word in unwanted if word in key):
        kept = re.sub(rf"(?<=>)\s*{word}\s*(?=$|<)", "", kept, flags=re.IGNORECASE)
        path = rf"\s*([^;,<]*[|/])?{word}([|/][^;,]*)?\s*"
        kept = re.sub(rf"(^|[;,]){path}(?=$|[;,])", "", kept, flags=re.IGNORECASE)
    return text if kept == text else kept.strip(" ;,")
