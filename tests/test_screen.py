"""Inputs on which the bounds of the search are tight."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from refknn import fast
from refknn.verify.lowering import SETTINGS, lowered


@pytest.mark.parametrize("setting", SETTINGS)
def test_a_far_row_does_not_pass_for_a_near_one_once_clipped(isa, setting):
    """The screen clips row 0 to its ball, which some of these queries lie just inside."""
    X = np.random.default_rng(0).standard_normal((300, 8))
    X[0] *= 1e6 / np.linalg.norm(X[0])
    queries = np.outer(np.linspace(1e-6, 2e-5, 60), X[0])
    nearest = fast.squared_distances(X, queries).argmin(axis=1)
    with lowered(setting):
        assert_array_equal(fast.kneighbors(X, queries, 1)[1][:, 0], nearest)


def test_the_first_limit_does_not_count_the_row_left_out(isa):
    X = np.random.default_rng(0).standard_normal((300, 8))
    others = fast.squared_distances(X, X).argsort(axis=1)[:, 1:]
    for k in 1, 5:
        assert_array_equal(fast.kneighbors(X, X, k, leave_out=np.arange(300))[1], others[:, :k])
