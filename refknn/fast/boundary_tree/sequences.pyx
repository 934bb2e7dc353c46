"""Passes over a sequence, in which each step depends on those before it."""

import numpy as np


cdef void shuffle_into(Py_ssize_t* order, const double* uniforms, Py_ssize_t count) noexcept nogil:
    """Equation B4."""
    cdef Py_ssize_t i, j
    for i in range(count):
        j = min(i, <Py_ssize_t>(uniforms[i] * (i + 1)))
        order[i] = order[j]
        order[j] = i


def shuffle(const double[::1] uniforms):
    result = np.empty(uniforms.shape[0], np.intp)
    cdef Py_ssize_t[::1] order = result
    if uniforms.shape[0]:
        with nogil:
            shuffle_into(&order[0], &uniforms[0], uniforms.shape[0])
    return result


def depths(const Py_ssize_t[::1] parents):
    """Each node's number of ancestors. A parent comes before its children."""
    result = np.zeros(parents.shape[0], np.intp)
    cdef Py_ssize_t[::1] depth = result
    cdef Py_ssize_t i
    for i in range(1, parents.shape[0]):
        depth[i] = depth[parents[i]] + 1
    return result
