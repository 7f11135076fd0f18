"""Going from the welcome screen to a collection's window, and back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer

from annotool.catalog.backups import Backup
from annotool.catalog.database import CatalogDamaged
from annotool.gui.state.commands import Command
from annotool.gui.state.preferences import remember_folder
from annotool.gui.widgets.banners import Banner
from annotool.gui.widgets.controls import button
from annotool.gui.window.backups import BackupsDialog
from annotool.gui.window.crashes import open_workspaces
from annotool.gui.window.main_window import MainWindow
from annotool.gui.window.parts import open_window
from annotool.gui.window.responsiveness import collect_everything, our_threads
from annotool.gui.window.welcome import Welcome, ask_for_folder
from annotool.progress import Report
from annotool.workspace import restoring
from annotool.workspace.jobs import Job
from annotool.workspace.location import CollectionsBelow, Location, locate
from annotool.workspace.merging.sources import look_for_libraries
from annotool.workspace.sample.making import make_sample
from annotool.workspace.wording import named_or_counted
from annotool.workspace.workspace import Workspace

_MILLISECONDS_BETWEEN_LOOKS = 30
_SECONDS_BEFORE_SHOWING_PROGRESS = 1.0


@dataclass(frozen=True)
class _Damage:
    location: Location
    backups: list[Backup]


class Windows(QObject):
    """One window is on screen at any time. A folder opens in the background, as it may be slow."""

    def __init__(self) -> None:
        super().__init__()
        self.welcome: Welcome | None = None
        self.window: MainWindow | None = None
        self._opening: Job[Workspace | _Damage | CollectionsBelow] | None = None

    def start(self, folder: Path | None, features: Sequence[Path], library: Path | None) -> None:
        if folder is None:
            self._show_welcome()
        else:
            self._open(lambda _: folder, features, library)

    def _open(
        self,
        find: Callable[[Report], Path],
        features: Sequence[Path],
        library: Path | None,
        to_merge: Sequence[Path] = (),
    ) -> None:
        """to_merge: subfolders with catalogs, above which one may be made."""

        def work(report: Report) -> Workspace | _Damage | CollectionsBelow:
            folder = find(report)
            try:
                open_workspaces.add(workspace := Workspace(folder, library, widen=bool(to_merge)))
                if to_merge:
                    look_for_libraries(workspace, to_merge)
                return workspace
            except CollectionsBelow as found:
                return found
            except CatalogDamaged:
                location = locate(folder, library)
                return _Damage(location, restoring.find_backups(location))

        def look() -> None:
            if job.thread.is_alive():
                self._show_welcome()
                QTimer.singleShot(_MILLISECONDS_BETWEEN_LOOKS, self, look)
                return
            self._opening = None
            if job.succeeded and isinstance(job.result, Workspace):
                self._show_window(job.result, features, library)
            elif job.succeeded and isinstance(job.result, _Damage):
                self._offer_restoring(job.result, library)
            elif job.succeeded and isinstance(job.result, CollectionsBelow):
                self._offer_gathering(job.result, features)
            else:
                self._show_welcome().banners.warn(job.failure or "")

        if self._opening is None:
            job = self._opening = Job("Opening the folder", work, lambda _: None)
            job.thread.start()
            if self.welcome is None:
                job.thread.join(_SECONDS_BEFORE_SHOWING_PROGRESS)
            look()

    def _offer_gathering(self, found: CollectionsBelow, features: Sequence[Path]) -> None:
        names = named_or_counted([root.name for root in found.below], "subfolder")
        text = f"{found.folder.name} holds work in {names}. Merge it into one collection?"
        gather = partial(self._open, lambda _: found.folder, features, None, found.below)
        accept = button("Make one collection", gather, primary=True)
        self._show_welcome().banners.add(offer := Banner("call-merge", text, accept))
        accept.clicked.connect(offer.withdraw)

    def _offer_restoring(self, damage: _Damage, library: Path | None) -> None:
        welcome, text = self._show_welcome(), f"The catalog {damage.location.catalog} is damaged"
        if not damage.backups:
            welcome.banners.warn(f"{text}, and these photos have no backup.")
            return

        def restore(backup: Backup) -> None:
            offer.withdraw()
            self._restore(damage.location, library, backup)

        text += f". There is a backup of {damage.backups[0]}. The damaged file is kept beside it."
        accept = button("Restore the backup", partial(restore, damage.backups[0]), primary=True)
        choose = button("Choose…", lambda: BackupsDialog(welcome, damage.backups, restore).open())
        offer = Banner("alert-outline", text, accept, choose)
        welcome.banners.add(offer)

    def _choose_backup(self, window: MainWindow, library: Path | None) -> None:
        location = window.state.collection.workspace.location

        def restore(backup: Backup) -> None:
            window.after_writing(partial(self._restore, location, library, backup))

        window.state.collection.start_job(
            "Looking for backups",
            lambda _: restoring.find_backups(location),
            lambda backups: BackupsDialog(window, backups, restore).open(),
        )

    def _restore(self, location: Location, library: Path | None, backup: Backup) -> None:
        def restore(_: Report) -> Path:
            restoring.restore(location, backup.path)
            return location.folder

        self._show_welcome()
        self._open(restore, (), library)

    def _show_welcome(self) -> Welcome:
        if self.welcome is None:
            self.welcome = Welcome()
            self.welcome.folder_chosen.connect(lambda folder, at: self.start(folder, (), at))
            self.welcome.sample_chosen.connect(lambda: self._open(make_sample, (), None))
            self.welcome.show()
        self.welcome.show_progress(self._opening.meter.progress if self._opening else None)
        self._close_window()
        return self.welcome

    def _show_window(
        self, workspace: Workspace, features: Sequence[Path], library: Path | None
    ) -> None:
        remember_folder(workspace.folder, library=library and str(workspace.location.library))
        self.window = window = open_window(workspace, features)
        window.frame.actions.on(Command.OPEN, partial(self._browse, window))
        window.frame.actions.on(Command.CLOSE, partial(window.after_writing, self._show_welcome))
        if not workspace.read_only:
            window.frame.actions.on(Command.RESTORE, partial(self._choose_backup, window, library))
        if self.welcome is not None:
            self.welcome.hide()
            self.welcome.deleteLater()
            self.welcome = None

    def _browse(self, window: MainWindow) -> None:
        def switch() -> None:
            self._show_welcome()
            self.start(folder, (), None)

        if folder := ask_for_folder(window):
            window.after_writing(switch)

    def _close_window(self) -> None:
        window, self.window = self.window, None
        if window is not None:
            window.close()
            collect = partial(collect_everything, after=our_threads())
            window.destroyed.connect(lambda: QTimer.singleShot(0, collect))
