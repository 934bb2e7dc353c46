"""Kernels over checked rows of masses: one column per class, then one for the frame."""

from libc.math cimport INFINITY, fabs

import numpy as np

from ..._checks import evidence as evidence_checks
from .._core.threads import run_chunks

cdef double SUM_TOLERANCE = evidence_checks.SUM_TOLERANCE
cdef double LOSS_TOLERANCE = evidence_checks.LOSS_TOLERANCE


def are_masses(const double[:, ::1] masses not None):
    """Whether no value is negative or NaN, and every row sums to 1."""
    cdef Py_ssize_t i, c
    cdef double total
    cdef bint good = True
    with nogil:
        for i in range(masses.shape[0]):
            total = 0
            for c in range(masses.shape[1]):
                good &= masses[i, c] >= 0
                total += masses[i, c]
            good &= fabs(total - 1) <= SUM_TOLERANCE
    return good


def share_frame(const double[:, ::1] masses not None):
    """Equation E16."""
    cdef Py_ssize_t i, c, n_classes = masses.shape[1] - 1
    cdef double share
    result = np.empty((masses.shape[0], n_classes))
    cdef double[:, ::1] out = result
    with nogil:
        for i in range(masses.shape[0]):
            share = masses[i, n_classes] / n_classes
            for c in range(n_classes):
                out[i, c] = masses[i, c] + share
    return result


def combine(const double[:, ::1] a not None, const double[:, ::1] b not None):
    """Equation E7. A row in total conflict comes out as NaN."""
    result = np.empty((a.shape[0], a.shape[1]))
    cdef double[:, ::1] out = result
    cdef Py_ssize_t i, c, frame = a.shape[1] - 1
    cdef double total, a_frame, b_frame
    with nogil:
        for i in range(a.shape[0]):
            total, a_frame, b_frame = 0, a[i, frame], b[i, frame]
            for c in range(frame):
                out[i, c] = a[i, c] * (b[i, c] + b_frame) + a_frame * b[i, c]
                total += out[i, c]
            out[i, frame] = a_frame * b_frame
            total += out[i, frame]
            for c in range(frame + 1):
                out[i, c] /= total
    return result


def expect(const double[:, ::1] masses not None, const double[:, ::1] losses not None):
    """Equation E17, where the last row of losses is the frame's. BLAS would add in any order."""
    result = np.zeros((masses.shape[0], losses.shape[1]))
    cdef double[:, ::1] out = result

    def work(Py_ssize_t start, Py_ssize_t stop):
        cdef Py_ssize_t i, c, a
        cdef double mass
        with nogil:
            for i in range(start, stop):
                for c in range(losses.shape[0]):
                    mass = masses[i, c]
                    if mass:
                        for a in range(losses.shape[1]):
                            out[i, a] += mass * losses[c, a]

    # The work grows with the square of the classes, and Ctrl-C lands between chunks.
    run_chunks(work, len(result), 5 + losses.shape[0] * losses.shape[1] / 4.0, 1)
    return result


def choose(
    const double[:, ::1] risks not None,
    const double[:, ::1] losses not None,
    const Py_ssize_t[::1] winners not None,
    double reject_cost,
):
    """Equation E18."""
    result = np.full(risks.shape[0], -1, np.intp)
    cdef Py_ssize_t[::1] out = result
    cdef Py_ssize_t i, a
    cdef double least, slack, mildest
    with nogil:
        for i in range(risks.shape[0]):
            least = mildest = INFINITY
            for a in range(risks.shape[1]):
                least = min(least, risks[i, a])
            slack = LOSS_TOLERANCE * fabs(least)
            if reject_cost < least - slack:
                continue
            for a in range(risks.shape[1]):
                if risks[i, a] <= least + slack and losses[winners[i], a] < mildest:
                    out[i], mildest = a, losses[winners[i], a]
    return result
