"""The words of captions and titles: as a view, and as evidence for the tags that they name."""

import re
import unicodedata
from array import array
from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.pacing import paced

VIEW = "caption words"
LEAST_CAPTIONS = 5
"""With fewer different captions, the words are no view."""

_WIDTH = 128
_ACCENT = re.compile("[\u0300-\u036f]")
# Chinese, Japanese and Thai have no spaces, so there each character stands for a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[\u0900-\u0dff])+")


def words_of(text: str) -> list[str]:
    """Return the words without case, accents and English plurals."""
    plain = text.casefold()
    if not plain.isascii():
        plain = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", plain)))
    return list(map(_singular, _WORD.findall(plain)))


@lru_cache(maxsize=1 << 16)
def _singular(word: str) -> str:
    """Both forms need only end the same: `horse` and `horses`, `box` and `boxes`, `city`."""
    if len(word) < 4:
        return word
    word = re.sub(r"ies?$", "y", word)
    return re.sub(r"(?<=ch|sh|ss|us)es?$|(?<=[xo])es?$|(?<![su])s$", "", word)


class WordIndex:
    """Which of some texts hold which words."""

    def __init__(self, texts: Iterable[str]) -> None:
        from scipy.sparse import csr_array

        self._columns: dict[str, int] = {}
        sequence, ends = array("i"), array("q", [0])
        for text in paced(texts):
            sequence.extend(self._columns.setdefault(w, len(self._columns)) for w in words_of(text))
            ends.append(len(sequence))
        self._sequence, self._ends = np.array(sequence, np.int32), np.array(ends)
        shape = len(ends) - 1, len(self._columns)
        ones = np.ones(len(sequence), np.float32)
        self._counts = csr_array((ones, self._sequence, self._ends), shape).tocsc()
        self._counts.sum_duplicates()
        self._places = np.argsort(self._sequence, kind="stable")
        self._starts = np.searchsorted(self._sequence[self._places], np.arange(shape[1] + 1))

    def with_phrase(self, phrase: str) -> IntArray:
        """Return the texts in which these words stand side by side."""
        columns = [self._columns.get(word, -1) for word in words_of(phrase)]
        if not columns or -1 in columns:
            return np.empty(0, np.int64)
        places = self._places[self._starts[columns[0]] : self._starts[columns[0] + 1]]
        texts = np.searchsorted(self._ends, places, side="right") - 1
        fits = places + len(columns) <= self._ends[texts + 1]
        for offset, column in enumerate(columns):
            fits &= self._sequence.take(places + offset, mode="clip") == column
        return np.unique(texts[fits])

    def with_all(self, text: str) -> IntArray:
        """Return the texts that hold each of the words, in any order."""
        found = [self.with_phrase(part) for part in text.split() if words_of(part)]
        return reduce(np.intersect1d, found) if found else np.empty(0, np.int64)

    def view(self) -> FloatArray:
        """Return latent semantic analysis of the tf-idf weights: unit rows, or NaN for no words."""
        from sklearn.feature_extraction.text import TfidfTransformer
        from sklearn.preprocessing import normalize
        from sklearn.utils.extmath import randomized_svd

        shared = self._counts.T[np.flatnonzero(np.diff(self._counts.indptr) > 1)].T.tocsr()
        has_words = np.diff(shared.indptr) > 0
        rows = np.full((shared.shape[0], max(1, min(_WIDTH, *shared.shape))), np.nan, np.float32)
        if has_words.any():
            weights = TfidfTransformer(sublinear_tf=True).fit_transform(shared[has_words])
            left, strengths, _ = randomized_svd(weights, rows.shape[1], n_iter=2, random_state=0)
            rows[has_words] = 0
            rows[has_words, : len(strengths)] = normalize(left * strengths)
        return rows

    def mentions(self, names: Sequence[str]) -> IntArray:
        """Return the texts that hold any of these phrases."""
        return reduce(np.union1d, map(self.with_phrase, names))
