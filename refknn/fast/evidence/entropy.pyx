"""Entropy and the discount, with the C library's log and exp."""

from libc.math cimport exp, log

import numpy as np

from .._core.threads import run_chunks


# Rows with fewer whole votes than this look their terms up.
cdef enum:
    FEW_VOTES = 64

cdef double TERMS[FEW_VOTES][FEW_VOTES]


cdef inline double term(double count, double total) noexcept nogil:
    cdef double share = count / total
    return share * log(share) if share > 0 else 0.0


for _votes in range(1, FEW_VOTES):
    for _agreeing in range(_votes + 1):
        TERMS[_votes][_agreeing] = term(_agreeing, _votes)


cdef inline double entropy(const double* counts, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t c
    cdef double total = 0, result = 0
    for c in range(length):
        total += counts[c]
    if total < FEW_VOTES and are_whole(counts, length):
        for c in range(length):
            result -= TERMS[<int>total][<int>counts[c]]
    else:
        for c in range(length):
            result -= term(counts[c], total)
    return result


cdef inline bint are_whole(const double* counts, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t c
    for c in range(length):
        if counts[c] != <int>counts[c]:
            return False
    return True


def entropies(const double[::1] counts not None, const Py_ssize_t[::1] starts not None):
    """Equation E13, where row i is counts[starts[i]:starts[i + 1]]."""
    result = np.empty(starts.shape[0] - 1)
    cdef double[::1] out = result

    def work(Py_ssize_t start, Py_ssize_t stop):
        cdef Py_ssize_t i
        cdef const double* first = &counts[0] if counts.shape[0] else NULL
        with nogil:
            for i in range(start, stop):
                out[i] = entropy(first + starts[i], starts[i + 1] - starts[i])

    run_chunks(work, len(result), 2 + 4 * counts.shape[0] // max(1, len(result)), -1)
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
