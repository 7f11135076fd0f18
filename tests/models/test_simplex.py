import numpy as np
import pytest
from scipy.optimize import brentq

from annotool.models.numerics.simplex import project_to_simplex


@pytest.mark.parametrize("total", [1.0, 7.5])
@pytest.mark.parametrize("width", [1, 2, 9])
def test_projection_shifts_each_row_until_what_stays_positive_has_the_total(total, width):
    rows = np.random.default_rng(0).normal(scale=3, size=(20, width))

    for row, projected in zip(rows, project_to_simplex(rows, total), strict=True):
        shift = brentq(lambda s, row=row: np.maximum(row - s, 0).sum() - total, -100, 100)
        np.testing.assert_allclose(projected, np.maximum(row - shift, 0), atol=1e-9)
