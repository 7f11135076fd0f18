"""The `annotool` program: a command, or else the window."""

import io
import os
import sys
from pathlib import Path

from annotool.cli.main import commands


def _open_window(folder: Path | None, features: list[Path], library: Path | None) -> None:
    # Imported here, so that the commands run without Qt's system libraries.
    from annotool.gui.launch import launch

    launch(folder, features, library)


def main() -> None:
    # Without a console, Windows gives no streams. Redirected ones would have its old code page.
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8", errors="replace"))  # noqa: PTH123, SIM115
        elif sys.platform == "win32" and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Expanded as a pattern, `Trip [2020]` would be the folder `Trip 2`.
    commands(obj=_open_window, prog_name="annotool", windows_expand_args=False)


if __name__ == "__main__":
    main()
