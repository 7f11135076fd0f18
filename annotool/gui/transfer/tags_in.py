"""Importing tags from a file or from folder names, after a dry run."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QWidget

from annotool.errors import Unclear
from annotool.exchange import skos
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.state.indexing_controller import IndexingController
from annotool.gui.transfer.preview import Preview, PreviewDialog
from annotool.gui.transfer.scope import Scope
from annotool.gui.transfer.table_choices import TableChoices
from annotool.gui.widgets.controls import column
from annotool.gui.widgets.fields import check_box, explained
from annotool.gui.widgets.file_chooser import FileChooser, Mode
from annotool.gui.widgets.text import Label, isolated
from annotool.gui.widgets.theme import MARGIN
from annotool.progress import Report
from annotool.workspace.transfer.importing import (
    Imported,
    ImportOptions,
    import_file,
    import_folder_names,
)
from annotool.workspace.wording import counted
from annotool.workspace.write_queue import Writes

Importer: TypeAlias = Callable[[ImportOptions, Report], Imported]
Work: TypeAlias = Callable[[Report], Imported]

_KINDS = {
    "Tables, keyword lists, thesauri and backups": (
        ".csv",
        ".xlsx",
        ".tsv",
        ".txt",
        ".jsonl",
        *skos.SUFFIXES,
    )
}
_COMPLETE = "Marks these photos done for these tags: where a tag is left out, it counts as a no."
_OVERWRITE = "Otherwise your own yes or no stands wherever the two disagree."
_EARLY = (
    "Not all of the folder has been read yet, so an import now leaves photos out. "
    "This preview is renewed when it has."
)


def import_tags(parent: QWidget, collection: LiveCollection, indexing: IndexingController) -> None:
    workspace = collection.workspace

    def preview(paths: list[Path]) -> None:
        source = Label(f"From {isolated(paths[0].name)}", "heading")
        source.elide = Qt.TextElideMode.ElideMiddle
        choices = TableChoices(collection, paths[0])

        def importer() -> Importer:
            layout = choices.table_layout
            return lambda options, report: import_file(
                workspace, paths[0], replace(options, layout=layout), report
            )

        options = column(source, choices)
        dialog = ImportDialog(parent, collection, indexing, "Import tags", options, importer)
        choices.changed.connect(dialog.rehearse)
        dialog.resize(720, 620)
        dialog.open()

    FileChooser(parent, "Import tags", workspace.folder, Mode.ExistingFile, _KINDS, preview).open()


def import_folders(
    parent: QWidget, collection: LiveCollection, browsing: Browsing, indexing: IndexingController
) -> None:
    scope = Scope(collection, browsing)

    def importer() -> Importer:
        photos = scope.photos
        return lambda options, _: import_folder_names(collection.workspace, options, photos)

    example = Label("A photo in the subfolder Trips/Rome gets the tag Trips › Rome.", wrap=True)
    source = column(example, scope.labelled())
    dialog = ImportDialog(parent, collection, indexing, "Folder names as tags", source, importer)
    scope.currentIndexChanged.connect(dialog.rehearse)
    dialog.open()


class ImportDialog(PreviewDialog[Work]):
    """importer: returns what does the import, for the controls in `source` as they stand."""

    def __init__(
        self,
        parent: QWidget,
        collection: LiveCollection,
        indexing: IndexingController,
        title: str,
        source: QLayout,
        importer: Callable[[], Importer],
    ) -> None:
        self._importer = importer
        self._indexing = indexing
        self.complete = check_box("These tags are &complete", False)
        self.overwrite = check_box("&Overwrite my own decisions", False)
        options = column(
            source,
            explained(self.complete, _COMPLETE),
            explained(self.overwrite, _OVERWRITE),
            gap=MARGIN,
        )
        super().__init__(
            parent,
            collection,
            title,
            options,
            accept="Import",
            refusal="Nothing can be imported.",
            then=partial(_carry_out, collection),
        )
        self.complete.toggled.connect(self.rehearse)
        self.overwrite.toggled.connect(self.rehearse)
        indexing.scanned.connect(self.rehearse)
        self.rehearse()

    def rehearse(self) -> None:
        importer = self._importer()
        options = ImportOptions(self.complete.isChecked(), self.overwrite.isChecked())
        early = "" if self._indexing.all_found else _EARLY

        def work(report: Report) -> Preview[Work]:
            try:
                would = importer(replace(options, dry_run=True), report)
            except Unclear as error:
                return Preview("Say how the table is to be read.", lines=[error.cause])
            details = would.messages(None)[1:] or ["Nothing conflicts with your decisions."]
            summary = _news("To import", would)
            warning = f"{early} {_doubts(would)}".strip()
            return Preview(summary, partial(importer, options), warning, details)

        self.look("Trying the import", work)


def _carry_out(collection: LiveCollection, work: Work) -> None:
    collection.start_job(
        "Importing tags",
        work,
        lambda done: collection.noted.emit(_news("Imported", done)),
        Writes.CATALOG,
    )


def _news(verb: str, imported: Imported) -> str:
    """Return `Imported for 40 photos: 120 yes, 2 new tags.`, without the counts that are 0."""
    counts = {
        f"{imported.yeses:,} yes": imported.yeses,
        f"{imported.noes:,} no": imported.noes,
        counted(imported.new_tags, "new tag"): imported.new_tags,
        counted(imported.done, "done mark"): imported.done,
    }
    news = ", ".join(text for text, count in counts.items() if count) or "no new tag or decision"
    photos = f" for {counted(imported.photos, 'photo')}" if imported.photos else ""
    return f"{verb}{photos}: {news}."


def _doubts(imported: Imported) -> str:
    """Return the counts of the lists in the details, which may be too long to see together."""
    fate = "to be overwritten" if imported.options.overwrite else "which stand"
    lists = (
        (imported.unmatched, "name", "matched no photo"),
        (imported.ambiguous, "name", "could mean more than one photo"),
        (imported.conflicts, "conflict", f"with your decisions, {fate}"),
    )
    return " ".join(f"{counted(len(items), noun)} {what}." for items, noun, what in lists if items)
