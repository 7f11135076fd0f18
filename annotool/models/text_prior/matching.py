"""How well photos match a direction in the space of texts and regions.

A photo's match with a direction q is  Σ_k a_k r_k·q + ½ whole·q,  where r_k are its regions and
a = softmax(2 r·q / σ) attends to the best of them. σ is the deviation of r·q over the collection.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import xxhash
from scipy.special import softmax

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.models import tuning
from annotool.models.numerics.algebra import sigmoid
from annotool.models.numerics.blocks import StageReport, blocks, quiet, sample
from annotool.models.numerics.parallel import fill_rows
from annotool.models.text_prior.names import ENOUGH_TAGS, NameOdds
from annotool.models.text_prior.regions import Regions

FEEDBACK_PHOTOS = 4_000
COVARIANCE_PHOTOS = 1_500
LEVEL_PHOTOS = 1_000
LEADERS = 24
CACHED_NUMBERS = 20_000_000
AS_THING = np.array([1, tuning.WHOLE_WEIGHT, 0], np.float32)[:, None]
AS_SCENE = np.array([0, 1, 1.5], np.float32)[:, None]
"""A query has a row each for the attended regions, the whole photo and the mean of its regions.
These make one of a direction."""


@dataclass(frozen=True)
class Matches:
    """What a model takes in place of plain name scores, so that it can learn from regions too.

    directions: shape (tags, d), standardised; zero for a tag with neither a name nor a box.
    scores: shape (photos, tags), NaN where a photo is not encoded.
    mentions: by tag, the photos whose scores were raised for what their captions say.
    odds: by tag, what its scores say on their own, where that is known. See `RegionIndex.odds`.
    """

    index: "RegionIndex"
    directions: FloatArray
    scores: FloatArray
    mentions: dict[int, IntArray] = field(default_factory=dict)
    odds: dict[int, NameOdds] = field(default_factory=dict)


class RegionIndex:
    """A collection's regions, with their statistics and the latest results. Any thread."""

    def __init__(self, regions: Regions) -> None:
        self.regions = regions
        self._encoded = np.flatnonzero(regions.encoded)
        self._remembered: dict[bytes, FloatArray] = {}

    def scan(
        self, queries: FloatArray, report: StageReport = quiet, photos: IntArray | None = None
    ) -> FloatArray:
        """Return shape (photos, m) for queries (m, 3, d); NaN for photos that are not encoded."""
        regions = self.regions if photos is None else self.regions[photos]
        found = np.empty((len(regions), len(queries)), np.float32, order="F")
        of_regions, of_whole, of_mean = queries.astype(np.float32).swapaxes(0, 1)
        sharpness = tuning.ATTENTION / self.deviations(of_regions)
        order = regions.reading_order

        def matched(part: slice) -> FloatArray:
            some = regions[order[part]]
            similarities = some.similarities(of_regions)
            total = np.sum(softmax(similarities * sharpness, axis=1) * similarities, axis=1)
            total += some.wholes() @ of_whole.T
            return np.asarray(total + some.means() @ of_mean.T if of_mean.any() else total)

        cost = 30_000 * (len(queries) + 150)
        found[order] = fill_rows(np.empty(found.shape, np.float32), matched, cost, report)
        return found

    def columns(self, queries: FloatArray, report: StageReport = quiet) -> list[FloatArray]:
        """Return `scan` of all photos as columns, scanning only for queries that are new."""
        return self.remembered(queries, lambda new: self.scan(queries[new], report).T.copy())

    def remembered(
        self, causes: Sequence[FloatArray] | FloatArray, work: Callable[[list[int]], FloatArray]
    ) -> list[FloatArray]:
        """Return a row for each cause. `work` gives the rows for the places of the new ones."""
        keys = [xxhash.xxh3_128_digest(cause.tobytes() + bytes(cause.ndim)) for cause in causes]
        known = {key: row for key in keys if (row := self._remembered.pop(key, None)) is not None}
        if new := [place for place, key in enumerate(keys) if key not in known]:
            known |= {keys[place]: row.copy() for place, row in zip(new, work(new), strict=True)}
        self._remembered |= known
        entries = list(self._remembered.copy().items())[::-1]
        for (key, _), total in zip(entries, np.cumsum([r.size for _, r in entries]), strict=True):
            if total > CACHED_NUMBERS:
                self._remembered.pop(key, None)
        return [known[key] for key in keys]

    def match(self, direction: FloatArray) -> FloatArray:
        """Return how well each photo matches one direction, shape (photos,)."""
        return self.scan((direction * AS_THING)[None])[:, 0]

    def matches(self, directions: FloatArray, count: int, report: StageReport = quiet) -> Matches:
        """Return how well the first `count` photos match each direction."""
        scores = np.full((count, len(directions)), np.nan, np.float32, order="F")
        told = np.flatnonzero(directions.any(axis=1))
        columns = self.columns(directions[told, None] * AS_THING, report)
        for tag, column in zip(told, columns, strict=True):
            scores[:, tag] = column[:count]
        return Matches(self, directions, scores)

    def odds(
        self, texts: FloatArray, directions: FloatArray, report: StageReport = quiet
    ) -> list[NameOdds]:
        """Return what each direction's scores say, given the embedding (m, d) that it came from.

        A direction is scaled to this collection and moved towards it, so its scores only rank. The
        match m with the text itself is in cosines, which mean the same in any collection:

            log-odds = a·m − b / (deviation of m) − c

        Scores are turned into m by the line through the average photo and the average leader.
        """

        def lines(new: list[int]) -> FloatArray:
            (a, b, c), some = tuning.NAME_ODDS, self.some_photos(LEVEL_PHOTOS)
            queries = texts[new, None] * AS_THING
            usual, found = self.scan(queries, report, some), np.empty((len(new), 2))
            columns = self.columns(directions[new, None] * AS_THING, report)
            for place, (query, m, scores) in enumerate(zip(queries, usual.T, columns, strict=True)):
                report(place, len(new))
                count = min(LEADERS, len(self._encoded) // 4 + 1)
                leaders = np.sort(np.argpartition(-scores, count - 1)[:count])
                rise = self.scan(query[None], photos=leaders).mean() - m.mean()
                lead = scores[leaders].mean() - scores[some].mean()
                gain = max(rise, 1e-3) / max(lead, 1e-3)
                level = a * m.mean() - b / max(m.std(), tuning.LEAST_NAME_SPREAD) - c
                found[place] = a * gain, level - a * gain * scores[some].mean()
            return found

        causes = np.stack([texts, directions], axis=1)
        return [NameOdds(*line.tolist()) for line in self.remembered(causes, lines)]

    def of_texts(
        self, texts: FloatArray, among: FloatArray | None = None, report: StageReport = quiet
    ) -> FloatArray:
        """Return the directions for text embeddings (m, d), less what those `among` them share.

        Texts and pictures lie apart in the shared space, so each text is moved towards the regions
        that match it best in this collection (pseudo-relevance feedback).
        """
        if among is not None and (count := among.any(axis=1).sum()) > ENOUGH_TAGS:
            shared = tuning.SHARED_BY_NAMES * among.sum(axis=0) / (count + ENOUGH_TAGS)
            texts = np.asarray(texts - shared * texts.any(axis=1, keepdims=True), np.float32)
        directions = self.remembered(texts, lambda new: self._with_feedback(texts[new], report))
        return np.reshape(directions, texts.shape).astype(np.float32)

    def of_boxes(self, photos: IntArray, boxes: FloatArray, name: FloatArray) -> FloatArray:
        """Return the direction for boxes (photos, 4) in encoded photos, and a name's direction.

        The name counts as far as what is in the boxes matches it. It may be zero.
        """
        some = self.regions[photos]
        inside = some.pooled(some.inside(boxes)[:, None]).mean(axis=(0, 1)) - self.centre
        trust = sigmoid(np.atleast_1d(2 * (inside @ name - tuning.BOX_MATCHES_NAME)))
        return self.standardised(trust * name + self.standardised(inside @ self._whitener))

    def of_photos(self, photos: IntArray) -> FloatArray:
        """Return the direction in which the regions of these encoded photos stand out."""
        offset = self.regions[photos].means().mean(axis=0) - self.centre
        return self.standardised(offset @ self._whitener)

    def attended(self, photos: IntArray, direction: FloatArray) -> FloatArray:
        """Return Σ_k a_k r_k less the centre, shape (photos, d)."""
        some = self.regions[photos]
        attention = softmax(tuning.ATTENTION * some.similarities(direction[None]).mT, axis=2)
        return some.pooled(attention)[:, 0] - self.centre

    def resemblance(self, photo: int, others: IntArray) -> FloatArray:
        """Return the mean over a photo's regions of their best match in each of the others."""
        one = self.regions[photo : photo + 1]
        own = one.pooled(np.eye(one.count, dtype=np.float32)[None])[0] - self.centre
        own = self.standardised(own @ self._whitener)
        best = self.regions[others].similarities(own).max(axis=1) - own @ self.centre
        return np.asarray(np.mean(best.clip(min=0) ** 2, axis=1) ** 0.5)

    def deviations(self, directions: FloatArray) -> FloatArray:
        """Return σ for each direction."""
        variances = np.vecdot(directions @ self._covariance, directions)
        return np.asarray(np.sqrt(np.maximum(variances, 1e-12)))

    def standardised(self, directions: FloatArray) -> FloatArray:
        return np.asarray(directions / self.deviations(directions)[..., None], np.float32)

    def has(self, photos: IntArray) -> BoolArray:
        """Tell for each photo whether it is encoded."""
        return np.isin(photos, self._encoded)

    def some_photos(self, count: int) -> IntArray:
        """Return a fixed sample of the encoded photos."""
        return self._encoded[sample(len(self._encoded), count)]

    @cached_property
    def centre(self) -> FloatArray:
        """The mean region."""
        return np.asarray(self.regions[self.some_photos(COVARIANCE_PHOTOS)].means().mean(axis=0))

    @cached_property
    def _covariance(self) -> FloatArray:
        some = self.regions[self.some_photos(COVARIANCE_PHOTOS)]
        picks = np.eye(some.count, dtype=np.float32)[None, :: -(-some.count // 4)]
        rows = np.vstack([some[part].pooled(picks) for part in blocks(len(some), 10_000_000)])
        rows = rows.reshape(-1, some.width) - self.centre
        return np.asarray(rows.T @ rows / len(rows) + 1e-7 * np.eye(some.width), np.float32)

    @cached_property
    def _whitener(self) -> FloatArray:
        """The inverse of the shrunk covariance: an example's common traits count for little."""
        ridge = tuning.BOX_SHRINKAGE * self._covariance.diagonal().mean()
        return np.linalg.inv(self._covariance + ridge * np.eye(self.regions.width, dtype="f4"))

    def _with_feedback(self, texts: FloatArray, report: StageReport) -> FloatArray:
        directions, photos = self.standardised(texts), self.some_photos(FEEDBACK_PHOTOS)
        found = self.scan(directions[:, None] * AS_THING, report, photos)
        found = (found - found.mean(axis=0)) / (found.std(axis=0) + 1e-9)
        weights = sigmoid(tuning.STEEPNESS * (found - tuning.EVEN_MATCH)) ** 2
        # A few photos are all each other's best matches, whatever they show.
        strength = tuning.FEEDBACK * min(len(photos) / tuning.ENOUGH_FOR_FEEDBACK, 1)
        for tag in np.flatnonzero(directions.any(axis=1)).tolist():
            report(tag, len(texts))
            best = np.argsort(-weights[:, tag])[: max(len(photos) // 25, 8)]
            seen = weights[best, tag] @ self.attended(photos[best], directions[tag])
            directions[tag] += strength * self.standardised(seen)
        return self.standardised(directions)
