"""`annotool shortcut`."""

import re
import sys
from importlib.resources import files
from pathlib import Path

import click
from platformdirs import user_data_path

from annotool.cli.console import say
from annotool.errors import AnnotoolError

_ICON = Path(str(files("annotool") / "icon.png"))
_PURPOSE = "Tag a few photos, and get suggestions for the rest"


@click.command(short_help="Put annotool in the Start menu or the applications menu.")
@click.option("--remove", is_flag=True, help="Take the entry out again.")
def shortcut(remove: bool) -> None:
    """Make a menu entry, for this user, that opens this installation's window."""
    if sys.platform == "darwin":
        raise AnnotoolError("A menu entry can be made on Windows and Linux only.")
    if sys.platform == "win32":
        programs = user_data_path(roaming=True) / "Microsoft/Windows/Start Menu/Programs"
        entry = programs / "annotool.lnk"
    else:
        entry = user_data_path() / "applications" / "annotool.desktop"
    if remove:
        entry.unlink(missing_ok=True)
    else:
        entry.parent.mkdir(parents=True, exist_ok=True)
        _write(entry)
    say([f"{'Removed' if remove else 'Made'} {entry}."])


if sys.platform == "win32":

    def _write(entry: Path) -> None:
        import pythoncom
        from PIL import Image
        from win32com.shell import shell

        icon = user_data_path("annotool", appauthor=False, ensure_exists=True) / "annotool.ico"
        Image.open(_ICON).save(icon)
        link = pythoncom.CoCreateInstance(
            shell.CLSID_ShellLink, None, pythoncom.CLSCTX_INPROC_SERVER, shell.IID_IShellLink
        )
        link.SetPath(str(Path(sys.executable).with_name("pythonw.exe")))  # It has no console.
        link.SetArguments("-P -m annotool")
        link.SetDescription(_PURPOSE)
        link.SetIconLocation(str(icon), 0)
        link.QueryInterface(pythoncom.IID_IPersistFile).Save(str(entry), 0)

else:

    def _write(entry: Path) -> None:
        # The Desktop Entry Specification escapes an argument, and then the whole value again.
        python = re.sub(r'["`$\\]', r"\\\g<0>", sys.executable).replace("%", "%%")
        values = {
            "Type": "Application",
            "Name": "annotool",
            "GenericName": "Photo tagger",
            "Comment": _PURPOSE,
            "Exec": f'"{python}" -P -m annotool %f',
            "Icon": str(_ICON),
            "Categories": "Graphics;Photography;Qt;",
            "Keywords": "photo;tag;keyword;xmp;",
            "StartupWMClass": "annotool",
        }
        lines = (f"{key}={value}\n".replace("\\", "\\\\") for key, value in values.items())
        entry.write_text("[Desktop Entry]\n" + "".join(lines), "utf-8", "surrogateescape")
