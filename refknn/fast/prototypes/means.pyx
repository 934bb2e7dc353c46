"""Equation P5."""

import numpy as np


cdef class Means:
    """Centres that move to the means of their clusters."""

    def __init__(self, centers):
        self.centers = np.array(centers, order="C")
        self.moving = np.ones(len(centers), np.uint8)
        self.sizes = np.empty(len(centers), np.intp)
        self.first_rows = np.empty(len(centers), np.intp)

    cpdef void move(self, const double[:, ::1] X, const Py_ssize_t[::1] clusters) noexcept nogil:
        cdef Py_ssize_t i, j, k, d = X.shape[1]
        cdef double* total
        cdef const double* row
        cdef const double* first
        for k in range(self.sizes.shape[0]):
            self.sizes[k] = 0
        for i in range(X.shape[0]):
            k = clusters[i]
            if not self.moving[k]:
                continue
            total, row = &self.centers[k, 0], &X[i, 0]
            if self.sizes[k]:
                first = &X[self.first_rows[k], 0]
                for j in range(d):
                    total[j] += row[j] - first[j]
            else:
                self.first_rows[k] = i
                for j in range(d):
                    total[j] = 0
            self.sizes[k] += 1
        for k in range(self.sizes.shape[0]):
            if self.sizes[k]:
                total, first = &self.centers[k, 0], &X[self.first_rows[k], 0]
                for j in range(d):
                    total[j] = first[j] + total[j] / self.sizes[k]
