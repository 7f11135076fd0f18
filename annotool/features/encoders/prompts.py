"""How a tag or a search is put into words for the text tower."""

import re

from annotool.terms import TagPath

_TEMPLATES = ("a photo with {} in it", "a picture of the {}", "{} photography")


def tag_prompts(path: TagPath, description: str = "") -> list[str]:
    """Return the texts whose mean embedding stands for a tag.

    A description takes the place of the name. A parent gets into one prompt of four: that leans
    `Countries|Turkey` away from the bird, while more would blur a tag with its siblings.
    """
    subject = description.strip() or _spaced(path[-1])
    subject = re.sub(r"^(an?|the) +(?=\S)", "", subject, flags=re.IGNORECASE)
    prompts = [template.format(subject) for template in _TEMPLATES]
    if len(path) > 1 and not description.strip():
        prompts.append(f"a photo of {subject}, {_spaced(path[-2])}")
    return prompts


def _spaced(name: str) -> str:
    """Part joined words, which the tokenizer would run together by dropping the punctuation."""
    return re.sub(r"[_/-]+|(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name).strip() or name
