"""A locked vocabulary gains a term only by a deliberate step."""

from collections.abc import Iterable

from annotool.catalog.vocabulary import Vocabulary
from annotool.errors import AnnotoolError
from annotool.exchange.spelling import spell_tag
from annotool.terms import TagPath
from annotool.workspace.wording import shortened
from annotool.workspace.workspace import Workspace

_LOCKED = "vocabulary locked"
_MOST_NAMED = 10


def is_locked(workspace: Workspace) -> bool:
    return bool(workspace.catalog.settings.get(_LOCKED))


def set_locked(workspace: Workspace, locked: bool) -> None:
    workspace.catalog.settings.set(_LOCKED, locked)


def refuse_new_terms(workspace: Workspace, paths: Iterable[TagPath]) -> None:
    """Raise if the vocabulary is locked and lacks any of these."""
    vocabulary = workspace.labels.vocabulary
    if is_locked(workspace) and (new := [path for path in paths if vocabulary.find(path) is None]):
        named = [_with_offer(path, vocabulary) for path in new[:_MOST_NAMED]]
        terms = ", ".join(shortened([*named, *new[_MOST_NAMED:]], _MOST_NAMED))
        raise AnnotoolError(
            f"Nothing was saved, because the vocabulary is locked and lacks {terms}. Add a term "
            "with New tag, or unlock the vocabulary."
        )


def _with_offer(path: TagPath, vocabulary: Vocabulary) -> str:
    close = [tag for tag in vocabulary.spelt_like(path[-1]) if not vocabulary.is_private(tag)]
    offer = f" (but has “{spell_tag(vocabulary.path(close[0]))}”)" if close else ""
    return f"“{spell_tag(path)}”{offer}"
