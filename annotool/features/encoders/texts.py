"""Text in the same space as the photos: searches, and the names and descriptions of tags."""

import math
import string
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import xxhash

from annotool.arrays import FloatArray, IntArray
from annotool.features.cache import FeatureCache
from annotool.features.encoders.prepare import discard
from annotool.features.encoders.prompts import tag_prompts
from annotool.features.encoders.published import SENTENCEPIECE, Model
from annotool.features.encoders.runtime import DamagedGraph, Tower, pool
from annotool.features.encoders.terms import everyday_subjects
from annotool.progress import Report, silent
from annotool.terms import TagPath

_ANYTHING = tag_prompts(("something",))
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_SHARED = 0.9
_END = 1
_THREADS = 2
_MOST_CHARACTERS = 2000


class TextTower:
    """A text tower with its tokenizer file."""

    def __init__(self, graph: Path, tokenizer: str) -> None:
        self._tower = Tower(graph, _THREADS)
        load = _siglip2_tokenizer if tokenizer == SENTENCEPIECE else _siglip_tokenizer
        try:
            self._tokenize, self._padding = load(graph.parent / tokenizer)
        except Exception as error:
            raise DamagedGraph(f"The encoder {graph} is damaged or gone; index again.") from error

    def __call__(self, text: str) -> FloatArray:
        return self._tower(self.token_ids(text))

    def token_ids(self, text: str) -> IntArray:
        """Return shape (1, length): the text cut to fit, the end token, then padding."""
        ids = np.full(self._tower.input_shape, self._padding, np.int64)
        words = self._tokenize(text[:_MOST_CHARACTERS].encode(errors="replace").decode())
        words = [*words[: ids.size - 1], _END]
        ids[0, : len(words)] = words
        return ids


def _siglip_tokenizer(file: Path) -> tuple[Callable[[str], list[int]], int]:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(file)).compile()
    # The model was trained without punctuation, but its tokenizer file lets / < > through.
    return lambda text: tokenizer.encode(text.translate(_NO_PUNCTUATION)).ids[:-1], _END


def _siglip2_tokenizer(file: Path) -> tuple[Callable[[str], list[int]], int]:
    """Read the SentencePiece model: `tokenizer.json` takes a second and 350 MB to load."""
    from sentencepiece import SentencePieceProcessor

    tokenizer = SentencePieceProcessor(model_file=str(file))
    return lambda text: tokenizer.encode(text.lower()), 0


class TextEncoder:
    """Gives directions to compare photos with, loading the tower only when needed. Any thread."""

    def __init__(self, model: Model, cache_folder: Path) -> None:
        self.model = model
        self._cache_folder = cache_folder
        self._store = FeatureCache(cache_folder, f"texts {model.kind}", model.width)
        self._known: dict[str, FloatArray] = {}
        self._tower: TextTower | None = None
        self._loading = threading.Lock()
        self._saving = threading.Lock()

    def of_tags(self, tags: Sequence[tuple[TagPath, str]], report: Report) -> FloatArray | None:
        """Return a row of length one for each (path, description), computed once and cached.

        While the tower is not built, a new tag's row is zero, and with no cache the result is None.
        """
        rows = self._cached([_ANYTHING, *(tag_prompts(*tag) for tag in tags)], report)
        return None if np.isnan(rows[0]).any() else np.nan_to_num(_particular(rows[1:], rows[0]))

    def of_search(self, text: str) -> FloatArray:
        """Return a row of length one. Searches leave no trace on disk."""
        row = self._embed(tag_prompts((text,)))
        return _particular(row, self._cached([_ANYTHING], silent)[0])

    def of_subjects(self, report: Report) -> FloatArray:
        """Return `of_terms` for the everyday subjects, whose cache serves every collection."""
        return self._of_terms(everyday_subjects(), self.model.home, report, math.inf)

    def of_terms(self, terms: Sequence[str], report: Report, seconds: float) -> FloatArray:
        """Return a plain embedding of each term of a long list, from one prompt and cached.

        New terms are read in no order for so many seconds. The rest are NaN until the next call.
        """
        return self._of_terms(terms, self._cache_folder, report, seconds)

    def _of_terms(
        self, terms: Sequence[str], folder: Path, report: Report, seconds: float
    ) -> FloatArray:
        store = FeatureCache(folder, f"terms {self.model.kind}", self.model.width)
        keys = [xxhash.xxh3_128_hexdigest(ascii(term).encode()) for term in terms]
        rows, deadline = store.rows(keys), time.monotonic() + seconds
        new, done = sorted(np.flatnonzero(np.isnan(rows[:, 0])).tolist(), key=keys.__getitem__), 0
        try:
            while done < len(new) and time.monotonic() < deadline:
                report("Reading names for themes", done, len(new))
                rows[new[done]] = self._embed(tag_prompts((terms[new[done]],))[:1])
                done += 1
        finally:
            with self._saving, suppress(OSError):
                store.add([keys[row] for row in new[:done]], rows[new[:done]])
        return rows

    def _embed(self, prompts: Sequence[str]) -> FloatArray:
        with self._loading:
            if self._tower is None:
                try:
                    graph = self.model.graph(self.model.text_tower or "")
                    self._tower = TextTower(graph, self.model.tokenizer)
                except DamagedGraph:
                    discard(self.model)
                    raise
        return pool([self._tower(prompt) for prompt in prompts])

    def _cached(self, groups: Sequence[Sequence[str]], report: Report) -> FloatArray:
        """Return a row for each group of prompts; NaN if it is new and the tower is not there."""
        by_key = [(xxhash.xxh3_128_hexdigest(ascii(group).encode()), group) for group in groups]
        unknown = {key: group for key, group in by_key if key not in self._known}
        for key, row in zip(list(unknown), self._store.rows(list(unknown)), strict=True):
            if np.isfinite(row).all():
                self._known[key] = row
                del unknown[key]
        if unknown and self.model.is_built:
            with suppress(DamagedGraph):
                self._embed_and_store(unknown, report)
        absent = np.full(self.model.width, np.nan, np.float32)
        return np.array([self._known.get(key, absent) for key, _ in by_key])

    def _embed_and_store(self, groups: dict[str, Sequence[str]], report: Report) -> None:
        try:
            for done, (key, prompts) in enumerate(groups.items()):
                report("Reading tag names", done, len(groups))
                self._known[key] = self._embed(prompts)
        finally:
            # In a read-only collection, they are kept for this sitting only.
            with self._saving, suppress(OSError):
                if keys := [key for key in groups if key in self._known]:
                    self._store.add(keys, np.array([self._known[key] for key in keys]))


def _particular(rows: FloatArray, anything: FloatArray) -> FloatArray:
    """Take out most of what all texts share, since some photos resemble every text."""
    rest = rows - _SHARED * anything
    return np.asarray(rest / np.linalg.norm(rest, axis=-1, keepdims=True))
