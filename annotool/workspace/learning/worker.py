"""The one background thread that runs the models."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass

from annotool.arrays import trim_heap
from annotool.catalog.labels import Labels
from annotool.catalog.photos import PhotoId
from annotool.catalog.vocabulary import TagId
from annotool.errors import Cancelled
from annotool.workspace.jobs import Meter, explain_failure
from annotool.workspace.learning.foresight import Foresight
from annotool.workspace.learning.model_settings import ModelSettings
from annotool.workspace.learning.suggestion_cache import load_suggestions, save_suggestions
from annotool.workspace.learning.suggestions import Suggestions
from annotool.workspace.watching import watching
from annotool.workspace.workspace import Workspace

_IDLE_SECONDS_BEFORE_A_FIT = 1.0
_MAX_SECONDS_BEFORE_A_FIT = 8.0
_REST_PER_SECOND_OF_FITTING = 2.0


@dataclass(frozen=True)
class _Request:
    """Everything that a full fit depends on."""

    labels: Labels
    views_signature: str
    settings: ModelSettings


class Worker:
    """Keeps `suggestions` in step with the catalog.

    It sleeps until the catalog changes, here or in another process, or indexing makes progress.
    Decisions that pile up become one quick update. A full fit follows when the curator pauses, or
    after a while if they do not, and updates go on between its blocks. Any thread may call the
    methods. `published` and `failed` are called on the worker's thread.
    """

    def __init__(
        self, workspace: Workspace, published: Callable[[], None], failed: Callable[[str], None]
    ) -> None:
        self.suggestions = Suggestions()
        self.meter: Meter | None = None
        """The progress of the running fit, if there is one."""
        self._workspace = workspace
        self._published = published
        self._failed = failed
        self._wake = threading.Event()
        self._stopping = False
        self._may_be_outdated = True
        self._attempted: _Request | None = None
        self._updated_for: Labels | None = None
        self._being_saved: tuple[Labels, Future[bool]] | None = None
        self._foresight = Foresight(workspace)
        self._changed_at = self._rested_at = 0.0
        self.thread = threading.Thread(target=self._run, name="annotool-worker", daemon=True)
        workspace.catalog.listeners.append(self._catalog_changed)
        workspace.catalog.saving_listeners.append(self._start_early)

    def wake(self) -> None:
        """Look for changes now. A network share does not announce those of another computer."""
        self._wake.set()

    def expect(self, photo: PhotoId, tag: TagId) -> None:
        """Prepare for either answer to the suggestion that the curator is looking at."""
        self._foresight.expect(photo, tag)
        self._wake.set()

    def refit(self) -> None:
        """Start a full fit now, in place of any that is running."""
        self.cancel()
        self._attempted = None
        self._wake.set()

    def cancel(self) -> None:
        """Stop the running fit at its next block. The next change starts a new one."""
        if (meter := self.meter) is not None:
            meter.cancelled = True

    def stop(self) -> None:
        self._stopping = True
        self._workspace.catalog.listeners.remove(self._catalog_changed)
        self.refit()

    @property
    def settled(self) -> bool:
        """Whether no work is running or waiting."""
        return self.meter is None and self._attempted == self._request()

    def _catalog_changed(self) -> None:
        self._changed_at = time.monotonic()
        self._wake.set()

    def _start_early(self, labels: Labels, saved: Future[bool]) -> None:
        """The disk takes about as long over a decision as the model does, so the two overlap."""
        self._being_saved = labels, saved
        self._catalog_changed()

    def _request(self) -> _Request:
        workspace = self._workspace
        settings = ModelSettings.load(workspace.catalog.settings)
        return _Request(workspace.labels, workspace.views.signature(), settings)

    def _run(self) -> None:
        with watching(self._workspace.location.library, self.wake):
            self._publish(load_suggestions(self._workspace))
            last_failure = None
            while not self._stopping:
                try:
                    if self._serve():
                        last_failure = None
                except Cancelled:
                    pass
                except Exception as error:  # noqa: BLE001  Tagging must go on without suggestions.
                    failure = explain_failure("Learning", error)
                    if failure != last_failure and not self._stopping:
                        self._failed(failure)
                    last_failure = failure

    def _serve(self) -> bool:
        """Wait for a request or for a fit to fall due, and return whether one was made."""
        if self._wake.wait(self._seconds_until_a_fit() if self._may_be_outdated else None):
            self._wake.clear()
            if self._stopping:
                return False
            self._may_be_outdated = True
            self._update()
            # An action catches up by itself, and waiting for it would lose the early start.
            if not self._workspace.catalog.is_acting:
                self._workspace.catalog.catch_up()
        return self._seconds_until_a_fit() == 0 and self._fit_if_outdated()

    def _update(self) -> None:
        early = self._being_saved
        labels, saved = early if early and not early[1].done() else (self._workspace.labels, None)
        if self.suggestions.learned is not None and labels is not self._updated_for:
            from annotool.workspace.learning.fitting import update

            self._updated_for = labels
            foreseen = self._foresight.take(labels)
            updated = foreseen or update(self._workspace, self.suggestions, labels)
            if saved is None or saved.result():
                self._publish(updated)
            else:
                self._wake.set()
        elif self._foresight.waiting:
            self._foresight.make_next(self.suggestions)
            self._wake.set()

    def _seconds_until_a_fit(self) -> float:
        if self._attempted is None:
            return 0
        idle = self._changed_at + _IDLE_SECONDS_BEFORE_A_FIT
        overdue = self._rested_at + _MAX_SECONDS_BEFORE_A_FIT
        return max(0, max(self._rested_at, min(idle, overdue)) - time.monotonic())

    def _fit_if_outdated(self) -> bool:
        now, self._may_be_outdated = time.monotonic(), False
        request = self._request()
        if request == self._attempted:
            return False
        meter = self.meter = Meter("Learning")
        self._attempted = request
        try:
            if len(self._workspace.photos):
                self._fit(request.settings, meter)
        finally:
            self.meter = None
            ended = time.monotonic()
            self._rested_at = ended + (ended - now) * _REST_PER_SECOND_OF_FITTING
        return True

    def _fit(self, settings: ModelSettings, meter: Meter) -> None:
        # Imported here, so that the window opens and shows cached suggestions without waiting.
        from annotool.workspace.learning.fitting import fit

        def between_blocks(stage: str, done: int, total: int) -> None:
            meter.cancelled |= self._stopping
            if stage != meter.progress.stage:
                trim_heap()
            meter(stage, done, total)
            self._update()

        has_model = self.suggestions.learned is not None
        fitted = fit(
            self._workspace,
            settings,
            between_blocks,
            early=None if has_model else self._publish_updated,
            previous=self.suggestions,
        )
        if meter.cancelled:
            raise Cancelled
        self._publish_updated(fitted)
        save_suggestions(self._workspace, self.suggestions)
        trim_heap()

    def _publish_updated(self, suggestions: Suggestions) -> None:
        from annotool.workspace.learning.fitting import update

        self._publish(update(self._workspace, suggestions))

    def _publish(self, suggestions: Suggestions) -> None:
        if suggestions is not self.suggestions:
            self.suggestions = suggestions
            self._foresight.forget()
            self._published()
