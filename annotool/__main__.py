"""The `annotool` program: a command, or else the window."""

from pathlib import Path

from annotool.cli.main import commands


def _open_window(folder: Path | None, features: list[Path], library: Path | None) -> None:
    # Imported here, so that the commands run without Qt's system libraries.
    from annotool.gui.launch import launch

    launch(folder, features, library)


def main() -> None:
    # Expanded as a pattern, `Trip [2020]` would be the folder `Trip 2`.
    commands(obj=_open_window, prog_name="annotool", windows_expand_args=False)


if __name__ == "__main__":
    main()
