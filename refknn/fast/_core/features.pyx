"""Converts and checks feature values in one pass."""

cimport cython
cimport numpy as cnp
from libc.math cimport fabs
from libc.stdint cimport INT64_MAX, int64_t
from libc.string cimport memcpy

from .threads cimport Job

from ... import _checks as checks

cnp.import_array()

# Rows are converted about this many values at a time, and checked while still in the cache.
cdef Py_ssize_t VALUES_AT_ONCE = 2048
cdef int64_t CEILING = magnitude_bits(checks.LARGEST_VALUE)


cdef inline int64_t magnitude_bits(double value) noexcept nogil:
    """Magnitudes order as these do, with NaN last, and integer tests vectorise."""
    cdef int64_t bits
    memcpy(&bits, &value, 8)
    return bits & INT64_MAX


@cython.final
cdef class Conversion(Job):
    cdef const char* source  # NULL where the rows are already in place
    cdef Py_ssize_t row_step
    cdef Py_ssize_t column_step
    cdef bint single
    cdef double* rows
    cdef Py_ssize_t n_features
    cdef bint faulty

    cdef int work(self, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        cdef Py_ssize_t i, end, d = self.n_features
        cdef int64_t signs = 0, ceiling = CEILING
        cdef const double* values = self.rows
        while start < stop:
            end = min(stop, start + max(8, VALUES_AT_ONCE // d))
            if self.source != NULL and self.single:
                copy_rows(self, <float*>NULL, start, end)
            elif self.source != NULL:
                copy_rows(self, <double*>NULL, start, end)
            for i in range(start * d, end * d):
                signs |= ceiling - magnitude_bits(values[i])
            start = end
        if signs < 0:
            self.faulty = True
        return 0


cdef void copy_rows(
    Conversion job, const cython.floating* source, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef Py_ssize_t i, j, d = job.n_features, down = job.row_step, across = job.column_step
    cdef double* rows = job.rows
    source = <const cython.floating*>job.source
    if across == 1 and down == d:
        for i in range(start * d, stop * d):
            rows[i] = source[i]
    else:
        for j in range(d):
            for i in range(start, stop):
                rows[i * d + j] = source[i * down + j * across]


def checked_rows(cnp.ndarray X, str name, bint copy, n_jobs):
    """A numeric 2-D array as contiguous float64, once each value is found safe."""
    cdef Conversion job = Conversion.__new__(Conversion)
    cdef Py_ssize_t i
    if cnp.PyArray_TYPE(X) not in (cnp.NPY_FLOAT, cnp.NPY_DOUBLE) or not (
        cnp.PyArray_ISBEHAVED_RO(X)
    ):
        X, copy = X.astype("float64", order="C"), False
    cdef cnp.ndarray rows = X
    job.single, job.n_features = cnp.PyArray_TYPE(X) == cnp.NPY_FLOAT, X.shape[1]
    if copy or job.single or not cnp.PyArray_IS_C_CONTIGUOUS(X):
        rows = cnp.PyArray_EMPTY(2, X.shape, cnp.NPY_DOUBLE, 0)
        job.source = X.data
        job.row_step = X.strides[0] // cnp.PyArray_ITEMSIZE(X)
        job.column_step = X.strides[1] // cnp.PyArray_ITEMSIZE(X)
    job.rows = <double*>rows.data
    job.share_out(X.shape[0], job.n_features * (0.25 if rows is X else 0.6), n_jobs)
    if job.faulty:
        for i in range(rows.size):
            if magnitude_bits(job.rows[i]) > CEILING:
                checks.feature(job.rows[i], f"{name}[{i // job.n_features}][{i % job.n_features}]")
    return rows


def spreads_enough(const double[:, ::1] X, double least):
    """Whether some value differs from the first row's by at least this much."""
    cdef Py_ssize_t i, j
    for i in range(1, X.shape[0]):
        for j in range(X.shape[1]):
            if fabs(X[i, j] - X[0, j]) >= least:
                return True
    return False
