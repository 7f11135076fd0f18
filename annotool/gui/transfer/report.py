"""Saving the hand-over report."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.file_chooser import FileChooser, Mode
from annotool.gui.widgets.text import isolated
from annotool.progress import Report
from annotool.user_files import create_text
from annotool.workspace.write_queue import Writes


def ask_for_report(parent: QWidget, collection: LiveCollection) -> None:
    workspace = collection.workspace

    def write(path: Path, report: Report) -> None:
        from annotool.workspace.learning.fitting import fit
        from annotool.workspace.transfer.report import write_report

        suggestions = collection.suggestions
        learned = suggestions.learned
        if len(workspace.photos) and (learned is None or learned.labels is not workspace.labels):
            suggestions = fit(workspace, report=report, previous=suggestions)
        with create_text(path) as out:
            write_report(workspace, suggestions, out, report)

    def start(paths: list[Path]) -> None:
        collection.start_job(
            "Writing the report",
            lambda report: write(paths[0], report),
            lambda _: collection.noted.emit(f"Wrote {isolated(paths[0].name)}."),
            Writes.FILES,
        )

    kinds = {"Web page": [".html"]}
    chooser = FileChooser(parent, "Report", workspace.folder, Mode.AnyFile, kinds, start)
    chooser.save_as(f"{workspace.folder.name} - Report", ".html")
