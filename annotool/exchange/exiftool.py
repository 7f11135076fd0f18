"""Reading and rewriting metadata through ExifTool (exiftool.org)."""

import json
import re
import shutil
import subprocess
from base64 import b64decode, b64encode
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

from annotool.errors import AnnotoolError

Value: TypeAlias = Any
"""Text, bytes that are not text, or a list or dict of values."""

Metadata: TypeAlias = dict[str, list[Value]]
"""The entries of each field, by `Group:Name`, over all the copies of it that a file has."""

_READY = b"{ready}"
# With the character set of IPTC given as UTF-8, its bytes pass through unconverted.
_ALWAYS = ("-n", "-charset", "filename=utf8", "-charset", "iptc=utf8", "-api", "LargeFileSupport=1")
_READ = ("-json", "-G1:4", "-a", "-u", "-b", "-e", "-struct", "-all", "-xmp")
_UNREAD = ("--System:all", "--MediaData")


def find_exiftool() -> str:
    """Return the path of the program."""
    if program := shutil.which("exiftool"):
        return program
    raise AnnotoolError("Embedding keywords needs ExifTool (exiftool.org), which is not installed.")


class Refused(AnnotoolError):
    """ExifTool wrote nothing. The message is its reason."""


class ExifTool:
    """One ExifTool process, started when first needed. It writes only to a temporary folder."""

    def __init__(self) -> None:
        self._stack = ExitStack()

    def close(self) -> None:
        with suppress(OSError):
            self._stack.close()

    @cached_property
    def _folder(self) -> Path:
        return Path(self._stack.enter_context(TemporaryDirectory(prefix="annotool-")))

    @cached_property
    def _process(self) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(
            # An empty -config keeps a user's own settings from changing what the fields mean.
            [find_exiftool(), "-config", "", "-stay_open", "True", "-@", "-"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stack.enter_context((self._folder / "errors").open("ab")),
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def read(self, path: Path) -> Metadata:
        """Return all that ExifTool finds in a file, with its warnings under `ExifTool:`."""
        answer, _ = self._run(*_READ, *_UNREAD, str(path.resolve()))
        found = json.loads(answer or "[{}]", parse_int=str, parse_float=str)[0]
        found.pop("SourceFile", None)
        metadata: Metadata = {}
        for name, value in found.items():
            entries = metadata.setdefault(re.sub(r":Copy\d+:", ":", name), [])
            entries += _decoded(value if isinstance(value, list) else [value])
        return metadata

    def rewrite(self, path: Path, values: Metadata) -> Path:
        """Return a copy of a file with these fields set, which lasts until the next call.

        A field with no entries is deleted.
        """
        copy, listed = self._folder / "copy", self._folder / "values.json"
        copy.unlink(missing_ok=True)
        given = {name: _encoded(value) for name, value in values.items() if value}
        listed.write_text(json.dumps([given]), "ascii")
        deletions = [f"-{name}=" for name, value in values.items() if not value]
        _, errors = self._run(*deletions, f"-json={listed}", "-o", str(copy), str(path.resolve()))
        if not copy.exists():
            reasons = re.findall(
                r"^(?:Error|Warning): (?:\[minor] )?(.*?)(?: - .*)?$", errors, re.M
            )
            raise Refused(reasons[-1] if reasons else "it gave no reason")
        return copy

    def _run(self, *arguments: str) -> tuple[bytes, str]:
        """Return the output of one command, and its messages."""
        assert self._process.stdin and self._process.stdout
        start = (self._folder / "errors").stat().st_size
        lines = "".join(map(_line, (*_ALWAYS, *arguments, "-execute")))
        with suppress(OSError):
            self._process.stdin.write(lines.encode(errors="surrogateescape"))
            self._process.stdin.flush()
        answer: list[bytes] = []
        for line in self._process.stdout:
            if line.rstrip() == _READY:
                with (self._folder / "errors").open(encoding="utf-8", errors="replace") as errors:
                    errors.seek(start)
                    return b"".join(answer), errors.read()
            answer.append(line)
        raise AnnotoolError("ExifTool stopped unexpectedly.")


def _decoded(value: Value) -> Value:
    if isinstance(value, list):
        return list(map(_decoded, value))
    if isinstance(value, dict):
        return {name: _decoded(item) for name, item in value.items()}
    if isinstance(value, bool):
        return json.dumps(value)
    return b64decode(value[7:]) if re.fullmatch(r"base64:[\w+/]*=*", value or "") else value


def _encoded(value: Value) -> Value:
    """Base 64 takes any text or bytes past ExifTool's parsing."""
    if isinstance(value, list):
        return list(map(_encoded, value))
    if isinstance(value, dict):
        return {name: _encoded(item) for name, item in value.items()}
    return "base64:" + b64encode(value.encode() if isinstance(value, str) else value).decode()


def _line(argument: str) -> str:
    """An argument file has one argument a line, and a file's name may hold a line break."""
    if "\n" in argument or "\r" in argument:
        escaped = argument.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r")
        return f"#[CSTR]{escaped}\n"
    return argument + "\n"
