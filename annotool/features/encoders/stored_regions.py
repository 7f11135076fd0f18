"""The regions of a large collection: left on disk, and compared in 8-bit integers."""

from dataclasses import dataclass

import numpy as np

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.features.cache import StoredRows
from annotool.features.encoders.runtime import integer_product
from annotool.models.text_prior.regions import Regions


@dataclass(frozen=True, eq=False)
class StoredRegions(Regions):
    """Indexing reads some photos' regions. `records` only gives their type."""

    rows: StoredRows

    def __len__(self) -> int:
        return len(self.rows.places)

    def __getitem__(self, photos: IntArray | slice) -> Regions:
        return _IntegerRegions(self.rows[photos].view(self.records.dtype)[:, 0])

    @property
    def reading_order(self) -> IntArray:
        return np.argsort(self.rows.places)

    @property
    def encoded(self) -> BoolArray:
        return np.asarray(self.rows.places < self.rows.starts[-1])

    def _unpacked(self, which: int) -> FloatArray:
        unpacked = np.empty((len(self), self.width), np.float32)
        for photos in np.array_split(self.reading_order, len(self) // 4096 + 1):
            unpacked[photos] = self[photos]._unpacked(which)
        return unpacked


class _IntegerRegions(Regions):
    """Rounding a query errs by a hundredth, which is little beside the error of the signs."""

    def _sign_products(self, columns: FloatArray) -> FloatArray:
        steps = np.maximum(np.abs(columns).max(axis=0), 1e-20) / 127
        rounded = np.rint(columns / steps).astype(np.int8, order="C")
        products = np.empty((len(self) * self.count, columns.shape[1]), np.float32)
        for rows, bits in self._bits():
            products[rows] = integer_product(bits, rounded)
        products -= rounded.sum(axis=0, dtype=np.float32) / 2
        products *= 2 * steps
        return products
