"""The test for a left or right neighbour, and the shell's vote (specs/shell.md)."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t

import numpy as np

from .._core import arrays
from ... import _checks as checks
from ..._checks.shell import SIDE_TIES
from .._core.threads import run_chunks

from .._core.rule cimport Neighbors, Rule


@cython.final
cdef class Shell(Rule):
    """Equation S3 as a rule, given every training row and its label."""

    # A row is a query's left or right neighbour on a feature when the query lies strictly between
    # the distinct values on either side of the row's own. spans[row, feature] is those two.
    cdef double[:, :, ::1] spans
    cdef const Py_ssize_t[::1] labels

    def __init__(self, X, labels, n_classes, side_ties="all", *, n_jobs=-1):
        X = arrays.training_matrix(X, n_jobs=n_jobs)
        self.width = checks.integer(n_classes, "n_classes", 1)
        self.labels = arrays.integers(labels, "labels", len(X), 0, n_classes - 1)
        first_only = checks.choice(side_ties, "side_ties", SIDE_TIES) == "first"
        self.n_rows, self.n_features = X.shape
        self.spans = np.empty((*X.shape, 2))

        def work(start, stop):
            columns = np.ascontiguousarray(X[:, start:stop].T)
            self.fill(start, columns, columns.argsort(axis=1), first_only)

        run_chunks(work, X.shape[1], 30 * len(X), n_jobs)

    cdef void fill(
        self,
        Py_ssize_t first_feature,
        const double[:, ::1] columns,
        const Py_ssize_t[:, ::1] orders,
        bint first_only,
    ) noexcept:
        cdef Py_ssize_t j
        with nogil:
            for j in range(columns.shape[0]):
                self.fill_feature(first_feature + j, &columns[j, 0], &orders[j, 0], first_only)

    cdef void fill_feature(
        self, Py_ssize_t feature, const double* column, const Py_ssize_t* order, bint first_only
    ) noexcept nogil:
        cdef Py_ssize_t i, row, first, start = 0, stop
        cdef double value, below = -INFINITY, above
        while start < self.n_rows:
            first, stop = order[start], start + 1
            value = column[first]
            while stop < self.n_rows and column[order[stop]] == value:
                first = min(first, order[stop])
                stop += 1
            above = column[order[stop]] if stop < self.n_rows else INFINITY
            for i in range(start, stop):
                row = order[i]
                self.spans[row, feature, 0] = INFINITY if first_only and row != first else below
                self.spans[row, feature, 1] = above
            below, start = value, stop

    cdef inline bint is_side(self, Py_ssize_t row, const double* point) noexcept nogil:
        cdef const double* span = &self.spans[row, 0, 0]
        cdef Py_ssize_t j
        for j in range(self.spans.shape[1]):
            # One test, since a branch on either half would go both ways.
            if min(point[j] - span[2 * j], span[2 * j + 1] - point[j]) > 0:
                return True
        return False

    cdef void decide(self, Neighbors* found, double* out) noexcept nogil:
        cdef Py_ssize_t i, size = 0
        if found.point != NULL:
            for i in range(found.count):
                if self.is_side(found.rows[i], found.point):
                    out[self.labels[found.rows[i]]] += 1
                    size += 1
        if not size:
            for i in range(found.count):
                out[self.labels[found.rows[i]]] += 1

    def sift(self, queries, nearest, k, similar=None, *, n_jobs=-1):
        """Which entries of ``nearest`` are on the shell, which of them vote, and their votes.

        Query ``i`` uses the first ``k[i]`` of its ``nearest`` and of its most ``similar`` rows.
        """
        cdef const double[:, ::1] points = arrays.matrix(queries, "queries", self.spans.shape[1])
        cdef const Py_ssize_t[:, ::1] near = np.ascontiguousarray(nearest, np.intp), alike = None
        cdef const Py_ssize_t[::1] counts = np.ascontiguousarray(k, np.intp)
        shape = points.shape[0], near.shape[1]
        if similar is not None:
            alike = np.ascontiguousarray(similar, np.intp)
        self.check(points.shape[0], near, counts, alike)
        on_shell, voting = np.zeros(shape, np.uint8), np.zeros(shape, np.uint8)
        votes = np.zeros((points.shape[0], self.width))
        cdef uint8_t[:, ::1] shell = on_shell, voters = voting
        cdef double[:, ::1] out = votes

        def work(Py_ssize_t start, Py_ssize_t stop):
            cdef Py_ssize_t i
            cdef const Py_ssize_t* similar_rows = NULL
            with nogil:
                for i in range(start, stop):
                    if alike is not None:
                        similar_rows = &alike[i, 0]
                    self.sift_one(
                        &points[i, 0], &near[i, 0], similar_rows, counts[i],
                        &shell[i, 0], &voters[i, 0], &out[i, 0],
                    )

        run_chunks(work, shape[0], shape[1] * (5 + points.shape[1] / 2 + shape[1] / 10), n_jobs)
        return on_shell.view(bool), voting.view(bool), votes

    cdef check(
        self,
        Py_ssize_t n_queries,
        const Py_ssize_t[:, ::1] nearest,
        const Py_ssize_t[::1] k,
        const Py_ssize_t[:, ::1] similar,
    ):
        """Guard the kernel's reads, at a cost that a single query does not notice."""
        cdef Py_ssize_t i, j, longest = nearest.shape[1]
        cdef bint bad = nearest.shape[0] != n_queries or k.shape[0] != n_queries
        if similar is not None:
            bad |= similar.shape[0] != n_queries
            longest = min(longest, similar.shape[1])
        for i in range(0 if bad else n_queries):
            bad |= not 1 <= k[i] <= longest
            for j in range(nearest.shape[1]):
                bad |= <size_t>nearest[i, j] >= <size_t>self.n_rows
        if bad:
            raise ValueError("each query needs a k of at least 1, and as many indices of rows")

    cdef void sift_one(
        self,
        const double* point,
        const Py_ssize_t* nearest,
        const Py_ssize_t* similar,
        Py_ssize_t k,
        uint8_t* on_shell,
        uint8_t* voting,
        double* out,
    ) noexcept nogil:
        cdef Py_ssize_t i, size = 0, n_similar = 0
        for i in range(k):
            if self.is_side(nearest[i], point):
                on_shell[i] = True
                voting[i] = similar != NULL and holds(similar, k, nearest[i])
                size += 1
                n_similar += voting[i]
        for i in range(k):
            if not n_similar:
                voting[i] = on_shell[i] or not size
            out[self.labels[nearest[i]]] += voting[i]


cdef inline bint holds(const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t row) noexcept nogil:
    cdef Py_ssize_t i
    cdef int32_t found = 0
    # In 32 bits and with no early exit, this vectorises on any processor.
    for i in range(count):
        found |= <int32_t>rows[i] == <int32_t>row
    return found
