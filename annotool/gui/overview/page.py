"""The overview: themes to turn into tags, rename or dismiss."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from annotool.catalog.vocabulary import TagId
from annotool.gui.overview.cards import ThemeCards
from annotool.gui.state.browsing import Browsing, Picked
from annotool.gui.state.collection import LiveCollection
from annotool.gui.state.commands import Command
from annotool.gui.state.completion import Completion, as_typed
from annotool.gui.state.navigation import Navigation
from annotool.gui.widgets.controls import button, column, row
from annotool.gui.widgets.dialog import TextDialog
from annotool.gui.widgets.empty_state import EmptyState
from annotool.gui.widgets.text import Label
from annotool.gui.widgets.theme import GAP
from annotool.terms import TagPath
from annotool.workspace.inspecting import discovering
from annotool.workspace.inspecting.discovering import Overview, Theme
from annotool.workspace.wording import counted

_SECONDS_FOR_NEW_TERMS = 20
_LOOKING = "Looking through the photos…", "Their themes will appear here. G shows the photos."


class OverviewPage(QWidget):
    """New themes replace the old by themselves only until the curator turns to the cards."""

    def __init__(
        self, collection: LiveCollection, browsing: Browsing, navigation: Navigation
    ) -> None:
        super().__init__()
        self._collection, self._browsing, self._navigation = collection, browsing, navigation
        self.overview: Overview | None = None
        self.is_touched = False
        self._asked: object = None
        self._is_asking = False
        self._waiting: Overview | None = None
        self._new_names: dict[Theme, TagPath] = {}
        self.cards = ThemeCards(collection)
        self.title, self.advice = Label(role="heading"), Label(role="muted")
        self.empty = EmptyState(
            "compass-outline", *_LOOKING, button("Show the photos", self._leave)
        )
        self._update = button("Show newer themes", self._show_waiting, "refresh")
        self._bring_back = button("", self._bring_back_dismissed)
        self._answers = [
            button("Make it a tag (Enter)", self.accept, "tag-plus-outline", primary=True),
            button("Rename (F2)", self.rename),
            button("Dismiss (X)", self.dismiss),
            button("See its photos (Space)", self.show_photos),
        ]
        self._content = QStackedWidget()
        self._content.addWidget(self.empty)
        self._content.addWidget(self.cards)
        heading = row(column(self.title, self.advice, gap=2), self._update, margin=GAP, grow=0)
        footer = row(*self._answers, None, self._bring_back, margin=GAP)
        self.setLayout(column(heading, self._content, footer, gap=0, grow=1))
        self.cards.activated.connect(self.accept)
        self.cards.clicked.connect(self._touch)
        self.cards.stepped.connect(self._touch)
        self.cards.verticalScrollBar().actionTriggered.connect(self._touch)
        collection.suggestions_changed.connect(self._ask)
        self._show([])

    def accept(self) -> None:
        """Make the theme at the cursor a tag, and start its review."""
        if (theme := self.cards.current) is None or self._collection.workspace.read_only:
            return
        if not theme.path:
            self._ask_for_a_name(theme, "Review", partial(self._make_tag, theme))
        else:
            self._make_tag(self._original(theme), theme.path)

    def rename(self) -> None:
        def take(path: TagPath) -> None:
            self._new_names[original] = path
            self._show(self._themes())

        if (theme := self.cards.current) is not None:
            original = self._original(theme)
            self._ask_for_a_name(theme, "Rename", take)

    def dismiss(self) -> None:
        if (theme := self.cards.current) is not None:
            theme, workspace = self._original(theme), self._collection.workspace
            self._collection.write(
                discovering.dismiss, workspace, theme, then=lambda _: self._drop(theme)
            )

    def show_photos(self) -> None:
        if (theme := self.cards.current) is not None:
            name = theme.path[-1] if theme.path else ""
            self._browsing.show_photos(f"Theme: {name or 'unnamed'}", theme.photos, name)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key
        handlers: dict[int, Callable[[], None]] = {
            key.Key_F2: self.rename,
            key.Key_X: self.dismiss,
            key.Key_Delete: self.dismiss,
            key.Key_Space: self.show_photos,
            key.Key_Escape: self._leave,
        }
        if event.key() not in handlers or event.modifiers():
            super().keyPressEvent(event)
        elif not event.isAutoRepeat():
            handlers[event.key()]()

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self.is_touched = False
            self._show_waiting()
            self._ask()

    def _touch(self) -> None:
        self.is_touched = True

    def _leave(self) -> None:
        self._navigation.back()

    def _ask(self) -> None:
        """Look for themes, unless nothing has changed. A search under way is not cut short."""
        collection, learned = self._collection, self._collection.suggestions.learned
        if learned is None or self._is_asking or not self.isVisible():
            return
        if (state := (learned.prepared.signature, collection.labels)) != self._asked:
            self._asked, self._is_asking = state, True
            arguments = collection.workspace, collection.suggestions
            work = partial(discovering.discover, *arguments, seconds=_SECONDS_FOR_NEW_TERMS)
            collection.start_job("Finding themes", work, self._take, otherwise=self._give_up)

    def _give_up(self) -> None:
        self._is_asking = False

    def _take(self, overview: Overview) -> None:
        self._is_asking, self._waiting = False, overview
        if self.is_touched and self.cards.themes:
            self._update.show()
        else:
            self._show_waiting()
        if overview.unread:
            self._asked = None
        self._ask()

    def _show_waiting(self) -> None:
        if self._waiting is not None:
            self.overview, self._waiting = self._waiting, None
            self._new_names.clear()
            self._show(self._themes())

    def _themes(self) -> list[Theme]:
        themes = self.overview.themes if self.overview else []
        return [replace(t, path=self._new_names.get(t, t.path)) for t in themes]

    def _original(self, shown: Theme) -> Theme:
        assert self.overview is not None
        return self.overview.themes[self.cards.themes.index(shown)]

    def _drop(self, theme: Theme) -> None:
        self._touch()
        for overview in filter(None, (self.overview, self._waiting)):
            overview.themes[:] = [
                other
                for other in overview.themes
                if other is not theme and not (theme.path and other.path == theme.path)
            ]
        self._show(self._themes())

    def _show(self, themes: list[Theme]) -> None:
        had_focus, overview = self.hasFocus(), self.overview
        self.cards.set_themes(themes)
        self._content.setCurrentWidget(self.cards if themes else self.empty)
        self.setFocusProxy(self.cards if themes else self.empty)
        if had_focus:
            self.setFocus()
        has_tags = bool(self._collection.labels.yes_counts.any())
        self.title.setText("What your tags don’t cover yet" if has_tags else "What is in here?")
        self.advice.setText(_advice(overview) if overview and themes else "")
        if overview is None:
            self.empty.say(*_LOOKING)
        else:
            self.empty.say("No themes to propose", "Select some photos, and type a tag with T.")
        self._update.setVisible(self._waiting is not None)
        for answer in self._answers:
            answer.setVisible(bool(themes))
        dismissed = discovering.dismissed_count(self._collection.workspace)
        self._bring_back.setText(f"Bring back {dismissed:,} dismissed")
        self._bring_back.setVisible(dismissed > 0)

    def _bring_back_dismissed(self) -> None:
        def look_again(_: None) -> None:
            self._asked, self.is_touched = None, False
            self._ask()

        workspace = self._collection.workspace
        self._collection.write(discovering.bring_back_dismissed, workspace, then=look_again)

    def _ask_for_a_name(self, theme: Theme, verb: str, then: Callable[[TagPath], None]) -> None:
        def take() -> None:
            if paths := Completion(self._collection.labels.vocabulary).paths(dialog.text):
                then(paths[0])

        self._touch()
        dialog = TextDialog(self, "Name the theme", "Tag", as_typed(theme.path), accept=verb)
        dialog.accepted.connect(take)
        dialog.open()

    def _make_tag(self, theme: Theme, path: TagPath) -> None:
        def review(tag: TagId) -> None:
            self._drop(theme)
            # The model knows nothing of a cluster, so its own photos are the ones to look at.
            picked = None if theme.path else Picked(f"Theme: {path[-1]}", theme.photos)
            self._navigation.review(tag, picked, back_to=Command.OVERVIEW)

        workspace = self._collection.workspace
        self._collection.write(discovering.make_tag, workspace, theme, path, then=review)


def _advice(overview: Overview) -> str:
    count = counted(len(overview.themes), "theme")
    if overview.unread:
        return f"{count} so far. {overview.unread:,} terms of your list are still being read."
    if not any(theme.path for theme in overview.themes):
        return f"{count} of photos that look alike. The best image model would also name them."
    source = "your keyword list" if overview.from_list else "everyday subjects"
    return f"{count}, named from {source}. Make one a tag, then say which photos have it."
