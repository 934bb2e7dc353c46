"""Entropy and the discount, with the C library's log and exp."""

from libc.math cimport exp, log

import numpy as np


def entropies(const double[::1] counts not None, const Py_ssize_t[::1] starts not None):
    """Equation E13, where row i is counts[starts[i]:starts[i + 1]]."""
    result = np.empty(starts.shape[0] - 1)
    cdef double[::1] out = result
    cdef Py_ssize_t i, c
    cdef double total, share, entropy
    with nogil:
        for i in range(out.shape[0]):
            total = entropy = 0
            for c in range(starts[i], starts[i + 1]):
                total += counts[c]
            for c in range(starts[i], starts[i + 1]):
                share = counts[c] / total
                if share > 0:
                    entropy -= share * log(share)
            out[i] = entropy
    return result


def discounts(const double[::1] uncertainty not None, double uc0, double beta_mu):
    """Equation E15."""
    result = np.empty(uncertainty.shape[0])
    cdef double[::1] out = result
    cdef Py_ssize_t i
    with nogil:
        for i in range(out.shape[0]):
            out[i] = uc0 * exp(-beta_mu * uncertainty[i])
    return result
