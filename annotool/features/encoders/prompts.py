"""How a tag is put into words for the text tower."""

import re

from annotool.terms import TagPath


def tag_prompts(path: TagPath, description: str = "") -> list[str]:
    """Return the texts whose mean embedding stands for a tag."""
    subject = description.strip() or _spaced(path[-1])
    return [subject, f"a photo of {subject}"]


def _spaced(name: str) -> str:
    """Part joined words, which the tokenizer would run together by dropping the punctuation."""
    return re.sub(r"[_/-]+|(?<=[a-z])(?=[A-Z][a-z])", " ", name).strip() or name


def search_prompts(text: str) -> list[str]:
    return tag_prompts((text,))
