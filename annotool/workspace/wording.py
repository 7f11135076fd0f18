"""Counts and lists in messages."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    """Return `1 photo` or `2,000 photos`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[object], noun: str, what: str, most: int | None) -> list[str]:
    """Return a heading such as `3 names matched no photo:` and the first items, if any."""
    if not items:
        return []
    shown = items[:most]
    rest = [f"  and {len(items) - len(shown):,} more"] if len(shown) < len(items) else []
    return [f"{counted(len(items), noun)} {what}:", *(f"  {item}" for item in shown), *rest]
