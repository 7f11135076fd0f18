"""Embedding keywords through ExifTool, which rewrites a file without harming the rest of it."""

import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

from annotool.errors import AnnotoolError
from annotool.exchange.keyword_fields import Fields

# Camera RAW files and videos keep their sidecars, which is where other programs look.
_WRITABLE = re.compile(r"\.(jpe?g|jpe|jfif|png|tiff?|dng|psd|webp|hei[cf]|hif|avif)", re.IGNORECASE)
_END = "{annotool}"


def find_exiftool() -> str:
    """Return the path of the program."""
    if program := shutil.which("exiftool"):
        return program
    raise AnnotoolError("Embedding keywords needs ExifTool (exiftool.org), which is not installed.")


def can_embed(path: Path) -> bool:
    return bool(_WRITABLE.fullmatch(path.suffix))


def embed(files: Mapping[Path, Fields]) -> dict[Path, str]:
    """Set these fields in each file, and return a sentence for each file that was not written."""
    failures = {}
    for path in files:
        try:
            # ExifTool replaces the file, which would get round its being read-only.
            path.open("rb+").close()
        except OSError as error:
            failures[path] = f"{path} cannot be written: {error.strerror}."
    paths = [path for path in files if path not in failures]
    if not paths:
        return failures
    arguments = "".join(_line(word) for path in paths for word in _command(path, files[path]))
    finished = subprocess.run(
        # An empty -config keeps a user's own settings from changing what the fields mean.
        [find_exiftool(), "-config", "", "-@", "-"],
        input=arguments.removesuffix(_line("-execute")).encode(errors="surrogateescape"),
        capture_output=True,
        check=False,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    answers = iter(finished.stderr.decode(errors="replace").split(_END)[:-1])
    for path in paths:
        answer = next(answers, "Error: it stopped early")
        if error_line := re.search(r"^Error:? (.*?)(?: - .*)?\r?$", answer, re.MULTILINE):
            failures[path] = f"ExifTool did not write {path}: {error_line[1]}."
    return failures


def _command(path: Path, fields: Fields) -> Iterator[str]:
    for field, entries in fields.items():
        for entry in entries or [""]:
            yield f"-{field.value}={_escape(entry)}"
    # Resolved, so that a link's target is written, and so that no name looks like an option.
    yield from ("-E", "-overwrite_original", "-charset", "filename=utf8", str(path.resolve()))
    yield from ("-echo4", _END, "-execute")


def _escape(text: str) -> str:
    """Spell all but letters and digits as HTML references, which `-E` undoes."""
    return re.sub(r"[^A-Za-z0-9]", lambda match: f"&#{ord(match[0])};", text)


def _line(argument: str) -> str:
    """An argument file has one argument a line, and a file's name may hold a line break."""
    if "\n" in argument or "\r" in argument:
        escaped = argument.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r")
        return f"#[CSTR]{escaped}\n"
    return argument + "\n"
