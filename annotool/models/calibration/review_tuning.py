"""The constants of review by tag. They were chosen by simulating reviews: see docs/reviewing.md."""

import math

DRAWN_BY_YIELD = 0.7
DRAWN_SHARES = (1 / 24, 1 / 6)
"""The share of a page drawn from anywhere: this times a draw's chance of a yes, within bounds.
The lower one triples in a large collection."""
DOUBTFUL_SHARE = 1 / 3
PLENTY_OF_PAGES = 3.0
"""The share drawn near p = ½, reached when this many pages of likely photos wait."""

SLIP = 0.01
"""The share of a curator's answers that is taken to be wrong."""
SLOPE_MEAN = (0.58, 0.85)
"""log b is expected at the first number, less the second times the log of the log-odds' spread: a
model that tells its photos apart only timidly is more right than it says."""
SLOPE_SPREAD = (0.2, 1.4)
"""The variance of log b is the first squared, plus the second squared over the tag's yeses."""
SLOPE_MEMORY = (0.93, 0.35)
"""The slope's correlation from page to page, and the power of the yeses' growth that lowers it."""
COUNT_PRIOR = (-0.2, 1.0)
"""The bias and the spread, in log-odds, of the model's own sum of confidences under review."""
NEAR_FOUND = 0.8
"""How strongly the number left is expected to be of the order of the number found."""
COUNT_BLUR = (0.12, 2.4)
"""The error in log-odds that the filter cannot see, in two parts as for `SLOPE_SPREAD`."""
UNMET_CHANCE = 0.6
UNMET_SIZES = (0.5, 1, 2, 4, 8, 16)
"""In a large collection, review can dig for pages in one kind of photo while others score low. This
is the prior chance of such kinds, and their size beside the kinds that were met."""


def largeness(photos: float) -> float:
    """Return 0 up to 3,000 photos, rising to 1 at 30,000."""
    return min(math.log10(max(photos / 3_000, 1)), 1)
