"""The name under which this user's steps are recorded. It is kept outside any catalog."""

from contextlib import suppress

from annotool.errors import AnnotoolError
from annotool.terms import MAX_NAME_LENGTH, clean_name
from annotool.user_files import create_text
from annotool.workspace.location import data_folder

_FILE = "author.txt"


def read_author() -> str:
    """Return the name, which is empty until the curator gives one."""
    with suppress(OSError, UnicodeDecodeError):
        return clean_name((data_folder() / _FILE).read_text(encoding="utf-8-sig"))
    return ""


def write_author(name: str) -> str:
    """Remember the name, and return it as it is kept."""
    if len(name := clean_name(name)) > MAX_NAME_LENGTH:
        raise AnnotoolError(f"The name is over {MAX_NAME_LENGTH} characters long.")
    data_folder().mkdir(parents=True, exist_ok=True)
    with create_text(data_folder() / _FILE) as file:
        file.write(name)
    return name
