"""The regions of each photo: embeddings of its parts, in the space that texts are in.

A photo is one record of under 5 KB. Its whole and the mean of its regions take a byte a number.
Each region takes one bit a number: the signs of its offset from that mean, after a fixed rotation.
With a scale for each region, that gives unbiased inner products (Gao and Long, RaBitQ, 2024).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.terms import Box

REGIONS = 32
GRID = 14
"""A photo is GRID × GRID cells, each of which belongs to one region."""

_PHOTOS_IN_CACHE = 24
_PLACE_SHARE = 0.5
"""A thing extends over the regions that reach this share of the best one's lead on the median."""


def record_type(width: int, count: int = REGIONS) -> np.dtype[Any]:
    """Return the layout of one photo. A record of zeros stands for a photo not encoded yet."""
    return np.dtype(
        [
            ("steps", "<f4", (2,)),
            ("scales", "<f2", (count,)),
            ("whole_and_mean", "i1", (2, width)),
            ("signs", "u1", (count, -(-width // 8))),
            ("cells", "u1", (GRID, GRID)),
        ]
    )


@dataclass(frozen=True, eq=False)
class Regions:
    """The regions of some photos. records: shape (photos,), of `record_type`."""

    records: NDArray[np.void]

    @classmethod
    def pack(cls, whole: FloatArray, regions: FloatArray, cells: IntArray) -> Self:
        """Pack whole (photos, d), regions (photos, k, d) and cells (photos, GRID, GRID)."""
        records = np.zeros(len(whole), record_type(whole.shape[1], regions.shape[1]))
        both = np.nan_to_num(np.stack([whole, regions.mean(axis=1)], axis=1))
        records["steps"] = steps = np.abs(both).max(axis=2) / 127
        records["whole_and_mean"] = np.rint(both / np.maximum(steps, 1e-12)[..., None])
        offsets = _rotated(np.nan_to_num(regions) - both[:, 1:])
        records["signs"] = np.packbits(offsets > 0, axis=2)
        records["scales"] = np.sum(offsets**2, axis=2) / (np.abs(offsets).sum(axis=2) + 1e-12)
        records["cells"] = cells
        return cls(records)

    @classmethod
    def undivided(cls, whole: FloatArray) -> Self:
        """Return photos that are one region each. whole: (photos, d), NaN where missing."""
        records = np.empty(len(whole), record_type(whole.shape[1], 1))
        for first in range(0, len(whole), 1024):
            part = whole[first : first + 1024]
            cells = np.zeros((len(part), GRID, GRID), np.uint8)
            records[first : first + 1024] = cls.pack(part, part[:, None], cells).records
        return cls(records)

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, photos: IntArray | slice) -> "Regions":
        return Regions(self.records[photos])

    @property
    def reading_order(self) -> IntArray:
        """The order in which to go through all the photos."""
        return np.arange(len(self))

    @property
    def count(self) -> int:
        """How many regions a photo has."""
        return int(self.records["scales"].shape[1])

    @property
    def width(self) -> int:
        return int(self.records["whole_and_mean"].shape[2])

    @property
    def encoded(self) -> BoolArray:
        return np.asarray(self.records["steps"][:, 0] > 0)

    def wholes(self) -> FloatArray:
        """Return the embedding of each whole photo, shape (photos, d); NaN if it is not encoded."""
        return self._unpacked(0)

    def means(self) -> FloatArray:
        """Return the mean of each photo's regions, like `wholes`."""
        return self._unpacked(1)

    def similarities(self, queries: FloatArray) -> FloatArray:
        """Return the inner product of each region with each query, shape (photos, k, queries)."""
        products = self._sign_products(_rotated(queries).T)
        products = products.reshape(len(self), self.count, len(queries))
        products *= self.records["scales"].astype(np.float32)[..., None]
        products += (self.means() @ queries.T)[:, None]
        return products

    def _sign_products(self, columns: FloatArray) -> FloatArray:
        """Return each region's signs, as ±1, times the columns (d, m): shape (photos · k, m)."""
        products = np.empty((len(self) * self.count, columns.shape[1]), np.float32)
        for rows, bits in self._bits():
            np.matmul(bits.astype(np.float32), 2 * columns, out=products[rows])
        products -= columns.sum(axis=0)
        return products

    def _bits(self) -> Iterator[tuple[slice, NDArray[np.uint8]]]:
        """Yield the regions' signs as rows of 0 and 1, as many as fit in the processor's cache."""
        for first in range(0, len(self), _PHOTOS_IN_CACHE):
            signs = self.records["signs"][first : first + _PHOTOS_IN_CACHE]
            bits = np.unpackbits(signs.ravel()).reshape(len(signs) * self.count, -1)
            yield slice(first * self.count, first * self.count + len(bits)), bits[:, : self.width]

    def pooled(self, weights: FloatArray) -> FloatArray:
        """Return weighted means of each photo's regions, shape (photos, m, d).

        weights: shape (photos, m, k), summing to 1 over the regions.
        """
        bits = np.unpackbits(self.records["signs"], axis=2, count=self.width)
        scaled = np.asarray(weights * self.records["scales"][:, None], np.float32)
        offsets = 2 * (scaled @ bits.astype(np.float32)) - scaled.sum(axis=2, keepdims=True)
        return np.asarray(_rotated(offsets, back=True) + self.means()[:, None])

    def inside(self, boxes: FloatArray) -> FloatArray:
        """Return weights (photos, k) that sum to 1, for one box in each photo, shape (photos, 4).

        A region counts by the area that it has in the box, times the share of it that is inside:
        the background reaches into the box too, but mostly lies outside.
        """
        edges = np.arange(GRID + 1) / GRID
        left, top, right, bottom = boxes.T[..., None]
        across = np.diff(np.clip(edges, left, np.maximum(right, left + 1e-3)))
        down = np.diff(np.clip(edges, top, np.maximum(bottom, top + 1e-3)))
        members = self.records["cells"][..., None] == np.arange(self.count)
        areas = np.einsum("py,px,pyxk->pk", down, across, members) + 1e-12
        weights = areas**2 / np.maximum(members.sum(axis=(1, 2)), 1)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)

    def places(self, query: FloatArray) -> list[Box | None]:
        """Return the box round the patch of each photo that matches most, if any stands out."""
        from scipy.ndimage import find_objects, label

        places: list[Box | None] = []
        for heat in self._heat(query):
            if not heat.max() > 0:
                places.append(None)
                continue
            parts = np.zeros(heat.shape, np.int32)
            label(heat >= _PLACE_SHARE * heat.max(), output=parts)
            best = np.bincount(parts.ravel(), heat.ravel() ** 3)[1:].argmax()
            rows, columns = find_objects(parts)[best]
            corners = columns.start, rows.start, columns.stop, rows.stop
            places.append(Box(*(corner / GRID for corner in corners)))
        return places

    def _heat(self, query: FloatArray) -> FloatArray:
        """Return by how much each cell's region leads the median one, shape (photos, GRID, GRID).

        A vision transformer keeps notes on the whole picture in a few scattered patches of
        background (Darcet et al., 2024). So a region counts less the more it lies apart.
        """
        similarities, cells = self.similarities(query[None])[..., 0], self.records["cells"]
        leads = np.nan_to_num(similarities - np.median(similarities, axis=1, keepdims=True))
        members = cells[..., None] == np.arange(self.count)
        sizes = np.maximum(members.sum(axis=(1, 2)), 1)
        links = (members[:, 1:] & members[:, :-1]).sum(axis=(1, 2))
        links += (members[:, :, 1:] & members[:, :, :-1]).sum(axis=(1, 2))
        leads *= np.clip((links + 0.5) / sizes, 0, 1)
        return np.asarray(leads[np.arange(len(self))[:, None, None], cells].clip(min=0))

    def _unpacked(self, which: int) -> FloatArray:
        steps = np.where(self.encoded, self.records["steps"][:, which], np.float32(np.nan))
        return np.asarray(self.records["whole_and_mean"][:, which] * steps[:, None])


def _rotated(rows: FloatArray, back: bool = False) -> FloatArray:
    """Apply a fixed orthogonal map, which spreads a vector evenly: sign flips, then a DCT."""
    from scipy.fft import dct, idct

    flips = np.where(np.arange(rows.shape[-1]) ** 3 % 1009 % 2, -1, 1).astype(np.float32)
    turned = idct(rows, norm="ortho") * flips if back else dct(rows * flips, norm="ortho")
    return np.asarray(turned, np.float32)
