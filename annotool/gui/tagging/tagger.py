"""What the tagging keys and buttons do to the selected photos."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from annotool.arrays import IntArray
from annotool.catalog.history import Action
from annotool.catalog.vocabulary import TagId
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.tagging.done_guard import describe, likely_tags
from annotool.gui.tagging.rows import Section, TagRow
from annotool.gui.tagging.tag_list_model import TagListModel
from annotool.terms import Source, TagPath, Verdict
from annotool.workspace.curating import tagging
from annotool.workspace.wording import counted

_MOST_PHOTOS_AT_ONCE = 300


class Tagger(QObject):
    reached_end = Signal()
    """The curator wants the next photo, and there is none."""

    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__(collection)
        self.list_model = TagListModel(collection, browsing)
        self.auto_advance = False
        self._collection = collection
        self._workspace = collection.workspace
        self._browsing = browsing
        self._copied: list[TagId] = []
        self._warned: tuple[IntArray, set[TagId]] = browsing.targets, set()

    def add(self, paths: Sequence[TagPath], then: Callable[[object], object] | None = None) -> None:
        photos = self._browsing.targets
        step = partial(tagging.add_tags, self._workspace, photos, paths)
        self._take(len(photos) * len(paths), step, self.auto_advance, then)

    def decide(self, row: TagRow, verdict: Verdict, advance: bool = False) -> None:
        """Decide a row on the photos that it speaks of; accepting a tag gives it to all."""
        seen = self.list_model.seen
        if row.section is Section.SUGGESTED:
            if verdict is Verdict.UNKNOWN:
                self._advance_if(advance)
                return
            others = [each for each in seen.suggestions if each.proposed and each.tag != row.tag]
            self._decide_suggestions([row], verdict, advance or (self.auto_advance and not others))
            return
        photos = seen.photos
        if verdict is not Verdict.YES or row.unconfirmed or row.section is Section.REJECTED:
            standing = self._collection.labels.standing(photos, row.tag)
            said = Verdict.YES if row.section is Section.TAGS else Verdict.NO
            photos = standing.photos[(standing.tags == row.tag) & (standing.values == said)]
        step = partial(tagging.decide, self._workspace, photos, row.tag, verdict, Source.TYPED)
        self._take(len(photos), step, advance)

    def decide_at_cursor(self, verdict: Verdict, advance: bool = False) -> None:
        if (row := self.list_model.seen.cursor) is not None:
            self.decide(row, verdict, advance)
        elif self.list_model.shown.cursor is not None:
            self._collection.noted.emit("That suggestion has only just arrived: press again.")
        else:
            self._advance_if(advance)

    def accept_all(self) -> None:
        if rows := [row for row in self.list_model.seen.suggestions if row.proposed]:
            self._decide_suggestions(rows, Verdict.YES, self.auto_advance)

    def toggle(self, tag: TagId) -> None:
        """Give a tag to the photos, or remove it if they all have it."""
        photos = self._browsing.targets
        if len(photos):
            all_have = (self._collection.labels.verdicts(photos, tag) == Verdict.YES).all()
            verdict = Verdict.NO if all_have else Verdict.YES
            step = partial(tagging.decide, self._workspace, photos, tag, verdict, Source.TYPED)
            self._take(len(photos), step, self.auto_advance and not all_have)

    @property
    def all_done(self) -> bool:
        photos = self._browsing.targets
        return bool(len(photos) and self._collection.labels.done[photos].all())

    def toggle_done(self) -> None:
        self.set_done(not self.all_done, self.auto_advance and not self.all_done)

    def set_done(self, done: bool, advance: bool) -> None:
        """The first press only points out likely suggestions, to which done would say no."""
        collection, photos = self._collection, self._browsing.targets
        find = partial(likely_tags, photos, collection.labels, collection.suggestions)

        def go_on(likely: dict[TagId, float]) -> None:
            likely = {tag: likely[tag] for tag in likely if tag in collection.labels.vocabulary}
            warned_on, warned_of = self._warned
            if likely and not (np.array_equal(warned_on, photos) and likely.keys() <= warned_of):
                self._warned = photos, set(likely)
                self._point_out(likely)
                return
            step = partial(tagging.set_done, self._workspace, photos, done)
            note = f"Done, and no to {describe(likely, collection.labels)}." if likely else ""
            tell = (lambda _: collection.noted.emit(note)) if note else None
            self._warned = photos, set()
            self._take(len(photos), step, advance, tell)

        if done and len(photos) > _MOST_PHOTOS_AT_ONCE:
            collection.compute(self, lambda _: find(), go_on)
        else:
            go_on(find() if done else {})

    def _point_out(self, likely: dict[TagId, float]) -> None:
        for row in self.list_model.shown.suggestions:
            if row.tag == next(iter(likely)):
                self.list_model.point_at(row)
        self.list_model.changed.emit()
        self._collection.noted.emit(
            f"Not done yet: that would say no to {describe(likely, self._collection.labels)}. "
            "P accepts it. Press again to say no."
        )

    def copy(self) -> None:
        self._copied = [
            row.tag for row in self.list_model.shown.rows if row.section is Section.TAGS
        ]
        self._collection.noted.emit(f"Copied {counted(len(self._copied), 'tag')}.")

    def paste(self) -> None:
        vocabulary = self._collection.labels.vocabulary
        if paths := [vocabulary.path(tag) for tag in self._copied if tag in vocabulary]:
            self.add(paths)

    def undo(self) -> None:
        catalog = self._workspace.catalog
        self._retrace("Undone", catalog.undoable, catalog.undo)

    def redo(self) -> None:
        catalog = self._workspace.catalog
        self._retrace("Redone", catalog.redoable, catalog.redo)

    def advance(self) -> None:
        """Go to the photo after the selected ones."""
        browsing = self._browsing
        after = np.flatnonzero(np.isin(browsing.shown, browsing.selected))[-1:] + 1
        if len(after) and after[0] < len(browsing.shown):
            browsing.select(browsing.shown[after[0]])
        else:
            self.reached_end.emit()

    def _retrace(self, word: str, likely: Action | None, step: Callable[[], Action | None]) -> None:
        def tell(action: Action | None) -> None:
            if action:
                self._collection.noted.emit(f"{word}: {action.title}")

        self._collection.write(step, size=likely.size if likely else 0, then=tell)

    def _decide_suggestions(self, rows: list[TagRow], verdict: Verdict, advance: bool) -> None:
        photos, tags = self.list_model.seen.photos, [row.tag for row in rows]
        shown = [row.confidence for row in rows]
        step = partial(tagging.decide_unknown, self._workspace, photos, tags, verdict, shown)
        self._take(len(photos) * len(tags), step, advance)

    def _take(
        self,
        pairs: int,
        step: Callable[[], object],
        advance: bool,
        then: Callable[[object], object] | None = None,
    ) -> None:
        browsing = self._browsing
        before = browsing.current
        # A photo that leaves the filter hands the cursor on by itself.
        if self._collection.write(step, size=pairs, then=then) and browsing.current == before:
            self._advance_if(advance)

    def _advance_if(self, wanted: bool) -> None:
        if wanted:
            self.advance()
