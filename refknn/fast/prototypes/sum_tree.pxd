cimport cython


@cython.final
cdef class SumTree:
    cdef double[::1] sums
    cdef Py_ssize_t size
    cdef Py_ssize_t[::1] changed  # once this is full, adding everything again is quicker
    cdef Py_ssize_t n_changed

    cdef double add_up(self) noexcept nogil
    cdef Py_ssize_t sample(self, double uniform) noexcept nogil

    cdef inline void put(self, Py_ssize_t i, double weight) noexcept nogil:
        self.sums[self.size + i] = weight
        if self.n_changed < self.changed.shape[0]:
            self.changed[self.n_changed] = self.size + i
            self.n_changed += 1
