"""Exporting the tags of the collection, or of the selection, to one file."""

from pathlib import Path

from PySide6.QtWidgets import QRadioButton, QWidget

from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.transfer.guesses import leaves_guesses_out
from annotool.gui.transfer.scope import Scope
from annotool.gui.widgets.controls import column
from annotool.gui.widgets.dialog import Dialog
from annotool.gui.widgets.fields import check_box, explained
from annotool.gui.widgets.file_chooser import FileChooser, Mode
from annotool.gui.widgets.text import Label, isolated
from annotool.gui.widgets.theme import MARGIN
from annotool.workspace.transfer.exporting import Format, export_file
from annotool.workspace.wording import counted
from annotool.workspace.write_queue import Writes

_FORMATS = {
    Format.CSV: ("Table of tags", "CSV or Excel: a row for each photo, with its tags."),
    Format.PAIRS: ("Table of decisions", "CSV with a row for each yes and each no."),
    Format.DECISIONS: (
        "Record of decisions",
        "The same, with each one's date, author and the confidence that was shown.",
    ),
    Format.KEYWORD_LIST: (
        "Lightroom keyword list",
        "The tree of tags with their synonyms, and no photos.",
    ),
    Format.JSON_LINES: (
        "Full backup",
        "JSON Lines with every tag, decision and done mark. Importing it restores them.",
    ),
}


class ExportDialog(Dialog):
    def __init__(self, parent: QWidget, collection: LiveCollection, browsing: Browsing) -> None:
        self._parent = parent
        self._collection = collection
        self.formats = {form: QRadioButton(caption) for form, (caption, _) in _FORMATS.items()}
        self.formats[Format.CSV].setChecked(True)
        self.scope = Scope(collection, browsing)
        self.privacy = Label(wrap=True)
        guessed = len(collection.labels.guesses())
        self.no_guesses = check_box(
            f"Leave out the guesses: {counted(guessed, 'bulk accept')} that nobody has looked at",
            leaves_guesses_out(collection),
        )
        options = [explained(self.formats[form], advice) for form, (_, advice) in _FORMATS.items()]
        content = column(*options, self.scope.labelled(), self.no_guesses, self.privacy, gap=MARGIN)
        super().__init__(parent, "Export", content, accept="Export…")
        self.setMinimumWidth(600)
        self.no_guesses.setVisible(guessed > 0)
        self.formats[Format.JSON_LINES].toggled.connect(self._tell_privacy)
        self.accepted.connect(self._ask_where)
        self._tell_privacy(False)

    def _tell_privacy(self, is_backup: bool) -> None:
        self.privacy.setText(
            "Private tags are included: a backup is not for sharing."
            if is_backup
            else "Private tags are left out."
        )

    def _ask_where(self) -> None:
        collection, workspace = self._collection, self._collection.workspace
        form = next(form for form, option in self.formats.items() if option.isChecked())
        caption, photos = _FORMATS[form][0], self.scope.photos
        guesses = not self.no_guesses.isChecked()

        def export(paths: list[Path]) -> None:
            collection.start_job(
                "Exporting tags",
                lambda report: export_file(
                    workspace, paths[0], form, photos, report, guesses=guesses
                ),
                lambda _: collection.noted.emit(f"Exported {isolated(paths[0].name)}."),
                Writes.FILES,
            )

        kinds = {caption: [form.suffix]}
        if form.suffix == ".csv":
            kinds["Excel workbook"] = [".xlsx"]
        chooser = FileChooser(self._parent, "Export", workspace.folder, Mode.AnyFile, kinds, export)
        chooser.filterSelected.connect(
            lambda kind: chooser.setDefaultSuffix("xlsx" if ".xlsx" in kind else form.suffix)
        )
        # A name for each format and scope, so that no export offers to replace a different one.
        name = f"{workspace.folder.name}{' selection' * self.scope.value} - {caption}"
        chooser.save_as(name, form.suffix)
