"""Finds the few directions, if there are any, along which wide data mostly varies.

The choice affects speed alone. The products go through the search's own integer kernels, because
a BLAS would start threads that ``n_jobs`` did not ask for.
"""

from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.arrays import Floats

Codes = NDArray[np.int16]

LEAST_FEATURES = 96
LEAST_ROWS = 3000
SAMPLE = 256
PROBES = 32
# Where even the nearest rows are at this share of the usual squared distance, few directions
# cannot explain the data.
MOST_CONCENTRATION = 0.75
# Shadows pay when they keep this share of the squared distance between near rows.
LEAST_SHARE = 0.55


def choose_basis(kernels: ModuleType, X: Floats, grid: Any) -> Codes | None:
    """Nearly orthogonal directions of equal length, or None where shadows would not pay."""
    n_rows, n_features = X.shape
    if n_features < LEAST_FEATURES or n_rows < LEAST_ROWS:
        return None
    codes = kernels.encode(grid, X[np.arange(2 * SAMPLE) * n_rows // (2 * SAMPLE)])
    sample, held_out = codes[::2].copy(), codes[1::2].copy()
    probes = held_out[:: SAMPLE // PROBES].copy()
    norms = np.einsum("ij,ij->i", held_out, held_out, dtype=np.int32)
    squared = norms[:: SAMPLE // PROBES, None] + norms - 2 * kernels.products(probes, held_out)
    usual = np.median(squared, axis=1)
    squared[squared == 0] = np.inf
    if np.median(squared.min(axis=1) - MOST_CONCENTRATION * usual) > 0:
        return None

    # One step of subspace iteration, from some of the rows themselves.
    start = sample[:: SAMPLE // (32 if n_features < 400 else 64)].copy()
    weights = _with_length(kernels.products(start, sample), 8000)
    basis = _with_length(_orthogonal(kernels.products(weights, sample.T.copy())), 32000)
    gaps = probes - held_out[squared.argmin(axis=1)]
    kept = np.square(kernels.products(gaps, basis) / 32000).sum(axis=1)
    return basis if np.median(kept / squared.min(axis=1)) >= LEAST_SHARE else None


def _orthogonal(rows: Floats) -> Floats:
    """Gram-Schmidt. A row that the earlier ones span becomes zero."""
    for i, row in enumerate(rows):
        before = np.einsum("j,j", row, row)
        row -= np.einsum("i,ij->j", np.einsum("ij,j->i", rows[:i], row), rows[:i])
        after = np.einsum("j,j", row, row)
        row *= after**-0.5 if after > 1e-10 * before else 0
    return rows


def _with_length(rows: Floats, length: int) -> Codes:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return (rows * (length / np.where(lengths > 0, lengths, 1))).astype(np.int16)
