"""XMP sidecars, edited in place so that all but the keywords stays as it was."""

from pathlib import Path

from annotool.errors import AnnotoolError
from annotool.exchange.keyword_fields import Fields
from annotool.exchange.limits import MAX_SIDECAR_BYTES
from annotool.exchange.xmp import Packet
from annotool.user_files import creating


class Sidecar(Packet):
    """A sidecar's content. One that is missing or empty is read as blank."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            super().__init__(self._read())
        except OSError as error:
            raise AnnotoolError(f"{path} cannot be read: {error.strerror}.") from error
        except ValueError as error:
            raise AnnotoolError(f"{path} cannot be read: {error}.") from error

    def write(self, fields: Fields) -> None:
        """Put these entries in their keyword fields, and replace the file in one step."""
        try:
            self.set_fields(fields)
        except ValueError as error:
            raise AnnotoolError(
                f"{self.path} cannot be written: a tag has a character that XML cannot hold."
            ) from error
        with creating(self.path) as draft:
            if self.path.exists():
                # Replacing needs only the folder's permission, and would ignore the file's.
                self.path.open("rb+").close()
            draft.write_bytes(bytes(self))

    def _read(self) -> bytes:
        try:
            if self.path.stat().st_size > MAX_SIDECAR_BYTES:
                raise ValueError(f"it is larger than the limit of {MAX_SIDECAR_BYTES >> 20} MB")
            return self.path.read_bytes()
        except FileNotFoundError:
            return b""
