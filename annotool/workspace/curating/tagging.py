"""The curator's decisions, each one undo step that is on disk when the function returns."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from annotool.arrays import IntArray
from annotool.catalog import history
from annotool.catalog.labels import as_ids
from annotool.catalog.vocabulary import TagId
from annotool.terms import Source, TagPath, Verdict
from annotool.workspace.curating.locked_vocabulary import refuse_new_terms
from annotool.workspace.wording import counted, named_or_counted
from annotool.workspace.workspace import Workspace

_VERBS = {Verdict.YES: "Accept", Verdict.NO: "Reject", Verdict.UNKNOWN: "Clear"}


def _title(verb: str, names: Sequence[str], photos: IntArray) -> str:
    what = named_or_counted(names, "tag")
    return f"{verb} {what}" + f" on {counted(len(photos), 'photo')}" * bool(len(photos))


def _names(workspace: Workspace, tags: ArrayLike) -> list[str]:
    vocabulary = workspace.labels.vocabulary
    return [vocabulary[tag].name for tag in as_ids(tags).tolist() if tag in vocabulary]


def add_tags(workspace: Workspace, photos: ArrayLike, paths: Sequence[TagPath]) -> list[TagId]:
    """Say yes to typed tags, making those that are new. With no photos it only makes them.

    That alone adds to a locked vocabulary.
    """
    if len(photos := as_ids(photos)):
        refuse_new_terms(workspace, paths)
    with workspace.catalog.action(_title("Add", [path[-1] for path in paths], photos)) as edit:
        tags = [edit.tag(path) for path in paths]
        edit.decide(photos[:, None], tags, Verdict.YES, Source.TYPED)
    return tags


def decide(
    workspace: Workspace,
    photos: ArrayLike,
    tags: ArrayLike,
    verdict: Verdict,
    source: Source = Source.REVIEWED,
) -> None:
    """Give each photo one verdict on each tag. Removing a tag is a no; clearing is unknown."""
    photos, tags = as_ids(photos), as_ids(tags)
    with workspace.catalog.action(_title(_VERBS[verdict], _names(workspace, tags), photos)) as edit:
        edit.decide(photos[:, None], tags, verdict, source)


def decide_unknown(
    workspace: Workspace,
    photos: ArrayLike,
    tags: ArrayLike,
    verdict: Verdict,
    confidences: ArrayLike,
) -> None:
    """Accept or reject suggested tags on those of the photos where they are still unknown.

    confidences: what was shown for each tag.
    """
    photos, tags = as_ids(photos), as_ids(tags)
    with workspace.catalog.action(_title(_VERBS[verdict], _names(workspace, tags), photos)) as edit:
        present = np.flatnonzero(np.isin(tags, edit.before.vocabulary.ids))
        rows, columns = np.nonzero(edit.before.verdicts(photos, tags[present]) == Verdict.UNKNOWN)
        shown = np.broadcast_to(confidences, tags.shape)[present[columns]]
        edit.decide(photos[rows], tags[present[columns]], verdict, Source.REVIEWED, shown)


def withdraw_guesses(workspace: Workspace) -> None:
    """Clear the unconfirmed accepts by threshold."""
    with workspace.catalog.action("Withdraw the guesses") as edit:
        guesses = edit.before.guesses()
        guesses = guesses[np.isin(guesses.tags, edit.before.vocabulary.ids)]
        edit.decide(guesses.photos, guesses.tags, Verdict.UNKNOWN, Source.TYPED)


def set_done(workspace: Workspace, photos: ArrayLike, done: bool) -> None:
    """Mark photos done, which says no to every other tag that exists now, or take the mark off."""
    photos = as_ids(photos)
    title = f"Mark {counted(len(photos), 'photo')} {'done' if done else 'not done'}"
    with workspace.catalog.action(title) as edit:
        (edit.mark_done if done else edit.unmark_done)(photos)


def revert(workspace: Workspace, actions: Sequence[history.Action]) -> None:
    """Take back the decisions of earlier actions, as a new step, keeping all that came since."""
    what = named_or_counted([action.title for action in actions], "step")
    with workspace.catalog.action(f"Revert {what}") as edit:
        history.revert(edit, [action.id for action in actions])


def recheck(
    workspace: Workspace, photos: ArrayLike, tags: ArrayLike, yes: ArrayLike, confidences: ArrayLike
) -> None:
    """Decide doubted pairs afresh. The arguments hold one value for each pair."""
    verdicts = np.where(yes, Verdict.YES, Verdict.NO)
    title = f"Check {counted(len(verdicts), 'decision')}"
    with workspace.catalog.action(title) as edit:
        edit.decide(photos, tags, verdicts, Source.REVIEWED, confidences)
