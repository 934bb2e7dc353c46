"""Neighbours that a search has found, kept so that rules can decide on a part of them."""

from libc.stdint cimport int32_t
from libc.string cimport memcpy

import numpy as np

from .threads import run_chunks

from .rule cimport Neighbors, Rule


cdef class Lists:
    """Query i's neighbours are the ``counts[i]`` distances and rows from ``starts[i]`` on."""

    cdef readonly object starts, counts, distances, rows

    def __init__(self, counts, distances, rows):
        self.starts, self.counts = counts.cumsum() - counts, counts
        self.distances, self.rows = distances, rows.astype(np.int32)

    def narrow(self, const double[::1] radii):
        """Drop the neighbours beyond each query's radius. The others keep their order."""
        cdef const Py_ssize_t[::1] starts = self.starts
        cdef Py_ssize_t[::1] counts = self.counts
        cdef double[::1] distances = self.distances
        cdef int32_t[::1] rows = self.rows
        cdef Py_ssize_t i, j, kept
        with nogil:
            for i in range(starts.shape[0]):
                kept = starts[i]
                for j in range(starts[i], starts[i] + counts[i]):
                    distances[kept], rows[kept] = distances[j], rows[j]
                    kept += distances[j] <= radii[i]
                counts[i] = kept - starts[i]

    def decide(
        self,
        Rule rule,
        const double[:, ::1] queries,
        const Py_ssize_t[::1] places,
        Py_ssize_t most,
        n_jobs,
    ):
        """Apply a rule to the first ``most`` neighbours of the queries at these places."""
        cdef const Py_ssize_t[::1] starts = self.starts, counts = self.counts
        cdef const double[::1] all_distances = self.distances
        cdef const int32_t[::1] all_rows = self.rows
        cdef const double* distances = &all_distances[0] if all_distances.shape[0] else NULL
        cdef const int32_t* rows = &all_rows[0] if all_rows.shape[0] else NULL
        result = np.zeros((places.shape[0], rule.width))
        cdef double[:, ::1] out = result

        def work(Py_ssize_t start, Py_ssize_t stop):
            cdef double[::1] copied = np.empty(most + 1)
            cdef Py_ssize_t i
            cdef Neighbors found
            found.squared, found.distances = NULL, &copied[0]
            with nogil:
                for i in range(start, stop):
                    found.query, found.point = i, &queries[places[i], 0]
                    found.count = min(most, counts[places[i]])
                    found.rows = rows + starts[places[i]]
                    if found.count and not rule.only_counts:
                        memcpy(found.distances, distances + starts[places[i]], 8 * found.count)
                    rule.decide(&found, &out[i, 0])

        run_chunks(work, places.shape[0], 10 + most * (2 if rule.only_counts else 10), n_jobs)
        return result
