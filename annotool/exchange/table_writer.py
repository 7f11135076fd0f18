"""Writing tables of tags that stay text in a spreadsheet and read back unchanged."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import TextIO

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.exchange.spelling import spell_tag, spell_tags
from annotool.spreadsheets import guard
from annotool.terms import Source, TagPath, Verdict

_BLOCK_ROWS = 65_536
_SOURCES = np.array([source.name.lower() for source in Source])
# Semicolons are quoted too: where they are the list separator, a spreadsheet splits at them.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]|^\s')


def write_tags(
    out: TextIO, photos: Iterable[tuple[str, Sequence[TagPath]]], identifiers: Mapping[TagPath, str]
) -> None:
    """Write `file,tags`, a row for each photo, and the tags' `identifiers` if there are any."""
    out.write("file,tags,identifiers\n" if identifiers else "file,tags\n")
    for file, tags in photos:
        cells = [file, spell_tags(tags)]
        if identifiers:
            cells.append(spell_tags((identifiers.get(tag, ""),) for tag in tags))
        out.write(",".join(map(_cell, cells)) + "\n")


def write_files_by_tag(out: TextIO, files_by_tag: Mapping[str, Sequence[str]]) -> None:
    """Write `tag,file`. The tags are spelt already."""
    out.write("tag,file\n")
    for tag, files in files_by_tag.items():
        out.writelines(f"{_cell(tag)},{_cell(file)}\n" for file in files)


class PairWriter:
    """Writes a row for each (photo, tag) pair, in as many calls as the caller likes.

    The header is `file,tag` and then `columns`, which are in the order of `write`'s keywords.
    With any `identifiers`, the tag's comes last.
    """

    def __init__(
        self,
        out: TextIO,
        files: Sequence[str],
        tags: Sequence[TagPath],
        columns: Sequence[str],
        identifiers: Mapping[TagPath, str] | None = None,
    ) -> None:
        self._out = out
        self._files = np.array([_cell(file) for file in files], dtype=object)
        self._tags = np.array([_cell(spell_tag(tag)) for tag in tags], dtype=object)
        self._identifiers = None
        if identifiers:
            self._identifiers = np.array([_cell(identifiers.get(tag, "")) for tag in tags], object)
            columns = [*columns, "identifier"]
        out.write(",".join(["file", "tag", *columns]) + "\n")

    def write(
        self,
        file_indices: IntArray,
        tag_indices: IntArray,
        *,
        verdicts: IntArray | None = None,
        sources: IntArray | None = None,
        times: FloatArray | None = None,
        confidences: FloatArray | None = None,
        authors: Sequence[str] | None = None,
        digits: int = 4,
    ) -> None:
        """Write one row for each position of the arrays, which all have the same length.

        `times` are written as UTC, and a confidence of NaN as nothing.
        `digits` counts significant digits: 9 tell any two float32 values apart.
        """
        for start in range(0, len(file_indices), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            row = "%s,%s"
            columns = [self._files[file_indices[block]], self._tags[tag_indices[block]]]
            if verdicts is not None:
                row += ",%s"
                columns.append(np.where(verdicts[block] == Verdict.YES, "yes", "no"))
            if sources is not None:
                row += ",%s"
                columns.append(_SOURCES[sources[block]])
            if times is not None:
                row += ",%s"
                columns.append(np.datetime_as_string(times[block].astype("M8[s]"), timezone="UTC"))
            if confidences is not None:
                shown, number = confidences[block], f"%.{digits}g"
                gaps = np.isnan(shown)
                row += ",%s" if gaps.any() else f",{number}"
                columns.append(
                    np.where(gaps, "", np.char.mod(number, shown)) if gaps.any() else shown
                )
            if authors is not None:
                row += ",%s"
                columns.append(np.array(list(map(cache(_cell), authors[block]))))
            if self._identifiers is not None:
                row += ",%s"
                columns.append(self._identifiers[tag_indices[block]])
            cells = np.stack(columns, axis=1, dtype=object)
            self._out.write((row + "\n") * len(cells) % tuple(cells.ravel().tolist()))


def _cell(text: str) -> str:
    text = guard(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
