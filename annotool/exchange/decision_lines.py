"""JSON Lines that hold a collection's vocabulary, every yes and no, its done marks and history."""

import json
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import asdict, fields
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import xxhash

from annotool.errors import AnnotoolError
from annotool.exchange.limits import MAX_LINE_LENGTH, MAX_TABLE_BYTES, check_size, check_tag
from annotool.exchange.records import Records, TagRecord
from annotool.exchange.spelling import clean_path
from annotool.terms import Source, TagPath, Verdict, path_key
from annotool.user_files import open_text

VERSION = 2
BACKUP_SUFFIXES = (".jsonl", ".ndjson", ".json")
_MOST_TAGS_REPEATED = 1000
_Value = TypeVar("_Value")
_VERDICTS = {"yes": Verdict.YES, "no": Verdict.NO}
_SOURCES = {source.name.lower(): source for source in Source}
_PLAIN_PROPERTIES = {field.name: field.default for field in fields(TagRecord)[2:]}


def decision_lines(records: Records, history: Iterable[dict[str, Any]] | None) -> Iterator[str]:
    """Yield a header, then a line for each tag, each scope of done marks, and each photo.

    The decisions must be sorted by file. After the lines of a `history` comes a checksum of all,
    since the history no longer speaks for a file whose other lines were edited.
    """
    checksum = xxhash.xxh3_128()
    for line in chain(_lines(records), history or ()):
        checksum.update(_canonical(line))
        # ASCII alone, so that no editor can garble it and any file name survives.
        yield json.dumps(line, separators=(",", ":") if "table" in line else None) + "\n"
    if history is not None:
        yield json.dumps({"checksum": checksum.hexdigest()}) + "\n"


def _canonical(line: dict[str, Any]) -> bytes:
    return json.dumps(line, sort_keys=True).encode()


def _lines(records: Records) -> Iterator[dict[str, Any]]:
    yield {"annotool": VERSION, "photos": len(records.files)}
    for tag in records.tags:
        properties = asdict(tag)
        yield {"tag": properties.pop("path"), **properties}
    paths = [tag.path for tag in records.tags]
    scope_of_file: dict[int, int] = {}
    last: set[int] = set()
    for scope, (tags, files) in enumerate(records.done.items()):
        line: dict[str, Any] = {"scope": scope}
        if len(last) > _MOST_TAGS_REPEATED and last.issubset(tags):
            line["extends"] = scope - 1
        new = (tag for tag in tags if "extends" not in line or tag not in last)
        yield line | {"tags": [paths[tag] for tag in new]}
        last = set(tags)
        scope_of_file |= dict.fromkeys(files, scope)
    verdict_names = {verdict: name for name, verdict in _VERDICTS.items()}
    source_names = {source: name for name, source in _SOURCES.items()}
    starts = np.searchsorted(records.decisions[:, 0], np.arange(len(records.files) + 1))
    for file, name in enumerate(records.files):
        rows = records.decisions[starts[file] : starts[file + 1]].tolist()
        yield {
            "file": name,
            "fingerprint": records.fingerprints[file],
            "done": scope_of_file.get(file),
            "decisions": [
                {"tag": paths[tag], "verdict": verdict_names[verdict], "source": source_names[by]}
                for _, tag, verdict, by in rows
            ],
        }


def read_decision_lines(path: Path) -> Records:
    """Undo `decision_lines`."""
    reading, is_empty = _BackupReader(), True
    with open_text(path, MAX_TABLE_BYTES) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_LENGTH), ""), 1):
            if not line.strip():
                continue
            place, is_empty = f"{path}, line {number}", False
            try:
                reading.add(_of_type(json.loads(line), dict, "a line"), place)
            except (json.JSONDecodeError, RecursionError) as error:
                if line.startswith('{"table"'):  # Damage to the history spares the decisions.
                    reading.add({"table": None}, place)
                    continue
                raise AnnotoolError(f"{place}: it is not one whole JSON object.") from error
            except ValueError as error:
                raise AnnotoolError(f"{place}: {error}.") from error
            except KeyError as error:
                raise AnnotoolError(f"{place}: {error} is missing or not known.") from error
    if is_empty:
        raise AnnotoolError(f"{path} is empty.")
    return reading.records(path)


class _BackupReader:
    def __init__(self) -> None:
        self._expected_photos = 0
        self._tags: list[TagRecord] = []
        self._tag_by_spelling: dict[TagPath, int] = {}
        self._done: dict[tuple[int, ...], list[int]] = {}
        self._done_by_scope: dict[int, list[int]] = {}
        self._scopes: dict[int, tuple[int, ...]] = {}
        self._files: list[str] = []
        self._fingerprints: list[str] = []
        self._decisions = array("i")
        self._history: list[str] = []
        self._checksum = xxhash.xxh3_128()
        self._is_as_written = False

    def add(self, line: dict[str, Any], place: str) -> None:
        self._is_as_written = "checksum" in line and line["checksum"] == self._checksum.hexdigest()
        self._checksum.update(text := _canonical(line))
        if "table" in line:
            self._history.append(text.decode())
        elif "checksum" in line:
            pass
        elif "annotool" in line:
            if _of_type(line["annotool"], int, "annotool") > VERSION:
                raise ValueError("a newer annotool wrote this file; upgrade to read it")
            self._expected_photos += _of_type(line.get("photos", 0), int, "photos")
        elif "file" in line:
            self._add_photo(line, place)
        elif "scope" in line:
            tags = tuple(self._tag(tag, place) for tag in _of_type(line["tags"], list, "tags"))
            scope = _of_type(line["scope"], int, "scope")
            if "extends" in line:
                tags = self._scopes[self._scope(line, "extends")] + tags
            self._scopes[scope] = tags
            self._done_by_scope[scope] = self._done.setdefault(tags, [])
            check_size(0, sum(map(len, self._scopes.values())), place)
        else:
            tag = self._tag(line["tag"], place)
            properties: dict[str, Any] = {
                name: _of_type(line.get(name, default), type(default), name)
                for name, default in _PLAIN_PROPERTIES.items()
            }
            properties["description"].encode()  # Half a surrogate pair is valid JSON, but no text.
            synonyms = _names(line.get("synonyms", []), "synonyms")
            self._tags[tag] = TagRecord(self._tags[tag].path, synonyms, **properties)
        check_size(len(self._tags), len(self._decisions) // 4, place)

    def records(self, path: Path) -> Records:
        notes = []
        if len(self._files) < self._expected_photos:
            notes.append(
                f"{path} may be cut short: it has {len(self._files):,} of the "
                f"{self._expected_photos:,} photos that its first line announces."
            )
        elif self._history and not self._is_as_written:
            notes.append(f"{path} was changed after it was written, so its history is left out.")
        decisions = np.array(self._decisions, dtype=np.int32).reshape(-1, 4)
        return Records(
            self._tags,
            self._files,
            decisions,
            self._fingerprints,
            self._done,
            is_vocabulary=True,
            notes=notes,
            history=self._history if self._is_as_written else [],
        )

    def _add_photo(self, line: dict[str, Any], place: str) -> None:
        file = len(self._files)
        self._files.append(_of_type(line["file"], str, "file"))
        self._fingerprints.append(_of_type(line.get("fingerprint", ""), str, "fingerprint"))
        if line.get("done") is not None:
            self._done_by_scope[self._scope(line, "done")].append(file)
        for item in _of_type(line["decisions"], list, "decisions"):
            decision = _of_type(item, dict, "a decision")
            verdict = _VERDICTS[_word(decision["verdict"], "verdict")]
            source = _SOURCES[_word(decision.get("source") or "imported", "source")]
            self._decisions.extend((file, self._tag(decision["tag"], place), verdict, source))

    def _scope(self, line: dict[str, Any], key: str) -> int:
        if (scope := _of_type(line[key], int, key)) not in self._scopes:
            raise ValueError(f"no earlier line defines the scope {scope}")
        return scope

    def _tag(self, value: object, place: str) -> int:
        spelling = tuple(_of_type(name, str, "a name") for name in _of_type(value, list, "a tag"))
        if spelling not in self._tag_by_spelling:
            if not (path := _names(value, "a tag")):
                raise ValueError("a tag has no name")
            check_tag(path, place)
            tag = self._tag_by_spelling.setdefault(path_key(path), len(self._tags))
            if tag == len(self._tags):
                self._tags.append(TagRecord(path))
            self._tag_by_spelling[spelling] = tag
        return self._tag_by_spelling[spelling]


def _names(value: object, what: str) -> TagPath:
    return clean_path(_of_type(name, str, "a name") for name in _of_type(value, list, what))


def _word(value: object, what: str) -> str:
    return _of_type(value, str, what).strip().lower()


def _of_type(value: object, kind: type[_Value], what: str) -> _Value:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, kind):
        kinds = {dict: "an object", list: "a list", str: "text", int: "a whole number"}
        raise ValueError(f"{what} must be {kinds.get(kind, 'true or false')}")
    return value
