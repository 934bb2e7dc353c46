# Equations P4 and P6, a slice of work at a time.
# portable.pyx, avx2.pyx and avx512.pyx each compile this one source.

cimport cython

from .means cimport Means
from .sum_tree cimport SumTree

import numpy as np

from .._core.thresholds import thresholds

include "cells.pxi"


@cython.final
cdef class Clustering:
    """Lloyd's iterations from the given centres, or from seeds drawn with the uniform numbers."""

    cdef readonly object X
    cdef readonly bint wants_search  # the caller may do the next assignment, with `reassign`
    cdef const double[:, ::1] points
    cdef const double[::1] uniforms
    cdef Means means
    cdef Cells cells
    cdef Py_ssize_t[::1] _seeds
    cdef Py_ssize_t[::1] _clusters
    cdef Py_ssize_t n_centers
    cdef Py_ssize_t n_tried  # of the centres, in this iteration
    cdef Py_ssize_t iterations_left
    cdef Py_ssize_t first_work  # of the first assignment
    cdef Py_ssize_t work_per_slice, search_centers, search_work  # thresholds
    cdef bint done

    def __init__(self, X, max_iter, centers=None, uniforms=None):
        self.X, self.points, self.iterations_left = X, X, max_iter
        self.work_per_slice = thresholds.kmeans_work_per_slice
        self.search_centers = thresholds.kmeans_search_centers
        self.search_work = thresholds.kmeans_search_work
        self.means = Means(np.zeros((len(uniforms), X.shape[1])) if centers is None else centers)
        self.n_centers = self.means.centers.shape[0]
        self.cells = Cells(X, self.means)
        self._clusters = np.full(len(X), -1, np.intp)
        if centers is None:
            self.uniforms, self._seeds = uniforms, np.empty(len(uniforms), np.intp)
            self.cells.weights, self.cells.seeding = SumTree(np.ones(len(X))), True

    @property
    def seeds(self):
        return np.asarray(self._seeds)[:self.n_centers]

    @property
    def centers(self):
        return np.asarray(self.means.centers)[:self.n_centers]

    @property
    def clusters(self):
        return np.asarray(self._clusters)

    @property
    def sizes(self):
        return np.bincount(self._clusters, minlength=self.n_centers)

    @property
    def squared(self):
        """Each row's squared distance to the centre that it last chose."""
        cdef double[::1] squared = np.empty(self.points.shape[0])
        cdef Py_ssize_t slot
        for slot in range(self.cells.rows.shape[0]):
            if self.cells.rows[slot] >= 0:
                squared[self.cells.rows[slot]] = self.cells.squared[slot]
        return np.asarray(squared)

    @property
    def moved(self):
        return np.asarray(self.means.moving)[:self.n_centers]

    @property
    def strays(self):
        """Whether each row is farther from its centre than before that moved."""
        return np.asarray(self.cells.strays).view(bool)

    @property
    def nanoseconds(self):
        """A rough time for a slice."""
        cdef double terms = <double>self.points.shape[0] * self.points.shape[1] * self.n_centers
        return min(200.0 * self.points.shape[0] + terms / 4, self.work_per_slice / 4)

    def advance(self):
        """Do a slice of the work that is left, and return whether that was all."""
        cdef Py_ssize_t deadline = self.cells.work + self.work_per_slice
        self.wants_search = False
        with nogil:
            if not self.cells.work:
                self.cells.fill()
            while not (self.done or self.wants_search) and self.cells.work < deadline:
                if self.n_tried == self.n_centers:
                    self.end_iteration()
                elif self.cells.seeding:
                    self.add_seed()
                else:
                    self.try_centers()
        return self.done

    def reassign(self, const Py_ssize_t[::1] candidates):
        """End an assignment, given the one centre for each row that could beat its own."""
        with nogil:
            self.cells.reassign(&candidates[0])
        self.n_tried = self.n_centers

    cdef void add_seed(self) noexcept nogil:
        cdef Py_ssize_t j, k = self.n_tried
        if self.cells.weights.add_up() == 0:
            self.n_centers = k
            return
        self._seeds[k] = self.cells.weights.sample(self.uniforms[k])
        for j in range(self.points.shape[1]):
            self.means.centers[k, j] = self.points[self._seeds[k], j]
        self.n_tried += 1
        self.cells.assign(k, k + 1)

    cdef void try_centers(self) noexcept nogil:
        cdef Py_ssize_t start = self.n_tried
        cdef Py_ssize_t n_values = self.points.shape[0] * self.points.shape[1]
        cdef Py_ssize_t affordable = 1 + 16 * self.work_per_slice // n_values
        self.n_tried = min(self.n_centers, start + min(affordable, <Py_ssize_t>CENTERS_PER_PASS))
        self.cells.assign(start, self.n_tried)

    cdef void end_iteration(self) noexcept nogil:
        """Every row has its nearest centre: move the centres of the clusters that changed."""
        cdef Py_ssize_t k, slot, row, changes = 0
        self.cells.seeding, self.first_work = False, self.first_work or self.cells.work
        if not self.iterations_left:
            self.done = True
            return
        for k in range(self.n_centers):
            self.means.moving[k] = False
        for slot in range(self.cells.rows.shape[0]):
            row, k = self.cells.rows[slot], <Py_ssize_t>self.cells.owners[slot]
            if row >= 0 and self._clusters[row] != k:
                if self._clusters[row] >= 0:
                    self.means.moving[self._clusters[row]] = True
                self.means.moving[k], self._clusters[row] = True, k
                changes += 1
        self.means.move(self.points, self._clusters)
        self.iterations_left -= 1
        self.done = not self.iterations_left or changes <= self.points.shape[0] // 1000
        if not self.done:
            self.cells.remeasure(0)
            self.cells.work += 16 * self.points.shape[0] * (4 + self.points.shape[1])
            self.n_tried = 0
            self.wants_search = (
                self.n_centers >= self.search_centers
                and self.first_work >= self.search_work * self.points.shape[0]
            )
