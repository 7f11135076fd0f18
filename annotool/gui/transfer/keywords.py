"""Writing tags where other programs read them: in sidecars, or in the photos themselves."""

from collections import deque
from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QLayout

from annotool.arrays import IntArray
from annotool.errors import Cancelled
from annotool.gui.look.controls import column
from annotool.gui.look.text import Label
from annotool.gui.transfer.preview import Preview, PreviewDialog
from annotool.gui.transfer.scope import Scope
from annotool.gui.window.main_window import MainWindow
from annotool.pacing import paced
from annotool.progress import Report
from annotool.workspace.jobs import explain_failure
from annotool.workspace.transfer import sidecars
from annotool.workspace.transfer.sidecars import Outcome, Plan
from annotool.workspace.wording import counted, listed

_SIDECARS = (
    "A sidecar is a small .xmp file beside a photo, where other programs find its tags. The "
    "photos themselves are not changed, and private tags are left out. From now on, sidecars are "
    "written without asking."
)
_LIGHTROOM = f"{sidecars.LIGHTROOM_CAVEAT} File › Embed tags in the photos does that."
_EMBEDDING = (
    "ExifTool puts the tags into the photo files themselves, and changes nothing else in them. "
    "Undo does not take this back. Camera RAW files and videos get sidecars, and private tags are "
    "left out."
)
_TITLE = "Writing keywords"


class KeywordWriter:
    """Writes one after another, as each plan rests on the files that the last one left."""

    def __init__(self, window: MainWindow) -> None:
        self._window = window
        self._collection = window.collection
        self._workspace = window.collection.workspace
        self._waiting: deque[Callable[[Report], Plan]] = deque()

    def write_sidecars(self, photos: IntArray | None) -> None:
        """Write those of some photos, or of all. Only the first time is there a dialog."""
        if photos is not None and not len(photos):
            self._collection.noted.emit("No photo is selected.")
        elif sidecars.has_written(self._workspace):
            self._write(partial(self._plan, photos, False))
        else:
            about = column(Label(_SIDECARS, wrap=True), Label(_LIGHTROOM, wrap=True))
            self._preview(self._open("Write sidecars", about, "Write"), photos, embed=False)

    def embed(self) -> None:
        scope = Scope(self._collection, self._window.browsing)
        about = column(Label(_EMBEDDING, wrap=True), scope.labelled())
        dialog = self._open("Embed tags in the photos", about, "Change these files")
        scope.currentIndexChanged.connect(lambda: self._preview(dialog, scope.photos, embed=True))
        self._preview(dialog, scope.photos, embed=True)

    def _open(self, title: str, about: QLayout, accept: str) -> PreviewDialog[Plan]:
        dialog: PreviewDialog[Plan] = PreviewDialog(
            self._window,
            self._collection,
            title,
            about,
            accept=accept,
            refusal="Nothing can be written.",
            then=lambda plan: self._write(lambda _: plan),
        )
        dialog.open()
        return dialog

    def _plan(self, photos: IntArray | None, embed: bool, report: Report) -> Plan:
        self._window.tagger.saving.wait()
        return sidecars.plan_writing(self._workspace, photos, report, embed=embed)

    def _preview(self, dialog: PreviewDialog[Plan], photos: IntArray | None, embed: bool) -> None:
        def work(report: Report) -> Preview[Plan]:
            plan = self._plan(photos, embed, report)
            changes = [sidecars.describe(self._workspace, each) for each in paced(plan.changes)]
            refused = listed(plan.problems, "file", "cannot be written", None)
            warning = f"{refused[0].removesuffix(':')}." if refused else ""
            lines = [*plan.notes, *refused, *changes]
            return Preview(plan.summary(), plan if changes else None, warning, lines)

        dialog.look("Comparing keywords", work)

    def _write(self, make_plan: Callable[[Report], Plan]) -> None:
        self._waiting.append(make_plan)
        if len(self._waiting) == 1:
            self._start()

    def _start(self) -> None:
        make_plan = self._waiting[0]

        def work(report: Report) -> Callable[[], None]:
            try:
                plan = make_plan(report)
                outcome = sidecars.write_keywords(self._workspace, plan, report)
            except Cancelled:
                return self._tell_stopped
            except Exception as error:  # noqa: BLE001  Shown to the curator, and logged.
                return partial(self._window.banners.warn, explain_failure(_TITLE, error))
            return partial(self._tell, plan, outcome)

        self._collection.write(_TITLE, work, self._ended)

    def _ended(self, tell: Callable[[], None]) -> None:
        self._waiting.popleft()
        tell()
        if self._waiting:
            self._start()

    def _tell_stopped(self) -> None:
        self._waiting.clear()
        self._window.banners.warn("Writing was stopped, so some files may lack their newest tags.")

    def _tell(self, plan: Plan, outcome: Outcome) -> None:
        banners, written = self._window.banners, counted(outcome.written, "file")
        if plan.notes:
            banners.inform("\n".join(plan.notes))
        if outcome.problems:
            failed = f"Wrote {written}, but {len(outcome.problems):,} could not be written."
            banners.warn("\n".join([failed, *outcome.problems]))
        else:
            self._collection.noted.emit(f"Wrote {written}." if outcome.written else plan.summary())
