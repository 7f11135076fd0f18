"""Changes to the vocabulary, each one undo step."""

from collections.abc import Sequence

from annotool.catalog import restructure
from annotool.catalog.edit import Edit
from annotool.catalog.ledger import Ledger
from annotool.catalog.vocabulary import Tag, TagId
from annotool.workspace.wording import named_or_counted
from annotool.workspace.workspace import Workspace


def change_tag(workspace: Workspace, *tags: Tag) -> None:
    """Save changed copies of tags: their names, parents, synonyms, descriptions or switches."""
    pairs = [(workspace.labels.vocabulary.get(tag.id, tag), tag) for tag in tags]
    is_renamed = any(old.name != new.name for old, new in pairs)
    is_moved = any(old.parent != new.parent for old, new in pairs)
    verb = "Rename" if is_renamed else "Move" if is_moved else "Change"
    with workspace.catalog.action(f"{verb} {named([old for old, _ in pairs])}") as edit:
        _put(edit, tags)


def _put(edit: Edit, tags: Sequence[Tag]) -> None:
    for tag in tags:
        edit.tags[tag.id]  # Refuses a tag that was deleted.
        edit.tags.put(tag)


def conflicts_of_change(workspace: Workspace, *tags: Tag) -> Ledger:
    """Return the decisions that `change_tag` would overrule, by a new parent or a new group."""
    return restructure.conflicts(workspace.catalog, lambda edit: _put(edit, tags))


def merge_tags(workspace: Workspace, tag: TagId, into: TagId) -> None:
    vocabulary = workspace.labels.vocabulary
    title = f"Merge “{vocabulary[tag].name}” into “{vocabulary[into].name}”"
    with workspace.catalog.action(title) as edit:
        restructure.merge(edit, tag, into)


def conflicts_of_merge(workspace: Workspace, tag: TagId, into: TagId) -> Ledger:
    """Return the decisions that `merge_tags` would overrule."""
    return restructure.conflicts(workspace.catalog, lambda edit: restructure.merge(edit, tag, into))


def delete_tag(workspace: Workspace, *tags: TagId) -> None:
    """Delete tags, none inside another, and all below them. Undo brings back their decisions."""
    vocabulary = workspace.labels.vocabulary
    with workspace.catalog.action(f"Delete {named([vocabulary[tag] for tag in tags])}") as edit:
        for tag in tags:
            edit.tags.delete(tag)


def named(tags: Sequence[Tag]) -> str:
    """Return “sea”, or `3 tags`."""
    return named_or_counted([tag.name for tag in tags], "tag")
