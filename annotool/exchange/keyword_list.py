"""Lightroom's keyword list: a term a line, a tab a level, [categories] and {synonyms}."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from annotool.errors import AnnotoolError
from annotool.exchange.limits import MAX_KEYWORD_LIST_BYTES, check_size, check_tag
from annotool.exchange.records import TagRecord
from annotool.exchange.spelling import clean_path
from annotool.terms import TagPath
from annotool.user_files import open_text

_CATEGORY, _SYNONYM = "[]", "{}"
# The format has no escapes, so a name that is itself in brackets gets full-width ones.
_LOOK_ALIKES = {_CATEGORY: "\uff3b\uff3d", _SYNONYM: "\uff5b\uff5d"}


def read_keyword_list(path: Path) -> list[TagRecord]:
    """Return the tags in the order of the list, so parents come before their children."""
    records: dict[TagPath, TagRecord] = {}
    # The terms above the current line, each with its indentation.
    above: list[tuple[int, TagPath]] = []
    with open_text(path, MAX_KEYWORD_LIST_BYTES) as file:
        for number, line in enumerate(file, 1):
            if not (term := line.strip()):
                continue
            place = f"{path}, line {number}"
            if "\t" in term:
                raise AnnotoolError(
                    f"{place}: a keyword list has one term a line, and a table needs a header "
                    "with a column named file."
                )
            # An editor may have turned tabs into spaces, but one stray space is no level.
            indent = len(line[: line.index(term[0])].expandtabs(4)) // 2
            while above and above[-1][0] >= indent:
                above.pop()
            parent = above[-1][1] if above else ()
            brackets = term[0] + term[-1]
            name = clean_path([term[1:-1] if brackets in _LOOK_ALIKES else _reveal(term)])
            check_tag(parent + name, place)
            if brackets == _SYNONYM:
                if not parent:
                    raise AnnotoolError(f"{place}: a synonym must be indented below its keyword.")
                records[parent] = replace(records[parent], synonyms=records[parent].synonyms + name)
            elif name:
                tag = parent + name
                records.setdefault(tag, TagRecord(tag, category=brackets == _CATEGORY))
                above.append((indent, tag))
            check_size(len(records), 0, path)
    if not records:
        raise AnnotoolError(f"{path} is empty.")
    return list(records.values())


def write_keyword_list(out: TextIO, records: Iterable[TagRecord]) -> None:
    """Write tags that come in tree order."""
    for record in records:
        indent, name = "\t" * (len(record.path) - 1), record.path[-1]
        out.write(f"{indent}[{name}]\n" if record.category else f"{indent}{_disguise(name)}\n")
        out.writelines(f"{indent}\t{{{synonym}}}\n" for synonym in record.synonyms)


def _disguise(name: str) -> str:
    return _rebracket(name, _LOOK_ALIKES)


def _reveal(name: str) -> str:
    return _rebracket(name, {alike: plain for plain, alike in _LOOK_ALIKES.items()})


def _rebracket(name: str, pairs: dict[str, str]) -> str:
    pair = pairs.get(name[0] + name[-1])
    return pair[0] + name[1:-1] + pair[1] if pair else name
