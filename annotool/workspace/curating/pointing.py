"""Teaching by pointing: a box is a decision, and one undo step."""

from annotool.catalog.boxes import TaggedBox, rounded
from annotool.catalog.photos import PhotoId
from annotool.catalog.vocabulary import TagId
from annotool.errors import AnnotoolError
from annotool.terms import Box, Source, TagPath, Verdict
from annotool.workspace.curating.locked_vocabulary import refuse_new_terms
from annotool.workspace.workspace import Workspace


def add_box(workspace: Workspace, photo: PhotoId, path: TagPath, box: Box) -> TagId:
    """Say that a tag, which is made if it is new, is in this part of a photo. That is a yes too."""
    left, top, right, bottom = rounded(box)
    if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
        raise AnnotoolError(
            f"{tuple(box)} is no box: give left, top, right and bottom as fractions from 0 to 1."
        )
    refuse_new_terms(workspace, [path])
    with workspace.catalog.action(f"Draw a box for “{path[-1]}”") as edit:
        tag = edit.tag(path)
        edit.decide(photo, tag, Verdict.YES, Source.TYPED)
        edit.draw(TaggedBox(photo, tag, box))
    return tag


def remove_box(workspace: Workspace, box: TaggedBox) -> None:
    """Take a box away. Its photo keeps the tag."""
    with workspace.catalog.action("Remove a box") as edit:
        edit.erase(box)
