"""Asking for files, starting where the curator last found or put one."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from annotool.gui.state.preferences import recall_folder, remember_folder

Mode = QFileDialog.FileMode


class FileChooser(QFileDialog):
    """`open()` it. `then` gets the chosen paths, after the chooser has closed.

    collection: the open folder, for which the last place is remembered.
    kinds: the suffixes of each kind of file on offer.
    """

    def __init__(
        self,
        parent: QWidget,
        title: str,
        collection: Path,
        mode: Mode,
        kinds: Mapping[str, Iterable[str]],
        then: Callable[[list[Path]], object],
    ) -> None:
        last = Path(recall_folder(collection).get("files", collection))
        super().__init__(parent, title, str(last if last.is_dir() else collection))
        self._collection = collection
        self._then = then
        self.setFileMode(mode)
        if mode is Mode.Directory:
            self.setOption(QFileDialog.Option.ShowDirsOnly)
        else:
            filters = [f"{kind} (*{' *'.join(suffixes)})" for kind, suffixes in kinds.items()]
            self.setNameFilters([*filters, "All files (*)"])
        self.finished.connect(self._finish)

    def save_as(self, name: str, suffix: str) -> None:
        """Open it to name a file to write. It asks before an existing one is replaced."""
        self.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        self.setDefaultSuffix(suffix)
        self.selectFile(name + suffix)
        self.open()

    def _finish(self, accepted: int) -> None:
        self.deleteLater()
        if accepted and (paths := [Path(name) for name in self.selectedFiles()]):
            remember_folder(self._collection, files=str(paths[0].parent))
            self._then(paths)
