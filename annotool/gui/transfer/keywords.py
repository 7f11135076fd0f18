"""Writing tags where other programs read them: in sidecars, or in the photos themselves."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QLayout

from annotool.arrays import IntArray
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.transfer.guesses import leaves_guesses_out
from annotool.gui.transfer.preview import Preview, PreviewDialog
from annotool.gui.transfer.scope import Scope
from annotool.gui.widgets.banners import Banners
from annotool.gui.widgets.controls import column
from annotool.gui.widgets.text import Label
from annotool.pacing import paced
from annotool.progress import Report
from annotool.workspace.jobs import Job
from annotool.workspace.transfer import sidecars
from annotool.workspace.transfer.sidecars import Plan, Written
from annotool.workspace.wording import counted, listed
from annotool.workspace.write_queue import Writes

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

    def __init__(self, collection: LiveCollection, browsing: Browsing, banners: Banners) -> None:
        self._collection = collection
        self._workspace = collection.workspace
        self._browsing = browsing
        self._banners = banners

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
        scope = Scope(self._collection, self._browsing)
        about = column(Label(_EMBEDDING, wrap=True), scope.labelled())
        dialog = self._open("Embed tags in the photos", about, "Change these files")
        scope.currentIndexChanged.connect(lambda: self._preview(dialog, scope.photos, embed=True))
        self._preview(dialog, scope.photos, embed=True)

    def _open(self, title: str, about: QLayout, accept: str) -> PreviewDialog[Plan]:
        dialog: PreviewDialog[Plan] = PreviewDialog(
            self._banners,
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
        self._collection.writes.wait()
        guesses = not leaves_guesses_out(self._collection)
        return sidecars.plan_writing(self._workspace, photos, report, embed=embed, guesses=guesses)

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
        def work(report: Report) -> tuple[Plan, Written]:
            plan = make_plan(report)
            return plan, sidecars.write_keywords(self._workspace, plan, report)

        def tell_if_stopped() -> None:
            if job.failure is None:
                self._banners.warn("Writing was stopped, so some files may lack their newest tags.")

        job: Job[tuple[Plan, Written]] = self._collection.start_job(
            _TITLE, work, lambda done: self._tell(*done), Writes.FILES, tell_if_stopped
        )

    def _tell(self, plan: Plan, outcome: Written) -> None:
        banners, written = self._banners, counted(outcome.written, "file")
        if plan.notes:
            banners.inform("\n".join(plan.notes))
        if outcome.embedded:
            banners.inform(sidecars.KEPT_DATES)
        if outcome.problems:
            failed = f"Wrote {written}, but {len(outcome.problems):,} could not be written."
            banners.warn("\n".join([failed, *outcome.problems]))
        else:
            self._collection.noted.emit(f"Wrote {written}." if outcome.written else plan.summary())
