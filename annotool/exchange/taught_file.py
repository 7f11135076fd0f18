"""The file of taught tags: JSON, with each tag's path, its settings and what it has learned."""

import base64
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from annotool.arrays import FloatArray
from annotool.errors import AnnotoolError
from annotool.exchange.records import TagRecord
from annotool.models.text_prior.taught import TaughtTag
from annotool.user_files import open_text

_FORMAT = "annotool taught tags"
_VERSION = 1
_MAX_BYTES = 256 << 20


def spell_taught(taught: TaughtTag, kinds: Mapping[str, str]) -> str:
    """Return what a tag has learned as text. kinds: for each view, what must have made it."""
    views = {name: [kinds[name], _spell(own)] for name, own in taught.weights.items()}
    return json.dumps({"views": views, "regions": _spell(taught.direction), "curve": taught.curve})


def parse_taught(text: str) -> tuple[TaughtTag, dict[str, str]]:
    """Undo `spell_taught`."""
    try:
        stored = json.loads(text)
        weights = {name: _parse(own) for name, (_, own) in stored["views"].items()}
        kinds = {name: str(kind) for name, (kind, _) in stored["views"].items()}
        curve = tuple(np.asarray_chkfinite(stored["curve"], float).reshape(4).tolist())
        return TaughtTag(weights, _parse(stored["regions"]), curve), kinds
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise AnnotoolError("What a tag was taught is damaged.") from error


def write_taught(out: TextIO, records: Sequence[TagRecord], needs: str) -> None:
    """needs: what the other collection must be indexed with, in words, for whoever reads it."""
    tags = [asdict(record) | {"taught": json.loads(record.taught or "null")} for record in records]
    head = json.dumps({"format": _FORMAT, "version": _VERSION, "needs": needs})[:-1]
    out.write(head + ', "tags": [\n' + ",\n".join(map(json.dumps, tags)) + "\n]}\n")


def read_taught(path: Path) -> list[TagRecord]:
    with open_text(path, _MAX_BYTES) as file:
        text = file.read()
    try:
        stored = json.loads(text)
        if stored["format"] != _FORMAT:
            raise ValueError(stored["format"])
        if stored["version"] > _VERSION:
            raise AnnotoolError(f"{path} was saved by a newer annotool.")
        return [_record(tag) for tag in stored["tags"]]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise AnnotoolError(f"{path} is not a file of taught tags, or is damaged.") from error


def _record(stored: dict[str, Any]) -> TagRecord:
    stored["taught"] = json.dumps(stored["taught"]) if stored.get("taught") else ""
    values = {field.name: stored.get(field.name, field.default) for field in fields(TagRecord)}
    blank, names = vars(TagRecord(())), [*stored["path"], *values["synonyms"]]
    values = {name: tuple(v) if isinstance(v, list) else v for name, v in values.items()}
    is_typed = all(type(value) is type(blank[name]) for name, value in values.items())
    if not (is_typed and values["path"] and all(isinstance(name, str) for name in names)):
        raise ValueError(stored["path"])
    try:
        values["taught"] and parse_taught(values["taught"])
    except AnnotoolError as error:
        raise ValueError(stored["path"]) from error
    return TagRecord(**values)


def _spell(numbers: FloatArray) -> str:
    return base64.b64encode(numbers.astype("<f4").tobytes()).decode()


def _parse(text: str) -> FloatArray:
    return np.asarray_chkfinite(np.frombuffer(base64.b64decode(text, validate=True), "<f4"))
