"""An open catalog: snapshots to read, and transactions to change it."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from sqlite3 import Connection

from annotool.catalog import history, log
from annotool.catalog.backups import Backups
from annotool.catalog.database import Database
from annotool.catalog.edit import Edit
from annotool.catalog.files import Files
from annotool.catalog.history import Action
from annotool.catalog.labels import Labels
from annotool.catalog.photos import Photos
from annotool.catalog.settings import Bindings, Settings
from annotool.catalog.vocabulary import TagId


class _Rehearsed(Exception):
    """Rolls a rehearsal back."""


class Catalog:
    """Any thread may call. `photos` and `labels` are replaced only once a change is on disk.

    Other processes may use the same file: each transaction first takes in what they changed.
    """

    snapshot: tuple[Photos, Labels]
    """Photos and labels of the same moment."""
    undoable: Action | None
    """The action that `undo` would take back."""
    redoable: Action | None

    def __init__(self, path: Path, backups: Backups) -> None:
        self.database = Database(path, backups)
        self.files = Files(self.database)
        self.settings = Settings(self.database)
        self.bindings = Bindings(self.database)
        self.author = ""
        """Who the actions from now on are by."""
        self.listeners: list[Callable[[], None]] = []
        """Called after each change to photos or labels, on the thread that made it."""
        self.saving_listeners: list[Callable[[Labels, Future[bool]], None]] = []
        """Called with an action's labels before they go to the disk, and whether they get there."""
        self.is_acting = False
        self._version: int | None = None
        self._sitting: int | None = None
        self._is_rewriting = False
        try:
            self.catch_up()
        except BaseException:
            self.close()
            raise

    @property
    def photos(self) -> Photos:
        return self.snapshot[0]

    @property
    def labels(self) -> Labels:
        return self.snapshot[1]

    def close(self) -> None:
        self.database.close()

    def catch_up(self) -> None:
        """Take in what other processes have changed. It costs little if they have not."""
        with self.database.reading() as connection:
            version = self.database.value("PRAGMA data_version")
            if version != self._version:
                self.settings.reload()
                photos = self.files.photos()
                labels = log.read_labels(connection, len(photos))
                self.undoable, self.redoable = _next_steps(connection)
                self._publish(photos, labels)
                self._version = version

    @contextmanager
    def action(self, title: str, *, undoable: bool = True) -> Iterator[Edit]:
        """Yield an edit, and save it as one step when the block ends. An empty one is no step.

        What annotool does by itself, such as reading keywords, is not `undoable`: Undo passes over
        it to the curator's own last step.
        """
        with self.database.lock, self._acting() as saved:
            sitting = self._sitting
            with self._writing() as connection:
                edit = Edit(connection, self.labels)
                yield edit
                if edit.is_empty:
                    return
                sitting = sitting or history.begin_sitting(connection)
                labels = history.record(connection, edit, sitting, title, undoable, self.author)
                for listener in list(self.saving_listeners):
                    listener(labels, saved)
            self._sitting = sitting
            self._publish(self.photos, labels)

    @contextmanager
    def rehearsal(self) -> Iterator[Edit]:
        """Yield an edit that is never saved, to look at its `result()`."""
        with suppress(_Rehearsed), self._writing() as connection:
            yield Edit(connection, self.labels)
            raise _Rehearsed

    @contextmanager
    def changing_files(self) -> Iterator[Files]:
        """Yield the file table for one transaction. Keep it short: decisions wait for it."""
        with self.database.lock:
            with self._writing():
                yield self.files
                photos = self.files.photos(self.photos)
            self._publish(photos, replace(self.labels, photo_count=len(photos)))

    @contextmanager
    def rewriting(self, *, check_keys: bool = True) -> Iterator[Connection]:
        """Yield the connection for one transaction, after which everything is read afresh.

        check_keys: False lets ids be changed, by a caller who changes all references too.
        """
        with self.database.lock:
            self.database.value(f"PRAGMA foreign_keys = {check_keys:d}")
            sitting = self._sitting
            try:
                with self._writing() as connection:
                    self._is_rewriting = True
                    yield connection
                    photos = self.files.photos()
                    labels = log.read_labels(connection, len(photos))
            except BaseException:
                self._sitting = sitting
                raise
            finally:
                self._is_rewriting = False
                self.database.value("PRAGMA foreign_keys = ON")
            self._publish(photos, labels)

    def begin_action(self, connection: Connection, title: str) -> int:
        """Within `rewriting`, append an undo step that has no rows yet, and return its id."""
        self._sitting = self._sitting or history.begin_sitting(connection)
        return history.begin_action(connection, self._sitting, title, True, self.author)

    def knows_action_at(self, time: float | None) -> bool:
        return bool(self.database.value("SELECT 1 FROM actions WHERE time = ?", [time]))

    def set_focus(self, tags: tuple[TagId, ...]) -> None:
        with self.database.lock:
            self._publish(self.photos, replace(self.labels, focus=tags))

    def undo(self) -> Action | None:
        """Take back the last step, and return it if there was one."""
        return self._step(history.next_to_undo, history.undo)

    def redo(self) -> Action | None:
        return self._step(history.next_to_redo, history.redo)

    def history(self) -> list[Action]:
        """Return the actions in force, newest first."""
        with self.database.reading() as connection:
            return history.applied_actions(connection)

    def _step(
        self,
        choose: Callable[[Connection], Action | None],
        apply: Callable[[Connection, Labels, Action], Labels],
    ) -> Action | None:
        with self.database.lock:
            with self._writing() as connection:
                if (action := choose(connection)) is None:
                    return None
                labels = apply(connection, self.labels, action)
                photos = (
                    self.files.photos() if history.is_merge(connection, action) else self.photos
                )
            self._publish(photos, labels)
        return action

    @contextmanager
    def _acting(self) -> Iterator[Future[bool]]:
        saved: Future[bool] = Future()
        self.is_acting, succeeded = True, False
        try:
            yield saved
            succeeded = True
        finally:
            self.is_acting = False
            saved.set_result(succeeded)

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        with self.database.writing() as connection:
            self.catch_up()
            yield connection
            # Read now: nothing may fail between saving a change and showing it.
            steps = _next_steps(connection)
        self.undoable, self.redoable = steps

    def _publish(self, photos: Photos, labels: Labels) -> None:
        if self._is_rewriting:
            return
        self.snapshot = photos, labels
        for listener in list(self.listeners):
            listener()


def _next_steps(connection: Connection) -> tuple[Action | None, Action | None]:
    return history.next_to_undo(connection), history.next_to_redo(connection)
