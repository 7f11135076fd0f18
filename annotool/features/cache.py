"""Computed feature rows on disk, so that no photo is described twice.

A cache is a folder of pieces, each written once and named `COUNT-CHECKSUM.rows`: COUNT keys of
fixed width, then as many rows of little-endian float32 or of bytes. Anything in it may be deleted
at any time.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np
import xxhash
from numpy.typing import NDArray

from annotool.arrays import BoolArray, IntArray
from annotool.atomic import replacing
from annotool.errors import AnnotoolError

Keys: TypeAlias = NDArray[np.bytes_]
Rows: TypeAlias = NDArray[Any]
Content = TypeVar("Content")

_KEY = np.dtype("S40")
_PIECE = re.compile(r"(\d+)-([0-9a-f]{16})\.rows")
_SMALL_ROWS = 2048
_MOST_SMALL_PIECES = 16


class FeatureCache:
    """The rows of one kind, by photo cache key. One writer, and any number of readers.

    `kind` names the model, its revision and the preprocessing: another kind is another cache.
    """

    def __init__(self, cache: Path, kind: str, width: int, dtype: str = "<f4") -> None:
        label = "-".join(re.findall(r"[a-z0-9]+", kind.lower()))[:32]
        exact = xxhash.xxh3_64_hexdigest(f"{width} {kind}".encode())
        self._folder = cache / "features" / f"{label}-{exact}"
        self.width = width
        self._number = np.dtype(dtype)

    def version(self) -> str:
        """Return a cheap token that changes whenever the rows do."""
        return xxhash.xxh3_64_hexdigest(" ".join(piece.name for piece in self._pieces()).encode())

    def missing(self, keys: Sequence[str]) -> BoolArray:
        """Tell for each key whether it has no row yet."""
        stored = np.concatenate([np.array([b""], _KEY), *self._read_all(self._keys_of)])
        stored.sort()
        wanted = np.array(keys, _KEY)
        nearest = stored[np.searchsorted(stored, wanted, side="right") - 1]
        return np.asarray((nearest != wanted) | (wanted == b""))

    def rows(self, keys: Sequence[str]) -> Rows:
        """Return shape (len(keys), width). A key without a row gets NaN, or bytes of zero."""
        rows = np.empty((len(keys), self.width), self._number)
        if not len(keys):
            return rows
        wanted, first, inverse = np.unique(
            np.array(keys, _KEY), return_index=True, return_inverse=True
        )
        found = np.zeros(len(wanted), bool)
        for stored, values in self._read_all(self._content_of):
            places = np.searchsorted(wanted, stored).clip(max=len(wanted) - 1)
            hits = wanted[places] == stored
            rows[first[places[hits]]] = values if hits.all() else values[hits]
            found[places[hits]] = True
        rows[first[~found]] = np.nan if self._number.kind == "f" else 0
        copies = np.flatnonzero(first[inverse] != np.arange(len(keys)))
        rows[copies] = rows[first[inverse[copies]]]
        return rows

    def stored_rows(self, keys: Sequence[str]) -> "StoredRows":
        """Return `rows` in a form that leaves the large pieces on disk."""
        pieces: list[Rows | Path] = []
        stored_keys = [np.empty(0, _KEY)]

        def read(piece: Path) -> tuple[Keys, Rows | Path] | None:
            if (content := self._content_of(piece)) is None or _count(piece) < _SMALL_ROWS:
                return content
            return content[0].copy(), piece

        for own_keys, piece in self._read_all(read):
            stored_keys.append(own_keys)
            pieces.append(piece)
        stored, wanted = np.concatenate([*stored_keys, [b""]]), np.array(keys, _KEY)
        order = np.argsort(stored)
        nearest = order[np.searchsorted(stored, wanted, side="right", sorter=order) - 1]
        places = np.where(stored[nearest] == wanted, nearest, len(stored) - 1)
        starts = np.cumsum(list(map(len, stored_keys)))
        return StoredRows(pieces, starts, places, np.dtype((self._number, self.width)))

    def add(self, keys: Sequence[str], rows: Rows) -> None:
        """Store rows of shape (len(keys), width): all of them or, after a crash, none."""
        if rows.shape != (len(keys), self.width) or any(len(key) > _KEY.itemsize for key in keys):
            raise ValueError(f"Expected a row of {self.width} numbers for each photo cache key.")
        if len(keys):
            self._write(np.array(keys, _KEY), rows)
            self._merge_small_pieces()

    def _pieces(self) -> list[Path]:
        return sorted(path for path in self._folder.glob("*.rows") if _PIECE.fullmatch(path.name))

    def _read_all(self, read: Callable[[Path], Content | None]) -> Iterator[Content]:
        """Read each sound piece, including those that a merge makes meanwhile."""
        seen: set[Path] = set()
        while fresh := [piece for piece in self._pieces() if piece not in seen]:
            seen.update(fresh)
            for piece in fresh:
                try:
                    content = read(piece)
                except OSError:
                    continue
                if content is None:
                    _discard(piece)
                else:
                    yield content

    def _keys_of(self, piece: Path) -> Keys | None:
        """Return a piece's keys, or None if it is plainly damaged; the rows stay unread."""
        if piece.stat().st_size != self._size_of(piece):
            return None
        return np.fromfile(piece, _KEY, _count(piece))

    def _content_of(self, piece: Path) -> tuple[Keys, Rows] | None:
        """Return a piece's keys and rows, or None if it is damaged."""
        content, count = piece.read_bytes(), _count(piece)
        if len(content) != self._size_of(piece) or piece.name != _name(count, content):
            return None
        rows = np.frombuffer(content, self._number, offset=count * _KEY.itemsize)
        return np.frombuffer(content, _KEY, count), rows.reshape(count, self.width)

    def _size_of(self, piece: Path) -> int:
        return _count(piece) * (_KEY.itemsize + self.width * self._number.itemsize)

    def _write(self, keys: Keys, rows: Rows) -> Path:
        self._folder.mkdir(parents=True, exist_ok=True)
        for abandoned in self._folder.glob(".*"):
            _discard(abandoned)
        content = keys.tobytes() + rows.astype(self._number, copy=False).tobytes()
        piece = self._folder / _name(len(keys), content)
        with replacing(piece) as draft:
            draft.write_bytes(content)
        return piece

    def _merge_small_pieces(self) -> None:
        """Keep the number of files, and with it the time to load, small."""
        small = [piece for piece in self._pieces() if _count(piece) < _SMALL_ROWS]
        if len(small) <= _MOST_SMALL_PIECES:
            return
        # The rows just added are safe whether or not this works.
        with suppress(OSError):
            if sound := [content for piece in small if (content := self._content_of(piece))]:
                keys, rows = map(np.concatenate, zip(*sound, strict=True))
                merged = self._write(keys, rows)
                for piece in set(small) - {merged}:
                    _discard(piece)


@dataclass(frozen=True, eq=False)
class StoredRows:
    """Rows that are read when asked for. Those that the cache lacks are zero.

    starts: where each piece begins among all the stored rows, and then their number.
    places: for each key, its row among them; that number if it has none.
    """

    pieces: Sequence[Rows | Path]
    starts: IntArray
    places: IntArray
    row_type: np.dtype[Any]

    def __getitem__(self, keys: IntArray | slice) -> Rows:
        places = self.places[keys]
        rows = np.zeros(len(places), self.row_type)
        numbers = np.searchsorted(self.starts, places, side="right") - 1
        for number in np.unique(numbers[numbers < len(self.pieces)]).tolist():
            piece, own = self.pieces[number], numbers == number
            if isinstance(piece, Path):
                try:
                    piece = np.memmap(piece, self.row_type, "r", _count(piece) * _KEY.itemsize)
                except (OSError, ValueError) as error:
                    raise AnnotoolError("Cached features have gone; index again.") from error
            if own.all():
                return np.asarray(np.take(piece, places - self.starts[number], axis=0))
            rows[own] = piece[places[own] - self.starts[number]]
        return rows


def forget_rows(cache: Path, keys: Sequence[str]) -> None:
    """Remove the rows of some pictures from the caches of every kind."""
    unwanted = np.array(keys, _KEY)
    for piece in list(cache.glob("features/*/*.rows")):
        with suppress(OSError, ValueError):
            content, count = piece.read_bytes(), _count(piece)
            stored = np.frombuffer(content, _KEY, count)
            kept = ~np.isin(stored, unwanted)
            if kept.any() and not kept.all() and piece.name == _name(count, content):
                rows = np.frombuffer(content, np.uint8, offset=stored.nbytes).reshape(count, -1)
                rest = stored[kept].tobytes() + rows[kept].tobytes()
                with replacing(piece.with_name(_name(int(kept.sum()), rest))) as draft:
                    draft.write_bytes(rest)
            if not kept.all():
                piece.unlink()


def _name(count: int, content: bytes) -> str:
    return f"{count}-{xxhash.xxh3_64_hexdigest(content)}.rows"


def _count(piece: Path) -> int:
    return int(piece.name.partition("-")[0])


def _discard(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
