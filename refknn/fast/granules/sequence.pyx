"""The rules and loops behind NEC and ESNC."""

from libc.stdint cimport int32_t

import numpy as np

from .._core.rule cimport Neighbors, Rule


cdef inline Py_ssize_t first_greatest(const double* votes, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t c, best = 0
    for c in range(1, count):
        best = c if votes[c] > votes[best] else best
    return best


def empty_rows(const double[:, ::1] votes):
    """The queries that got no vote."""
    cdef Py_ssize_t i, c
    cdef double total
    cdef list empty = []
    for i in range(votes.shape[0]):
        total = 0
        for c in range(votes.shape[1]):
            total += votes[i, c]
        if total == 0:
            empty.append(i)
    return np.array(empty, np.intp)


cdef class Closeness(Rule):
    """The sum of the members' weights in equation G6, given each query's radius."""

    cdef const double[::1] radii

    def __init__(self, radii):
        self.width, self.radii = 1, radii

    cdef void decide(self, Neighbors* found, double* out) noexcept nogil:
        cdef double total = 0, radius = self.radii[found.query]
        cdef Py_ssize_t i
        for i in range(found.count):
            total += 1 - found.distances[i] / radius if radius > 0 else 1
        out[0] = total


cdef class Nearest(Rule):
    """The squared distance and the index of the nearest row. Its root could tie with another."""

    def __init__(self):
        self.width = 2

    cdef void decide(self, Neighbors* found, double* out) noexcept nogil:
        out[0], out[1] = found.squared[0], found.rows[0]


cdef class WaitingVote(Rule):
    """The added rows' part of equation G8, for the batch of queries from ``start`` on.

    Members from earlier batches vote at once. Those of this batch have no label yet: query i has
    ``counts[i]`` of them, and ``waiting[i]`` lists as many as it has room for.
    """

    cdef readonly object waiting, counts
    cdef int32_t[:, ::1] lists
    cdef Py_ssize_t[::1] lengths
    cdef Py_ssize_t[::1] labels
    cdef double[::1] class_sizes
    cdef Py_ssize_t start

    def __init__(self, labels, class_sizes, start, size, room):
        self.labels, self.class_sizes, self.start = labels, class_sizes, start
        self.width, self.only_counts = len(class_sizes), True
        self.waiting, self.counts = np.empty((size, room), np.int32), np.zeros(size, np.intp)
        self.lists, self.lengths = self.waiting, self.counts

    cdef void decide(self, Neighbors* found, double* out) noexcept nogil:
        cdef Py_ssize_t i, count = 0
        cdef int32_t row
        for i in range(found.count):
            row = found.rows[i]
            if row < self.start:
                out[self.labels[row]] += 1
                continue
            if count < self.lists.shape[1]:
                self.lists[found.query, count] = row
            count += 1
        self.lengths[found.query] = count

    def finish(self, double[:, ::1] votes):
        """Cast the waiting votes and label the queries, in order, and return how many were done.

        It stops at the first query whose list had too little room, which is never query 0.
        """
        cdef Py_ssize_t i = 0, j, label
        with nogil:
            while i < votes.shape[0] and self.lengths[i] <= self.lists.shape[1]:
                for j in range(self.lengths[i]):
                    votes[i, self.labels[self.lists[i, j]]] += 1
                label = first_greatest(&votes[i, 0], self.width)
                if votes[i, label] == 0:
                    for j in range(self.width):
                        votes[i, j] = self.class_sizes[j]
                    label = first_greatest(&votes[i, 0], self.width)
                self.labels[self.start + i] = label
                self.class_sizes[label] += 1
                i += 1
        return i
