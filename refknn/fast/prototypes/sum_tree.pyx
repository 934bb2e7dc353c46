"""Equation P3. A sum depends only on the weights below it, so a change costs one path."""

import numpy as np


cdef class SumTree:
    """Weights under a binary tree of sums: node v has children 2v and 2v + 1."""

    def __init__(self, weights):
        self.size = 1 << (len(weights) - 1).bit_length()
        sums = np.zeros(2 * self.size)
        sums[self.size:self.size + len(weights)] = weights
        self.sums = sums
        self.n_changed = 1 + self.size // 32
        self.changed = np.empty(self.n_changed, np.intp)
        self.add_up()

    @property
    def total(self):
        return self.sums[1]

    def draw(self, const double[::1] uniforms, Py_ssize_t[::1] out, start, stop):
        """Sample once for each of a range of the uniform numbers."""
        cdef Py_ssize_t i, first = start, last = stop
        with nogil:
            for i in range(first, last):
                out[i] = self.sample(uniforms[i])

    cdef double add_up(self) noexcept nogil:
        """Bring the sums up to date, and return the total."""
        cdef double* sums = &self.sums[0]
        cdef Py_ssize_t* changed = &self.changed[0]
        cdef Py_ssize_t i, node, width = self.size >> 1
        while width:
            if self.n_changed < min(self.changed.shape[0], width >> 2):
                for i in range(self.n_changed):
                    node = changed[i] = changed[i] >> 1
                    sums[node] = sums[2 * node] + sums[2 * node + 1]
            else:
                for node in range(width, 2 * width):
                    sums[node] = sums[2 * node] + sums[2 * node + 1]
            width >>= 1
        self.n_changed = 0
        return sums[1]

    cdef Py_ssize_t sample(self, double uniform) noexcept nogil:
        cdef Py_ssize_t node = 1
        cdef double target = uniform * self.sums[1]
        while node < self.size:
            node *= 2
            if not (target < self.sums[node] or self.sums[node + 1] == 0):
                target -= self.sums[node]
                node += 1
        return node - self.size
