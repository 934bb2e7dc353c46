"""The search under the Euclidean distance: picks how the rows are stored, and runs the kernels."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from .._core.arrays import Floats
from .._core.rule import Rule
from .._simd.levels import kernels
from . import pairs
from .basis import choose_basis
from .grid import choose_grid
from .queries import Queries
from .tree import Tree

# With fewer features or rows, an exact distance costs little more than a screened one.
SCREEN_FEATURES = 6
SCREEN_ROWS = 64
SHADOW_LEAF_SIZE = 128


class EuclideanSearch:
    """Checked rows, arranged for search. Each search hands the neighbours to a rule."""

    def __init__(self, X: Floats, n_jobs: int | None) -> None:
        self.X, self._kernels, self._n_jobs, self._exact = (
            X,
            kernels("refknn.fast.search"),
            n_jobs,
            None,
        )
        self._tree = Tree(X, _leaf_size(X.shape[1]), n_jobs, isolate_repeats=True)
        self._leaves = self._screened_leaves() or self._exact_leaves()

    def nearest(self, rule: Rule, queries: Queries, k: int) -> Floats:
        return self._run(self._leaves, rule, queries, k=k)

    def within(self, rule: Rule, queries: Queries, radii: Floats) -> Floats:
        return self._run(self._leaves, rule, queries, radii=radii)

    def farthest(self, rule: Rule, queries: Queries) -> Floats:
        leaves = self._leaves if self._leaves.finds_farthest else self._exact_leaves()
        return self._run(leaves, rule, queries, k=1, farthest=True)

    def all_rows(self, rule: Rule, queries: Queries) -> Floats:
        radii = np.full(len(queries.points), math.inf)
        return self._run(self._one_leaf, rule, queries, radii=radii)

    def pair_distances(self, rows: Any, n_jobs: int | None) -> Floats:
        return pairs.triangle(self.X[rows], n_jobs)

    def _run(
        self,
        leaves: Any,
        rule: Rule,
        queries: Queries,
        k: int = 0,
        farthest: bool = False,
        radii: Floats | None = None,
    ) -> Floats:
        points, leave_out, before, n_jobs = queries
        return self._kernels.search(
            leaves, self._exact_leaves, rule, points, k, farthest, radii, leave_out, before, n_jobs
        )

    def _screened_leaves(self) -> Any:
        """None where the screen would not pay."""
        kernels, (n_rows, n_features) = self._kernels, self.X.shape
        if n_features < SCREEN_FEATURES or n_rows < SCREEN_ROWS:
            return None
        if (ball := choose_grid(self._tree, kernels.GRID_STEPS)) is None:
            return None
        grid = kernels.Grid(*ball)
        if (basis := choose_basis(kernels, self.X, grid)) is None:
            return kernels.ScreenedLeaves(self._tree, grid, self._n_jobs)
        return kernels.ShadowedLeaves(self.X, grid, basis, SHADOW_LEAF_SIZE, self._n_jobs)

    def _exact_leaves(self) -> Any:
        if self._exact is None:
            self._exact = self._kernels.ExactLeaves(self._tree, self._n_jobs)
        return self._exact

    @cached_property
    def _one_leaf(self) -> Any:
        return self._kernels.ExactLeaves(Tree(self.X, len(self.X), 1), 1)


def _leaf_size(n_features: int) -> int:
    return 96 if n_features < SCREEN_FEATURES else 192 if n_features <= 18 else 384
