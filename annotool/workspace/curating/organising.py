"""Changes to the vocabulary, each one undo step."""

from dataclasses import replace

from annotool.catalog import restructure
from annotool.catalog.restructure import Conflicts
from annotool.catalog.vocabulary import Tag, TagId
from annotool.workspace.workspace import Workspace


def change_tag(workspace: Workspace, tag: Tag) -> None:
    """Save a changed copy of a tag: its name, parent, synonyms, description or switches."""
    old = workspace.labels.vocabulary.get(tag.id, tag)
    verb = "Rename" if old.name != tag.name else "Move" if old.parent != tag.parent else "Change"
    with workspace.catalog.action(f"{verb} “{old.name}”") as edit:
        edit.tags.put(replace(tag, id=edit.tags[tag.id].id))


def conflicts_of_change(workspace: Workspace, tag: Tag) -> Conflicts:
    """Return the decisions that `change_tag` would overrule, by a new parent or a new group."""
    with workspace.catalog.rehearsal() as edit:
        edit.tags.put(tag)
        after = edit.result()
    return restructure.conflicts(edit.before, after)


def merge_tags(workspace: Workspace, tag: TagId, into: TagId) -> None:
    vocabulary = workspace.labels.vocabulary
    title = f"Merge “{vocabulary[tag].name}” into “{vocabulary[into].name}”"
    with workspace.catalog.action(title) as edit:
        restructure.merge(edit, tag, into)


def conflicts_of_merge(workspace: Workspace, tag: TagId, into: TagId) -> Conflicts:
    """Return the decisions that `merge_tags` would overrule."""
    with workspace.catalog.rehearsal() as edit:
        merged = restructure.merge(edit, tag, into)
        after = edit.result()
    return restructure.conflicts(edit.before, after, merged)


def delete_tag(workspace: Workspace, tag: TagId) -> None:
    """Delete a tag and all below it. Undo brings them back with their decisions."""
    with workspace.catalog.action(f"Delete “{workspace.labels.vocabulary[tag].name}”") as edit:
        edit.tags.delete(tag)
